"""What the executor needs open before it writes to a calendar."""

import pkgutil

from tertulia.dataflow import at_start
from tertulia.domains.agenda.calendars import Agenda
from tertulia.mesh.registry import Registry
from tertulia.store.database import Database


@at_start
def open_calendars(registry: Registry) -> Agenda:
    """With the CalDAV outbox, which is slow to import, on a site that has ever had one."""
    if registry.get(Database).sql.execute("SELECT 1 FROM formats WHERE name = 'caldav'").fetchone():
        registry.get(pkgutil.resolve_name("tertulia.domains.agenda.sync:CalDav"))
    return registry.get(Agenda)
