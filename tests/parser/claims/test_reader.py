"""The shipped models, on whole turns."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tertulia.dataflow import lispress
from tertulia.parser.claims.dialogue import NO, YES
from tertulia_client import v1

CONSENT = ("", "What you tell me may be shared with others here. May I remember you?")
BOOKING = ("(Yield (CreateCommitEventWrapper (CreatePreflightEventWrapper)))", "Is this good?")
ABOUT_MIRA = ('(Yield (Tell (Claim (Named "Mira") "live-in" (Named "Delft"))))', "I see.")


def labels(reading):
    return [(c.subject.label, c.predicate, c.object.label) for c in reading.claims]


@pytest.mark.parametrize(
    ("text", "program"),
    [
        (
            "My sister Mira lives in Delft.",
            '(Yield (Tell (Claim (Called (Related (Speaker) "sister") "Mira")'
            ' "live-in" (Named "Delft"))))',
        ),
        ("where do i work", '(Yield (Ask (Claim (Speaker) "work-at" (Wh "where"))))'),
        ("Who is Mira?", '(Yield (Describe (Named "Mira")))'),
        ("What did Bob say about Rome?", '(Yield (Recall "What did Bob say about Rome?"))'),
        (
            "Between us, I have asthma.",
            '(Yield (Tell (Privately (Claim (Speaker) "have" (Thing "asthma")))))',
        ),
        ("Hi, I'm Ann.", '(Introduce "Ann")'),
        ("Have you seen my cup?", '(HaveYouSeen "cup")'),
        ("who made you", '(AboutAgent "maker")'),
        ("Forget me.", "(ForgetMe)"),
        ("Don't forget me.", "(SmallTalk)"),
        ("Keep that between us.", "(KeepPrivate)"),
        ("Forget what I just said.", "(TakeBack)"),
        ("Did that work?", "(WasThatDone)"),
        ("Hold on.", "(Stop)"),
        ("The ball is in your court.", "(SmallTalk)"),
        (
            "How many cats do I have?",
            '(Yield (Ask (Claim (Speaker) "have" (Wh "how many cats"))))',
        ),
    ],
)
def test_turns_give_their_programs(read, text, program):
    reading = read(text)
    assert reading.program == program
    assert min(reading.ours, reading.confidence) > 0.5


def test_a_claim_has_its_perspective(read):
    (claim,) = read("I think Bob doesn't like olives.").claims
    assert claim.polarity == v1.POLARITY_NEGATIVE
    assert claim.certainty == v1.CERTAINTY_PROBABLE
    assert claim.sentiment == v1.SENTIMENT_NEGATIVE


@pytest.mark.parametrize(
    "text",
    ["I wish I had a boat.", "I'd like a large latte with soy milk.", "We have to buy salt."],
)
def test_wishes_and_requests_claim_nothing(read, text):
    assert not read(text).claims


def test_a_pronoun_takes_the_label_of_whom_the_last_turn_named(read):
    assert labels(read("She plays tennis.", ABOUT_MIRA)) == [("mira", "play", "tennis")]


def test_a_statement_can_be_taken_back(read):
    denial = '(Yield (Tell (Denied (Claim (Named "Mira") "live-in" (Named "Delft")))))'
    assert read("No, that's wrong.", ABOUT_MIRA).program == denial
    assert read("Could you repeat that?", ABOUT_MIRA).program == "(RepeatAgent)"


def test_the_part_of_a_statement_that_is_named_is_corrected(read):
    reading = read("I meant Leiden, not Delft.", ABOUT_MIRA)
    assert labels(reading) == [("mira", "live-in", "delft"), ("mira", "live-in", "leiden")]
    assert [c.polarity for c in reading.claims] == [v1.POLARITY_NEGATIVE, v1.POLARITY_POSITIVE]


def test_a_correction_that_fits_two_parts_claims_nothing(read):
    assert not read("I meant Florence.", ABOUT_MIRA).claims


def test_listed_names_are_kept(read):
    found = labels(read("I have two sons, Lars and Tom."))
    assert found == [("ann", "have", "two-sons"), ("ann", "son", "lars"), ("ann", "son", "tom")]


def test_an_answer_can_be_put_right(read):
    color = '(Yield ({} (Claim (Related (Speaker) "favorite color") "be" {})))'
    asked = color.format("Ask", '(Wh "what")'), "Your favorite color is green."
    told = color.format("Tell", '(Thing "blue")')
    assert read("No, it's blue.", asked).program == told
    assert "favorite" not in read("No, it's fine.", asked).program


def test_a_question_carries_over_to_another_person(read):
    asked = '(Yield (Ask (Claim (Named "{}") "live-in" (Wh "where"))))'
    assert read("And Tom?", (asked.format("Mira"), "In Delft.")).program == asked.format("Tom")


def test_a_short_answer_fills_in_the_question(read):
    reading = read("Peru", ("(Greet)", "Hello. Where are you from?"))
    assert reading.program == '(Yield (ShortAnswer (Named "Peru")))'
    assert labels(reading) == [("ann", "be-from", "peru")]


def test_several_answers_are_told_together(read):
    reading = read("Chess and tennis.", ("(Greet)", "What do you play?"))
    assert reading.program.startswith("(Yield (Tell (Both")
    assert labels(reading) == [("ann", "play", "chess"), ("ann", "play", "tennis")]


@pytest.mark.parametrize("after", [("(Greet)", "Where do you live?"), CONSENT, BOOKING])
def test_a_plain_goodbye_ends_the_conversation_after_any_question(read, after):
    reading = read("Goodbye.", after)
    assert (reading.program, reading.ours) == ("(Goodbye)", 1)


def test_a_bare_name_answers_the_question_for_one(read):
    assert read("joost", ("", "Hello! What is your name?")).program == '(Introduce "joost")'


@pytest.mark.parametrize("text", ["Yes.", "sure go ahead", "No problem.", "Of course you can."])
def test_a_plain_yes_is_consent(read, text):
    assert read(text, CONSENT).program == YES


@pytest.mark.parametrize("text", ["No.", "i'd rather not", "No thanks.", "Of course not!"])
def test_a_no_is_a_refusal(read, text):
    assert read(text, CONSENT).program == NO


@pytest.mark.parametrize(
    "text",
    [
        "Yes, but only my name.",
        "yeah i guess",
        "Yes?",
        "No, yes.",
        "Sure, if it stays here.",
        "hm",
        "Thank you.",
        "Yes, I mean no.",
    ],
)
def test_a_doubtful_answer_is_never_a_yes(read, text):
    reading = read(text, CONSENT)
    assert reading.program != YES
    assert not reading.may_confirm


def test_consent_asked_during_a_booking_is_not_left_to_the_calendar(read):
    assert not read("looks good but", (BOOKING[0], CONSENT[1])).may_confirm


@pytest.mark.parametrize("text", ["Yes.", "No, make it Friday.", "Book lunch with my sister."])
def test_calendar_turns_are_left_alone(read, text):
    assert read(text, BOOKING).ours < 0.5


def test_a_statement_is_heard_during_a_booking(read):
    assert read("By the way, my brother plays the drums.", BOOKING).ours > 0.5


@pytest.mark.parametrize(
    ("text", "emotion"),
    [
        ("I'm so happy for you!", v1.EMOTION_JOY),
        ("I'm scared of the dark.", v1.EMOTION_FEAR),
        ("The train leaves from platform two.", v1.EMOTION_NEUTRAL),
    ],
)
def test_each_turn_has_an_emotion(read, text, emotion):
    assert read(text).emotion == emotion


WORDS = """I my 's who not and , is have called a Mira " \\ like in what seen you mine 7 ?"""


@given(
    st.text(min_size=1) | st.lists(st.sampled_from(WORDS.split()), max_size=200).map(" ".join),
    st.text(),
)
def test_any_text_gives_a_canonical_program(read, text, reply):
    reading = read(text, ("(Yield (Tell (", reply + "?"))
    assert lispress.write(lispress.read(reading.program)) == reading.program
    assert 0 <= reading.confidence <= 1


async def test_what_was_told_comes_back_over_grpc(mesh):
    async with mesh.conversation() as ann:
        await ann.ask("um my brother tom works as a baker")
        await ann.ask("My cousin Ida teaches physics.")
        assert "baker" in (await ann.ask("What does my brother do?")).reply.text
