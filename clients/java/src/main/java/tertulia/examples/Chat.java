package tertulia.examples;

import java.util.Scanner;
import tertulia.client.Conversation;
import tertulia.v1.Open;
import tertulia.v1.Output;

/** An edge client: each line of input is a turn. Arguments: PAIRING.json [SPEAKER]. */
public final class Chat {
  public static void main(String[] arguments) throws InterruptedException {
    String speaker = arguments.length > 1 ? arguments[1] : "";
    Open options = Open.newBuilder().setOutput(Output.OUTPUT_TEXT).build();
    Launcher.launch(
        arguments,
        pairing -> {
          try (var conversation = new Conversation(pairing, options, speaker)) {
            var input = new Scanner(System.in);
            while (!conversation.isOver() && input.hasNextLine()) {
              String line = input.nextLine();
              if (!line.isBlank()) {
                System.out.println(conversation.ask(line).getReply().getText());
              }
            }
          }
        });
  }
}
