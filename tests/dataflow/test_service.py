"""The executor over gRPC, and the export of its graph."""

import asyncio
from datetime import UTC, datetime
from xml.etree import ElementTree

import pytest
from grpc import StatusCode

from tertulia.dataflow.library import Library
from tertulia.dataflow.rehearsal import Rehearsal
from tertulia.domains.social import FENCES
from tertulia.mesh.config import Config
from tertulia.mesh.registry import Registry
from tertulia_client import v1
from tertulia_client.rpc import Fault
from tests.harness import rows, tertulia

AGAIN = "(Yield (Execute (refer (^(Dynamic) ActionIntensionConstraint))))"


async def test_a_conversation_is_stored_resumed_and_drawn(mesh, tmp_path):
    executor = mesh.service(v1.ExecutionService)
    script = await asyncio.to_thread(Rehearsal, mesh.registry)
    scenario = script.scenario

    async def run(program, sequence):
        turn = {"conversation_id": scenario.id, "turn": script.turn(program)}
        plan = await executor.plan(v1.PlanRequest(**turn))
        request = v1.CommitRequest(**turn, plan_id=plan.plan_id, input_sequence=sequence)
        assert not (await executor.commit(request)).duplicate
        assert (await executor.commit(request)).duplicate
        return plan.reply.text

    with pytest.raises(Fault) as closed:
        await run(AGAIN, 1)
    assert closed.value.code == StatusCode.NOT_FOUND
    await executor.begin(v1.BeginRequest(scenario=scenario))
    await run('(Yield "<script>\\u0001 & co")', 4)
    await executor.end(v1.EndRequest(scenario=scenario))
    assert (await executor.begin(v1.BeginRequest(scenario=scenario))).input_sequence == 4
    assert "& co" in await run(AGAIN, 5)
    scenario.ruler.end.FromDatetime(datetime(2027, 3, 2, tzinfo=UTC))
    await executor.end(v1.EndRequest(scenario=scenario))
    topics = [event.topic for event in await mesh.events(scenario.id)]
    assert topics == ["scenario", "turn", "graph", "turn", "graph", "scenario"]

    mesh.server.announce()
    for name in "graph.svg", "graph.binpb":
        await asyncio.to_thread(rows, "graph", scenario.id, tmp_path / name, "--data", mesh.data)
    picture = ElementTree.parse(tmp_path / "graph.svg")
    assert "<script>  & co" in [text.text for text in picture.iterfind(".//{*}text")]
    first, second = v1.Graph.FromString((tmp_path / "graph.binpb").read_bytes()).extensions
    assert first.requests[0] in [node.result for node in second.nodes]
    missing = await asyncio.to_thread(
        tertulia, "graph", "x", tmp_path / "x.svg", "--data", mesh.data
    )
    assert missing.returncode
    assert "nothing is stored" in missing.stderr


async def test_an_unknown_zone_is_refused(mesh):
    scenario = v1.Scenario(id="1", context=v1.ScenarioContext(zone="../Mars"))
    with pytest.raises(Fault, match="not a time zone"):
        await mesh.service(v1.ExecutionService).begin(v1.BeginRequest(scenario=scenario))


def test_a_site_may_say_who_its_agent_is(registry):
    registry.config.tables["agent"] = {"identity": "I'm the museum's guide."}
    assert Rehearsal(registry).run('(AboutAgent "identity")').text == "I'm the museum's guide."


def test_fences_refuse_and_cues_are_answered(registry):
    talk = Rehearsal(registry)
    assert {talk.run(f"({fence})").outcome for fence in FENCES} == {v1.OUTCOME_REFUSED}
    assert talk.run("(WhoAmI)").text == "You're Ann."
    assert "Ann" not in talk.run("(WhoAmI)", "").text
    assert "can't be sure" in talk.run("(WhoAmI)", assurance=v1.ASSURANCE_CLAIMED).text
    assert "Mira" in talk.run('(Introduce "Mira")', "").text
    assert "Tertulia" in talk.run('(AboutAgent "identity")').text


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("def broken(:", "line 1"),
        ("from tertulia.dataflow import function\n@function\ndef f(x): ...", "annotation"),
        ("from tertulia.dataflow import function\n@function\ndef size() -> int: ...", "already"),
    ],
)
def test_a_faulty_domain_is_named(tmp_path, source, reason):
    (tmp_path / f"{reason[:4]}.py").write_text(source)
    registry = Registry(Config(tmp_path, {"dataflow": {"domains": [f"{reason[:4]}.py"]}}))
    with pytest.raises(Fault, match=reason):
        Library(registry)
    assert "size" in Library().functions


@pytest.mark.parametrize(
    ("program", "felt", "shown", "said"),
    [
        ("(SmallTalk)", v1.EMOTION_SADNESS, v1.EMOTION_SADNESS, "sorry to hear"),
        ("(SmallTalk)", v1.EMOTION_ANGER, v1.EMOTION_NEUTRAL, "frustrating"),
        ("(SmallTalk)", v1.EMOTION_UNSPECIFIED, v1.EMOTION_NEUTRAL, "I see"),
        ("(Greet)", v1.EMOTION_NEUTRAL, v1.EMOTION_JOY, "Hello"),
        ("(FenceOther)", v1.EMOTION_JOY, v1.EMOTION_SADNESS, "Sorry"),
    ],
)
def test_a_reply_has_an_emotion(registry, program, felt, shown, said):
    talk = Rehearsal(registry)
    turn = talk.turn(program)
    turn.emotion = felt
    reply = talk.dialogue.plan(turn).reply
    assert reply.emotion == shown
    assert said in reply.text
