import json
import socket
import ssl

import httpx
import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus

from tertulia.store.journal import Journal
from tertulia_client import v1
from tertulia_client.rpc import Fault
from tertulia_gateway.access.certificate import Certificate
from tertulia_gateway.access.tokens import Tokens
from tertulia_gateway.web.server import web_server

ASK = {"query": "ASK { ?s ?p ?o }"}


def bearer(token):
    return {"authorization": f"Bearer {token}"}


@pytest.fixture
async def web(mesh):
    admin = bearer(mesh.server.pairing.token)
    async with (
        web_server(mesh.server, "127.0.0.1:0") as link,
        httpx.AsyncClient(base_url=link, headers=admin, trust_env=False, timeout=120) as client,
    ):
        client.socket = f"{link.replace('http', 'ws')}api/converse"
        yield client


async def test_sparql_is_for_admins(mesh, web):
    assert "boolean" in (await web.post("/sparql", data=ASK)).json()
    assert "boolean" in (await web.get("/sparql", params=ASK)).json()
    component = mesh.registry.get(Tokens).add("lamp", v1.ROLE_COMPONENT)
    for token, status in ((component, 403), ("wrong", 401)):
        assert (await web.get("/sparql", params=ASK, headers=bearer(token))).status_code == status


async def test_calls_have_the_roles_that_they_have_over_grpc(mesh, web):
    tokens = mesh.registry.get(Tokens)
    device = bearer(tokens.add("robot", v1.ROLE_DEVICE))
    component = bearer(tokens.add("lamp", v1.ROLE_COMPONENT))
    assert len((await web.post("/api/DeviceService/ListDevices")).json()["devices"]) == 2
    assert (await web.post("/api/caller", headers=device)).json()["role"] == "ROLE_DEVICE"
    for path in ("PeopleService/ListPeople", "DeviceService/AddDevice", "mesh", "export"):
        assert (await web.post(f"/api/{path}", headers=component)).status_code == 403
        assert (await web.post(f"/api/{path}", headers=bearer("wrong"))).status_code == 401
    for path in ("RecordingService/ReadMedia", "picture"):
        assert (await web.post(f"/api/{path}", headers=device)).status_code == 403
    tokens.revoke("robot")
    assert (await web.post("/api/caller", headers=device)).status_code == 401


async def test_bad_requests_are_explained(web):
    path = "/api/DeviceService/RevokeDevice"
    for body, status in ((b"{", 400), (b'{"x": 1}', 400), (b"\xff", 400), (b" " * 2**22 * 2, 413)):
        assert (await web.post(path, content=body)).status_code == status
    assert "no device is called x" in (await web.post(path, json={"name": "x"})).text
    assert (await web.post("/api/GatewayService/Converse")).status_code == 404
    broken = {"extensions": [{"nodes": [{"id": 1, "value": 7}]}]}
    assert (await web.post("/api/picture", json=broken)).status_code == 400


async def test_a_type_that_only_a_component_knows_does_not_hide_a_recording(mesh, web):
    event = v1.Event(id="one", conversation_id="chat", topic="mood")
    event.other.type_url, event.other.value = "type.googleapis.com/lab.Mood", b"\x08\x01"
    mesh.registry.get(Journal).append(event)
    found = await web.post("/api/RecordingService/ReadEvents", json={"conversationId": "chat"})
    assert found.json()[0]["events"][0]["other"] == {"@type": event.other.type_url}


async def test_other_sites_are_refused_even_with_the_token(web):
    page = await web.get("/")
    assert "default-src 'none'" in page.headers["content-security-policy"]
    own = str(web.base_url).rstrip("/")
    assert (await web.post("/api/caller", headers={"origin": own})).status_code == 200
    for headers in ({"host": "other.example"}, {"origin": "null"}, {"origin": "http://127.0.0.1"}):
        assert (await web.post("/api/caller", headers=headers)).status_code == 403
    with pytest.raises(InvalidStatus, match="403"):
        await connect(web.socket, origin="http://other.example", proxy=None)


async def test_a_conversation_needs_a_token_and_its_topics_a_role(mesh, web):
    device = mesh.registry.get(Tokens).add("robot", v1.ROLE_DEVICE)
    opening = json.dumps({"open": {"conversationId": "one", "topics": ["turn"]}})
    for sent, reason in (
        (["wrong"], "token"),
        ([device, opening], "component role"),
        ([device, "{"], "not a ConverseRequest"),
    ):
        async with connect(web.socket, proxy=None) as stream:
            for text in sent:
                await stream.send(text)
            assert reason in json.loads(await stream.recv())["closed"]["reason"]


async def test_a_taken_port_gives_way_to_a_free_one(mesh):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        async with web_server(mesh.server, address) as link:
            assert link.startswith("http://127.0.0.1:") and link != f"http://{address}/"
    async with web_server(mesh.server, "off") as link:
        assert link is None
    with pytest.raises(Fault, match="not an address"):
        await web_server(mesh.server, "7601").__aenter__()


async def test_any_address_but_loopback_gets_tls(mesh, monkeypatch):
    monkeypatch.setattr("tertulia_gateway.web.server.is_loopback", lambda _: False)
    trusted = ssl.create_default_context(cadata=mesh.registry.get(Certificate).pem)
    async with (
        web_server(mesh.server, "127.0.0.1:0") as link,
        httpx.AsyncClient(verify=trusted, trust_env=False, timeout=120) as client,
    ):
        assert link.startswith("https://")
        assert (await client.get(link)).status_code == 200
