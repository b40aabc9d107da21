"""Against a real Radicale on loopback."""

import threading
import time
import uuid
from dataclasses import replace
from wsgiref.simple_server import WSGIRequestHandler, make_server

import httpx
import pytest
import radicale

from tertulia.domains.agenda.dav import Collection
from tertulia.domains.agenda.events import Event
from tertulia.domains.agenda.functions import open_calendars
from tertulia.domains.agenda.service import Calendars
from tertulia.mesh.config import Config
from tertulia.mesh.registry import Registry
from tertulia_client import v1
from tertulia_client.rpc import Fault
from tests.agenda.samples import APPLE, GOOGLE, OUTLOOK, at, ics, listed

LUNCH = Event("lunch", "Lunch", at("2027-03-03T12:00"), at("2027-03-03T13:00"))
DENTIST = (
    "UID:dentist|SUMMARY:Dentist|DTSTAMP:20270101T000000Z|DTSTART:20270304T{}0000Z|DURATION:PT1H"
)


class Quiet(WSGIRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("radicale")
    (folder / "users").write_text("ann:secret\nbob:secret\n")
    configuration = radicale.config.load()
    auth = {
        "type": "htpasswd",
        "htpasswd_filename": str(folder / "users"),
        "htpasswd_encryption": "plain",
        "delay": "0",
    }
    configuration.update({"auth": auth, "storage": {"filesystem_folder": str(folder)}}, "test")
    with make_server(
        "127.0.0.1", 0, radicale.Application(configuration), handler_class=Quiet
    ) as http:
        threading.Thread(target=http.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}"
        http.shutdown()


@pytest.fixture
def phone(server):
    """Another client of a new calendar."""
    with httpx.Client(
        base_url=f"{server}/ann/{uuid.uuid4()}/", auth=("ann", "secret"), trust_env=False
    ) as client:
        client.request("MKCALENDAR", "").raise_for_status()
        yield client


async def link(service, url, username="ann", password="secret"):
    request = v1.LinkCalendarRequest(
        person="Ann", url=str(url), username=username, password=password
    )
    return (await service.link_calendar(request)).url


async def sync(site):
    result = await site.service.sync_calendar(v1.SyncCalendarRequest(person="Ann"))
    assert not result.problems
    return result.received, result.sent, result.conflicts


async def test_changes_travel_both_ways(site, phone):
    ann = site.calendar("Ann")
    ann.create(LUNCH, "turn")
    phone.put("tooth%20%40.ics", content=ics(DENTIST.format("08"))).raise_for_status()
    await link(site.service, phone.base_url)
    assert [await sync(site), await sync(site)] == [(1, 1, 0), (0, 0, 0)]
    assert listed(ann) == ["03-03 12:00 Lunch", "03-04 09:00 Dentist"]
    ann.delete("lunch", "turn")
    ann.change(replace(ann.get("dentist"), subject="Check-up"), "turn")
    assert await sync(site) == (0, 2, 0)
    assert "Check-up" in phone.get("tooth%20%40.ics").text
    assert "Lunch" not in phone.get("").text
    phone.delete("tooth%20%40.ics")
    assert (await sync(site), listed(ann)) == ((1, 0, 0), [])


async def test_series_survive_the_server(site, phone):
    for text in (GOOGLE, OUTLOOK, APPLE):
        await site.load(text)
    await link(site.service, phone.base_url)
    assert await sync(site) == (0, 8, 0)
    await site.load(phone.get("").text, "Copy")
    assert listed(site.calendar("Copy")) == listed(site.calendar("Ann"))


async def test_a_lost_receipt_books_once(site, phone, monkeypatch):
    ann = site.calendar("Ann")
    await link(site.service, phone.base_url)
    ann.create(LUNCH, "turn")
    store = Collection.store

    def cut_off(*arguments):
        store(*arguments)
        raise ConnectionError

    with monkeypatch.context() as patch, pytest.raises(ConnectionError):
        patch.setattr(Collection, "store", cut_off)
        await sync(site)
    ann.change(replace(ann.get("lunch"), subject="Brunch"), "turn")
    assert await sync(site) == (0, 1, 0)
    assert listed(ann) == ["03-03 12:00 Brunch"]
    assert phone.get("").text.count("BEGIN:VEVENT") == 1


async def test_a_change_on_both_sides_keeps_both(site, phone):
    phone.put("d.ics", content=ics(DENTIST.format("08")))
    await link(site.service, phone.base_url)
    await sync(site)
    ann = site.calendar("Ann")
    ann.change(replace(ann.get("dentist"), subject="Check-up"), "turn")
    phone.put("d.ics", content=ics(DENTIST.format("14")))
    assert await sync(site) == (1, 1, 1)
    assert listed(ann) == ["03-04 09:00 Check-up (conflicting copy)", "03-04 15:00 Dentist"]


async def test_a_calendar_that_has_vanished_empties_nothing(site, phone):
    await link(site.service, phone.base_url)
    site.calendar("Ann").create(LUNCH, "turn")
    await sync(site)
    phone.delete("")
    with pytest.raises(Fault, match="404"):
        await sync(site)
    assert listed(site.calendar("Ann")) == ["03-03 12:00 Lunch"]


async def test_a_booking_is_sent_unasked_after_a_restart(tmp_path, phone):
    registry = Registry(Config(tmp_path, {}))
    await link(registry.get(Calendars), phone.base_url)
    registry.close()
    registry = Registry(Config(tmp_path, {}))
    try:
        agenda = open_calendars(registry)
        agenda.calendar(agenda.people.require("Ann"), LUNCH.start.tzinfo).create(LUNCH, "turn")
        deadline = time.monotonic() + 60
        while "SUMMARY:Lunch" not in phone.get("").text:
            assert time.monotonic() < deadline
            time.sleep(0.05)
    finally:
        registry.close()


async def test_linking_finds_the_calendar_and_checks_the_password(site, server):
    httpx.request("MKCALENDAR", f"{server}/bob/only/", auth=("bob", "secret"), trust_env=False)
    with pytest.raises(Fault, match="refused the user name or the password"):
        await link(site.service, server, "bob", "wrong")
    with pytest.raises(Fault, match="starts with https"):
        await link(site.service, server.replace("http", "ftp"))
    assert site.people.everyone() == []
    assert await link(site.service, server, "bob") == f"{server}/bob/only/"
    await site.service.unlink_calendar(v1.UnlinkCalendarRequest(person="Ann"))
    with pytest.raises(Fault, match="not linked"):
        await sync(site)
