// An edge client: each line of input is a turn. Arguments: PAIRING.json [SPEAKER].

import tertulia.client.Conversation;
import tertulia.v1.Open;
import tertulia.v1.Output;

void main(String[] arguments) throws InterruptedException {
  String speaker = arguments.length > 1 ? arguments[1] : "";
  Open options = Open.newBuilder().setOutput(Output.OUTPUT_TEXT).build();
  Launcher.launch(
      arguments,
      pairing -> {
        try (var conversation = new Conversation(pairing, options, speaker)) {
          for (String line; !conversation.isOver() && (line = IO.readln()) != null; ) {
            if (!line.isBlank()) {
              IO.println(conversation.ask(line).getReply().getText());
            }
          }
        }
      });
}
