import asyncio
import io
import json
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import replace

import pytest
from PIL import Image

from tertulia_client import v1
from tertulia_client.conversation import Conversation
from tertulia_client.pairing import Pairing
from tertulia_client.rpc import Remote
from tertulia_gateway.attached.offers import Guests
from tertulia_gateway.conformance import judge
from tertulia_gateway.conformance.services import CHECKS
from tests.attached.robot import until
from tests.cable import Cable
from tests.harness import rows, serving, tertulia
from tests.servers import dead_end, free_port, program
from tests.speaking import pcm, silence, spoken

pytestmark = pytest.mark.timeout(900)  # the first test waits for both builds


async def line(stream):
    return (await asyncio.wait_for(stream.readline(), 90)).decode().strip()


async def ask(chat, text):
    chat.stdin.write(f"{text}\n".encode())
    return await line(chat.stdout)


async def guests_arrive(mesh, *names):
    guests = mesh.registry.get(Guests).named
    await until(lambda: all(name in guests and guests[name].mailbox.connected for name in names))


@pytest.mark.parametrize("name", ["timer", "Glossary", "navigation"])
def test_the_example_components_conform(examples, name):
    command = ["conformance", "component", "--json", "--seconds", "90", "--", *examples[name]]
    done = tertulia(*command)
    assert done.returncode == 0, done.stdout + done.stderr
    assert [json.loads(row)["passed"] for row in done.stdout.splitlines()] == [True] * 9


async def test_our_own_services_conform(mesh):
    for name, checks in CHECKS.items():
        for check in checks(mesh.remote).in_order():
            assert (name, (await judge(check, 240)).problem) == (name, ""), check.__doc__


async def test_cpp_navigation_and_a_python_timer_are_reached_from_text(mesh, start):
    navigation = await start("navigation", mesh.server.pairing)
    await start("timer", mesh.server.pairing)
    await guests_arrive(mesh, "navigation", "timer")
    async with mesh.conversation() as talk:
        for text, reply in [
            ("Could you go to the garden?", "I only know the way"),
            ("Would you drive to the lab?", "Going to the lab, 13 metres away."),
            ("Which room are you in now?", "I am in the lab."),
            ("Please set a timer for 7 minutes.", "Your 7 minute timer is running."),
            ("How much is left?", "seconds are left"),
        ]:
            assert reply in (await talk.ask(text)).reply.text
        navigation.kill()
        assert await navigation.stdout.read() == b"goal 12 5\n"
        assert "can't reach" in (await talk.ask(program='(Yield (GoTo "office"))')).reply.text
        navigation = await start("navigation", mesh.server.pairing)
        await guests_arrive(mesh, "navigation")
        retried = await talk.ask(program="(Yield (Execute (^(Dynamic) ConfirmAndReturnAction)))")
        assert retried.reply.text == "Going to the office, 10 metres away."
        assert await line(navigation.stdout) == "goal -6 8"


@pytest.mark.parametrize("name", ["navigation", "Glossary"])
async def test_a_gateway_that_is_away_holds_up_neither_a_component_nor_its_refusal(
    mesh, start, name
):
    with dead_end() as nowhere:
        addresses = f"{nowhere},{mesh.server.pairing.address},"
        pairing = replace(mesh.server.pairing, address=addresses)
        await start(name, pairing)
        await guests_arrive(mesh, name.lower())
        refused = await start(name, replace(pairing, token="wrong"))
        assert await refused.wait() == 1


async def test_speech_from_cpp_moves_the_robot_once(mesh, start):
    navigation = await start("navigation", mesh.server.pairing)
    await guests_arrive(mesh, "navigation")
    async with mesh.conversation() as talk:  # Ann consents
        await talk.ask(program="(Yield (Today))")
    listen = await start("listen", mesh.server.pairing, "Ann")
    audio = pcm(silence(0.5), await spoken("Please go to the kitchen."), silence(2))
    printed, _ = await listen.communicate(audio)
    assert listen.returncode == 0
    assert b"Going to the kitchen, 5 metres away." in printed
    async with mesh.conversation() as talk:  # this question comes after any action
        assert "kitchen" in (await talk.ask(program="(Yield (WhereAreYou))")).reply.text
    navigation.kill()
    assert await navigation.stdout.read() == b"goal 3 4\n"


@pytest.mark.parametrize("name", ["chat", "Chat"])
async def test_an_edge_client_outlives_a_cut_and_moves_to_another_gateway(start_mesh, start, name):
    mesh = await start_mesh()
    async with mesh.conversation() as talk:  # Ann consents, so her turns are stored
        await talk.ask(program="(Yield (Today))")
    with dead_end() as nowhere:
        async with Cable(mesh.server.pairing.address) as cable, Cable(nowhere) as spare:
            addresses = f"{nowhere}, {cable.address},{spare.address}"
            pairing = replace(mesh.server.pairing, address=addresses)
            chat = await start(name, pairing, "Ann")
            said = ["I live in Delft.", "I like jazz.", "Where do I live?"]
            assert await ask(chat, said[0])
            cable.flowing.clear()
            asking = asyncio.create_task(ask(chat, said[1]))
            await asyncio.sleep(0.3)
            cable.cut()
            assert await asking
            await mesh.stop()
            cable.target = nowhere
            mesh = await start_mesh()
            spare.target = mesh.server.pairing.address
            assert "Delft" in await ask(chat, said[2])
            chat.stdin.close()
            assert await chat.wait() == 0
    scenarios = mesh.service(v1.RecordingService).list_scenarios(v1.ListScenariosRequest())
    events = await mesh.events([each.scenario.id async for each in scenarios][-1])
    assert [event.turn.signal.text for event in events if event.topic == "turn"] == said

    refused = await start(name, replace(mesh.server.pairing, token="wrong"))
    assert await refused.wait() == 1
    assert b"token is missing, wrong or revoked" in await refused.stderr.read()


