// An edge client that streams a microphone, and prints each turn that was heard with its reply.
//
//   arecord -q -t raw -f S16_LE -r 16000 | listen PAIRING.json [SPEAKER]
#include <cstdlib>
#include <iostream>
#include <print>
#include <thread>

#include "tertulia/conversation.h"

namespace v1 = tertulia::v1;

constexpr int kRate = 16'000;
constexpr int kBlockBytes = 2 * 512;  // 32 ms

[[noreturn]] void Fail(const tertulia::Error& error) {
  std::println(stderr, "listen: {}", error.what());
  std::_Exit(1);  // the other thread may be waiting for input
}

void Stream(tertulia::Conversation& conversation) try {
  char block[kBlockBytes];
  while (!conversation.Over() && std::cin.read(block, kBlockBytes).gcount()) {
    v1::ConverseRequest request;
    request.set_audio(block, std::cin.gcount());
    conversation.Send(request);
  }
  conversation.Finish();
} catch (const tertulia::Error& error) {
  Fail(error);
}

int main(int argc, char** argv) try {
  v1::Open open;
  open.mutable_microphone()->set_sample_rate(kRate);
  open.set_output(v1::OUTPUT_TEXT);
  tertulia::Conversation conversation(tertulia::Pairing::Load(argc > 1 ? argv[1] : nullptr), open,
                                      argc > 2 ? argv[2] : "");
  std::jthread microphone(Stream, std::ref(conversation));
  try {
    while (const auto response = conversation.Next()) {
      if (!response->has_answer()) continue;
      const v1::Answer& answer = response->answer();
      std::println("{}\t{}", answer.turn().signal().text(), answer.reply().text());
      std::fflush(stdout);
    }
  } catch (const tertulia::Error& error) {
    Fail(error);
  }
} catch (const tertulia::Error& error) {
  Fail(error);
}
