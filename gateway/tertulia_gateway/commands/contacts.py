"""tertulia people import"""

import sys
from pathlib import Path

from tertulia_client import v1
from tertulia_gateway.commands.site import Site, printable, with_site
from tertulia_gateway.commands.upload import upload


@with_site
async def import_contacts(site: Site, file: Path) -> None:
    """Add contacts from a vCard or CSV file, or fill in those who are here already."""
    with file.open("rb") as opened:
        contacts = await site.service(v1.ContactsService)
        result = await contacts.import_contacts(upload(opened, v1.ImportContactsRequest))
    for warning in result.warnings:
        print(printable(f"tertulia: {file}, {warning}"), file=sys.stderr)
    counts = {name: getattr(result, name) for name in ("added", "changed", "unchanged")}
    site.print(counts, f"Contacts: {', '.join(f'{n} {name}' for name, n in counts.items())}.")
