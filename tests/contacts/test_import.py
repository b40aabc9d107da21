import pytest

from tertulia.domains.contacts.book import AddressBook
from tertulia.domains.contacts.service import Contacts
from tertulia.store.people import People
from tertulia_client import v1
from tertulia_client.rpc import Fault

PLAIN = """name,email,phone,manager
Zoë Müller,zoe@example.org,+31 6 1234,David Lax
David Lax,david@example.org,,
"""
FILES = {
    "plain": PLAIN.encode(),
    "bom": PLAIN.encode("utf-8-sig"),
    "excel": ("sep=;\r\n" + PLAIN.replace(",", ";").replace("\n", "\r\n")).encode(),
    "tabs": PLAIN.replace(",", "\t").encode(),
    "titled": ("Staff list,,,\n\n" + PLAIN.replace(",", ", ") + ",,,\n").encode(),
    "manager by address": PLAIN.replace(",David Lax", ",David@Example.org").encode(),
    "surname first": PLAIN.replace("David Lax", '"Lax, David"').encode(),
    "google": (
        "First Name,Middle Name,Last Name,Phonetic First Name,E-mail 1 - Label,E-mail 1 - Value,"
        "Phone 1 - Label,Phone 1 - Value,Relation 1 - Label,Relation 1 - Value\n"
        "Zoë,,Müller,,* Work,zoe@example.org,Mobile,+31 6 1234 ::: 555,Manager,David Lax\n"
        "David,,Lax,,Work,david@example.org,,,Spouse,Zoë Müller\n"
    ).encode(),
    "outlook": (
        '"Title","First Name","Last Name","Business Fax","Business Phone","Mobile Phone",'
        '"E-mail Address","E-mail Display Name","Manager\'s Name","Notes"\r\n'
        '"","Zoë","Müller","1","2","+31 6 1234","zoe@example.org","Z (z@x.org)",'
        '"David Lax","a\r\nb"\r\n'
        '"Mr","David","Lax","","","","david@example.org","","",""\r\n'
    ).encode(),
    "apple vcard": (
        "BEGIN:VCARD\r\nVERSION:3.0\r\nN:Müller;Zoë;;;\r\nFN:Zoë Müller\r\nTEL;type=WORK:2\r\n"
        "item1.EMAIL;type=INTERNET:zoe@example.org\r\nTEL;type=CELL;type=VOICE:+31 6 1234\r\n"
        "item2.X-ABRELATEDNAMES:David Lax\r\nitem2.X-ABLabel:_$!<Manager>!$_\r\n"
        "PHOTO;ENCODING=b:abc\r\n de\r\nEND:VCARD\r\n\r\n"
        "BEGIN:VCARD\r\nVERSION:4.0\r\nFN:David Lax\r\nEMAIL:david@example.org\r\nEND:VCARD"
    ).encode(),
    "old vcard": (
        b"BEGIN:VCARD\nVERSION:2.1\n"
        b"N;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:M=C3=BCller;Zo=\n=C3=AB;;;\n"
        b"TEL;CELL:+31 6 1234\nEMAIL;PREF;INTERNET:zoe@example.org\n"
        b"X-MS-MANAGER:David Lax\nEND:VCARD\n"
        b"BEGIN:VCARD\nVERSION:2.1\nN:Lax;David\nEMAIL:david@example.org\nEND:VCARD\n"
    ),
}


async def load(registry, data):
    async def parts():
        yield v1.ImportContactsRequest(file_name="staff", data=data)

    return await registry.get(Contacts).import_contacts(parts())


def listed(registry):
    contacts = registry.get(AddressBook).directory.contacts
    names = {key: contact.name for key, contact in contacts.items()}
    return [(c.name, c.emails, c.phone, names.get(c.manager_id)) for c in contacts.values()]


@pytest.mark.parametrize("form", FILES)
async def test_every_form_gives_the_same_people_once(registry, form):
    first, again = await load(registry, FILES[form]), await load(registry, FILES[form])
    assert listed(registry) == [
        ("David Lax", ("david@example.org",), "", None),
        ("Zoë Müller", ("zoe@example.org",), "+31 6 1234", "David Lax"),
    ]
    assert (first.added, again.added, again.changed, again.unchanged) == (2, 0, 0, 2)


async def test_namesakes_and_couples_stay_apart(registry):
    data = b"name,email\nSam Lee,a@x.org\nSam Lee,b@x.org\nJo Lee,b@x.org\nSam Lee,a@x.org\n"
    assert [(await load(registry, data)).added for _ in range(2)] == [3, 0]


async def test_a_speaker_is_filled_in_and_keeps_their_consent(registry):
    people = registry.get(People)
    ann = people.save(v1.Person(name="Ann Lee", consent=v1.CONSENT_GIVEN))
    await load(registry, b"name,phone,manager\nann lee,555,Kim Ode\n")
    await load(registry, b"name,email\nAnn Lee,ann@x.org\n")
    assert listed(registry)[0] == ("Ann Lee", ("ann@x.org",), "555", "Kim Ode")
    assert [people.consented(each.id) for each in people.everyone()] == [True, False]
    people.remove(people.require("Kim Ode").id)
    assert (people.everyone(), listed(registry)[0][3]) == ([ann], None)


async def test_a_row_without_a_name_is_reported(registry):
    result = await load(registry, b"name,phone\nAnn,1\n,2\n")
    assert (result.added, result.warnings) == (1, ["line 3: left out, because it has no name"])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "line 1: expected a vCard, or CSV"),
        (PLAIN.encode("cp1252"), "line 2: this is not UTF-8"),
        (PLAIN.encode("utf-16"), "line 1: this is not UTF-8"),
        (b"colour,size\nred,4\n", "line 1: expected a vCard, or CSV"),
        (b"name,email\nAnn,a@x.org\nLax, David,d@x.org\n", "line 3: 3 cells under 2 headers"),
        (b'name,email\nAnn,a@x.org\n"Bob,b@x.org\nCy,c@x.org\n', "line 3: a quotation mark"),
        (b"name\nAnn\n" + b"x" * 300, "line 3: a name has at most"),
        (
            b"name,email,manager\nSam,a@x,\nSam,b@x,\nJo,c@x,Sam\n",
            "line 4: 2 people are called Sam",
        ),
        (b"BEGIN:VCARD\nFN:Ann\nEND:VCARD\nBEGIN:VCARD\nFN:Bob\n", "line 4: this card has no END"),
        (b"BEGIN:VCARD\nFN:Ann\nsome words\nEND:VCARD\n", "line 3: this is not a valid line"),
    ],
)
async def test_a_broken_file_names_its_line_and_changes_nothing(registry, data, message):
    with pytest.raises(Fault, match=f"staff, {message}"):
        await load(registry, data)
    assert listed(registry) == []
