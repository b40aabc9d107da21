"""Reading contacts from vCard and CSV."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import vobject

from tertulia.domains.contacts.files import Unreadable, decode

MAX_CONTACTS = 100_000
MAX_TITLE_ROWS = 20
# Headers as Google, Outlook and people write them, in lower case with letters and digits only.
COLUMNS = {
    "name": r"(full|display|contact|employee|person)?name|contact|employee|person",
    "given": r"(first|given|fore)name|first",
    "family": r"(last|family|sur)name|last",
    "nickname": r"nick(name)?|preferredname",
    "company": r"company(name)?|organi[sz]ation\d*(name)?",
    "emails": r"(work|home|business|primary|personal)?e?mail\d*(address|value)?\d*",
    "mobile": r"(mobile|cell)(phone)?(number)?",
    "phone": r"(work|home|business|primary|office|other)?((tele)?phone|tel)\d*(number|no|value)?",
    "office": r"office(location)?|room|organi[sz]ation\d*location|location",
    "manager": r"((line)?managers?|reportsto|supervisor|boss)(name|email(address)?)?",
    "relation": r"relation\d+(label|type|value)",
}
ADDRESS = re.compile(r"(?<![^\s<>,;:\"])[^\s<>,;:\"@]+@[^\s<>,;:\"@]+")
VCARD_MANAGER = (
    "x-ms-manager",
    "x-manager",
    "x-evolution-manager",
    "x-kaddressbook-x-managersname",
)


@dataclass
class Card:
    line: int = field(compare=False)
    name: str
    emails: tuple[str, ...] = ()
    nickname: str = ""
    phone: str = ""
    office: str = ""
    manager: str = ""  # a name or an address


def read_cards(data: bytes) -> list[Card]:
    """A card has no name if the file gives nothing to call it by."""
    text = decode(data)
    is_vcard = re.search(r"(?im)^BEGIN:VCARD", text.lstrip()[:1000])
    cards = []
    for card in _vcards(text) if is_vcard else _rows(text):
        cards.append(card)
        if len(cards) > MAX_CONTACTS:
            raise Unreadable(card.line, f"a file holds at most {MAX_CONTACTS:,} contacts")
    return cards


def _card(line: int, values: dict[str, list[str]]) -> Card:
    def first(*keys: str) -> str:
        found = (" ".join(value.split()) for key in keys for value in values.get(key, ()))
        return next(filter(None, found), "")

    emails = tuple(dict.fromkeys(ADDRESS.findall(" ".join(values.get("emails", ())).lower())))
    name = _natural(first("name"))
    if not name or (name == first("given") and first("family")):
        name = f"{first('given')} {first('family')}".strip()
    elif not first("given") and first("family").casefold() not in name.casefold():
        name += f" {first('family')}"  # columns headed "Name" and "Surname"
    name = name or first("nickname", "company") or next(iter(emails), "")
    phone = first("mobile", "phone").split(" ::: ")[0].removeprefix("tel:").lstrip("'")
    return Card(
        line, name, emails, first("nickname"), phone, first("office"), _natural(first("manager"))
    )


def _natural(name: str) -> str:
    """Directories write "Bowen, Megan". "Megan Bowen, PhD" is left as it is."""
    family, comma, given = name.partition(",")
    suffix = re.fullmatch(r"(?i)\s*(jr|sr|ii+|iv|ph\.?d|m\.?d|esq|inc|ltd|llc|mba)\.?", given)
    return (
        f"{given.strip()} {family}".strip() if comma and not suffix and "," not in given else name
    )


def _rows(text: str) -> Iterator[Card]:
    lines = io.StringIO(text, newline="").readlines()
    start, delimiter, headers = _header(lines)
    kinds = [_kind(header) for header in headers]
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for row in reader:
            if any(cell.strip() for cell in row[len(headers) :]):
                reason = (
                    f"{len(row)} cells under {len(headers)} headers; quote cells with {delimiter!r}"
                )
                raise Unreadable(line, reason)
            cells = dict(zip(headers, map(_squeezed, row), strict=False))
            if any(map(str.strip, row)) and list(map(_squeezed, row)) != headers:
                values: dict[str, list[str]] = {}
                for header, kind, cell in zip(headers, kinds, row, strict=False):
                    if kind == "relation" and header.endswith("value"):
                        label = (cells.get(header[:-5] + end) for end in ("label", "type"))
                        kind = "manager" if "manager" in label else ""
                    values.setdefault(kind, []).append(cell)
                yield _card(line, values)
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise Unreadable(line, f"a quotation mark is out of place ({error})") from None


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The line after the header, its delimiter, and its cells. Titles may stand above it."""
    best: tuple[int, int, str, list[str]] = (0, 0, "", [])
    for number, line in enumerate(lines[:MAX_TITLE_ROWS], 1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line[:50_000]], delimiter=delimiter), [])
            headers = [_squeezed(cell) for cell in cells]
            kinds = [kind for header in headers if (kind := _kind(header))]
            if {"name", "given", "family"} & set(kinds) and len(kinds) > best[0]:
                best = len(kinds), number, delimiter, headers
    if not best[0]:
        reason = 'expected a vCard, or CSV with a "Name" or "First Name" column'
        raise Unreadable(1, reason)
    return best[1:]


