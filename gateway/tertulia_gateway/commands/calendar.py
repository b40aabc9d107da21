"""tertulia calendar"""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from tertulia_client import v1
from tertulia_gateway.commands.site import Site, new_app, printable, with_site
from tertulia_gateway.commands.upload import upload

PASSWORD = "TERTULIA_CALDAV_PASSWORD"
PersonOption = Annotated[str, typer.Option(help="Whose calendar: a name or an id.")]

app = new_app("Import and export calendars, and link them to CalDAV servers.")


@app.command("import")
@with_site
async def import_calendar(site: Site, file: Path, person: PersonOption) -> None:
    """Add the events of an iCalendar file. A name that is new here is added too."""
    with file.open("rb") as opened:
        calendars = await site.service(v1.CalendarService)
        parts = upload(opened, v1.ImportCalendarRequest, person=person)
        result = await calendars.import_calendar(parts)
    _print_counts(site, result, "added", "changed", "unchanged", "removed")


@app.command()
@with_site
async def export(site: Site, person: PersonOption) -> None:
    """Print a calendar as iCalendar."""
    calendars = await site.service(v1.CalendarService)
    parts = calendars.export_calendar(v1.ExportCalendarRequest(person=person))
    text = "".join([part.text async for part in parts])
    if site.json:
        site.print({"person": person, "icalendar": text}, text)
    else:
        sys.stdout.buffer.write(text.encode())  # UTF-8 and CRLF on every system


@app.command()
@with_site
async def link(
    site: Site,
    url: str,
    person: PersonOption,
    user: Annotated[str, typer.Option(help=f"Asks for the password, or reads {PASSWORD}.")] = "",
) -> None:
    """Keep a calendar in step with one on a CalDAV server, both ways."""
    request = v1.LinkCalendarRequest(person=person, url=url, username=user)
    if user:
        request.password = os.environ.get(PASSWORD) or typer.prompt(
            "Password", hide_input=True, err=True
        )
    calendars = await site.service(v1.CalendarService)
    found = (await calendars.link_calendar(request)).url
    site.print({"url": found}, f"Linked to {found}")
    await _sync(site, person)


@app.command()
@with_site
async def unlink(site: Site, person: PersonOption) -> None:
    """Forget the CalDAV server and its password. Both sides keep their events."""
    calendars = await site.service(v1.CalendarService)
    await calendars.unlink_calendar(v1.UnlinkCalendarRequest(person=person))
    site.print({"unlinked": person}, f"Unlinked the calendar of {person}.")


@app.command()
@with_site
async def sync(site: Site, person: PersonOption) -> None:
    """Exchange changes with the CalDAV server now."""
    await _sync(site, person)


async def _sync(site: Site, person: str) -> None:
    calendars = await site.service(v1.CalendarService)
    result = await calendars.sync_calendar(v1.SyncCalendarRequest(person=person))
    _print_counts(site, result, "received", "sent", "conflicts")
    for problem in result.problems:
        print(printable(f"tertulia: {problem}"), file=sys.stderr)


def _print_counts(site: Site, result: Any, *names: str) -> None:
    counts = {name: getattr(result, name) for name in names}
    site.print(counts, f"Events: {', '.join(f'{n} {name}' for name, n in counts.items())}.")
