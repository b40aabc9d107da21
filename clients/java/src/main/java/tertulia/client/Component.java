package tertulia.client;

import com.google.protobuf.Any;
import com.google.protobuf.Message;
import io.grpc.Status;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.Executors;
import tertulia.v1.Annotate;
import tertulia.v1.AttachRequest;
import tertulia.v1.Declaration;
import tertulia.v1.Event;
import tertulia.v1.FunctionCall;
import tertulia.v1.FunctionResult;
import tertulia.v1.Initiative;
import tertulia.v1.Mention;
import tertulia.v1.Outcome;
import tertulia.v1.Proposal;
import tertulia.v1.Publication;
import tertulia.v1.Reply;
import tertulia.v1.Turn;

/// Subclass it, and call [#run]. One instance serves all conversations. The overrides are
/// called one at a time, each within a span, so hand slow work to another thread. An exception in
/// one is logged, and harms nothing else. The public methods may be called from any thread; while a
/// gateway is away, what they send to it is lost.
public abstract class Component {
  final Object handling = new Object();
  private final Declaration declaration;
  private volatile List<Link> links = List.of();

  protected Component(Declaration declaration) {
    this.declaration = declaration;
  }

  /// Each event on the declared topics, in order, and at least once.
  protected void handle(Event event) {}

  /// Bids for a turn, if `bids` is declared. The turn may not be over, so change nothing.
  protected Optional<Proposal> reply(Turn turn, String conversationId) {
    return Optional.empty();
  }

  /// Called once when its proposal was the one spoken.
  protected void picked(Proposal proposal, String conversationId) {}

  /// What a declared function would give. Like [#reply], it must change nothing.
  protected FunctionResult evaluate(FunctionCall call) {
    return FunctionResult.getDefaultInstance();
  }

  /// Called once, when a turn that calls an action has been committed.
  protected void act(FunctionCall call) {}

  /// A proposal with these words.
  public static Proposal say(String text) {
    var reply = Reply.newBuilder().setText(text).setOutcome(Outcome.OUTCOME_DONE);
    return Proposal.newBuilder().setReply(reply).build();
  }

  /// Stays attached to each gateway of the pairing until the thread is interrupted.
  ///
  /// @throws io.grpc.StatusRuntimeException if one refuses it
  public final void run(Pairing pairing) throws InterruptedException {
    links =
        pairing.addresses().stream().map(at -> new Link(this, declaration, pairing, at)).toList();
    var threads = Executors.newVirtualThreadPerTaskExecutor();
    try {
      var ends = new ExecutorCompletionService<Status>(threads);
      links.forEach(link -> ends.submit(link::stayAttached));
      throw ends.take().get().asRuntimeException();
    } catch (ExecutionException error) {
      throw new IllegalStateException(error.getCause());
    } finally {
      threads.shutdownNow();
    }
  }

  public final void annotate(Event event, Mention... mentions) {
    var annotate = Annotate.newBuilder().setEventId(event.getId());
    send(AttachRequest.newBuilder().setAnnotate(annotate.addAllMentions(List.of(mentions))));
  }

  /// Speaks first. The proposal is dropped if a turn or a reply is under way.
  public final void propose(String conversationId, Proposal proposal) {
    var initiative = Initiative.newBuilder().setConversationId(conversationId);
    send(AttachRequest.newBuilder().setInitiative(initiative.setProposal(proposal)));
  }

  /// The topic starts with the component's name and a dot.
  public final void publish(String conversationId, String topic, Message payload) {
    var publication = Publication.newBuilder().setConversationId(conversationId).setTopic(topic);
    send(AttachRequest.newBuilder().setPublication(publication.setPayload(Any.pack(payload))));
  }

  /// A gateway ignores what is about another's conversation.
  private void send(AttachRequest.Builder request) {
    links.forEach(link -> link.send(request));
  }
}
