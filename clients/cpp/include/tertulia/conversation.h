// One conversation with the agent, which outlives cuts in the network.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>

#include "tertulia/connection.h"
#include "tertulia/tracing.h"
#include "tertulia/v1/gateway.grpc.pb.h"

namespace tertulia {

// Any thread may send, and one reads. Every method throws Error once the conversation has failed.
class Conversation {
 public:
  // Waits until it is open. `speaker` is vouched for; `patience` is how long it reconnects for.
  Conversation(Pairing pairing, v1::Open open, std::string speaker = "",
               std::chrono::seconds patience = std::chrono::seconds(60));
  // Hangs up. To end the conversation in good order, call Close first.
  ~Conversation();

  // Sends audio, text, an image or another kind of request, and gives its sequence.
  std::uint64_t Send(v1::ConverseRequest request);
  // Waits for the next response. Empty once the conversation has ended.
  std::optional<v1::ConverseResponse> Next();
  // Takes one typed turn, and gives its answer. It reads past all other responses.
  v1::Answer Ask(const std::string& text);
  // Sends nothing more. The conversation ends once its last turn has been answered.
  void Finish();
  // Finishes, and reads to the end.
  void Close();
  // Whether it has ended, as it does after a goodbye.
  bool Over();

 private:
  using Stream = grpc::ClientReaderWriter<v1::ConverseRequest, v1::ConverseResponse>;

  void StayConnected();
  grpc::Status Call(v1::GatewayService::Stub& gateway);
  void Write(Stream& stream, std::uint64_t sent);
  void Receive(const v1::ConverseResponse& response, std::unique_lock<std::mutex>& lock);

  const Pairing pairing_;
  const std::string speaker_;
  const std::chrono::seconds patience_;

  std::mutex mutex_;  // guards all below
  std::condition_variable changed_;
  v1::Open open_;
  std::uint64_t sequence_ = 0;
  std::deque<v1::ConverseRequest> unacknowledged_;
  std::deque<v1::ConverseResponse> unread_;
  std::chrono::steady_clock::time_point heard_;
  bool opened_ = false, finishing_ = false, over_ = false;
  grpc::ClientContext* call_ = nullptr;
  std::optional<Error> failure_;
  std::optional<Span> turn_;
  std::jthread thread_;
};

}  // namespace tertulia
