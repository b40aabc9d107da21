"""Plays each scripted dialogue. scripts.py explains how they are written."""

from datetime import datetime

import pytest

from tertulia.dataflow.rehearsal import Rehearsal
from tertulia_client import v1
from tests.domains.scripts import Site, Turn, read_scripts


def each_of(scripts):
    return pytest.mark.parametrize("script", scripts, ids=[script.title for script in scripts])


@each_of(read_scripts())
def test_dialogue(script, registry, mock):
    site = Site(registry, script, mock)
    talk = Rehearsal(registry, site.time, site.zone.key, "Utrecht")
    for line in script.lines:
        if turn := Turn.read(line):
            reply = talk.run(
                turn.program,
                turn.speaker,
                consent=turn.standing is None,
                assurance=v1.ASSURANCE_CLAIMED
                if turn.standing == "claimed"
                else v1.ASSURANCE_VOUCHED,
            )
            turn.check(reply)
        elif line == "restart":
            talk.restart()
        elif line.startswith("now "):
            now = datetime.fromisoformat(line.split()[1])
            talk.now = now if now.tzinfo else now.replace(tzinfo=site.zone)
        else:
            site.apply(line)
    site.check_calendars()


@each_of(read_scripts("examples"))
@pytest.mark.parametrize("given", ["program", "text"])
async def test_example_through_the_gateway(script, given, start_mesh, tables, mock):
    mesh = await start_mesh(**tables)
    site = Site(mesh.registry, script, mock)
    time = datetime.fromisoformat(site.time).replace(tzinfo=site.zone)
    async with mesh.conversation(time=time, zone=site.zone.key, place="Utrecht") as talk:
        for line in script.lines:
            if turn := Turn.read(line):
                answer = await talk.ask(**{given: getattr(turn, given)})
                turn.check(answer.reply)
            else:
                site.apply(line)
    site.check_calendars()
