// An edge client: each line of input is a turn, and each reply a line of output.
//
//   chat PAIRING.json [SPEAKER]
#include <iostream>

#include "tertulia/conversation.h"

int main(int argc, char** argv) try {
  tertulia::v1::Open open;
  open.set_output(tertulia::v1::OUTPUT_TEXT);
  tertulia::Conversation conversation(tertulia::Pairing::Load(argc > 1 ? argv[1] : nullptr), open,
                                      argc > 2 ? argv[2] : "");
  for (std::string line; !conversation.Over() && std::getline(std::cin, line);) {
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    const tertulia::v1::Answer answer = conversation.Ask(line);
    std::cerr << "trace " << answer.trace_id() << "\n";
    std::cout << answer.reply().text() << std::endl;
  }
  conversation.Close();
} catch (const tertulia::Error& error) {
  std::cerr << "chat: " << error.what() << "\n";
  return 1;
}
