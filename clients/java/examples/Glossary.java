import static java.util.regex.Pattern.CASE_INSENSITIVE;

import module java.base;

import tertulia.client.Component;
import tertulia.v1.Annotation;
import tertulia.v1.Declaration;
import tertulia.v1.Entity;
import tertulia.v1.Event;
import tertulia.v1.Index;
import tertulia.v1.Mention;
import tertulia.v1.Proposal;
import tertulia.v1.Ruler;
import tertulia.v1.Turn;

/// A component that marks a lab's jargon in each turn, and explains it. Argument: PAIRING.json.
final class Glossary extends Component {
  private static final Map<String, String> TERMS =
      Map.of(
          "lidar", "Lidar measures distance by timing pulses of laser light.",
          "odometry", "Odometry estimates where a robot is from how its wheels have turned.",
          "gripper", "A gripper is the hand at the end of a robot's arm.");
  private static final Pattern TERM =
      Pattern.compile("\\b(" + String.join("|", TERMS.keySet()) + ")\\b", CASE_INSENSITIVE);
  private static final Pattern ASKING =
      Pattern.compile("\\b(what is|what's|what does|explain|define)\\b", CASE_INSENSITIVE);

  Glossary() {
    super(
        Declaration.newBuilder()
            .setName("glossary")
            .addTopics("turn")
            .setBids(true)
            .setPatienceMs(2000)
            .build());
  }

  @Override
  protected Optional<Proposal> reply(Turn turn, String conversationId) {
    String text = turn.getSignal().getText();
    if (!ASKING.matcher(text).find()) {
      return Optional.empty();
    }
    return TERM.matcher(text).results().findFirst().map(term -> say(TERMS.get(label(term))));
  }

  @Override
  protected void handle(Event event) {
    String text = event.getTurn().getSignal().getText();
    for (MatchResult term : TERM.matcher(text).results().toList()) {
      var place = // in code points, where Java counts UTF-16 units
          Index.newBuilder()
              .setContainerId(event.getId())
              .setStart(text.codePointCount(0, term.start()))
              .setStop(text.codePointCount(0, term.end()));
      var entity = Entity.newBuilder().setLabel(label(term)).addTypes("term");
      annotate(
          event,
          Mention.newBuilder()
              .setId(UUID.randomUUID().toString())
              .addSegments(Ruler.newBuilder().setIndex(place))
              .addAnnotations(Annotation.newBuilder().setSource("glossary").setEntity(entity))
              .build());
    }
  }

  private static String label(MatchResult term) {
    return term.group().toLowerCase(Locale.ROOT);
  }

  void main(String[] arguments) throws InterruptedException {
    Launcher.launch(arguments, this::run);
  }
}
