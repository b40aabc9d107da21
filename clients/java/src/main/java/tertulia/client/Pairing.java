package tertulia.client;

import static com.google.gson.FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.base.Splitter;
import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonParseException;
import io.grpc.ChannelCredentials;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.TlsChannelCredentials;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;

/// What `tertulia devices add` writes. Any address but loopback always gets TLS.
///
/// @param address HOST:PORT, or those of several gateways with commas between them
/// @param certificate PEM; the only one to trust. Empty trusts the usual authorities
/// @param serverName expected in the certificate, in place of the address's host
public record Pairing(
    String address, String token, boolean tls, String certificate, String serverName) {

  public Pairing {
    address = Objects.requireNonNullElse(address, "");
    certificate = Objects.requireNonNullElse(certificate, "");
    serverName = Objects.requireNonNullElse(serverName, "");
  }

  public static Pairing load(Path file) throws IOException {
    var json = new GsonBuilder().setFieldNamingPolicy(LOWER_CASE_WITH_UNDERSCORES);
    String problem = file + " is not a pairing from `tertulia devices add`";
    try {
      Pairing pairing = json.create().fromJson(Files.readString(file), Pairing.class);
      if (pairing == null || pairing.addresses().isEmpty() || pairing.token == null) {
        throw new IOException(problem);
      }
      return pairing;
    } catch (JsonParseException error) {
      throw new IOException(problem, error);
    }
  }

  public List<String> addresses() {
    return Splitter.on(',').trimResults().omitEmptyStrings().splitToList(address);
  }

  /// A channel for the stub of any service. Each call carries the token and the current trace.
  public ManagedChannel connect(String to) {
    boolean plain = !tls && isLoopback(HostAndPort.fromString(to).getHost());
    var channel =
        Grpc.newChannelBuilder(to, plain ? InsecureChannelCredentials.create() : trusted())
            .keepAliveTime(10, SECONDS)
            .keepAliveTimeout(10, SECONDS)
            .proxyDetector(_ -> null) // speech and tokens go where they were sent
            .intercept(Headers.adding(token));
    if (!plain && !serverName.isEmpty()) {
      channel.overrideAuthority(serverName);
    }
    return channel.build();
  }

  /// Without the token.
  @Override
  public String toString() {
    return "Pairing[" + address + "]";
  }

  private ChannelCredentials trusted() {
    if (certificate.isEmpty()) {
      return TlsChannelCredentials.create();
    }
    try {
      var pem = new ByteArrayInputStream(certificate.getBytes(US_ASCII));
      return TlsChannelCredentials.newBuilder().trustManager(pem).build();
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  private static boolean isLoopback(String host) {
    return InetAddresses.isInetAddress(host)
        ? InetAddresses.forString(host).isLoopbackAddress()
        : host.equals("localhost");
  }
}
