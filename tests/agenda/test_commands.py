"""Calendars and contacts through real gRPC, and on the command line."""

from tertulia_client import v1
from tests.agenda.samples import GOOGLE, ics
from tests.harness import rows, tertulia


def test_a_calendar_goes_in_and_out_under_a_new_name(tmp_path):
    file, site = tmp_path / "my.ics", ("--person", "Ann", "--data", tmp_path / "site")
    file.write_bytes(GOOGLE.encode())
    assert rows("calendar", "import", file, *site)[0]["added"] == 3
    file.write_text(ics("UID:x|DTSTART:tomorrow"))
    refused = tertulia("calendar", "import", file, *site)
    assert refused.returncode == 1
    assert refused.stderr.count("\n") == 1
    assert f"{file}, line 6: DTSTART" in refused.stderr
    assert tertulia("calendar", "export", *site).stdout.count("BEGIN:VEVENT") == 4


async def test_imported_contacts_are_known_in_conversation(mesh):
    async def parts():
        yield v1.ImportContactsRequest(file_name="staff.csv", data=b"name,mana")
        yield v1.ImportContactsRequest(data=b"ger\nAnn,David Lax\n")

    assert (await mesh.service(v1.ContactsService).import_contacts(parts())).added == 2
    async with mesh.conversation("Ann") as conversation:
        answer = await conversation.ask(program="(Yield (FindManager (toRecipient (CurrentUser))))")
    assert "David Lax" in answer.reply.text
