"""People and the org chart, for programs."""

import re
from collections.abc import Sequence

from tertulia.dataflow import (
    Choice,
    Compare,
    Constraint,
    Context,
    Node,
    NoMatch,
    Refusal,
    Someone,
    Source,
    Wordings,
    at_start,
    both,
    conjuncts,
    conversion,
    function,
    listed,
    phrase,
    phrase_resolver,
    reply,
    resolver,
)
from tertulia.domains.contacts.book import AddressBook, Contact, Directory
from tertulia.domains.contacts.names import Fit, fit, words
from tertulia.domains.contacts.recipients import NamedLike, Person, PersonName, Recipient
from tertulia.mesh.registry import Registry
from tertulia.store.people import MAX_NAME_CHARACTERS

SPOKEN_NAMES = 5
MYSELF = ("me", "my", "myself", "i")
MANAGER_OF = re.compile(r"(?i)(my|.+(?=['’]s ))(?:['’]s)? (?:manager|boss|supervisor)")
DETAILS = {
    "Person.phoneNumber": "phone number",
    "Person.emailAddress": "email address",
    "Person.officeLocation": "office",
}
DETAIL_OF = re.compile(
    r"(?i)(.+)'s (?:(?P<phone>(?:(?:tele)?phone|mobile)(?: number)?|number)"
    r"|(?P<email>e-?mail(?: address)?)|(?P<office>office))"
)


@at_start
def open_address_book(registry: Registry) -> None:
    registry.get(AddressBook)


def directory(context: Context) -> Directory:
    """The one way in, so that it is closed to whoever is not known for sure."""
    if not context.person_id:
        raise Refusal("I can only talk about people with someone I recognize.")
    return context.registry.get(AddressBook).directory


def _contact(context: Context, person: Recipient) -> Contact:
    return directory(context).contacts.get(person.person_id) or Contact("", person.name)


def _person(contact: Contact) -> Person:
    return Person(contact.id, contact.name, next(iter(contact.emails), ""))


@function("PersonName.apply")
def person_name(name: str) -> PersonName:
    return PersonName(name[:MAX_NAME_CHARACTERS])


@function
def RecipientWithNameLike(
    context: Context, constraint: Constraint[Recipient], name: PersonName
) -> Constraint[Recipient]:
    if not context.person_id:
        return both(constraint, NamedLike(name))
    book, meant = directory(context), list(context.names_for("person", name))
    fits = [book.names.best(each) for each in meant or [name]]
    context.concerns(key for _, keys in fits for key in keys)
    nicknamed = [
        book.contacts[key].name
        for each, (best, keys) in zip(meant or [name], fits, strict=True)
        for key in keys
        if fit(each, book.contacts[key].name) > best
    ]
    tolerance = min(Fit.SOUNDED, *(best for best, _ in fits))
    if meant:  # a name that was given as such is not someone else's, misheard
        tolerance = min(tolerance, Fit.SHORTENED)
    names = (*(meant or [name]), *nicknamed) if meant or nicknamed else ()
    return both(constraint, NamedLike(name, names, tolerance))


@resolver(Recipient)
def from_address_book(context: Context, constraint: Constraint[Recipient]) -> Sequence[Recipient]:
    parts = conjuncts(constraint)
    if not parts:
        return [toRecipient(CurrentUser(context))]
    book = directory(context)
    named = next((part for part in parts if isinstance(part, NamedLike)), None)
    if named is None:
        return [p.value for p in parts if isinstance(p, Compare) and constraint.allows(p.value)]
    found: list[Recipient] = []
    for name in named.meant or [named.said]:
        people = (toRecipient(_person(book.contacts[key])) for key in book.names.best(name)[1])
        fitting = list(filter(constraint.allows, people))
        fitting = [each for each in fitting if each.person_id != context.person_id] or fitting
        # Whoever goes by just that name could not be picked out in any other way.
        found += [each for each in fitting if words(each.name) == words(name)] or fitting
    if not found and named.meant:  # heard of, and not in the address book
        found = [Recipient("", name) for name in named.meant]
    if not found:
        said = re.sub(r"(?i)^my ", "your ", named.said)
        described = said != named.said or re.search("['’]s ", said)
        unknown = f"who {said} is" if described else f"anyone called {said}"
        raise NoMatch(f"I don't know {unknown}. Who do you mean?")
    return list(dict.fromkeys(found))


