"""Domains that the parser knows from a few examples."""

from pathlib import Path

import pytest

from tertulia.mesh.config import Config
from tertulia.mesh.registry import Registry
from tertulia.parser.service import Parser
from tertulia.parser.taught.wording import Wording
from tertulia_client import v1
from tertulia_client.rpc import Fault

RESERVATIONS = str(Path(__file__).parents[2] / "examples/reservations.py")
DOMAINS = {"domains": [RESERVATIONS, str(Path(__file__).with_name("household.py"))]}
OFFER = v1.Exchange(
    program="(Yield (BookTable (FindTable (Table.party_? (?= 2L)))))",
    reply="I have a table for 2 today at noon. Shall I book it?",
)


@pytest.fixture(scope="module")
def parse():
    parser = Parser(Registry(Config(Path("unused"), {"dataflow": DOMAINS})))
    return lambda text, *past: parser.understand(v1.ParseRequest(text=text, context=past)).program


@pytest.mark.parametrize(
    ("text", "when"),
    [
        ("a table for four on Friday at 7:30 p.m. please", "on Friday at 7:30 p.m."),
        ("at eight tomorrow, for 2", "at eight tomorrow"),
        ("may I have six on the third of May", "on the third of May"),
        ("a table for six", ""),
    ],
)
def test_times_are_set_apart(text, when):
    assert Wording.of(text).when == when


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("Reserve a table for six on Friday at 8 pm", ["BookTable", "6L", "(Friday)", "PM 8L"]),
        ("could we get a table for 3", ["(FindTable (Table.party_? (?= 3L)))"]),
        ("Book a table please", ["(FindTable (^(Table) EmptyStructConstraint))"]),
        ("put olive oil on my shopping list", ['(AddToList "olive oil")']),
        ("we have to buy salt and pepper", ['(AddToList "salt and pepper")']),
        ("switch off the lights in the living room", ['(Switch "living room" false)']),
        ("turn the bedroom light on", ['(Switch "bedroom" true)']),
        ("start a timer for 25 minutes", ["(StartTimer (toMinutes 25.0))"]),
        ("set a timer for an hour and a half", ["(StartTimer (toMinutes 90.0))"]),
        ("set a timer for 2 hours and 15 minutes", ["(StartTimer (toMinutes 135.0))"]),
        ("set a 30 second timer", ["(StartTimer (toMinutes 0.5))"]),
        ("snooze the alarm for half an hour", ["(Snooze 30L)"]),
        ("Brew the tea for 5 minutes", ["(Brew 300L)"]),
        ("snooze my alarm for twelve minutes", ["(Snooze 12L)"]),
    ],
)
def test_other_wording_and_other_values(parse, text, parts):
    program = parse(text)
    assert [part for part in parts if part not in program] == [], program


@pytest.mark.parametrize(
    ("text", "function"),
    [
        ("Book a meeting for two hours tomorrow at 7 pm", "CreateCommitEventWrapper"),
        ("Add shopping to my calendar on Friday", "CreateCommitEventWrapper"),
        ("I like eggs", "Tell"),
        ("Will it rain tomorrow?", "WillRain"),
    ],
)
def test_built_in_domains_keep_their_turns(parse, text, function):
    assert function in parse(text)


def test_a_number_is_not_taken_in_another_unit(parse):
    assert "(Snooze 120L)" in parse("Snooze the alarm for 2 hours")
    assert "Snooze" not in parse("Snooze the alarm for 90 seconds")


def test_a_follow_up_applies_only_after_its_function(parse):
    revised = parse("what about five", OFFER)
    assert "(Table.party_? (?= 5L))" in revised
    assert "(Table.party_? (?= 6L))" in parse("How about 6?", OFFER, v1.Exchange(program=revised))
    assert "Table" not in parse("How about three?")


def test_an_ill_typed_example_is_named(tmp_path):
    source = "from tertulia.dataflow import example\nexample('Dance', '(Yield (Dance))')"
    (tmp_path / "dancing.py").write_text(source)
    with pytest.raises(Fault, match="example 'Dance': there is no function Dance"):
        Parser(Registry(Config(tmp_path, {"dataflow": {"domains": ["dancing.py"]}})))


async def test_a_table_is_booked_from_text(start_mesh):
    mesh = await start_mesh(dataflow={"domains": [RESERVATIONS]})
    async with mesh.conversation("Ann") as ann:
        await ann.ask(text="Please reserve a table for two tomorrow at 6 pm")
        await ann.ask(text="How about three?")
        answer = await ann.ask(text="Yes")
    assert answer.reply.outcome == v1.OUTCOME_DONE
    assert "table for 3 tomorrow" in answer.reply.text