async def test_a_java_vision_service_conforms_and_takes_the_place_of_ours(
    start_mesh, start, tmp_path
):
    pairing, file = Pairing(f"127.0.0.1:{free_port()}", "secret"), tmp_path / "vision.json"
    file.write_text(pairing.to_json())
    assert await line((await start("MarkerVision", pairing)).stdout) == "ready"
    verdicts = await asyncio.to_thread(rows, "conformance", "service", "vision", "--connect", file)
    assert [verdict["passed"] for verdict in verdicts] == [True] * 4
    picture, png = Image.new("RGB", (320, 240), "white"), io.BytesIO()
    picture.paste("red", (40, 50, 90, 120))
    picture.save(png, "PNG")
    mesh = await start_mesh(services={"vision": str(file)})
    async with mesh.conversation() as talk:
        await talk.send(image=v1.Image(data=png.getvalue()))
        async for _ in talk.settling():
            pass
        assert "marker" in (await talk.ask(program="(WhatDoYouSee)")).reply.text


@contextmanager
def collector(file):
    """An OpenTelemetry collector that writes each batch as a line of JSON. Gives its address."""
    address = f"127.0.0.1:{free_port()}"
    config = {
        "receivers": {"otlp": {"protocols": {"grpc": {"endpoint": address}}}},
        "exporters": {"file": {"path": str(file)}},
        "service": {
            "pipelines": {"traces": {"receivers": ["otlp"], "exporters": ["file"]}},
            "telemetry": {"metrics": {"level": "none"}},
        },
    }
    with subprocess.Popen([program("otelcol"), f"--config=yaml:{json.dumps(config)}"]) as process:
        try:
            yield address
        finally:
            process.kill()


def read_back(file, trace_id):
    """The service and name of each of the trace's spans, and its parent, by id."""
    *batches, _unfinished = file.read_text().split("\n")
    return {
        span["spanId"]: ((each["value"]["stringValue"], span["name"]), span.get("parentSpanId"))
        for batch in batches
        for process in json.loads(batch)["resourceSpans"]
        for each in process["resource"]["attributes"]
        if each["key"] == "service.name"
        for scope in process["scopeSpans"]
        for span in scope["spans"]
        if span["traceId"] == trace_id
    }


async def test_one_trace_spans_cpp_the_gateway_python_services_and_java(start, tmp_path):
    def traced(name):
        export = {"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": f"http://{otlp}"}
        return {"OTEL_SERVICE_NAME": name, "OTEL_BSP_SCHEDULE_DELAY": "200", **export}

    wanted = {
        ("cpp-chat", "client.turn"),
        ("gateway", "turn"),
        ("parser", "ParsingService/Parse"),
        ("gateway", "ExecutionService/Commit"),
        ("java-glossary", "glossary question"),
        ("java-glossary", "glossary event"),
        ("gateway", "annotate"),
    }

    def complete(spans):
        rooted = all(not parent or parent in spans for _, parent in spans.values())
        return rooted and wanted <= {name for name, _ in spans.values()}

    data, file = tmp_path / "site", tmp_path / "spans.jsonl"
    with (
        collector(file) as otlp,
        serving(data, "--only", "parser", **traced("parser")) as parser,
        serving(
            data,
            *("--only", "gateway,store"),
            TERTULIA_SERVICES__PARSER=parser.address,
            **traced("gateway"),
        ) as gateway,
    ):
        await start("Glossary", gateway.pairing, **traced("java-glossary"))
        options = {"output": v1.OUTPUT_TEXT, "consent_given": True}
        async with (
            asyncio.timeout(300),
            Remote(gateway.pairing) as remote,
            Conversation(remote, "Ann", **options) as talk,
        ):
            while (await talk.ask("Define odometry.")).reply.source != "glossary":
                await asyncio.sleep(0.5)
        chat = await start("chat", gateway.pairing, "Ann", **traced("cpp-chat"))
        assert "pulses of laser light" in await ask(chat, "What is lidar?")
        trace_id = (await line(chat.stderr)).split()[-1]
        with suppress(TimeoutError):
            await until(lambda: complete(read_back(file, trace_id)))
        spans = read_back(file, trace_id)
    assert complete(spans), spans
    assert [name for name, parent in spans.values() if not parent] == [("cpp-chat", "client.turn")]
