"""Reference, revision, confirmation and privacy, in a small domain of wares."""

import pytest
from grpc import StatusCode

from tertulia.dataflow.rehearsal import Rehearsal
from tertulia.mesh.config import Config
from tertulia.mesh.registry import Registry
from tertulia.store.database import Database
from tertulia.store.journal import Journal
from tertulia_client import v1
from tertulia_client.rpc import Fault
from tests.dataflow.shop import Stock

YES = "(Yield (Execute (^(Dynamic) ConfirmAndReturnAction)))"
NO = "(DoNotConfirm)"
ACTION = "(refer (^(Dynamic) ActionIntensionConstraint))"
ANY = "(^(Ware) EmptyStructConstraint)"
IT = f"(Execute (refer (extensionConstraint {ANY})))"
KETTLE = '(Ware.label_? (?~= "kettles"))'
MUG = '(Ware.label_? (?= "mug"))'
BLUE = '(Ware.colour_? (?= "blue"))'
RED = '(Ware.colour_? (?= "red"))'


def buy(constraint):
    return f"(Yield (Buy (singleton (Wares {constraint}))))"


def revise(constraint):
    root = '(refer (^(Dynamic) roleConstraint (Path.apply "output")))'
    slot = "(^(Ware) ConstraintTypeIntension)"
    return f"(Yield (Execute (ReviseConstraint {root} {slot} {constraint})))"


def choose(index):
    return f"(Yield (Execute (Choose {index} {ACTION})))"


@pytest.fixture
def site(tmp_path):
    site = Registry(Config(tmp_path, {"dataflow": {"domains": ["tests.dataflow.shop"]}}))
    yield site
    site.close()


@pytest.fixture
def talk(site):
    return Rehearsal(site)


@pytest.fixture
def orders(site):
    return lambda: site.get(Database).sql.execute("SELECT * FROM orders").fetchall()


def test_a_write_waits_for_a_yes_which_is_spent_once(talk, orders):
    proposal = talk.run(buy(MUG))
    assert proposal.outcome == v1.OUTCOME_QUESTION
    assert "the red mug" in proposal.text
    assert not orders()
    assert talk.run(YES).text == "I've ordered the red mug."
    assert talk.run(YES).outcome == v1.OUTCOME_QUESTION
    assert talk.run(f"(Yield (Execute {ACTION}))").outcome == v1.OUTCOME_DONE
    assert orders() == [("Ann", "red mug")]


@pytest.mark.parametrize("between", [NO, "(GenericPleasantry)", "(Yield 1L)", "(FenceOther)"])
def test_a_proposal_lapses(talk, orders, between):
    talk.run(buy(MUG))
    talk.run(between)
    assert talk.run(YES).outcome == v1.OUTCOME_QUESTION
    assert not orders()


@pytest.mark.parametrize(
    "between", ["(UserPauseResponse)", "(NotUnderstood)", "(RepeatAgent)", choose("5L")]
)
def test_a_proposal_outlasts_a_hiccup(talk, orders, between):
    talk.run(buy(MUG))
    talk.run(between)
    talk.run(YES)
    assert len(orders()) == 1


def test_one_yes_does_not_cover_a_second_write(talk, orders):
    talk.run(buy(MUG))
    reply = talk.run(f"(do {YES} {buy(BLUE)})")
    assert reply.text.startswith("I've ordered the red mug.")
    assert reply.outcome == v1.OUTCOME_QUESTION
    assert len(orders()) == 1
    talk.run(YES)
    assert orders()[1:] == [("Ann", "blue kettle")]


def test_a_write_is_told_even_if_the_turn_then_fails(talk, orders):
    talk.run(buy(MUG))
    reply = talk.run("(do (Execute (ConfirmAndReturnAction)) (FenceOther))")
    assert reply.text.startswith("I've ordered the red mug.")
    assert len(orders()) == 1


def test_a_fault_in_a_function_changes_nothing(talk, orders, caplog):
    talk.run(buy(MUG))
    assert talk.run(f"(do {YES} (Break))").outcome == v1.OUTCOME_ERROR
    assert not orders()
    assert "KeyError" in caplog.text


@pytest.mark.parametrize("answer", [revise(BLUE), choose("2L"), '(Yield (Just "blue"))'])
def test_an_ambiguity_is_a_question_whose_answer_revises(talk, orders, answer):
    assert "the red kettle or the blue kettle" in talk.run(buy(KETTLE)).text
    assert talk.run(YES).outcome == v1.OUTCOME_QUESTION
    assert "the blue kettle" in talk.run(answer).text
    assert not orders()
    talk.run(YES)
    assert orders() == [("Ann", "blue kettle")]


def test_choosing_among_proposals_confirms(talk, orders):
    talk.run(f"(Yield (Buy (Suggest {RED})))")
    assert talk.run(choose("(BottomResult)")).outcome == v1.OUTCOME_DONE
    assert orders() == [("Ann", "red mug")]


