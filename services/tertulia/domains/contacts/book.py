"""The address book: what the site knows of its people beyond their names."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from tertulia.domains.contacts.cards import ADDRESS, Card
from tertulia.domains.contacts.files import Unreadable
from tertulia.domains.contacts.names import NameIndex, words
from tertulia.mesh.registry import Registry
from tertulia.store.database import Database
from tertulia.store.people import MAX_NAME_CHARACTERS, People, name_key
from tertulia_client import v1

MAX_EMAILS = 100
TABLES = """
CREATE TABLE contacts (
    person_id TEXT PRIMARY KEY REFERENCES people (id) ON DELETE CASCADE,
    emails TEXT NOT NULL, -- in lower case, with spaces between
    nickname TEXT NOT NULL,
    phone TEXT NOT NULL,
    office TEXT NOT NULL,
    manager_id TEXT REFERENCES people (id) ON DELETE SET NULL
);
CREATE INDEX contacts_by_manager ON contacts (manager_id);
"""


@dataclass(frozen=True, slots=True)
class Contact:
    id: str
    name: str
    emails: tuple[str, ...] = ()
    nickname: str = ""
    phone: str = ""
    office: str = ""
    manager_id: str = ""


class Directory:
    """Everyone at one moment, ready to be searched."""

    def __init__(self, contacts: Iterable[Contact]) -> None:
        self.contacts = {contact.id: contact for contact in contacts}
        self.by_email: dict[str, list[Contact]] = defaultdict(list)
        self.by_name: dict[str, list[Contact]] = defaultdict(list)
        self.reports: dict[str, list[Contact]] = defaultdict(list)
        for contact in self.contacts.values():
            self.by_name[name_key(contact.name)].append(contact)
            self.reports[contact.manager_id].append(contact)
            for email in contact.emails:
                self.by_email[email].append(contact)
        self.names = NameIndex((c.id, c.name, c.nickname) for c in self.contacts.values())

    def identify(self, name: str, email: str) -> Contact | None:
        """Who a line of an invitation is. A namesake with another address is someone else."""
        named = self.by_name.get(name_key(name), [])
        found = self.by_email.get(email, [])
        if len(found) > 1:
            found = [contact for contact in found if contact in named]
        found = found or [contact for contact in named if not (email and contact.emails)]
        return found[0] if len(found) == 1 else None


class AddressBook:
    def __init__(self, registry: Registry) -> None:
        self._database = registry.get(Database)
        self._people = registry.get(People)
        self._database.declare("contacts", TABLES)
        self._cached = -1, Directory(())

    @property
    def directory(self) -> Directory:
        revision = self._people.revision
        if self._cached[0] != revision:
            directory = self.read()
            if self._database.sql.in_transaction:  # what it read may yet be rolled back
                return directory
            self._cached = revision, directory
        return self._cached[1]

    def add(self, cards: list[Card]) -> v1.ImportContactsResponse:
        """What a card leaves blank stays as it was."""
        result = v1.ImportContactsResponse()
        for card in cards:
            if not words(card.name):
                result.warnings.append(f"line {card.line}: left out, because it has no name")
            elif max(len(card.name), len(card.manager)) > MAX_NAME_CHARACTERS:
                raise Unreadable(card.line, f"a name has at most {MAX_NAME_CHARACTERS} characters")
            elif re.search("[\0-\x1f]", card.name + card.manager):
                raise Unreadable(card.line, "a name holds a control character; is the file UTF-8?")
        cards = _without_repeats(card for card in cards if words(card.name))
        with self._database.transaction():
            before = self.read()
            known = _recognize(cards, before)
            contacts = [self._filled(card, known.get(n)) for n, card in enumerate(cards)]
            listed, everyone = Directory(contacts), self.read()
            unlisted: dict[str, str] = {}
            for card, contact in zip(cards, contacts, strict=True):
                if manager := self._manager(card, [listed, everyone], unlisted, result):
                    contact = replace(contact, manager_id="" if manager == contact.id else manager)
                old = before.contacts.get(contact.id)
                result.added += old is None
                result.unchanged += old == contact
                result.changed += old not in (None, contact)
                if old != contact:
                    self._write(contact)
        return result

    def _filled(self, card: Card, old: Contact | None) -> Contact:
        old = old or Contact(self._people.save(v1.Person(name=card.name)).id, card.name)
        return replace(
            old,
            # Devices vouch for a speaker by name, so theirs must not change under them.
            name=old.name if self._people.consented(old.id) else card.name,
            emails=tuple(dict.fromkeys(card.emails + old.emails)),
            nickname=card.nickname or old.nickname,
            phone=card.phone or old.phone,
            office=card.office or old.office,
        )

    def _manager(
        self,
        card: Card,
        directories: list[Directory],
        unlisted: dict[str, str],
        result: v1.ImportContactsResponse,
    ) -> str:
        """Looks in the file first, then in the site. One who is named only here is added."""
        if not words(card.manager) or card.manager.casefold() in ("none", "n/a", "na", "null"):
            return ""
        address, key = ADDRESS.search(card.manager.lower()), name_key(card.manager)
        searches = [
            *(
                d.by_email.get(address[0], []) if address else d.by_name.get(key, [])
                for d in directories
            ),
            [directories[0].contacts[each] for each in directories[0].names.spelled(card.manager)],
        ]
        found = next(filter(None, searches), [])
        if len(found) > 1:
            reason = f"{len(found)} people are called {card.manager}; give the manager's address"
            raise Unreadable(card.line, reason)
        if found:
            return found[0].id
        if address:
            result.warnings.append(f"line {card.line}: no contact has the manager's address")
            return ""
        if key not in unlisted:
            unlisted[key] = self._people.save(v1.Person(name=card.manager)).id
            result.added += 1
        return unlisted[key]

    def _write(self, contact: Contact) -> None:
        person = self._people.require(contact.id)
        person.name = contact.name
        self._people.save(person)  # which also tells every cache that something changed
        details = contact.nickname, contact.phone, contact.office, contact.manager_id or None
        self._database.sql.execute(
            "REPLACE INTO contacts VALUES (?, ?, ?, ?, ?, ?)",
            [contact.id, " ".join(contact.emails), *details],
        )

    def read(self) -> Directory:
        """Afresh, with what the open transaction has written."""
        rows = self._database.sql.execute(
            "SELECT id, name, emails, nickname, phone, office, manager_id"
            " FROM people LEFT JOIN contacts ON person_id = id ORDER BY name_key, people.rowid"
        )
        return Directory(
            Contact(row[0], row[1], tuple((row[2] or "").split()), *(x or "" for x in row[3:]))
            for row in rows
        )


def _without_repeats(cards: Iterable[Card]) -> list[Card]:
    """Cards with one name and one address, or else one phone number, are one person's."""
    merged: dict[object, Card] = {}
    for card in cards:
        first = merged.setdefault((name_key(card.name), card.emails[:1] or card.phone), card)
        first.emails = tuple(dict.fromkeys(first.emails + card.emails))
        if len(first.emails) > MAX_EMAILS:
            raise Unreadable(card.line, f"a contact has at most {MAX_EMAILS} addresses")
        for detail in ("nickname", "phone", "office", "manager"):
            setattr(first, detail, getattr(first, detail) or getattr(card, detail))
    return list(merged.values())


def _recognize(cards: list[Card], directory: Directory) -> dict[int, Contact]:
    """Who each card is, by its position. Surer signs go first, and nobody is taken twice."""

    def keys(each: Card | Contact) -> Iterable[tuple[str, ...]]:
        name = name_key(each.name)
        yield from (("name and address", name, email) for email in each.emails)
        yield "name and phone", name, each.phone, *each.emails[:1]
        # A shared address is not enough: couples have them.
        yield from (("address", word, email) for email in each.emails for word in words(name)[:1])
        yield "name", name

    waiting: dict[tuple[str, ...], list[Contact]] = defaultdict(list)
    for contact in directory.contacts.values():
        for key in keys(contact):
            waiting[key].append(contact)
    known: dict[int, Contact] = {}
    taken: set[str] = set()
    for sign in ("name and address", "name and phone", "address", "name"):
        for n, card in enumerate(cards):
            found = (c for key in keys(card) if key[0] == sign for c in waiting.get(key, ()))
            fitting = (c for c in found if sign != "name" or not (card.emails and c.emails))
            if n not in known and (match := next((c for c in fitting if c.id not in taken), None)):
                known[n] = match
                taken.add(match.id)
    return known
