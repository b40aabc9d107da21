package tertulia.client;

import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.function.Consumer;

/// Hands on the responses of one call, and lets a thread wait for its end.
final class Responses<T> implements StreamObserver<T> {
  private final Consumer<T> receiver;
  private final BlockingQueue<Status> ended = new ArrayBlockingQueue<>(1);

  Responses(Consumer<T> receiver) {
    this.receiver = receiver;
  }

  Status await() throws InterruptedException {
    return ended.take();
  }

  @Override
  public void onNext(T response) {
    receiver.accept(response);
  }

  @Override
  public void onError(Throwable error) {
    ended.add(Status.fromThrowable(error));
  }

  @Override
  public void onCompleted() {
    ended.add(Status.OK);
  }
}
