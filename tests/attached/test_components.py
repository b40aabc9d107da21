import asyncio

import pytest
from google.protobuf.wrappers_pb2 import StringValue
from grpc import StatusCode

from tertulia_client import v1
from tertulia_client.component import say
from tertulia_client.rpc import Fault
from tertulia_gateway.access.tokens import Tokens
from tertulia_gateway.attached import mailbox
from tertulia_gateway.attached.offers import Guests
from tests.attached.robot import Robot, Watcher, attached, offer, until
from tests.cable import Cable

YES = "(Yield (Execute (^(Dynamic) ConfirmAndReturnAction)))"
SUM = "(Yield (+ 1 2))"


async def said(talk, program):
    return (await talk.ask(program=program)).reply.text


class Quiz(Watcher):
    intentions = ("quiz",)

    async def handle(self, event):
        mention = v1.Mention(annotations=[{"source": "robot", "emotion": v1.EMOTION_JOY}])
        self.annotate(event, mention)
        self.publish(event.conversation_id, "robot.news", StringValue(value="noted"))
        await super().handle(event)

    async def replies(self, turn, conversation_id):
        if turn.program == "(Stop)":
            yield say("Over.", achieved=["quiz", "forgetting"], consent=v1.CONSENT_REFUSED)
        else:
            yield say("First.", unfinished=True)
            yield say("Second.")


async def test_it_joins_an_open_conversation_to_bid_annotate_and_achieve(mesh):
    topics = ["robot.news", "utterance", "intentions"]
    async with mesh.conversation(topics=topics) as talk, attached(mesh, Quiz()) as quiz:
        await talk.send(program=SUM)
        events = {}
        async for response in talk:
            events[response.event.topic] = response.event
            if events.keys() >= set(topics):
                break
        assert events["utterance"].utterance.signal.text == "First. Second."
        assert events["robot.news"].source == "robot"
        assert "quiz" in events["intentions"].intentions.names
        await talk.send(program="(Stop)")
        async for response in talk:
            if response.event.topic == "intentions":
                assert {"quiz", "forgetting"} & {*response.event.intentions.names} == {"forgetting"}
                break
        last = await talk.ask(program=SUM)
        assert (last.reply.source, last.turn.consent) == ("executor", v1.CONSENT_GIVEN)
        await until(lambda: quiz.spoken == ["First.", "Over."])
    stored = await mesh.events(talk.id)
    note = next(event for event in stored if event.source == "robot" and event.topic == "mentions")
    assert note.source_event_ids == [quiz.events[0].id]
    assert note.person_ids == quiz.events[0].person_ids


async def test_functions_compose_and_actions_run_only_at_commit(mesh):
    async with attached(mesh, Robot(topics=["ended"])) as robot:
        async with mesh.conversation(time={"seconds": 1803891600}) as talk:
            assert await said(talk, "(Yield (Drive (Nearest)))") == "Off to the dock."
            assert "March 2nd" in await said(talk, "(Yield (Arrival (Tomorrow)))")
            assert await said(talk, '(Yield (Drive "moon"))') == "Too far."
            assert "expects String" in await said(talk, "(Yield (Drive 3))")
            assert "went wrong" in await said(talk, "(Yield (Battery))")
            assert await said(talk, '(Yield (Unlock "back"))') == "Shall I unlock it?"
            await said(talk, "(DoNotConfirm)")
            await said(talk, '(Yield (Unlock "front"))')
            assert await said(talk, YES) == "It is open."
            await said(talk, YES)
            assert "hall" in await said(talk, '(do (Drive "hall") (Yield (Nearest)))')
        await until(lambda: robot.events)
    assert robot.done == ["dock", "front", "hall"]
    assert robot.evaluated[2].arguments["day"].date == "2027-03-02"
    assert robot.evaluated[0].speaker.name == "Ann"


async def test_a_plan_that_is_not_committed_leaves_no_action(mesh):
    executor = mesh.service(v1.ExecutionService)
    await executor.begin(v1.BeginRequest(scenario={"id": "c"}))
    turn = v1.Turn(signal={"id": "t"}, program='(Yield (Drive "hall"))')
    request = v1.PlanRequest(conversation_id="c", turn=turn, offered=Robot.functions)
    request.evaluations.add(call=(await executor.plan(request)).unevaluated, result={})
    plans = [await executor.plan(request) for _ in range(3)]
    commit = v1.CommitRequest(conversation_id="c", turn=turn, plan_id=plans[-1].plan_id)
    events = [event for _ in range(2) for event in (await executor.commit(commit)).events]
    assert [event.topic for event in events] == ["graph", "action"]


async def test_the_parser_reaches_an_offered_function_from_new_words(mesh):
    asked = ["Go to the kitchen.", "Drive over to the kitchen.", "Please move to the kitchen."]
    examples = [(text, '(Yield (Drive "kitchen"))') for text in asked]
    robot = Robot(functions=[offer("Drive", action=True, examples=examples, place="String")])
    async with attached(mesh, robot), mesh.conversation() as talk:
        assert (await talk.ask("Could you drive to the garage?")).reply.text == "Off to the garage."
        assert (await talk.ask("Go to the office.")).reply.text == "Off to the office."
        for other in ("My sister lives in Delft.", "Don't go to the kitchen."):
            assert "Drive" not in (await talk.ask(other)).turn.program


