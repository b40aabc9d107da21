// A navigation module that offers GoTo and WhereAreYou. It prints each goal as "goal X Y", where
// a robot would hand it to its planner.
//
//   navigation PAIRING.json
#include <google/protobuf/text_format.h>

#include <cctype>
#include <cmath>
#include <format>
#include <map>
#include <print>

#include "tertulia/component.h"

namespace v1 = tertulia::v1;

constexpr char kDeclaration[] = R"pb(
  name: "navigation"
  patience_ms: 2000
  functions {
    name: "GoTo"
    parameters { name: "place" type: "String" }
    action: true
    examples { text: "Go to the kitchen." program: '(Yield (GoTo "kitchen"))' }
    examples { text: "Please drive to the office." program: '(Yield (GoTo "office"))' }
    examples { text: "Can you move to the hall?" program: '(Yield (GoTo "hall"))' }
    examples { text: "Head over to the lab." program: '(Yield (GoTo "lab"))' }
    examples { text: "Take me to the kitchen." program: '(Yield (GoTo "kitchen"))' }
  }
  functions {
    name: "WhereAreYou"
    result: "String"
    examples { text: "Which room are you in?" program: "(Yield (WhereAreYou))" }
    examples { text: "What is your position?" program: "(Yield (WhereAreYou))" }
  }
)pb";

struct Point {
  double x, y;  // metres
};

const std::map<std::string, Point> kMap = {
    {"hall", {0, 0}}, {"kitchen", {3, 4}}, {"lab", {12, 5}}, {"office", {-6, 8}}};

class Navigation : public tertulia::Component {
 public:
  using Component::Component;

 private:
  static std::string Place(const v1::FunctionCall& call) {
    std::string place = call.arguments().at("place").text();
    for (char& letter : place) letter = std::tolower(static_cast<unsigned char>(letter));
    return place;
  }

  // This also runs on guesses, while the person may still be speaking, so it only looks.
  v1::FunctionResult Evaluate(const v1::FunctionCall& call) override {
    v1::FunctionResult result;
    if (call.function() == "WhereAreYou") {
      result.mutable_value()->set_text(room_);
      result.set_reply("I am in the " + room_ + ".");
    } else if (const auto goal = kMap.find(Place(call)); goal == kMap.end()) {
      result.set_outcome(v1::OUTCOME_REFUSED);
      result.set_reply("I only know the way to the hall, the kitchen, the lab and the office.");
    } else {
      const Point from = kMap.at(room_), to = goal->second;
      const long metres = std::lround(std::hypot(to.x - from.x, to.y - from.y));
      result.set_reply(metres ? std::format("Going to the {}, {} metres away.", goal->first, metres)
                              : "I am there already.");
    }
    return result;
  }

  void Act(const v1::FunctionCall& call) override {
    const Point goal = kMap.at(Place(call));
    room_ = Place(call);
    std::println("goal {} {}", goal.x, goal.y);
    std::fflush(stdout);
  }

  std::string room_ = "hall";
};

int main(int argc, char** argv) try {
  v1::Declaration declaration;
  if (!google::protobuf::TextFormat::ParseFromString(kDeclaration, &declaration)) return 1;
  Navigation(declaration).Run(tertulia::Pairing::Load(argc > 1 ? argv[1] : nullptr));
} catch (const tertulia::Error& error) {
  std::println(stderr, "navigation: {}", error.what());
  return 1;
}
