#include "tertulia/component.h"

#include <algorithm>
#include <print>
#include <thread>
#include <typeinfo>

#include "tertulia/tracing.h"

namespace tertulia {

using namespace std::chrono_literals;

v1::Proposal Say(const std::string& text) {
  v1::Proposal proposal;
  proposal.mutable_reply()->set_text(text);
  proposal.mutable_reply()->set_outcome(v1::OUTCOME_DONE);
  return proposal;
}

void Component::Run(const Pairing& pairing) {
  std::vector<std::jthread> threads;
  for (const std::string& address : pairing.addresses) {
    std::lock_guard lock(linking_);
    Link& link = links_.emplace_back(declaration_);
    threads.emplace_back([&] { StayAttached(pairing, address, link); });
  }
  threads.clear();  // waits for them
  if (failure_) throw *failure_;
}

void Component::Annotate(const v1::Event& event, const v1::Mention& mention) {
  v1::AttachRequest request;
  request.mutable_annotate()->set_event_id(event.id());
  *request.mutable_annotate()->add_mentions() = mention;
  SendToAll(request);
}

void Component::Propose(const std::string& conversation_id, const v1::Proposal& proposal) {
  v1::AttachRequest request;
  request.mutable_initiative()->set_conversation_id(conversation_id);
  *request.mutable_initiative()->mutable_proposal() = proposal;
  SendToAll(request);
}

void Component::Publish(const std::string& conversation_id, const std::string& topic,
                        const google::protobuf::Message& payload) {
  v1::AttachRequest request;
  request.mutable_publication()->set_conversation_id(conversation_id);
  request.mutable_publication()->set_topic(topic);
  request.mutable_publication()->mutable_payload()->PackFrom(payload);
  SendToAll(request);
}

// A gateway ignores what is about another's conversation.
void Component::SendToAll(const v1::AttachRequest& request) {
  std::vector<Link*> links;
  {
    std::lock_guard lock(linking_);
    for (Link& link : links_) links.push_back(&link);
  }
  for (Link* link : links) link->Send(request);
}

void Component::Link::Send(v1::AttachRequest request) {
  request.set_traceparent(CurrentTraceparent());
  std::lock_guard lock(writing);
  if (stream) stream->Write(request);
}

void Component::StayAttached(const Pairing& pairing, const std::string& address, Link& link) {
  const auto gateway = v1::ComponentService::NewStub(pairing.Connect(address));
  while (!stop_.stop_requested()) {
    grpc::ClientContext context;
    pairing.Authorize(context);
    const std::stop_callback hang_up(stop_.get_token(), [&context] { context.TryCancel(); });
    const auto stream = gateway->Attach(&context);
    const auto write_to = [&link](decltype(link.stream) open) {
      std::lock_guard lock(link.writing);
      link.stream = open;
    };
    v1::AttachRequest first;
    *first.mutable_declaration() = link.declaration;
    stream->Write(first);
    write_to(stream.get());
    for (v1::AttachResponse response; stream->Read(&response);) Receive(response, link);
    write_to(nullptr);
    const grpc::Status status = stream->Finish();
    if (status.ok() || status.error_code() == grpc::UNAVAILABLE) {
      std::this_thread::sleep_for(200ms);
    } else if (stop_.request_stop()) {  // the first refusal, and not the echo of a Stop
      failure_.emplace(status.error_code(), status.error_message());
    }
  }
}

void Component::Receive(const v1::AttachResponse& response, Link& link) {
  v1::Declaration& position = link.declaration;
  if (response.has_attached() && response.attached().attachment_id() != position.attachment_id()) {
    position.set_attachment_id(response.attached().attachment_id());
    position.set_handled_sequence(0);
  }
  if (!response.has_question() && !response.sequence()) return;
  if (response.dropped() > link.dropped) {
    std::println(stderr, "tertulia: the gateway has dropped {} deliveries", response.dropped());
  }
  link.dropped = response.dropped();

  const Span span(position.name() + (response.has_question() ? " question" : " delivery"),
                  response.traceparent());
  const Scope scope(span.traceparent());
  v1::AttachRequest answer;
  try {
    std::lock_guard lock(handling_);
    Dispatch(response, answer);
  } catch (const std::exception& error) {  // its message may quote someone
    std::println(stderr, "tertulia: {} threw {}", position.name(), typeid(error).name());
  }
  if (response.has_question()) {
    answer.mutable_answer()->set_question_id(response.question().id());
  } else {
    position.set_handled_sequence(std::max(position.handled_sequence(), response.sequence()));
    answer.set_acknowledged_sequence(response.sequence());
  }
  link.Send(std::move(answer));
}

void Component::Dispatch(const v1::AttachResponse& response, v1::AttachRequest& answer) {
  const v1::Question& question = response.question();
  if (response.has_event()) {
    Handle(response.event());
  } else if (response.has_picked()) {
    Picked(response.picked().proposal(), response.picked().conversation_id());
  } else if (response.has_action()) {
    Act(response.action());
  } else if (question.has_call()) {
    *answer.mutable_answer()->mutable_result() = Evaluate(question.call());
  } else if (question.has_turn()) {
    if (auto proposal = Reply(question.turn(), question.conversation_id())) {
      proposal->set_unfinished(false);
      *answer.mutable_answer()->mutable_proposal() = std::move(*proposal);
    }
  }
}

}  // namespace tertulia
