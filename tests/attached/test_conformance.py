import asyncio

import pytest

from tertulia_client import v1
from tertulia_client.rpc import Remote
from tertulia_gateway.conformance import judge
from tertulia_gateway.conformance.component import ComponentChecks
from tertulia_gateway.conformance.services import Parsing
from tertulia_gateway.conformance.stage import staged
from tests.attached.robot import Robot


async def first_problem(checks):
    for check in checks.in_order():
        if problem := (await judge(check, 60)).problem:
            return problem
    return pytest.fail("it passed")


async def test_a_function_that_gives_the_wrong_type_is_caught(tmp_path):
    async with staged(tmp_path) as stage:
        running = asyncio.create_task(Robot().run(stage.pairing))
        problem = await first_problem(ComponentChecks(stage))
        running.cancel()
        await asyncio.wait([running])
    assert problem == "Battery: its value is not a Long"


async def test_a_component_that_forgets_its_position_is_caught(tmp_path):
    async def forgetful(gateway):
        outgoing = asyncio.Queue()
        outgoing.put_nowait(v1.AttachRequest(declaration={"name": "forgetful"}))

        async def requests():
            while True:
                yield await outgoing.get()

        async for response in gateway.attach(requests()):
            request = v1.AttachRequest(acknowledged_sequence=response.sequence)
            if response.HasField("question"):
                request.answer.question_id = response.question.id
                request.traceparent = response.traceparent
            outgoing.put_nowait(request)

    async def twice(gateway):
        for _ in range(2):
            await asyncio.gather(forgetful(gateway), return_exceptions=True)

    async with staged(tmp_path) as stage, Remote(stage.pairing) as remote:
        running = asyncio.create_task(twice(remote.service(v1.ComponentService)))
        problem = await first_problem(ComponentChecks(stage))
        running.cancel()
        await asyncio.wait([running])
    assert problem == "it resumed from ('', 0) and not from ('first', 52)"


async def test_a_parser_that_gives_no_lispress_is_caught(mesh):
    class Broken:
        async def parse(self, request):
            return v1.ParseResponse(program="(Yield")

    mesh.server._wiring.local[v1.ParsingService]._build = Broken
    assert "its program for 'What is on tomorrow?'" in await first_problem(Parsing(mesh.remote))
