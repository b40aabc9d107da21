package tertulia.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.grpc.stub.MetadataUtils;
import io.opentelemetry.api.trace.Span;
import java.security.MessageDigest;

/// The token and the trace context of a call.
public final class Headers {
  private static final Metadata.Key<String> AUTHORIZATION = key("authorization");
  private static final Metadata.Key<String> TRACEPARENT = key("traceparent");

  private Headers() {}

  /// For a service of your own: refuses every call without this token.
  public static ServerInterceptor requiring(String token) {
    byte[] expected = ("Bearer " + token).getBytes(UTF_8);
    return new ServerInterceptor() {
      @Override
      public <Q, A> ServerCall.Listener<Q> interceptCall(
          ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
        String sent = headers.get(AUTHORIZATION);
        if (sent != null && MessageDigest.isEqual(expected, sent.getBytes(UTF_8))) {
          return next.startCall(call, headers);
        }
        Status refusal = Status.UNAUTHENTICATED.withDescription("the token is missing or wrong");
        call.close(refusal, new Metadata());
        return new ServerCall.Listener<>() {};
      }
    };
  }

  static ClientInterceptor adding(String token) {
    return new ClientInterceptor() {
      @Override
      public <Q, A> ClientCall<Q, A> interceptCall(
          MethodDescriptor<Q, A> method, CallOptions options, Channel next) {
        var headers = new Metadata();
        headers.put(AUTHORIZATION, "Bearer " + token);
        headers.put(TRACEPARENT, Tracing.traceparent(Span.current()));
        return MetadataUtils.newAttachHeadersInterceptor(headers)
            .interceptCall(method, options, next);
      }
    };
  }

  private static Metadata.Key<String> key(String name) {
    return Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER);
  }
}
