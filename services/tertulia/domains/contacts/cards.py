"""Reading contacts from vCard and CSV."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from typing import Any

import vobject

from tertulia.domains.contacts.files import Unreadable, decode

MAX_CONTACTS = 100_000
MAX_TITLE_ROWS = 20
MAX_ROW_CHARACTERS = 100_000
MAX_PROPERTIES = 1_000  # of one vCard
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

Values = dict[str, list[str]]  # by the keys of COLUMNS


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
    if re.search(r"(?im)^BEGIN:VCARD", text.lstrip()[:1000]):
        return [_card(line, _vcard(line, card)) for line, card in _few(_vcards(text))]
    return [_card(line, values) for line, values in _few(_rows(text))]


def _few[T](entries: Iterator[tuple[int, T]]) -> list[tuple[int, T]]:
    """Counted before the costly part of reading them."""
    found = list(islice(entries, MAX_CONTACTS + 1))
    if len(found) > MAX_CONTACTS:
        raise Unreadable(found[-1][0], f"a file holds at most {MAX_CONTACTS:,} contacts")
    return found


def _card(line: int, values: Values) -> Card:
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


def _rows(text: str) -> Iterator[tuple[int, Values]]:
    lines = io.StringIO(text, newline="").readlines()
    for number, row_text in enumerate(lines, 1):
        if len(row_text) > MAX_ROW_CHARACTERS:
            raise Unreadable(number, f"a row has at most {MAX_ROW_CHARACTERS:,} characters")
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
            is_header = all(
                _squeezed(cell) == own for cell, own in zip_longest(row, headers, fillvalue="")
            )
            if "".join(row).strip() and not is_header:
                yield line, _values(headers, kinds, row)
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise Unreadable(line, f"a quotation mark is out of place ({error})") from None


def _values(headers: list[str], kinds: list[str], row: list[str]) -> Values:
    values: Values = {}
    cells = dict(zip(headers, row, strict=False))
    for header, kind, cell in zip(headers, kinds, row, strict=False):
        if kind == "relation" and header.endswith("value"):
            label = (_squeezed(cells.get(header[:-5] + end, "")) for end in ("label", "type"))
            kind = "manager" if "manager" in label else ""
        if kind and cell:
            values.setdefault(kind, []).append(cell)
    return values


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The line after the header, its delimiter, and its cells. Titles may stand above it."""
    best: tuple[int, int, str, list[str]] = (0, 0, "", [])
    for number, line in enumerate(lines[:MAX_TITLE_ROWS], 1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter), [])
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


def _vcards(text: str) -> Iterator[tuple[int, str]]:
    """Cut into cards first, so that a fault has a line whatever vobject makes of it."""
    begun, lines = 0, []
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        bare = line.strip().upper()
        if bare == "BEGIN:VCARD":
            if begun:
                break
            begun, lines = number, ["BEGIN:VCARD\n"]
        elif begun and bare == "END:VCARD":
            yield begun, "".join([*lines, "END:VCARD\n"])
            begun = 0
        elif begun:
            lines.append(line)
        elif bare:
            raise Unreadable(number, "expected BEGIN:VCARD")
    if begun:
        raise Unreadable(begun, "this card has no END:VCARD")


def _vcard(line: int, text: str) -> Values:
    # Photos are most of a file, and the part that is most often cut short.
    text = re.sub(r"(?im)^(PHOTO|LOGO|SOUND|KEY)[;:].*\n(?:[ \t].*\n)*+", "", text)
    if len(re.findall(r"\n\S", text)) > MAX_PROPERTIES:
        raise Unreadable(line, f"a card has at most {MAX_PROPERTIES:,} properties")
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
    return {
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
    }


def _joined(value: object) -> str:
    return " ".join(value) if isinstance(value, list) else str(value)
