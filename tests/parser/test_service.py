"""The shipped models, through gRPC and the command."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tertulia.dataflow.checking import check
from tertulia.dataflow.library import Library
from tertulia.dataflow.lispress import canonical, read
from tertulia.mesh.config import Config
from tertulia.mesh.registry import Registry
from tertulia.parser.service import Parser
from tertulia.parser.wordpieces import WEIGHTS
from tertulia_client import v1
from tertulia_client.rpc import Fault
from tests.harness import rows, tertulia
from training.programs import corpus

YES = "(Yield (Execute (^(Dynamic) ConfirmAndReturnAction)))"


@pytest.fixture(scope="module")
def parser():
    return Parser(Registry(Config(Path("unused"), {})))


def talk(parser, *turns):
    """The last turn's parse. Those before it are pairs of a text and a reply."""
    context = []
    for text, reply in turns[:-1]:
        program = parser.understand(v1.ParseRequest(text=text, context=context)).program
        context.append(v1.Exchange(text=text, program=program, reply=reply))
    return parser.understand(v1.ParseRequest(text=turns[-1], speaker="Ann", context=context))


@pytest.mark.parametrize(
    ("turns", "parts"),
    [
        (["When is my next meeting with Megan?"], ["Event.start (FindNumNextEvent", '"Megan"']),
        (["When are Megan and I both free?"], ["RecipientAvailability", "CurrentUser"]),
        (["Do I need a jacket for the hike?"], ["NeedsJacket (WeatherForEvent", '"hike"']),
        (["book lunch with my sister tomorrow at noon"], ['"lunch"', '"my sister"', "(Noon)"]),
        (["what's the weather where Mira lives"], ["WeatherQueryApi", '"where Mira lives"']),
        (["um add yoga on friday at four thirty seven pm"], ["(Friday)", "HourMinutePm 4L 37L"]),
        (["Add swimming on Monday, no, Tuesday."], ['"swimming"', "(Tuesday)"]),
        ([("Book a meeting with Megan", "How about today at 2?"), "How about three?"], ["Revise"]),
        ([("What's the weather tomorrow?", "Sunny."), "How about three?"], ["NewClobber", "3L"]),
        (
            [("Add yoga on Friday", "Is 9 or 10 better?"), "The second one"],
            ["ChooseCreateEvent 2L"],
        ),
        ([("Add yoga on Friday at 9 am", "Shall I book that?"), "Yes please."], [YES]),
        ([("Add yoga on Friday at 9 am", "Shall I book that?"), "now."], ["(DoNotConfirm)"]),
        (["Add yoga tomorrow at half past two"], ["HourMinutePm 2L 30L"]),
        (["What is on Nora's calendar on Thursday?"], ["(Fence"]),
        ([("Meet Megan", "Do you mean Megan Bowen or Megan Okafor?"), "Okafor"], ["Okafor"]),
        (["What day is it tomorrow?"], ["(Yield (Tomorrow))"]),
        (["What time is it in Tokyo?"], ["(Fence"]),
        (["My sister Mira lives in Delft."], ["(Yield (Tell "]),
    ],
)
def test_turns_get_their_programs(parser, turns, parts):
    parse = talk(parser, *turns)
    assert [part for part in parts if part not in parse.program] == [], parse.program
    assert parse.confidence > 0.25


def test_a_request_claims_nothing(parser):
    assert not talk(parser, "Schedule dinner with Tom on Friday at 7 pm.").claims


def test_a_request_whose_end_is_out_of_reach_is_not_acted_on(parser):
    text = "Schedule a meeting tomorrow with " + "Tom, Ann, " * 40 + "but not if it rains"
    assert talk(parser, text).confidence < 0.25


WORDS = 'book delete 3 pm with Tom weather on the 45th Friday " ( \\ 0.5 yes move to ² ٣ \u200b'


@given(st.lists(st.sampled_from(WORDS.split()), min_size=1).map(" ".join) | st.text(min_size=1))
def test_any_text_gets_a_well_typed_program(parser, text):
    parse = talk(parser, ("add yoga", "Is this good?"), text)
    check(read(parse.program), Library())
    assert 0 <= parse.confidence <= 1


def test_accuracy_has_not_slipped(parser, eval_data):
    turns = corpus.held_out(eval_data, "dev")[::5]
    right = 0
    for turn in turns:
        context = [v1.Exchange(program=p, reply=reply) for p, reply in turn.exchanges()]
        parse = parser.understand(v1.ParseRequest(text=turn.text, context=context))
        right += canonical(parse.program) == canonical(turn.program)
    assert right / len(turns) > 0.65


def test_the_weights_fit_the_package():
    assert sum(file.stat().st_size for file in WEIGHTS.iterdir()) <= 40_000_000


def test_a_folder_without_weights_is_named(tmp_path):
    with pytest.raises(Fault, match=r"parser\.weights: .*mine has no"):
        Parser(Registry(Config(tmp_path, {"parser": {"weights": "mine"}})))


async def test_over_grpc(mesh):
    service = mesh.service(v1.ParsingService)
    broken = v1.Exchange(program='((("', reply="?" * 50_000)
    parse = await service.parse(v1.ParseRequest(text="What time is it?", context=[broken]))
    assert "(Now)" in parse.program
    for text in (" ", "a" * 2001):
        with pytest.raises(Fault, match="1 to 2000 characters"):
            await service.parse(v1.ParseRequest(text=text))


def test_the_command_prints_a_row_a_line(tmp_path):
    lines = [{"text": "I live in Delft", "speaker": "Ann"}, {"text": "Will it rain?", "id": 7}]
    text = "\ufeff" + "\r\n\r\n".join(map(json.dumps, lines))
    told, asked = rows("parse", "--data", tmp_path, input=text)
    assert set(told) == {"program", "confidence", "claims", "emotion", "ms"}
    assert [(c["subject"], c["predicate"], c["object"]) for c in told["claims"]] == [
        ("ann", "live-in", "delft")
    ]
    assert "WillRain" in asked["program"]
    assert not list(tmp_path.rglob("*.sqlite*"))


def test_the_command_names_a_bad_line(tmp_path):
    done = tertulia("parse", "--data", tmp_path, input='{"text": "Hi"}\n{"txet": "Hi"}\n')
    assert done.returncode == 1
    assert done.stderr == "tertulia: standard input:2: text: Field required\n"


def test_a_plain_no_drops_a_proposal_whatever_led_to_it(parser):
    asked = v1.Exchange(
        text="Undo that", program="(TakeBack)", reply='Do you want me to delete "lunch" at 3 PM?'
    )
    parse = parser.understand(v1.ParseRequest(text="no", context=[asked]))
    assert parse.program == "(DoNotConfirm)"