async def test_after_a_cut_no_event_is_lost_and_no_action_is_doubled(mesh):
    class Unlucky(Robot):
        async def act(self, call):
            await super().act(call)
            cable.flowing.clear()  # so that its acknowledgement is lost

    async with (
        Cable(mesh.server.pairing.address) as cable,
        attached(mesh, Unlucky(), address=cable.address) as robot,
        mesh.conversation() as talk,
    ):
        ids = [(await talk.ask(program='(Yield (Drive "hall"))')).turn.signal.id]
        await until(lambda: robot.done)
        ids += [(await talk.ask(program=SUM)).turn.signal.id for _ in range(3)]
        cable.cut()
        await until(lambda: robot.events and robot.events[-1].id == ids[-1])
    assert list(dict.fromkeys(event.id for event in robot.events)) == ids
    assert robot.done == ["hall"]


async def test_it_serves_two_gateways_and_outlives_the_restart_of_one(start_mesh):
    store = await start_mesh(parts={"store"})
    apart = {"parts": {"gateway"}, "services": {"store": store.server.pairing.address}}
    one, two = await start_mesh(**apart), await start_mesh(**apart)
    async with Cable(two.server.pairing.address) as cable:
        both = f"{one.server.pairing.address},{cable.address}"
        async with attached(one, Robot(), address=both) as robot:
            await until(lambda: two.registry.get(Guests).named)
            await two.stop()
            two = await start_mesh(**apart)
            cable.target = two.server.pairing.address
            await until(lambda: two.registry.get(Guests).named)
            for place, gateway in (("hall", one), ("lab", two)):
                async with gateway.conversation() as talk:
                    await talk.ask(program=f'(Yield (Drive "{place}"))')
            await until(lambda: sorted(robot.done) == ["hall", "lab"])


async def test_a_stuck_component_is_not_asked_again_and_a_dead_one_leaves(start_mesh):
    class Stuck(Robot):
        async def reply(self, turn, conversation_id):
            self.evaluated.append(turn)
            await asyncio.Event().wait()

    mesh = await start_mesh(limits={"resume_seconds": 0.1})
    async with mesh.conversation() as talk:
        async with attached(mesh, Stuck(patience=0.05)) as stuck:
            assert "3" in await said(talk, SUM)
            await asyncio.sleep(0.1)
            assert "can't reach" in await said(talk, '(Yield (Drive "hall"))')
            await until(lambda: len(stuck.events) == 2)
        assert (len(stuck.evaluated), stuck.done) == (1, [])
        await until(lambda: not mesh.registry.get(Guests).named)
        assert "no function Drive" in await said(talk, '(Yield (Drive "hall"))')


async def test_a_full_mailbox_drops_events_first_and_a_new_process_repeats_no_action():
    box = mailbox.Mailbox("robot")
    box.connect(v1.Declaration())
    box.deliver(action={"function": "Sent"})
    box.deliver(event={"id": "sent"})
    assert [box.take().sequence, box.take().sequence] == [1, 2]
    box.disconnect()
    box.deliver(action={"function": "Unsent"})
    for number in range(mailbox.MAX_WAITING + 9):
        box.deliver(event={"id": str(number)})
    box.connect(v1.Declaration())
    taken = list(iter(box.take, None))
    assert [r.event.id or r.action.function for r in taken[:3]] == ["sent", "Unsent", "10"]
    assert (len(taken), taken[0].dropped) == (mailbox.MAX_UNACKNOWLEDGED, 10)


async def test_mistakes_in_a_declaration_are_named(mesh):
    for mistake, message in [
        ({"name": "two words"}, "not a name"),
        ({"name": "gateway"}, "own component"),
        ({"priority": 90}, "at most 79"),
        ({"intentions": ["consent"]}, "above 79"),
        ({"functions": [offer("Tomorrow")]}, "already a function"),
        ({"functions": [offer("Go", place="Room")]}, "'Room' is not one of String"),
        ({"functions": [offer("Go", examples=[("Go.", "(Og)")])]}, "no function Og"),
    ]:
        with pytest.raises(Fault, match=message):
            async with attached(mesh, Watcher(**mistake)):
                pass


async def test_it_needs_its_role_keeps_its_name_and_goes_when_revoked(mesh):
    tokens = mesh.registry.get(Tokens)
    with pytest.raises(Fault, match="component role"):
        async with attached(mesh, Watcher(), token=tokens.add("screen", v1.ROLE_DEVICE)):
            pass
    async with attached(mesh, Watcher(), token=tokens.add("arm", v1.ROLE_COMPONENT)) as first:
        with pytest.raises(Fault, match="another token"):
            await Watcher().run(mesh.server.pairing)
        tokens.revoke("arm")
        with pytest.raises(Fault) as refusal:
            await first.running
        assert refusal.value.code is StatusCode.UNAUTHENTICATED
