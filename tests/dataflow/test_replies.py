"""Whatever the program, it runs without a fault, and its reply says only what the graph holds."""

import random
from collections import Counter

import pytest

from tertulia.dataflow.library import Library
from tertulia.dataflow.rehearsal import Rehearsal
from tertulia_client import v1
from tests.dataflow.grounding import Grounds
from tests.dataflow.programs import Programs
from tests.domains.scripts import Script, Site, expand


@pytest.fixture
def talk(registry, providers):
    Site(registry, Script(""), providers)
    return Rehearsal(registry, place="Utrecht")


@pytest.mark.parametrize("seed", range(3))
def test_every_name_number_and_time_comes_from_the_graph(registry, talk, seed):
    chance, grounds, outcomes = random.Random(seed), Grounds(), Counter()
    programs = Programs(registry.get(Library), chance)
    for _ in range(120):
        program = programs.any() if chance.random() < 0.4 else programs.request()
        reply = talk.run(program)
        strays = grounds.strays(talk.graph, talk.now)
        assert reply.outcome != v1.OUTCOME_ERROR, program
        # A bare question may state a limit, such as the years that there are dates for.
        if reply.outcome == v1.OUTCOME_DONE or "Shall I" in reply.text:
            assert not strays, (program, reply.text)
        outcomes[reply.outcome] += 1
    assert outcomes[v1.OUTCOME_DONE] > 20


def test_the_check_notices_what_is_made_up(talk):
    talk.run(expand('(Yield (Event.start (event "design sync")))'))
    assert not Grounds().strays(talk.graph, talk.now)
    talk.graph.reply = "It's with Zelda at 4:45 PM, in room 7700213."
    assert Grounds().strays(talk.graph, talk.now) == ["4:45 PM", "7700213", "Zelda"]


@pytest.mark.parametrize(
    "first",
    [
        '(create (& (called "haircut") (at (Tomorrow) (pm 2L))))',
        '(create (& (called "haircut") (day (Tomorrow))))',
        "(forecast here (Tomorrow))",
    ],
)
@pytest.mark.parametrize(
    "three",
    [
        "(revise (clock (pm 3L)))",
        "(retime (DateTime.time_? (?= (pm 3L))))",
        '(Execute (NewClobber action (^(Time) roleConstraint (Path.apply "start"))'
        " (intension (pm 3L))))",
    ],
)
def test_how_about_three_suits_what_was_asked(talk, first, three):
    talk.run(expand(f"(Yield {first})"))
    reply = talk.run(expand(f"(Yield {three})")).text
    assert "tomorrow at 3 PM" in reply or "tomorrow from 3 to 3:30 PM" in reply


@pytest.mark.parametrize(
    "answer",
    [
        '(meant "Megan Ruiz")',
        '(revise (invite "Megan Ruiz"))',
        '(Execute (ChoosePersonFromConstraint (name "Ruiz") action))',
        '(describe (invite "Megan Ruiz"))',
        "(pick 2L)",
        '(ShortAnswer (Named "Ruiz"))',
    ],
)
def test_each_way_to_say_which_megan(registry, providers, answer):
    Site(registry, Script(""), providers).apply("contact Megan Ruiz")
    talk = Rehearsal(registry)
    request = '(create (& (invite "Megan") (invite "Bob") (at (Tomorrow) (pm 5L))))'
    assert "Megan Bowen or Megan Ruiz" in talk.run(expand(f"(Yield {request})")).text
    reply = talk.run(expand(f"(Yield {answer})"))
    assert reply.outcome == v1.OUTCOME_QUESTION
    assert all(fact in reply.text for fact in ["Megan Ruiz", "Bob Stone", "tomorrow from 5"])
    assert "Bowen" not in reply.text


@pytest.mark.parametrize("answer", ["(pick 1L)", '(describe (like "design sync"))'])
def test_choosing_a_booking_is_no_yes_to_deleting(talk, answer):
    talk.run(expand('(Yield (delete (event "design sync")))'))
    assert talk.run(expand(f"(Yield {answer})")).outcome == v1.OUTCOME_QUESTION
    assert "Yes" in talk.run(expand('(Yield (exists (like "design sync")))')).text