@conversion
def from_memory(context: Context, someone: Someone) -> Recipient | None:
    """Someone whom another capability spoke of. Namesakes are left to the resolver."""
    if not context.person_id:
        return None
    book = directory(context)
    keys = (
        [someone.person_id]
        if someone.person_id in book.contacts
        else book.names.spelled(someone.name)
    )
    if len(keys) > 1:
        return None
    return toRecipient(_person(book.contacts[keys[0]])) if keys else Recipient("", someone.name)


@phrase_resolver("person", Source.CONTACTS)
def from_org_chart(context: Context, said: str) -> Sequence[str]:
    if said.casefold() in MYSELF:
        return [context.speaker.name] if context.person_id else []
    if not context.person_id or not (match := MANAGER_OF.fullmatch(said)):
        return []
    book = directory(context)
    keys = [context.person_id]
    if match[1].casefold() not in MYSELF:
        names = context.names_for("person", match[1]) or [match[1]]
        keys = [key for name in names for key in book.names.best(name)[1]]
    managers = (book.contacts[key].manager_id for key in keys if key in book.contacts)
    return [book.contacts[key].name for key in dict.fromkeys(managers) if key]


@phrase_resolver("detail", Source.CONTACTS)
def from_card(context: Context, said: str) -> Sequence[str]:
    if not (match := DETAIL_OF.fullmatch(said)) or not (card := _card_of(context, match[1])):
        return []
    values = {"phone": [card.phone], "email": card.emails, "office": [card.office]}
    return list(filter(None, values[str(match.lastgroup)]))


@phrase_resolver("profile", Source.CONTACTS)
def profile(context: Context, name: str) -> Sequence[str]:
    if not (card := _card_of(context, name)):
        return []
    book = directory(context)
    known = [f"has the email address {email}" for email in card.emails[:1]]
    known = known or [f"has the phone number {card.phone}"] * bool(card.phone)
    if reports := book.reports.get(card.id, ()):
        context.concerns(each.id for each in reports)
        others = ["others"] * (len(reports) > SPOKEN_NAMES)
        team = _names(context, [_person(each) for each in reports[:SPOKEN_NAMES]])
        known.insert(0, f"manages {listed(team + others)}")
    if manager := book.contacts.get(card.manager_id):
        context.concerns([manager.id])
        known.insert(0, f"reports to {_names(context, [_person(manager)])[0]}")
    return known[:2]


def _card_of(context: Context, name: str) -> Contact | None:
    """Of the only one who has this whole name."""
    if not context.person_id:
        return None
    book = directory(context)
    cards = [book.contacts[key] for key in book.names.spelled(name)]
    if len(cards) != 1 or words(cards[0].name) != words(name):
        return None
    context.concerns([cards[0].id])
    return cards[0]


@function
def RecipientFromRecipientConstraint(
    context: Context, constraint: Constraint[Recipient]
) -> Recipient:
    found = from_address_book(context, constraint)
    if len(found) != 1:
        raise Choice(options=found) if found else NoMatch("Who do you mean?")
    return found[0]


@function
def CurrentUser(context: Context) -> Person:
    if not context.person_id:
        raise Refusal("I'm not sure who you are.")
    return PersonFromRecipient(context, Recipient(context.person_id, context.speaker.name))


@function
def PersonFromRecipient(context: Context, recipient: Recipient) -> Person:
    email = recipient.email or next(iter(_contact(context, recipient).emails), "")
    return Person(recipient.person_id, recipient.name, email)


@function
def toRecipient(person: Person) -> Recipient:
    return Recipient(person.person_id, person.name, person.email)


@function
def FindManager(context: Context, recipient: Recipient) -> Recipient:
    is_own = recipient.person_id == context.person_id
    phrase = "my manager" if is_own else f"{recipient.name}'s manager"
    # What the agent was told is newer than the contacts.
    if told := [*{*context.names_for("person", phrase)} - {*from_org_chart(context, phrase)}]:
        return from_memory(context, Someone(min(told))) or Recipient("", min(told))
    manager = directory(context).contacts.get(_contact(context, recipient).manager_id)
    if manager is None:
        whose = _whose(context, recipient)
        raise NoMatch(f"I don't know who {whose} manager is. Can you give me a name?")
    return toRecipient(_person(manager))


@function
def FindReports(context: Context, recipient: Recipient) -> list[Person]:
    reports = directory(context).reports
    return list(map(_person, reports.get(recipient.person_id, ()))) if recipient.person_id else []