def _squeezed(header: str) -> str:
    return re.sub(r"[\W_]", "", header.casefold())


def _kind(header: str) -> str:
    return next((kind for kind, pattern in COLUMNS.items() if re.fullmatch(pattern, header)), "")


def _vcards(text: str) -> Iterator[Card]:
    """Cut into cards first, so that a fault has a line whatever vobject makes of it."""
    begun, lines = 0, []
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        bare = line.strip().upper()
        if bare == "BEGIN:VCARD":
            if begun:
                break
            begun, lines = number, ["BEGIN:VCARD\n"]
        elif begun and bare == "END:VCARD":
            yield _vcard(begun, "".join([*lines, "END:VCARD\n"]))
            begun = 0
        elif begun:
            lines.append(line)
        elif bare:
            raise Unreadable(number, "expected BEGIN:VCARD")
    if begun:
        raise Unreadable(begun, "this card has no END:VCARD")


def _vcard(line: int, text: str) -> Card:
    # Photos are most of a file, and the part that is most often cut short.
    text = re.sub(r"(?im)^(PHOTO|LOGO|SOUND|KEY)[;:].*\n([ \t].*\n)*", "", text)
    try:
        contents: dict[str, list[Any]] = vobject.readOne(text, allowQP=True).contents
    except Exception as error:  # vobject raises whatever its input leads to
        offset = getattr(error, "lineNumber", None) or 1
        raise Unreadable(line + offset - 1, "this is not a valid line of a vCard") from None

    def texts(*keys: str) -> list[str]:
        return [_joined(each.value) for key in keys for each in contents.get(key, ())]

    def labels(each: Any) -> str:
        grouped = (x.value for x in contents.get("x-ablabel", ()) if x.group == each.group)
        return " ".join([*each.params.get("TYPE", ()), *each.singletonparams, *grouped]).lower()

    related = [*contents.get("x-abrelatednames", ()), *contents.get("related", ())]
    managers = [each.value for each in related if re.search("manager|supervisor", labels(each))]
    return _card(
        line,
        {
            "name": texts("fn"),
            "given": [_joined(each.value.given) for each in contents.get("n", ())],
            "family": [_joined(each.value.family) for each in contents.get("n", ())],
            "nickname": texts("nickname"),
            "company": texts("org"),
            "emails": texts("email"),
            "mobile": [each.value for each in contents.get("tel", ()) if "cell" in labels(each)],
            "phone": [each.value for each in contents.get("tel", ()) if "fax" not in labels(each)],
            # Outlook keeps the office in the extended part of the work address.
            "office": texts("x-office", "x-evolution-office")
            + [_joined(x.value.extended) for x in contents.get("adr", ()) if "work" in labels(x)],
            "manager": texts(*VCARD_MANAGER) + managers,
        },
    )


def _joined(value: object) -> str:
    return " ".join(value) if isinstance(value, list) else str(value)