def test_a_revision_keeps_other_fields_and_needs_a_fresh_yes(talk, orders):
    talk.run(buy(f"(& {KETTLE} {RED})"))
    assert "the blue kettle" in talk.run(revise(BLUE)).text
    assert "didn't find" in talk.run(revise(MUG)).text
    assert "the red mug" in talk.run(revise(RED)).text
    talk.run(YES)
    assert talk.run(revise(KETTLE)).outcome == v1.OUTCOME_QUESTION
    assert orders() == [("Ann", "red mug")]


def test_a_clobber_replaces_a_slot_outright(talk):
    talk.run(f"(Yield (size (Wares (& {KETTLE} {BLUE}))))")
    slot = "(^(Ware) ConstraintTypeIntension)"
    assert "2" in talk.run(f"(Yield (Execute (NewClobber {ACTION} {slot} (intension {RED}))))").text


def test_a_provider_that_is_down_is_tried_again(site, talk):
    site.get(Stock).down = True
    assert talk.run(f"(Yield (Wares {MUG}))").outcome == v1.OUTCOME_QUESTION
    site.get(Stock).down = False
    assert "the red mug" in talk.run(YES).text


def test_refer_takes_the_latest_and_reaches_into_lists(talk):
    talk.run(f"(Yield (Wares {ANY}))")
    second = f"(& (^(Ware) roleConstraint (numberToIndexPath 2L)) (extensionConstraint {ANY}))"
    assert "blue kettle" in talk.run(f"(Yield (Execute (refer {second})))").text
    assert "25" in talk.run(f"(Yield (Ware.price {IT}))").text
    following = f"(Yield (Execute (refer (cursorNext (extensionConstraint {ANY})))))"
    assert "red mug" in talk.run(following).text
    assert talk.run(following).outcome == v1.OUTCOME_QUESTION


def test_refer_falls_back_and_does_not_guess_between_two(talk):
    kettle = f"(Yield (Ware.price (Execute (refer (extensionConstraint {KETTLE})))))"
    assert talk.run(kettle).outcome == v1.OUTCOME_QUESTION
    assert talk.run(kettle).outcome == v1.OUTCOME_QUESTION
    assert "25" in talk.run(choose("2L")).text
    assert "25" in talk.run(kettle).text


def test_refer_converts_what_another_domain_mentioned(talk):
    talk.run('(Mention "Mira" "")')
    assert "mug of Mira" in talk.run(f"(Yield {IT})").text


@pytest.mark.parametrize(
    ("answer", "said"),
    [(YES, "will be wrapped"), (NO, "No wrapping"), ('(Yield (Just "silk"))', "in silk")],
)
def test_a_follow_up_gets_its_answer_after_a_restart(talk, answer, said):
    assert talk.run(f"(OfferWrapping (singleton (Wares {MUG})))").outcome == v1.OUTCOME_DONE
    talk.restart()
    assert said in talk.run(answer).text


def test_a_conversation_resumes_without_running_again(site, talk, orders):
    talk.run(buy(f"(& {KETTLE} {RED})"))
    talk.run(revise(BLUE))
    site.get(Stock).down = True
    talk.restart()
    assert talk.run(YES).outcome == v1.OUTCOME_DONE
    talk.restart()
    assert talk.run(YES).outcome == v1.OUTCOME_QUESTION
    assert "25" in talk.run(f"(Yield (Ware.price {IT}))").text
    assert orders() == [("Ann", "blue kettle")]


def test_a_turn_is_committed_once_and_a_guess_changes_nothing(talk, orders):
    talk.run(buy(MUG))
    yes = talk.turn(YES)
    guess, plan = talk.dialogue.plan(yes), talk.dialogue.plan(yes)
    assert not orders()
    assert not talk.dialogue.commit(yes, plan.plan_id, 7).duplicate
    assert talk.dialogue.commit(yes, guess.plan_id).duplicate
    talk.restart()
    assert talk.dialogue.commit(yes, plan.plan_id).duplicate
    assert talk.dialogue.input_sequence == 7
    assert len(orders()) == 1


def test_a_plan_that_is_out_of_date_is_aborted_whole(site, talk, orders):
    talk.run(buy(MUG))
    first, second = talk.turn(YES), talk.turn(YES)
    plans = [talk.dialogue.plan(turn).plan_id for turn in (first, first, second)]
    mug = site.get(Stock).wares.pop()
    with pytest.raises(Fault) as stale:
        talk.dialogue.commit(first, plans[0])
    assert stale.value.code == StatusCode.ABORTED
    assert not orders()
    assert not site.get(Journal).get(first.signal.id)
    site.get(Stock).wares.append(mug)
    talk.dialogue.commit(first, plans[1])
    with pytest.raises(Fault):
        talk.dialogue.commit(second, plans[2])
    assert len(orders()) == 1


