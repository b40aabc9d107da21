"""What is too large or too deep is refused before it can do harm."""

import json
import zipfile
from pathlib import Path

import pytest
from websockets.asyncio.server import serve

from tertulia.domains.agenda.ical.reader import read_calendar
from tertulia.domains.contacts.book import AddressBook
from tertulia.domains.contacts.cards import read_cards
from tertulia.domains.contacts.files import Unreadable
from tertulia.knowledge.ontology import Ontology
from tertulia_client import opus, v1
from tertulia_client.bridges.bridge import Bridge
from tertulia_client.bridges.ros import Rosbridge, Topics
from tertulia_client.pairing import Pairing
from tertulia_client.rpc import Fault
from tertulia_gateway.script import read_script
from tertulia_gateway.study import backups
from tests.agenda.samples import OUTLOOK, ics
from tests.knowledge.test_imports import STATEMENT

DEEP_TERMS = "<a:a> <a:b> " + "<<( <a:a> <a:b> " * 50_000 + "<a:c>" + " )>> # end\n" * 50_000 + "."
CHAIN = {f"t{n}": f"t{n + 1}:x" for n in range(30_000)}
LONG_PREFIX = f"@prefix a: <a:{'x' * 100_000}> . a:a a:b " + "a:c," * 5000 + "a:c ."
TRIG, JSON_LD = v1.GRAPH_FORMAT_UNSPECIFIED, v1.GRAPH_FORMAT_JSON_LD


async def test_no_graph_can_bring_the_server_down(mesh):
    async def parts(format, text):
        yield v1.ImportGraphRequest(name="file", format=format, data=text.encode())

    knowledge = mesh.service(v1.KnowledgeService)
    for format, text, cause in [
        (TRIG, DEEP_TERMS, "nested too deeply"),
        (TRIG, LONG_PREFIX, "200 times"),
        (JSON_LD, '{"a:b":' * 2000 + "1" + "}" * 2000, "nested too deeply"),
        (JSON_LD, json.dumps({"@context": CHAIN, "t0": 1}), "1,000 keys"),
        (JSON_LD, '{"@id": "a:a",\n"a:b": [1,', "file:2: not JSON"),
        (v1.GRAPH_FORMAT_CAPSULES, json.dumps(STATEMENT | {"utterance": "a" * 10**6}), "bytes"),
    ]:
        with pytest.raises(Fault, match=cause):
            await knowledge.import_graph(parts(format, text))
    assert (await knowledge.rebuild(v1.RebuildRequest())).claims == 0


async def test_a_refusal_that_quotes_a_huge_request_still_arrives(mesh):
    with pytest.raises(Fault, match="nobody here is called"):
        await mesh.service(v1.PrivacyService).forget(v1.ForgetRequest(name="😀" * 50_000))


def test_opus_packets_are_counted_however_short():
    with pytest.raises(Fault, match="10,000 Opus packets"):
        opus.Decoder(8000).decode(b"\0\1\x80" * 1_000_000)


@pytest.mark.parametrize(
    ("read", "text", "cause"),
    [
        (lambda path: Ontology([path]), DEEP_TERMS, "nested too deeply"),
        (lambda path: Ontology([path]), " " * 5_000_000, "larger than 4 MiB"),
        (read_script, "\n" * 100_001, "more than 100,000 lines"),
        (read_script, "\r\n", "empty"),
        (Pairing.load, "[" * 500_000, "not a pairing"),
        (Pairing.load, '{"address": 7600, "token": "a"}', "address has the wrong type"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_file_is_refused_with_its_cause(tmp_path, read, text, cause):
    (tmp_path / "file").write_text(text)
    with pytest.raises((Fault, ValueError), match=f"file.*{cause}"):
        read(tmp_path / "file")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name" + "\r" * 2_000_001, "2,000,000 lines"),
        ("name\n" + "," * 200_000, "line 2: a row has at most"),
        ("BEGIN:VCARD\n" + "a.TEL:1\na.X-ABLABEL:b\n" * 501 + "END:VCARD", "1,000 properties"),
        ("name,email\n" + "".join(f"Ann,a@x {n}@x\n" for n in range(200)), "100 addresses"),
        ("name\nAnn\n".encode("utf-16-le").decode(), "control character"),
    ],
    ids=lambda value: value[:12].encode().hex(),
)
def test_contacts(registry, text, cause):
    with pytest.raises(Unreadable, match=cause):
        registry.get(AddressBook).add(read_cards(text.encode()))


def test_the_dates_that_a_series_lists_count_as_work():
    dates = "20270102," * 500_000
    with pytest.raises(Unreadable, match=r"EXDATE: .* too much"):
        read_calendar(ics(f"DTSTART:20270101|RRULE:FREQ=DAILY|EXDATE:{dates}").encode())


def test_invitations_that_were_joined_into_one_file_share_their_zone():
    joined = "".join(OUTLOOK.replace("UID:", f"UID:{n}") for n in range(501))
    assert len(read_calendar(joined.encode()).entries) == 3 * 501


@pytest.mark.parametrize(
    "spoilt", [{"backup.json": "[]"}, {"backup.json": "[" * 10**6}, {"site.db": "junk" * 999}, {}]
)
def test_a_zip_file_that_holds_no_site_replaces_nothing(tmp_path, spoilt):
    with zipfile.ZipFile(file := tmp_path / "site.zip", "w") as archive:
        for name, text in ({"backup.json": '{"format": 1}', "site.db": ""} | spoilt).items():
            archive.writestr(name, text)
    Path(tmp_path, "site.db").write_text("as it was")
    with pytest.raises(Fault, match="not a whole backup"):
        backups.restore(file, tmp_path, tmp_path)
    assert Path(tmp_path, "site.db").read_text() == "as it was"


@pytest.mark.parametrize(
    "packet",
    [
        "[" * 500_000,
        "[]",
        '{"op": "publish", "topic": "/tertulia/text", "msg": {}}',
        '{"op": "publish", "topic": "/audio", "msg": {"data": [70000]}}',
    ],
    ids=lambda packet: packet[-12:],
)
async def test_a_robot_that_sends_nonsense_is_named(mesh, packet):
    async def rosbridge(socket):
        await socket.send(packet)
        await socket.wait_closed()

    async with serve(rosbridge, "127.0.0.1", 0) as server:
        url = f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        bridge = Rosbridge(Bridge(mesh.remote), url, Topics(audio="/audio"), None, 0)
        with pytest.raises(Fault, match="from rosbridge cannot be read"):
            await bridge.run()
