"""How long the console takes to open, and to show each view of a large site, in Chromium.

python -m benchmarks.console FOLDER

The first run fills the folder with 100,000 made-up claims and 1,000 recordings of 20 turns.
"""

import argparse
import asyncio
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

from benchmarks.memory import entity, fill
from tertulia.knowledge import memory
from tertulia.mesh.config import Config
from tertulia.mesh.events import new_event
from tertulia.mesh.registry import Registry
from tertulia.store.database import Database
from tertulia.store.journal import Journal
from tertulia_client import v1
from tertulia_gateway.wiring import Wiring
from tests.harness import Mesh
from tests.system.console.browsing import console

CLAIMS, RECORDINGS, TURNS, ROUNDS = 100_000, 1000, 20, 5
FIND = f"""const box = document.querySelector('[type=search]');
    box.value = '{entity("person", 0).name}'; box.form.requestSubmit()"""
# What is done, and what is in the page once it has had its effect.
STEPS = {
    "memory": ("location.hash = 'memory'", ".web"),
    "the busiest person's claims": (FIND, ".pager button:nth-child(3)"),
    "recordings": ("location.hash = 'recordings'", "tbody a"),
    "one recording": ("document.querySelector('tbody a').click()", ".timeline"),
    "people": ("location.hash = 'people'", ".people tbody"),
}
TIMED = """async () => {
    const began = %s; %s;
    do await new Promise(requestAnimationFrame); while (!document.querySelector('%s'));
    return performance.now() - began;
}"""


def add_recordings(folder: Path) -> None:
    with closing(Registry(Config(folder, {}))) as registry, registry.get(Database).transaction():
        journal = registry.get(Journal)
        for number in range(RECORDINGS):
            chat, start = f"chat-{number}", datetime(2026, 1, 1, tzinfo=UTC) + timedelta(number / 9)
            scenario = v1.Scenario(id=chat, ruler=v1.TemporalRuler(start=start))
            journal.append(new_event(chat, start, "benchmark", scenario=scenario))
            for index in range(TURNS):
                turn = v1.Turn(signal=v1.Signal(id=f"{chat}/{index}", text="I like green tea."))
                journal.append(new_event(chat, start + timedelta(seconds=index), "", turn=turn))


async def measure(folder: Path) -> None:
    memory.LAG_SECONDS = 3600  # no view needs the RDF graph, which takes minutes to derive
    async with Mesh(folder) as mesh:
        await mesh.registry.get(Wiring).ready(v1.KnowledgeService, v1.RecordingService)
        async with console(mesh) as page:
            print(f"first opening: {await page.evaluate(TIMED % (0, '', '.chat')):.0f} ms")
            await page.reload()
            print(f"next opening: {await page.evaluate(TIMED % (0, '', '.chat')):.0f} ms")
            taken = {name: [] for name in STEPS}
            for _ in range(ROUNDS):
                for name, step in STEPS.items():
                    taken[name].append(await page.evaluate(TIMED % ("performance.now()", *step)))
    for name, times in taken.items():
        print(f"{name}: median {median(times):.0f} ms, slowest {max(times):.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    site = parser.parse_args().folder
    if not site.exists():
        fill(site, CLAIMS)
        add_recordings(site)
    asyncio.run(measure(site))
