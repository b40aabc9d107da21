import json

import pytest

from tertulia_client.recordings import MICROPHONE
from tertulia_gateway.commands.site import Site
from tests.speaking import hear, pcm, spoken


@pytest.fixture
def command(capsys):
    """Runs a command's function in this process, and gives what it printed."""

    async def run(function, data, *arguments, as_json=True, config=None, **options):
        async with Site(data, config, json=as_json) as site:
            await function.__wrapped__(site, *arguments, **options)
        printed = capsys.readouterr().out
        return [json.loads(line) for line in printed.splitlines()] if as_json else printed

    return run


@pytest.fixture
async def recorded(mesh):
    """The id of a conversation of Ann's and Bob's, on a running site."""
    mesh.server.announce()
    async with mesh.conversation("Bob") as earlier:
        await earlier.ask("I live in Leiden.")
    options = {
        "microphone": MICROPHONE,
        "zone": "Europe/Amsterdam",
        "time": {"seconds": 1803888000},
    }
    async with mesh.conversation(**options) as conversation:
        await hear(conversation, pcm(await spoken("I live in Amsterdam.")))
        await conversation.ask("Where does Bob live?")
        await conversation.ask(program="(Yield (Tomorrow))")
        conversation.speaker = "Bob"
        await conversation.ask('=HYPERLINK("x")')
    return conversation.id
