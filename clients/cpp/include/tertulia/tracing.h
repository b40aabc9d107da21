// W3C trace context, and spans for an OpenTelemetry collector. They hold no names or words.
//
// Spans are sent, by OTLP over gRPC, only if OTEL_EXPORTER_OTLP_TRACES_ENDPOINT or
// OTEL_EXPORTER_OTLP_ENDPOINT is set. OTEL_SERVICE_NAME names the program.
#pragma once

#include <cstdint>
#include <string>

namespace tertulia {

// That of this thread's innermost Scope, or else empty.
const std::string& CurrentTraceparent();

// Makes a traceparent the current one: a Span's, or one from another tracing library.
class Scope {
 public:
  explicit Scope(std::string traceparent);
  ~Scope();
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

 private:
  std::string outer_;
};

// Lasts until it is destroyed. Without a valid parent it starts a trace.
class Span {
 public:
  explicit Span(std::string name, const std::string& parent = CurrentTraceparent());
  ~Span();
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;

  std::string traceparent() const;

 private:
  std::string name_, trace_id_, id_, parent_id_;
  bool sampled_ = true;
  std::uint64_t start_;
};

}  // namespace tertulia
