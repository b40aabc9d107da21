// A component, which attaches to the gateway by one stream and serves all its conversations.
#pragma once

#include <list>
#include <mutex>
#include <optional>
#include <stop_token>

#include "tertulia/connection.h"
#include "tertulia/v1/components.grpc.pb.h"

namespace tertulia {

// A proposal with these words.
v1::Proposal Say(const std::string& text);

// Subclass it, and call Run. The overrides are called one at a time, each within a span, so hand
// slow work to another thread. An exception in one is logged, and harms nothing else.
class Component {
 public:
  explicit Component(v1::Declaration declaration) : declaration_(std::move(declaration)) {}
  virtual ~Component() = default;

  // Stays attached to each gateway of the pairing until Stop. Throws Error if one refuses it.
  void Run(const Pairing& pairing);

  // The rest may be called from any thread. While a gateway is away, what is sent to it is lost.
  void Stop() { stop_.request_stop(); }
  void Annotate(const v1::Event& event, const v1::Mention& mention);
  // Speaks first. The proposal is dropped if a turn or a reply is under way.
  void Propose(const std::string& conversation_id, const v1::Proposal& proposal);
  // The topic starts with the component's name and a dot.
  void Publish(const std::string& conversation_id, const std::string& topic,
               const google::protobuf::Message& payload);

 protected:
  // Each event on the declared topics, in order, and at least once.
  virtual void Handle(const v1::Event&) {}
  // Bids for a turn, if `bids` is declared. The turn may not be over, so change nothing.
  virtual std::optional<v1::Proposal> Reply(const v1::Turn&,
                                            const std::string& /*conversation_id*/) {
    return std::nullopt;
  }
  // Called once when its proposal was the one spoken.
  virtual void Picked(const v1::Proposal&, const std::string& /*conversation_id*/) {}
  // What a declared function would give. Like Reply, it must change nothing.
  virtual v1::FunctionResult Evaluate(const v1::FunctionCall&) { return {}; }
  // Called once, when a turn that calls an action has been committed.
  virtual void Act(const v1::FunctionCall&) {}

 private:
  // The link to one gateway.
  struct Link {
    v1::Declaration declaration;  // with the position to resume from
    std::uint64_t dropped = 0;
    std::mutex writing;
    grpc::ClientReaderWriter<v1::AttachRequest, v1::AttachResponse>* stream = nullptr;

    void Send(v1::AttachRequest request);
  };

  void StayAttached(const Pairing& pairing, const std::string& address, Link& link);
  void Receive(const v1::AttachResponse& response, Link& link);
  void Dispatch(const v1::AttachResponse& response, v1::AttachRequest& answer);
  void SendToAll(const v1::AttachRequest& request);

  const v1::Declaration declaration_;
  std::stop_source stop_;
  std::mutex handling_;
  std::mutex linking_;  // guards links_
  std::list<Link> links_;
  std::optional<Error> failure_;  // written only by the thread that stops the others
};

}  // namespace tertulia
