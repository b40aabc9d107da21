#include "tertulia/conversation.h"

#include <algorithm>
#include <format>
#include <random>

namespace tertulia {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Request = v1::ConverseRequest;

constexpr std::size_t kMaxUnacknowledged = 10'000;  // requests; sending waits beyond this
constexpr std::size_t kMaxUnread = 1'000;           // responses; receiving waits beyond this
constexpr std::size_t kMaxRequestBytes = 4 * 1024 * 1024 - 100;

std::string NewId() {
  std::random_device random;
  return std::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

bool MayStartTurn(const Request& request) {
  const auto kind = request.kind_case();
  return kind == Request::kAudio || kind == Request::kText || kind == Request::kProgram ||
         kind == Request::kTalking;
}

}  // namespace

Conversation::Conversation(Pairing pairing, v1::Open open, std::string speaker,
                           std::chrono::seconds patience)
    : pairing_(std::move(pairing)),
      speaker_(std::move(speaker)),
      patience_(patience),
      open_(std::move(open)) {
  if (pairing_.addresses.empty()) throw Error(grpc::INVALID_ARGUMENT, "a pairing needs an address");
  if (open_.conversation_id().empty()) open_.set_conversation_id(NewId());
  thread_ = std::jthread([this] { StayConnected(); });
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return opened_ || over_; });
  if (opened_) return;
  throw failure_.value_or(Error(grpc::ABORTED, "the conversation did not open"));
}

Conversation::~Conversation() {
  std::lock_guard lock(mutex_);
  over_ = true;
  if (call_) call_->TryCancel();
  changed_.notify_all();
}

std::uint64_t Conversation::Send(Request request) {
  if (request.speaker().empty()) request.set_speaker(speaker_);
  if (request.ByteSizeLong() > kMaxRequestBytes) {
    throw Error(grpc::RESOURCE_EXHAUSTED, "a message holds at most 4 MiB");
  }
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return unacknowledged_.size() < kMaxUnacknowledged || over_; });
  if (failure_) throw *failure_;
  if (MayStartTurn(request)) {
    if (!turn_) turn_.emplace("client.turn");
    request.set_traceparent(turn_->traceparent());
  }
  request.set_sequence(++sequence_);
  if (!over_) unacknowledged_.push_back(std::move(request));
  changed_.notify_all();
  return sequence_;
}

std::optional<v1::ConverseResponse> Conversation::Next() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !unread_.empty() || over_; });
  if (unread_.empty()) {
    if (failure_) throw *failure_;
    return std::nullopt;
  }
  v1::ConverseResponse response = std::move(unread_.front());
  unread_.pop_front();
  changed_.notify_all();
  return response;
}

v1::Answer Conversation::Ask(const std::string& text) {
  Request request;
  request.set_text(text);
  Send(request);
  request.mutable_settle();
  const std::uint64_t settle = Send(request);
  std::optional<v1::Answer> answer;
  while (const auto response = Next()) {
    if (response->answer().has_turn()) answer = response->answer();
    if (response->settled().sequence() == settle) break;
  }
  if (!answer) throw Error(grpc::ABORTED, "the turn got no answer");
  return *answer;
}

void Conversation::Finish() {
  std::lock_guard lock(mutex_);
  finishing_ = true;
  changed_.notify_all();
}

void Conversation::Close() {
  Finish();
  while (Next()) {
  }
}

bool Conversation::Over() {
  std::lock_guard lock(mutex_);
  return over_;
}

void Conversation::StayConnected() {
  std::vector<std::unique_ptr<v1::GatewayService::Stub>> gateways;
  for (const std::string& address : pairing_.addresses) {
    gateways.push_back(v1::GatewayService::NewStub(pairing_.Connect(address)));
  }
  for (std::size_t at = 0;;) {
    const Clock::time_point started = Clock::now();
    const grpc::Status status = Call(*gateways[at % gateways.size()]);
    std::unique_lock lock(mutex_);
    if (heard_ < started) ++at;  // after a cut, the gateway that knows us is tried first
    const bool away_or_full =
        status.error_code() == grpc::UNAVAILABLE || status.error_code() == grpc::RESOURCE_EXHAUSTED;
    const bool hopeful = opened_ ? Clock::now() - heard_ < patience_ : at < gateways.size();
    if (over_ || !away_or_full || !hopeful) {
      if (!over_ && !status.ok()) failure_.emplace(status.error_code(), status.error_message());
      over_ = true;
      changed_.notify_all();
      return;
    }
    changed_.wait_for(lock, 200ms / gateways.size(), [this] { return over_; });
  }
}

grpc::Status Conversation::Call(v1::GatewayService::Stub& gateway) {
  grpc::ClientContext context;
  pairing_.Authorize(context);
  Request opening;
  {
    std::lock_guard lock(mutex_);
    if (over_) return grpc::Status::OK;
    *opening.mutable_open() = open_;
    call_ = &context;
  }
  const std::unique_ptr<Stream> stream = gateway.Converse(&context);
  stream->Write(opening);
  std::jthread writer;
  for (v1::ConverseResponse response; stream->Read(&response);) {
    std::unique_lock lock(mutex_);
    if (response.has_opened() && !writer.joinable()) {
      const std::uint64_t received = response.opened().received_sequence();
      if (!opened_) sequence_ = received;  // an earlier process may have held this conversation
      if (!response.opened().continued()) open_.set_received_sequence(0);
      opened_ = true;
      writer = std::jthread([&, received] { Write(*stream, received); });
    }
    Receive(response, lock);
    changed_.notify_all();
  }
  {
    std::lock_guard lock(mutex_);
    call_ = nullptr;
    if (writer.joinable()) heard_ = Clock::now();
  }
  changed_.notify_all();
  if (writer.joinable()) writer.join();
  return stream->Finish();
}

void Conversation::Write(Stream& stream, std::uint64_t sent) {
  for (;;) {
    std::unique_lock lock(mutex_);
    // A new gateway may ask for requests that the old one had done with.
    const auto unsent = [&] {
      return std::min<std::uint64_t>(sequence_ - std::min(sent, sequence_), unacknowledged_.size());
    };
    changed_.wait(lock, [&] { return !call_ || finishing_ || unsent(); });
    if (!call_) return;
    if (!unsent()) break;
    const Request request = *(unacknowledged_.end() - unsent());
    lock.unlock();
    if (!stream.Write(request)) return;
    sent = request.sequence();
  }
  stream.WritesDone();
}

void Conversation::Receive(const v1::ConverseResponse& response,
                           std::unique_lock<std::mutex>& lock) {
  while (!unacknowledged_.empty() &&
         unacknowledged_.front().sequence() <= response.acknowledged_sequence()) {
    unacknowledged_.pop_front();
  }
  if (response.sequence() <= open_.received_sequence()) return;
  changed_.wait(lock, [this] { return unread_.size() < kMaxUnread || over_; });
  open_.set_received_sequence(response.sequence());
  unread_.push_back(response);
  if (response.answer().has_turn()) turn_.reset();
  if (response.has_closed()) {
    over_ = true;
    if (const auto code = static_cast<grpc::StatusCode>(response.closed().code())) {
      failure_.emplace(code, response.closed().reason());
    }
  }
}

}  // namespace tertulia
