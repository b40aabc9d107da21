#include "tertulia/tracing.h"

#include <google/protobuf/empty.pb.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <format>
#include <future>
#include <mutex>
#include <random>
#include <thread>
#include <utility>

#include "otlp.pb.h"

namespace tertulia {
namespace {

using namespace std::chrono_literals;

constexpr char kDigits[] = "0123456789abcdef";
constexpr char kExport[] = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";
constexpr int kMaxUnsent = 2048;

thread_local std::string current;

std::string Setting(const char* name, const std::string& otherwise = "") {
  const char* value = std::getenv(name);
  return value && *value ? value : otherwise;
}

std::uint64_t Now() { return std::chrono::system_clock::now().time_since_epoch() / 1ns; }

std::string RandomId() {
  thread_local std::random_device device;
  thread_local std::mt19937_64 random(std::uint64_t{device()} << 32 | device());
  return std::format("{:016x}", random());
}

std::string Bytes(const std::string& hex) {
  std::string bytes;
  for (std::size_t at = 0; at < hex.size(); at += 2) {
    bytes += static_cast<char>(std::stoi(hex.substr(at, 2), nullptr, 16));
  }
  return bytes;
}

// Version 00: 32 digits of trace id, 16 of span id and 2 of flags, with hyphens between them.
bool IsTraceparent(const std::string& text) {
  return text.size() == 55 && text.starts_with("00-") &&
         text.find_first_not_of(kDigits, 3) == 35 && text.find_first_not_of(kDigits, 36) == 52 &&
         text.find_first_not_of(kDigits, 53) == std::string::npos;
}

// Sends what has ended once a second, and at exit.
class Exporter {
 public:
  Exporter() {
    const std::string url =
        Setting("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", Setting("OTEL_EXPORTER_OTLP_ENDPOINT"));
    if (url.empty()) return;
    const auto scheme = url.find("://");
    const std::string rest = scheme == std::string::npos ? url : url.substr(scheme + 3);
    channel_ = grpc::CreateChannel(rest.substr(0, rest.find('/')),
                                   url.starts_with("http://") ? grpc::InsecureChannelCredentials()
                                                              : grpc::SslCredentials({}));
    thread_ = std::jthread([this](std::stop_token stop) { Run(stop); });
  }

  void Add(otlp::Span span) {
    std::lock_guard lock(mutex_);
    if (channel_ && unsent_.spans_size() < kMaxUnsent) *unsent_.add_spans() = std::move(span);
  }

 private:
  void Run(std::stop_token stop) {
    for (bool last = false; !last;) {
      otlp::ScopeSpans batch;
      {
        std::unique_lock lock(mutex_);
        pause_.wait_for(lock, stop, 1s, [] { return false; });
        last = stop.stop_requested();
        batch.Swap(&unsent_);
      }
      if (batch.spans_size()) Send(std::move(batch));
    }
  }

  void Send(otlp::ScopeSpans batch) {
    otlp::ExportRequest request;
    otlp::ResourceSpans& spans = *request.add_resource_spans();
    otlp::Attribute& service = *spans.mutable_resource()->add_attributes();
    service.set_key("service.name");
    service.mutable_value()->set_text(Setting("OTEL_SERVICE_NAME", "tertulia-cpp"));
    *spans.add_scope_spans() = std::move(batch);

    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + 10s);
    google::protobuf::Empty response;
    const auto sent = std::make_shared<std::promise<void>>();
    grpc::TemplatedGenericStub<otlp::ExportRequest, google::protobuf::Empty> stub(channel_);
    stub.UnaryCall(&context, kExport, {}, &request, &response,
                   [sent](grpc::Status) { sent->set_value(); });
    sent->get_future().wait();
  }

  std::shared_ptr<grpc::Channel> channel_;
  std::mutex mutex_;
  std::condition_variable_any pause_;
  otlp::ScopeSpans unsent_;
  std::jthread thread_;
};

Exporter& TheExporter() {
  static Exporter exporter;
  return exporter;
}

}  // namespace

const std::string& CurrentTraceparent() { return current; }

Scope::Scope(std::string traceparent) : outer_(std::exchange(current, std::move(traceparent))) {}

Scope::~Scope() { current = std::move(outer_); }

Span::Span(std::string name, const std::string& parent)
    : name_(std::move(name)), trace_id_(RandomId() + RandomId()), id_(RandomId()), start_(Now()) {
  if (IsTraceparent(parent)) {
    trace_id_ = parent.substr(3, 32);
    parent_id_ = parent.substr(36, 16);
    sampled_ = Bytes(parent.substr(53))[0] & 1;
  }
}

Span::~Span() {
  if (!sampled_) return;
  otlp::Span span;
  span.set_name(name_);
  span.set_trace_id(Bytes(trace_id_));
  span.set_span_id(Bytes(id_));
  span.set_parent_span_id(Bytes(parent_id_));
  span.set_start_unix_nanos(start_);
  span.set_end_unix_nanos(Now());
  TheExporter().Add(std::move(span));
}

std::string Span::traceparent() const {
  return std::format("00-{}-{}-{:02d}", trace_id_, id_, sampled_);
}

}  // namespace tertulia