@function
def FindTeamOf(context: Context, recipient: Recipient) -> list[Person]:
    """A manager's team is their reports. Anyone else's is those who share their manager."""
    if reports := FindReports(context, recipient):
        return reports
    manager = Recipient(_contact(context, recipient).manager_id, "")
    if peers := [each for each in FindReports(context, manager) if each != recipient]:
        return peers
    whose = _whose(context, recipient)
    raise NoMatch(f"I don't know who is on {whose} team. Can you give me their names?")


@function
def PersonOnTeam(person: Person, team: list[Person]) -> bool:
    return person in team


@function("Person.phoneNumber")
def phone_number(context: Context, obj: Person) -> str:
    return _contact(context, obj).phone


@function("Person.emailAddress")
def email_address(context: Context, obj: Person) -> str:
    return next(iter(_contact(context, obj).emails), obj.email)


@function("Person.officeLocation")
def office_location(context: Context, obj: Person) -> str:
    return _contact(context, obj).office


@phrase(Recipient)
def say_person(context: Context, person: Recipient) -> str:
    return person.name


@phrase(NamedLike)
def say_name(context: Context, named: NamedLike) -> str:
    return named.meant[0] if len(named.meant) == 1 else re.sub(r"(?i)^my ", "your ", named.said)


@reply(*DETAILS)
def tell_detail(context: Context, node: Node) -> Wordings:
    person = node.inputs[0].value
    detail = f"{_whose(context, person)} {DETAILS[node.function]}"
    context.offer(toRecipient(person))
    return f"{_opening(detail)} is {node.value}." if node.value else f"I don't know {detail}."


@reply("CurrentUser")
def tell_user(context: Context, node: Node) -> Wordings:
    return f"You're {node.value.name}."


@reply("FindManager")
def tell_manager(context: Context, node: Node) -> list[str]:
    whose = _whose(context, node.inputs[0].value)
    if node.value.person_id == context.person_id:
        return [f"You are {whose} manager."]
    name = node.value.name
    context.cite(Someone(name, node.value.person_id))
    return [f"{_opening(whose)} manager is {name}.", f"{name} is {whose} manager."]


@reply("==")
def tell_whether_manager(context: Context, node: Node) -> Wordings | None:
    asked = [each for each in node.inputs if each.function == "FindManager"]
    if not asked or any(each.function.startswith("Event.") for each in node.inputs):
        return None
    return [f"{'Yes' if node.value else 'No'}. {text}" for text in tell_manager(context, asked[0])]


@reply("FindReports", "FindTeamOf")
def tell_group(context: Context, node: Node) -> Wordings:
    leader, people = node.inputs[0].value, node.value
    if len(people) > 1:  # "her" is then none of them
        context.offer(leader)
    context.offer([toRecipient(each) for each in people[:SPOKEN_NAMES]])
    names = _names(context, people[:SPOKEN_NAMES])
    if rest := len(people) - len(names):
        context.offer(rest)
        names.append("one other" if rest == 1 else f"{rest} others")
    plural = len(people) > 1 or names == ["you"]
    who, whom = _opening(listed(names)), _names(context, [leader])[0]
    if node.function == "FindTeamOf":
        return f"{who} {'are' if plural else 'is'} on {_whose(context, leader)} team."
    if not people:
        return f"I don't know of anyone who reports to {whom}."
    return f"{who} {'report' if plural else 'reports'} to {whom}."


@reply("PersonOnTeam")
def tell_membership(context: Context, node: Node) -> Wordings:
    (name,) = _names(context, [node.inputs[0].value])
    verb = "are" if name == "you" else "is"
    answer = f"Yes, {name} {verb}" if node.value else f"No, {name} {verb}n't"
    return f"{answer} on that team."


@reply(Choice)
def ask_which(context: Context, node: Node) -> Wordings | None:
    assert isinstance(node.problem, Choice)
    people = node.problem.options
    if not isinstance(people[0], Recipient):
        return None
    if len(people) > SPOKEN_NAMES:
        return "I know several people by that name. What's the full name?"
    twins = len({each.name for each in people}) < len(people)
    names = [f"{p.name} at {p.email}" if twins and p.email else p.name for p in people]
    return [f"Do you mean {listed(names, 'or')}?", f"Which one do you mean: {listed(names, 'or')}?"]


def _names(context: Context, people: Sequence[Recipient]) -> list[str]:
    return ["you" if each.person_id == context.person_id else each.name for each in people]


def _whose(context: Context, person: Recipient) -> str:
    return "your" if person.person_id == context.person_id else f"{person.name}'s"


def _opening(text: str) -> str:
    return text[:1].upper() + text[1:]
