package tertulia.client;

import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.opentelemetry.api.trace.Span;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import tertulia.v1.Answer;
import tertulia.v1.ConverseRequest;
import tertulia.v1.ConverseResponse;
import tertulia.v1.GatewayServiceGrpc;
import tertulia.v1.Open;
import tertulia.v1.Opened;
import tertulia.v1.Settle;

/// One conversation with the agent, which outlives cuts in the network. Any thread may send, and
/// one reads. Once it has failed, its methods throw [io.grpc.StatusRuntimeException].
public final class Conversation implements AutoCloseable {
  private static final int MAX_UNACKNOWLEDGED = 10_000; // requests; sending waits beyond this
  private static final int MAX_UNREAD = 1_000; // responses; receiving waits beyond this
  private static final int MAX_REQUEST_BYTES = 4 * 1024 * 1024 - 100;
  private static final Duration PATIENCE = Duration.ofSeconds(60);
  private static final Set<Status.Code> AWAY_OR_FULL =
      Set.of(Status.Code.UNAVAILABLE, Status.Code.RESOURCE_EXHAUSTED);

  private final String speaker;
  private final Thread connection;
  // All below is guarded by this.
  private final Open.Builder open;
  private final Deque<ConverseRequest> unacknowledged = new ArrayDeque<>();
  private final Deque<ConverseResponse> unread = new ArrayDeque<>();
  private StreamObserver<ConverseRequest> requests;
  private long sequence;
  private boolean opened;
  private boolean connected;
  private boolean finishing;
  private boolean over;
  private Status failure = Status.OK;
  private Span turn;

  /// Waits until it is open. The speaker is vouched for; empty leaves it to face and voice.
  public Conversation(Pairing pairing, Open options, String speaker) throws InterruptedException {
    this.speaker = speaker;
    open = options.toBuilder();
    if (open.getConversationId().isEmpty()) {
      open.setConversationId(UUID.randomUUID().toString());
    }
    List<ManagedChannel> gateways = pairing.addresses().stream().map(pairing::connect).toList();
    connection = Thread.startVirtualThread(() -> stayConnected(gateways));
    synchronized (this) {
      while (!opened && !over) {
        wait();
      }
      check();
    }
  }

  /// Sends audio, text, an image or another kind of request, and gives its sequence.
  public synchronized long send(ConverseRequest.Builder kind) throws InterruptedException {
    ConverseRequest.Builder request = kind.clone();
    if (request.getSpeaker().isEmpty()) {
      request.setSpeaker(speaker);
    }
    if (request.build().getSerializedSize() > MAX_REQUEST_BYTES) {
      String limit = "a message holds at most 4 MiB";
      throw Status.RESOURCE_EXHAUSTED.withDescription(limit).asRuntimeException();
    }
    while (unacknowledged.size() >= MAX_UNACKNOWLEDGED && !over) {
      wait();
    }
    check();
    if (request.hasAudio() || request.hasText() || request.hasProgram() || request.hasTalking()) {
      turn = turn == null ? Tracing.span("client.turn").startSpan() : turn;
      request.setTraceparent(Tracing.traceparent(turn));
    }
    ConverseRequest numbered = request.setSequence(++sequence).build();
    if (!over && !finishing) {
      unacknowledged.add(numbered);
      if (connected) {
        requests.onNext(numbered);
      }
    }
    return sequence;
  }

  /// Waits for the next response. Empty once the conversation has ended.
  public synchronized Optional<ConverseResponse> next() throws InterruptedException {
    while (unread.isEmpty() && !over) {
      wait();
    }
    if (unread.isEmpty()) {
      check();
    }
    notifyAll();
    return Optional.ofNullable(unread.poll());
  }

