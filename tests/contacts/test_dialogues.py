import pytest

from tertulia.dataflow.rehearsal import Rehearsal
from tertulia.domains.contacts.book import AddressBook
from tertulia.domains.contacts.cards import read_cards
from tertulia_client import v1

STAFF = b"""name,nickname,email,phone,office,manager
Ann,,ann@example.org,555 0101,,David Lax
Megan Bowen,,megan@example.org,555 0102,Room 4,David Lax
Megan Ruiz,Rocket,,555 0103,,Megan Bowen
David Lax,,,,,
Dan Price,,,555 0104,,
Don Price,,,555 0105,,
"""
ME = "(toRecipient (CurrentUser))"
THEM = "(Execute (refer (extensionConstraint (^(Recipient) EmptyStructConstraint))))"
NAME = "(^(Recipient) ConstraintTypeIntension)"
LAST = "(refer (^(Dynamic) ActionIntensionConstraint))"


def named(name):
    return (
        f'(RecipientWithNameLike (^(Recipient) EmptyStructConstraint) (PersonName.apply "{name}"))'
    )


def who(name):
    return f"(Execute (refer (extensionConstraint {named(name)})))"


def phone(person):
    return f"(Yield (Person.phoneNumber (PersonFromRecipient {person})))"


@pytest.fixture
def talk(registry):
    registry.get(AddressBook).add(read_cards(STAFF))
    return Rehearsal(registry)


@pytest.mark.parametrize(
    ("program", "facts"),
    [
        ("(Yield (CurrentUser))", "You're Ann."),
        (phone(who("Meghan Bowan")), "Megan Bowen's phone number is 555 0102."),
        (phone(who("rocket")), "Megan Ruiz's phone number is 555 0103."),
        (phone(who("Dave")), "I don't know David Lax's phone number."),
        (phone(who("Ruiz's manager")), "Megan Bowen's phone number is 555 0102."),
        (phone(THEM), "Your phone number is 555 0101."),
        ("(Yield (Person.emailAddress (CurrentUser)))", "Your email address is ann@example.org."),
        (
            f"(Yield (Person.officeLocation (PersonFromRecipient {who('Bowen')})))",
            "office is Room 4.",
        ),
        (f"(Yield (FindManager {ME}))", "David Lax"),
        (f"(Yield (== (FindManager {ME}) {who('my boss')}))", "Yes"),
        (f"(Yield (FindReports {who('David')}))", "You and Megan Bowen report to David Lax."),
        (f"(Yield (FindReports {ME}))", "I don't know of anyone who reports to you."),
        (f"(Yield (FindTeamOf {ME}))", "Megan Bowen is on your team."),
        (f"(Yield (FindTeamOf {who('Bowen')}))", "Megan Ruiz is on Megan Bowen's team."),
        (
            f"(Yield (PersonOnTeam (PersonFromRecipient {who('Dan')}) (FindTeamOf {ME})))",
            "No, Dan Price isn't",
        ),
        (phone(f"(RecipientFromRecipientConstraint {named('Don')})"), "555 0105"),
    ],
)
def test_answers(talk, program, facts):
    reply = talk.run(program)
    assert (facts in reply.text, reply.outcome) == (True, v1.OUTCOME_DONE), reply.text


@pytest.mark.parametrize(
    ("program", "words"),
    [
        (phone(who("Zed")), "I don't know anyone called Zed."),
        (phone(who("my sister")), "I don't know who your sister is."),
        (f"(Yield (FindManager {who('David')}))", "I don't know who David Lax's manager is."),
        (f"(Yield (FindTeamOf {who('Dan')}))", "I don't know who is on Dan Price's team."),
    ],
)
def test_what_is_not_known_is_asked(talk, program, words):
    reply = talk.run(program)
    assert (words in reply.text, reply.outcome) == (True, v1.OUTCOME_QUESTION), reply.text


@pytest.mark.parametrize(
    "answer",
    [
        f"(NewClobber {LAST} {NAME} (intension {named('Megan Ruiz')}))",
        f"(ChoosePersonFromConstraint {named('Ruiz')} {LAST})",
        f"(ChooseCreateEvent 2L {LAST})",
    ],
)
def test_two_megans(talk, answer):
    assert "Megan Bowen or Megan Ruiz?" in talk.run(phone(who("Megan"))).text
    talk.restart()
    assert talk.run(f"(Yield (Execute {answer}))").text == "Megan Ruiz's phone number is 555 0103."
    assert "Megan Bowen" in talk.run(f"(Yield (FindManager {who('Megan')}))").text


def test_a_relative_is_found_through_memory_on_a_later_day(talk, registry):
    for relation, name in {"brother": "Dan", "sister": "Mira"}.items():
        talk.run(f'(Yield (Tell (Claim (Named "{name}") "be" (Related (Speaker) "{relation}"))))')
    later = Rehearsal(registry, "2027-03-09T09:00")
    assert later.run(phone(who("my brother"))).text == "Dan Price's phone number is 555 0104."
    assert later.run(phone(who("my sister"))).text == "I don't know Mira's phone number."


def test_a_megan_who_has_spoken_does_not_hide_the_other(talk, registry):
    talk.run('(Yield (Tell (Claim (Speaker) "like" (Thing "tea"))))', "Megan Bowen")
    assert "Megan Bowen or Megan Ruiz?" in Rehearsal(registry).run(phone(who("Megan"))).text


def test_her_is_the_one_who_was_just_named(talk):
    talk.run(f"(Yield (FindManager {who('Ruiz')}))")
    assert "555 0102" in talk.run(phone(THEM)).text


@pytest.mark.parametrize("speaker", ["", "Ann"], ids=["stranger", "claimed"])
def test_the_unrecognized_hear_nothing_about_anyone(talk, speaker):
    talk.run(phone(who("Bowen")))
    programs = [phone(who("Bowen")), phone(who("Nobody")), phone(THEM), f"(Yield {who('my boss')})"]
    for program in [*programs, f"(Yield {who('Bowen')})", f"(Yield (FindManager {ME}))"]:
        reply = talk.run(program, speaker, assurance=v1.ASSURANCE_CLAIMED)
        assert reply.outcome == v1.OUTCOME_REFUSED, reply.text
        assert not any(word in reply.text for word in ("Megan", "David", "555"))


def test_memory_answers_from_the_contacts(talk):
    talk.run(f"(Yield (FindManager {who('Ruiz')}))", text="Who is Ruiz's manager?")
    email = '(Yield (Ask (Claim (Related (Pronoun "she") "email address") "be" (Wh "what"))))'
    assert talk.run(email).text == "Megan Bowen's email address is megan@example.org."
    describe = '(Yield (Describe (Named "Megan Bowen")))'
    assert talk.run(describe).text == "Megan Bowen reports to David Lax and manages Megan Ruiz."
    assert talk.run(describe, "").outcome == v1.OUTCOME_REFUSED
