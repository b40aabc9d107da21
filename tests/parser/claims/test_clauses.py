"""From tags to statements, with the tags written out: word/role, then n(ame), a(lias), + or |."""

import pytest

from tertulia.dataflow import lispress
from tertulia.parser.claims import clauses
from tertulia.parser.claims.statements import claims, conjunction
from tertulia.parser.claims.tags import Kind, Role, Start
from tertulia.parser.claims.words import Word, spell, split
from tertulia_client import v1

ROLES = {"S": Role.SUBJECT, "O": Role.OBJECT, "V": Role.VERB, "L": Role.LINK, "B": Role.SOURCE}
ROLES |= {"N": Role.DENIED, "P": Role.PROBABLY, "": Role.NONE}


def statements(tagged, asked=False):
    words = []
    for each in tagged.split():
        text, _, tags = each.partition("/")
        kind = Kind.NAME if "n" in tags else Kind.ALIAS if "a" in tags else Kind.THING
        start = Start.PHRASE if "+" in tags else Start.CLAUSE if "|" in tags else Start.NOTHING
        words.append(Word(text, True, ROLES[tags[:1]], kind, start))
    return [statement for statement, _ in clauses.statements(words, asked=asked)]


def labels(tagged, asked=False):
    return "; ".join(
        "!" * (claim.polarity == v1.POLARITY_NEGATIVE)
        + f"{claim.subject.label} {claim.predicate} {claim.object.label}"
        for claim in claims(statements(tagged, asked), "Ann", asked=asked)
    )


@pytest.mark.parametrize(
    ("tagged", "wanted"),
    [
        ("my/S sister/S Mira/Sa lives/V in/L Delft/On", "ann sister mira; mira live-in delft"),
        ("Mira/Sn is/V my/O sister/O", "ann sister mira"),
        ("my/S sister/S is/V Mira/On", "ann sister mira"),
        ("my/S sister/S isn't/V a/O nurse/O", "!ann-sister be nurse"),
        ("my/S dog/S 's/S name/S is/V Rex/O", "ann-dog name rex"),
        ("I/S have/V a/O dog/O called Rex/Oa", "ann have dog; ann-dog name rex"),
        ("I/S like/V tea/O but not/N| coffee/O", "ann like tea; !ann like coffee"),
        ("I/S live/V in/L Ede/On not/N| Epe/On", "ann live-in ede; !ann live-in epe"),
        ("Bo/Sn and I/S+ went/V to/L Goa/On", "bo go-to goa; ann go-to goa"),
        ("I/S work/V as/L a/O cook/O at/L KLM/On", "ann work-as cook; ann work-at klm"),
        ("I/S have/V a/O job/O at/L KLM/On", "ann have job; ann work-at klm"),
        ("I/S was/V born/L in/L Ede/On in/L 1990/O", "ann born-in ede; ann born-in 1990"),
        ("I/S have/V a/O son/O who/S| sings/V", "ann have son; ann-son sing "),
        ("Bo/Sn who/S| is/V 9/O likes/V| cats/O", "bo age 9; bo like cats"),
        ("Bo/Sn is/V tall/O and his/S| cat/S is/V fat/O", "bo be tall; bo-cat be fat"),
        ("she/S moved/V to/L Ede/On and she/S| sings/V", "she move-to ede; she sing "),
        ("my/S lucky/S number/S is/V 7/O", "ann lucky-number 7"),
        ("these/S keys/S are/V mine/O", "ann own these-keys"),
        ("I/S can't/N stand/V mud/O", "ann hate mud"),
    ],
)
def test_statements_give_their_labels(tagged, wanted):
    assert labels(tagged) == wanted


@pytest.mark.parametrize(
    ("tagged", "wanted"),
    [
        ("where/O are/V you/S from/L", "tertulia be-from ?"),
        ("how/O old/O is/V my/S son/S Bo/Sa", "bo age ?"),
        ("who/S has/V a/O cat/O", "? have cat"),
    ],
)
def test_questions_mark_the_asked_slot_and_claim_nothing_else(tagged, wanted):
    assert labels(tagged, asked=True) == wanted


def test_clauses_that_share_a_subject_share_a_view():
    said = statements("Bo/Bn thinks/P Al/Sn worked/V here/O and sings/V|")
    assert lispress.write(conjunction(said)) == (
        '(Both (AccordingTo (Named "Bo") (Probably (Formerly'
        ' (Claim (Named "Al") "work" (Thing "here")))))'
        ' (AccordingTo (Named "Bo") (Probably (Intransitive (Named "Al") "sing"))))'
    )


def test_long_lists_stay_within_what_a_program_may_hold():
    said = statements("Bo/Sn+ " * 50 + "like/V " + "tea/O+ " * 50)
    assert len(said) == clauses.MAX_STATEMENTS
    lispress.read(lispress.write(conjunction(said)))


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("I’m O'Brien's ex-wife.", ["I", "'m", "O'Brien", "'s", "ex-wife", "."]),
        ("im sure i dont", ["i", "'m", "sure", "i", "don't"]),
        ("my sisters name", ["my", "sister", "'s", "name"]),
        ("at 6:30, a@b.org", ["at", "6:30", ",", "a@b.org"]),
    ],
)
def test_words_are_split_as_people_type_them(typed, words):
    assert [word.text for word in split(typed)] == words


def test_phrases_are_copied_as_they_were_written():
    assert spell(split("St. Mary's (old) café")) == "St. Mary's (old) café"
