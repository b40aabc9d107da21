import module java.base;

import com.google.common.net.HostAndPort;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import java.awt.Color;
import java.awt.Rectangle;
import java.awt.image.BufferedImage;
import javax.imageio.ImageIO;
import tertulia.client.Headers;
import tertulia.v1.Annotation;
import tertulia.v1.FindFacesRequest;
import tertulia.v1.FindFacesResponse;
import tertulia.v1.Mention;
import tertulia.v1.MultiIndex;
import tertulia.v1.Ruler;
import tertulia.v1.Search;
import tertulia.v1.SeenObject;
import tertulia.v1.VisionServiceGrpc;
import tertulia.v1.WatchRequest;
import tertulia.v1.WatchResponse;

/// A whole service in place of Tertulia's own: vision that finds a red marker, and no faces. It
/// listens on loopback, at the port and for the token of its argument, PAIRING.json.
final class MarkerVision extends VisionServiceGrpc.VisionServiceImplBase {
  @Override
  public StreamObserver<WatchRequest> watch(StreamObserver<WatchResponse> responses) {
    return new StreamObserver<>() {
      @Override
      public void onNext(WatchRequest frame) {
        responses.onNext(look(frame));
      }

      @Override
      public void onError(Throwable gone) {}

      @Override
      public void onCompleted() {
        responses.onCompleted();
      }
    };
  }

  @Override
  public void findFaces(FindFacesRequest request, StreamObserver<FindFacesResponse> response) {
    response.onError(Status.FAILED_PRECONDITION.withDescription("no face model").asException());
  }

  private static WatchResponse look(WatchRequest frame) {
    var seen = WatchResponse.newBuilder().setSignalId(frame.getSignalId());
    BufferedImage image;
    try {
      image = ImageIO.read(frame.getImage().getData().newInput());
    } catch (IOException _) {
      image = null;
    }
    if (image == null) {
      return seen.build();
    }
    Rectangle box = redPart(image);
    if (!box.isEmpty()) {
      var place =
          MultiIndex.newBuilder()
              .setContainerId(frame.getSignalId())
              .setX0(box.x)
              .setY0(box.y)
              .setX1(box.x + box.width)
              .setY1(box.y + box.height);
      var marker = SeenObject.newBuilder().setLabel("marker").setTrackId("marker");
      seen.addThings(
          Mention.newBuilder()
              .setId(UUID.randomUUID().toString())
              .addSegments(Ruler.newBuilder().setMultiIndex(place))
              .addAnnotations(Annotation.newBuilder().setSource("markers").setObject(marker)));
    }
    // It cannot tell who is in the picture, so it allows for someone who has not consented.
    return seen.setSearch(Search.SEARCH_DONE).setBodies(1).build();
  }

  private static Rectangle redPart(BufferedImage image) {
    var box = new Rectangle(-1, -1);
    for (int y = 0; y < image.getHeight(); y++) {
      for (int x = 0; x < image.getWidth(); x++) {
        var color = new Color(image.getRGB(x, y));
        if (color.getRed() > 200 && color.getGreen() < 60 && color.getBlue() < 60) {
          box.add(new Rectangle(x, y, 1, 1));
        }
      }
    }
    return box;
  }

  void main(String[] arguments) throws InterruptedException {
    ImageIO.setUseCache(false); // or frames would pass through files
    Launcher.launch(
        arguments,
        pairing -> {
          int port = HostAndPort.fromString(pairing.address()).getPort();
          var server =
              NettyServerBuilder.forAddress(
                      new InetSocketAddress(InetAddress.getLoopbackAddress(), port))
                  .permitKeepAliveTime(5, TimeUnit.SECONDS) // the gateway pings every 10 s
                  .intercept(Headers.requiring(pairing.token()))
                  .addService(this)
                  .build()
                  .start();
          IO.println("ready");
          server.awaitTermination();
        });
  }
}
