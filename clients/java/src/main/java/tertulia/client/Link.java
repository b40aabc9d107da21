package tertulia.client;

import static java.lang.System.Logger.Level.ERROR;
import static java.lang.System.Logger.Level.WARNING;

import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.StatusCode;
import java.util.Arrays;
import java.util.Locale;
import tertulia.v1.AttachRequest;
import tertulia.v1.AttachResponse;
import tertulia.v1.ComponentServiceGrpc;
import tertulia.v1.Declaration;
import tertulia.v1.Question;
import tertulia.v1.QuestionAnswer;

/// A component's link to one gateway, across one call after another.
final class Link {
  private static final System.Logger LOG = System.getLogger("tertulia");

  private final Component component;
  private final ManagedChannel gateway;
  private final Declaration.Builder declaration; // with the position to resume from
  private long dropped;
  private StreamObserver<AttachRequest> requests; // guarded by this

  Link(Component component, Declaration declaration, Pairing pairing, String address) {
    this.component = component;
    this.declaration = declaration.toBuilder();
    gateway = pairing.connect(address);
  }

  /// Returns only with a final refusal.
  Status stayAttached() throws InterruptedException {
    try {
      while (true) {
        var responses = new Responses<AttachResponse>(this::receive);
        gateway.resetConnectBackoff(); // which would grow to two minutes
        synchronized (this) {
          requests = ComponentServiceGrpc.newStub(gateway).attach(responses);
          requests.onNext(AttachRequest.newBuilder().setDeclaration(declaration).build());
        }
        Status status = responses.await();
        if (!status.isOk() && status.getCode() != Status.Code.UNAVAILABLE) {
          return status;
        }
        Thread.sleep(200);
      }
    } finally {
      gateway.shutdownNow();
    }
  }

  synchronized void send(AttachRequest.Builder request) {
    if (requests != null) {
      requests.onNext(request.setTraceparent(Tracing.traceparent(Span.current())).build());
    }
  }

  private void receive(AttachResponse response) {
    String id = response.getAttached().getAttachmentId();
    if (response.hasAttached() && !id.equals(declaration.getAttachmentId())) {
      declaration.setAttachmentId(id).setHandledSequence(0);
    }
    if (!response.hasQuestion() && response.getSequence() == 0) {
      return;
    }
    if (response.getDropped() > dropped) {
      LOG.log(WARNING, "the gateway has dropped " + response.getDropped() + " deliveries");
    }
    dropped = response.getDropped();
    String name =
        declaration.getName() + " " + response.getKindCase().name().toLowerCase(Locale.ROOT);
    Span span = Tracing.span(name).setParent(Tracing.parent(response.getTraceparent())).startSpan();
    try (var _ = span.makeCurrent()) {
      var answer = QuestionAnswer.newBuilder().setQuestionId(response.getQuestion().getId());
      try {
        synchronized (component.handling) {
          dispatch(response, answer);
        }
      } catch (RuntimeException error) { // its message may quote someone
        String kind = error.getClass().getName();
        span.setStatus(StatusCode.ERROR, kind);
        LOG.log(ERROR, name + " threw " + kind + " at " + Arrays.toString(error.getStackTrace()));
      }
      if (response.hasQuestion()) {
        send(AttachRequest.newBuilder().setAnswer(answer));
      } else {
        long sequence = response.getSequence();
        declaration.setHandledSequence(Math.max(declaration.getHandledSequence(), sequence));
        send(AttachRequest.newBuilder().setAcknowledgedSequence(sequence));
      }
    } finally {
      span.end();
    }
  }

  private void dispatch(AttachResponse response, QuestionAnswer.Builder answer) {
    switch (response.getKindCase()) {
      case EVENT -> component.handle(response.getEvent());
      case PICKED -> {
        var picked = response.getPicked();
        component.picked(picked.getProposal(), picked.getConversationId());
      }
      case ACTION -> component.act(response.getAction());
      case QUESTION -> ask(response.getQuestion(), answer);
      default -> {}
    }
  }

  private void ask(Question question, QuestionAnswer.Builder answer) {
    switch (question.getKindCase()) {
      case CALL -> answer.setResult(component.evaluate(question.getCall()));
      case TURN ->
          component
              .reply(question.getTurn(), question.getConversationId())
              .ifPresent(proposal -> answer.setProposal(proposal.toBuilder().clearUnfinished()));
      default -> {}
    }
  }
}
