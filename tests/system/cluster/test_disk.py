"""A disk that fills up, and then has room again."""

import resource

import psutil
import pytest

from tertulia_client import v1
from tertulia_client.conversation import Conversation
from tertulia_client.rpc import Fault, Remote
from tests.harness import serving

TELL = '(Yield (Tell (Claim (Speaker) "like" (Thing "{}"))))'


async def test_the_journal_and_the_graph_both_go_on(tmp_path):
    options = {"output": v1.OUTPUT_TEXT, "consent_given": True}
    with serving(tmp_path, "--only", "gateway,store") as server:
        async with Remote(server.pairing) as remote, Conversation(remote, "Ann", **options) as ann:

            async def labels():
                request = v1.QueryRequest(query="SELECT ?label { ?thing rdfs:label ?label }")
                parts = remote.service(v1.KnowledgeService).query(request)
                return b"".join([part.data async for part in parts])

            await ann.ask(program=TELL.format("tea"))
            await labels()
            await ann.ask(program=TELL.format("jazz"))
            process = psutil.Process(server.process.pid)
            limits = process.rlimit(resource.RLIMIT_FSIZE)
            process.rlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
            with pytest.raises(Fault):
                await labels()
            refused = await ann.ask(program=TELL.format("sleet"))
            process.rlimit(resource.RLIMIT_FSIZE, limits)
            await ann.ask(program=TELL.format("snow"))
            found = await labels()
    assert "couldn't save" in refused.reply.text
    assert [thing in found for thing in (b"tea", b"jazz", b"sleet", b"snow")] == [1, 1, 0, 1]
