import module java.base;

import io.grpc.StatusRuntimeException;
import io.opentelemetry.sdk.autoconfigure.AutoConfiguredOpenTelemetrySdk;
import tertulia.client.Pairing;

/// What the examples share: the pairing file, tracing, and a line for each failure.
final class Launcher {
  interface Program {
    void run(Pairing pairing) throws IOException, InterruptedException;
  }

  private Launcher() {}

  static void launch(String[] arguments, Program program) throws InterruptedException {
    if (System.getenv("OTEL_EXPORTER_OTLP_ENDPOINT") != null
        || System.getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") != null) {
      var tracesOnly = Map.of("otel.metrics.exporter", "none", "otel.logs.exporter", "none");
      AutoConfiguredOpenTelemetrySdk.builder()
          .addPropertiesSupplier(() -> tracesOnly)
          .setResultAsGlobal()
          .build();
    }
    String file = arguments.length > 0 ? arguments[0] : System.getenv("TERTULIA_PAIRING");
    try {
      if (file == null) {
        throw new IOException("name a file from `tertulia devices add`");
      }
      program.run(Pairing.load(Path.of(file)));
    } catch (IOException | StatusRuntimeException error) {
      System.err.println(error);
      System.exit(1);
    }
  }
}
