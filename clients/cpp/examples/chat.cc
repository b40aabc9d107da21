// An edge client: each line of input is a turn, and each reply a line of output.
//
//   chat PAIRING.json [SPEAKER]
#include <iostream>
#include <print>

#include "tertulia/conversation.h"

int main(int argc, char** argv) try {
  tertulia::v1::Open open;
  open.set_output(tertulia::v1::OUTPUT_TEXT);
  tertulia::Conversation conversation(tertulia::Pairing::Load(argc > 1 ? argv[1] : nullptr), open,
                                      argc > 2 ? argv[2] : "");
  for (std::string line; !conversation.Over() && std::getline(std::cin, line);) {
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    const tertulia::v1::Answer answer = conversation.Ask(line);
    std::println(stderr, "trace {}", answer.trace_id());
    std::println("{}", answer.reply().text());
    std::fflush(stdout);
  }
  conversation.Close();
} catch (const tertulia::Error& error) {
  std::println(stderr, "chat: {}", error.what());
  return 1;
}