  /// Takes one typed turn, and gives its answer. It reads past all other responses.
  public Answer ask(String text) throws InterruptedException {
    send(ConverseRequest.newBuilder().setText(text));
    long settle = send(ConverseRequest.newBuilder().setSettle(Settle.getDefaultInstance()));
    Answer answer = null;
    for (var next = next(); next.isPresent(); next = next()) {
      answer = next.get().getAnswer().hasTurn() ? next.get().getAnswer() : answer;
      if (next.get().getSettled().getSequence() == settle) {
        break;
      }
    }
    if (answer == null) {
      throw Status.ABORTED.withDescription("the turn got no answer").asRuntimeException();
    }
    return answer;
  }

  /// Sends nothing more. The conversation ends once its last turn has been answered.
  public synchronized void finish() {
    if (connected && !finishing) {
      requests.onCompleted();
    }
    finishing = true;
  }

  /// Whether it has ended, as it does after a goodbye.
  public synchronized boolean isOver() {
    return over;
  }

  /// Finishes, and reads to the end. An interrupted thread hangs up at once.
  @Override
  public void close() {
    finish();
    try {
      while (next().isPresent()) {}
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    } finally {
      connection.interrupt();
    }
  }

  private void check() {
    if (!failure.isOk()) {
      throw failure.asRuntimeException();
    }
  }

  private void stayConnected(List<ManagedChannel> gateways) {
    Status status = Status.CANCELLED;
    try {
      long heard = 0;
      for (int at = 0; ; ) {
        status = call(gateways.get(at % gateways.size()));
        synchronized (this) {
          if (connected) {
            heard = System.nanoTime();
          } else {
            at++; // after a cut, the gateway that knows us is tried first
          }
          connected = false;
          boolean hopeful =
              opened ? System.nanoTime() - heard < PATIENCE.toNanos() : at < gateways.size();
          if (over || !hopeful || !AWAY_OR_FULL.contains(status.getCode())) {
            return;
          }
        }
        Thread.sleep(200 / gateways.size());
      }
    } catch (InterruptedException _) {
      status = Status.CANCELLED;
    } finally {
      end(status);
      gateways.forEach(ManagedChannel::shutdownNow);
    }
  }

  private Status call(ManagedChannel gateway) throws InterruptedException {
    var responses = new Responses<ConverseResponse>(this::receive);
    gateway.resetConnectBackoff(); // which would grow to two minutes
    synchronized (this) {
      requests = GatewayServiceGrpc.newStub(gateway).converse(responses);
      requests.onNext(ConverseRequest.newBuilder().setOpen(open).build());
    }
    return responses.await();
  }

  private synchronized void receive(ConverseResponse response) {
    if (response.hasOpened()) {
      resume(response.getOpened());
    }
    long acknowledged = response.getAcknowledgedSequence();
    while (!unacknowledged.isEmpty() && unacknowledged.peek().getSequence() <= acknowledged) {
      unacknowledged.remove();
    }
    notifyAll();
    if (response.getSequence() <= open.getReceivedSequence()) {
      return;
    }
    try {
      while (unread.size() >= MAX_UNREAD && !over) {
        wait();
      }
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
    open.setReceivedSequence(response.getSequence());
    unread.add(response);
    notifyAll();
    if (response.getAnswer().hasTurn()) {
      endTurn();
    }
    if (response.hasClosed()) {
      var closed = response.getClosed();
      end(Status.fromCodeValue(closed.getCode()).withDescription(closed.getReason()));
    }
  }

  private void resume(Opened start) {
    if (!opened) {
      sequence = start.getReceivedSequence(); // an earlier process may have held this conversation
    }
    if (!start.getContinued()) {
      open.setReceivedSequence(0);
    }
    opened = connected = true;
    for (ConverseRequest request : unacknowledged) {
      if (request.getSequence() > start.getReceivedSequence()) {
        requests.onNext(request);
      }
    }
    if (finishing) {
      requests.onCompleted();
    }
  }

  private synchronized void end(Status status) {
    failure = over ? failure : status;
    over = finishing = true;
    endTurn();
    notifyAll();
  }

  private void endTurn() {
    if (turn != null) {
      turn.end();
      turn = null;
    }
  }
}