@pytest.mark.parametrize(
    "other",
    [
        {"speaker": "Bob"},
        {"speaker": ""},
        {"speaker": "Ann", "assurance": v1.ASSURANCE_CLAIMED},
    ],
)
@pytest.mark.parametrize(
    "program", [YES, choose("1L"), revise(RED), "(RepeatAgent)", f"(Yield (Execute {ACTION}))"]
)
def test_nobody_else_can_answer_revise_or_hear_a_request(talk, orders, other, program):
    talk.run(buy(MUG))
    reply = talk.run(program, **other)
    assert reply.outcome == v1.OUTCOME_QUESTION
    assert "mug" not in reply.text
    assert not orders()
    talk.run(YES)
    assert orders() == [("Ann", "red mug")]


def test_a_secret_needs_a_firm_identity_to_be_heard_again(talk):
    talk.run(f"(Yield (Secret (singleton (Wares {BLUE}))))")
    assert "blue kettle" in talk.run("(RepeatAgent)").text
    assert "blue kettle" in talk.run(f"(Yield (Execute {ACTION}))").text
    for program in "(RepeatAgent)", f"(Yield (Execute {ACTION}))":
        assert "blue" not in talk.run(program, assurance=v1.ASSURANCE_RECOGNIZED).text


def test_nothing_said_without_consent_reaches_the_disk(site, talk, orders, tmp_path):
    talk.run('(Yield "zanzibar")', "Cy", consent=False)
    assert "zanzibar" in talk.run(f"(Yield (Execute {ACTION}))", "Cy", consent=False).text
    talk.run(buy(MUG), "Cy", consent=False)
    assert talk.run(YES, "Cy", consent=False).outcome == v1.OUTCOME_REFUSED
    assert not list(site.get(Journal).read())
    for speaker in "Ann", "Cy":
        talk.run(f"(Yield (Execute {ACTION}))", speaker)
        talk.run(
            "(Yield (Execute (refer (extensionConstraint (^(String) AlwaysTrueConstraint)))))",
            speaker,
        )
    assert not orders()
    assert not any(
        b"zanzibar" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()
    )


def test_the_journal_has_the_lineage_of_each_turn(site, talk):
    talk.run('(Mention "Mira" "mira-id")')
    talk.run(f"(Yield {IT})")
    scenario, turn, graph, _, later = [event for _, event in site.get(Journal).read()]
    assert scenario.scenario == talk.scenario
    assert set(graph.person_ids) == {turn.turn.speaker.person_id, "mira-id"}
    assert turn.id in graph.source_event_ids
    assert graph.id in later.source_event_ids


@pytest.mark.parametrize("program", ["(Yield (Teleport))", "(Yield (size 3L))", "(Yield", ""])
def test_what_cannot_run_is_unsupported(talk, program):
    reply = talk.run(program)
    assert reply.outcome == v1.OUTCOME_UNSUPPORTED
    assert "at character" in reply.text


def test_an_open_conversation_drops_what_was_erased(site, talk, orders):
    talk.run(buy(MUG))
    erased = talk.turn(f"(Yield (Wares {BLUE}))")
    talk.dialogue.commit(erased, talk.dialogue.plan(erased).plan_id)
    site.get(Database).sql.execute("DELETE FROM events WHERE id LIKE ?", [f"{erased.signal.id}%"])
    talk.dialogue.forget()
    assert talk.run(YES).outcome == v1.OUTCOME_QUESTION
    assert "red mug" in talk.run(f"(Yield {IT})").text
    assert not orders()


def test_refer_sees_an_earlier_step_of_its_own_turn(talk):
    talk.run(f"(Yield (Wares {MUG}))")
    assert "25" in talk.run(f"(do (Wares {BLUE}) (Yield (Ware.price {IT})))").text


def test_a_long_run_of_references_stays_shallow(talk):
    talk.run(f"(Yield (singleton (Wares {MUG})))", consent=False)
    for _ in range(1100):
        reply = talk.run(f"(Yield {IT})", consent=False)
    assert "red mug" in reply.text


@pytest.mark.parametrize("second", [YES, choose("1L"), "(NotUnderstood)", "(UserPauseResponse)"])
def test_a_question_is_answered_only_once(talk, orders, second):
    talk.run(buy(MUG))
    talk.run(f"(do {YES} {second})")
    talk.run(YES)
    assert len(orders()) == 1


@pytest.mark.parametrize("answer", [YES, choose("1L")])
def test_a_doubtful_parse_asks_again(talk, orders, answer):
    talk.run(buy(MUG))
    for text, program, written in ("How about one?", answer, 0), ("Yes, please.", YES, 1):
        turn = talk.turn(program, text=text)
        turn.confidence = 0.44
        plan = talk.dialogue.plan(turn)
        talk.dialogue.commit(turn, plan.plan_id)
        assert "the red mug" in plan.reply.text
        assert len(orders()) == written
