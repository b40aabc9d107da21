package tertulia.client;

import io.opentelemetry.api.GlobalOpenTelemetry;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanBuilder;
import io.opentelemetry.api.trace.propagation.W3CTraceContextPropagator;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.propagation.TextMapGetter;
import java.util.HashMap;
import java.util.List;

/// Spans go to the application's own OpenTelemetry, if it has one.
final class Tracing {
  private static final W3CTraceContextPropagator W3C = W3CTraceContextPropagator.getInstance();
  private static final String HEADER = "traceparent";

  private Tracing() {}

  static SpanBuilder span(String name) {
    return GlobalOpenTelemetry.getTracer("tertulia").spanBuilder(name);
  }

  static String traceparent(Span span) {
    var headers = new HashMap<String, String>();
    W3C.inject(Context.root().with(span), headers, HashMap::put);
    return headers.getOrDefault(HEADER, "");
  }

  static Context parent(String traceparent) {
    return W3C.extract(
        Context.root(),
        traceparent,
        new TextMapGetter<String>() {
          @Override
          public Iterable<String> keys(String carrier) {
            return List.of(HEADER);
          }

          @Override
          public String get(String carrier, String key) {
            return key.equals(HEADER) ? carrier : null;
          }
        });
  }
}
