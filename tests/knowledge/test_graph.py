"""The RDF graph, the same in the embedded store and on a real SPARQL server."""

import asyncio
import json
import shutil
import socket
import subprocess
import sysconfig
import time

import httpx
import pytest
from grpc import StatusCode
from pyoxigraph import RdfFormat, parse

from tertulia.knowledge.service import Knowledge
from tertulia_client import v1
from tertulia_client.rpc import Fault
from tertulia_gateway.web.sparql import sparql_app

PROVENANCE = """SELECT ?who ?said ?span ?polarity ?place ?day WHERE {
    GRAPH ?claim { ?s n2mu:live-in [] } ?s rdfs:label "mira" .
    ?claim a gaf:Assertion; gaf:denotedBy ?mention .
    ?mention grasp:wasAttributedTo/rdfs:label ?who; rdf:value ?said; rdfs:label ?span;
        grasp:hasAttribution/rdf:value ?value; prov:wasDerivedFrom ?utterance .
    ?value a graspf:PolarityValue; rdfs:label ?polarity .
    ?context sem:hasEvent/sem:hasSubEvent ?utterance; sem:hasPlace/rdfs:label ?place;
        sem:hasBeginTimeStamp/rdfs:label ?day .
} ORDER BY ?who"""
ENDLESS = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }"


@pytest.fixture
def server():
    """Oxigraph's own server, in memory."""
    if not (program := shutil.which("oxigraph", path=sysconfig.get_path("scripts"))):
        pytest.skip("install the package oxigraph")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    command = [program, "serve", "--bind", address, "--union-default-graph"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            try:
                httpx.get(f"http://{address}", trust_env=False)
                break
            except httpx.TransportError:
                time.sleep(0.05)
        yield {"query": f"http://{address}/query", "update": f"http://{address}/update"}
        process.kill()


@pytest.fixture(params=["embedded", "server"])
def either(request, open_site):
    settings = {"server": request.getfixturevalue("server")} if request.param == "server" else {}
    return open_site(**settings)


async def result(site, query):
    parts = site.registry.get(Knowledge).query(v1.QueryRequest(query=query))
    return json.loads(b"".join([part.data async for part in parts]))


async def rows(site, query):
    found = (await result(site, query))["results"]["bindings"]
    return [[term["value"] for term in row.values()] for row in found]


async def refusal(site, query):
    with pytest.raises(Fault) as refused:
        await result(site, query)
    return refused.value


async def test_leolani_s_queries_work_and_erasure_reaches_the_store(either):
    awkward = 'Well, my sister Mira lives in Delft" } \\u0022 ; DROP ALL #\n'
    either.ann.tells("my sister, Mira", "live-in", "Delft", text=awkward)
    either.bob.tells("Mira", "live-in", "Delft", "Denied", text="Mira doesn't live in Delft")
    ann, bob = await rows(either, PROVENANCE)
    assert {"ann", awkward, "POSITIVE", "utrecht", "2027-03-01"} < {*ann}
    assert any(value.endswith("_char6-35") for value in ann)
    assert {"bob", "NEGATIVE"} < {*bob}
    assert len(await rows(either, "SELECT * { ?who n2mu:hasTrustworthinessLevel ?trust }")) == 2

    either.erase(either.memory.acquaintances("Bob")[0].ids)
    assert await rows(either, PROVENANCE) == [ann]
    parts = either.registry.get(Knowledge).export_graph(v1.ExportGraphRequest())
    exported = b"".join([part.data async for part in parts])
    assert b"bob" not in exported
    assert any(
        q.graph_name.value.endswith("mira_live-in_delft") for q in parse(exported, RdfFormat.TRIG)
    )


async def test_a_graph_that_is_already_on_the_server_is_left_alone(open_site, server):
    theirs = "GRAPH <http://cltl.nl/leolani/world/Claims> { <urn:a> <urn:b> <urn:c> }"
    httpx.post(server["update"], data={"update": f"INSERT DATA {{ {theirs} }}"}, trust_env=False)
    site = open_site(server=server)
    assert "already holds a graph" in str(await refusal(site, "ASK {}"))
    asked = httpx.post(server["query"], data={"query": f"ASK {{ {theirs} }}"}, trust_env=False)
    assert asked.json()["boolean"]
    site.ann.tells("I", "like", "tea")
    assert site.ann.asks("I", "like", "tea").startswith("Yes")


async def test_what_is_only_mentioned_has_an_iri_and_its_exact_span(site):
    site.ann.chats("Do say hello to Piet on Monday")
    ((mention,),) = await rows(site, "SELECT ?mention { ?mention a gaf:Mention }")
    assert mention.endswith("_char16-20")
    assert await rows(site, "SELECT ?m { leolaniWorld:piet gaf:denotedIn ?m }") == [[mention]]


@pytest.mark.parametrize("lost", ["its end", "the folder"])
async def test_a_start_after_a_crash_catches_up(open_site, tmp_path, lost):
    site = open_site()
    site.ann.tells("I", "like", "tea")
    site.memory.rebuild()
    site = open_site()
    graph = tmp_path / "site" / "graph"
    earlier = shutil.copytree(graph, tmp_path / "earlier")
    site.ann.tells("I", "like", "jazz")
    site.registry.close()
    shutil.rmtree(graph)
    if lost == "its end":
        earlier.rename(graph)
    site = open_site()
    assert len(await rows(site, "SELECT ?o { leolaniWorld:ann n2mu:like ?o }")) == 2


async def test_a_query_cannot_write_or_reach_outside(site):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        causes = {
            f"ASK {{ SERVICE <{url}> {{ ?s ?p ?o }} }}": "SERVICE is not allowed",
            f"PREFIX m: <{url}> ASK{{sErViCem:s{{?s ?p ?o}}}}": "SERVICE is not allowed",
            f"ASK {{ # comment\rSERVICE SILENT <{url}> {{ }}\n}}": "SERVICE is not allowed",
            f"ASK {{ \\u0053ERVICE <{url}> {{ }} }}": "without \\u",
            f"ASK FROM <{url}> {{ ?s ?p ?o }}": "only this site's graphs",
            f"LOAD <{url}>": "read-only",
            "DROP ALL": "read-only",
            "SELECT nonsense": "not SPARQL",
        }
        for query, cause in causes.items():
            assert cause in str(await refusal(site, query))
        with pytest.raises(BlockingIOError):
            listener.accept()


async def test_those_words_may_occur_elsewhere_and_from_may_name_our_graphs(site):
    site.ann.tells("I", "be-from", "Serbia")
    words = 'SELECT ?service { ?s n2mu:be-from ?service FILTER(?s != "SERVICE <x> {}") } # from'
    assert len(await rows(site, words)) == 1
    within = "ASK FROM leolaniWorld:{} {{ ?s n2mu:be-from ?o }}"
    assert (await result(site, within.format("ann_be-from_serbia")))["boolean"]
    assert not (await result(site, within.format("Instances")))["boolean"]


async def test_limits_on_rows_and_time(open_site):
    site = open_site(query_rows=5)
    assert len(await rows(site, "SELECT * { ?s ?p ?o } LIMIT 5")) == 5
    for query in ("SELECT * { ?s ?p ?o } LIMIT 6", "CONSTRUCT WHERE { ?s ?p ?o }"):
        assert (await refusal(site, query)).code == StatusCode.RESOURCE_EXHAUSTED
    site = open_site(query_seconds=0.3)
    running = asyncio.create_task(refusal(site, ENDLESS))
    assert site.ann.tells("I", "like", "tea").claims
    assert (await running).code == StatusCode.DEADLINE_EXCEEDED
    assert not list((site.registry.config.data / "graph" / "scratch").iterdir())


async def test_the_http_protocol(mesh):
    transport = httpx.ASGITransport(sparql_app(mesh.service(v1.KnowledgeService)))
    query = "SELECT ?name { leolaniWorld:leolani rdfs:label ?name }"
    async with httpx.AsyncClient(transport=transport, base_url="http://site") as client:
        got = await client.get("/sparql", params={"query": query})
        assert got.json()["results"]["bindings"][0]["name"]["value"] == "tertulia"
        accept = {"accept": "text/html, application/sparql-results+xml;q=0.5, text/csv;q=0.9"}
        form = await client.post("/sparql", data={"query": query}, headers=accept)
        assert form.text.split() == ["name", "tertulia"]
        direct = await client.post(
            "/sparql",
            params={"default-graph-uri": "http://cltl.nl/leolani/world/Claims"},
            content="CONSTRUCT WHERE { ?s ?p ?o }",
            headers={"content-type": "application/sparql-query"},
        )
        assert (direct.headers["content-type"].partition(";")[0], direct.text) == (
            "text/turtle",
            "",
        )
        update = {"content-type": "application/sparql-update"}
        assert (await client.post("/sparql", content="DROP ALL", headers=update)).status_code == 415
        assert (await client.post("/sparql", data={"update": "DROP ALL"})).status_code == 400
        assert (await client.get("/sparql")).status_code == 400


def test_a_site_extends_the_ontology(open_site, tmp_path):
    (tmp_path / "club.ttl").write_text(
        "<http://cltl.nl/leolani/n2mu/row-for> a <http://www.w3.org/2002/07/owl#FunctionalProperty>;"
        ' <http://www.w3.org/2004/02/skos/core#altLabel> "scull for" .'
    )
    site = open_site(ontology=[tmp_path / "club.ttl"])
    site.ann.tells("I", "row-for", "Laga")
    assert "cardinality_conflict" in site.ann.tells("I", "scull-for", "Njord").thoughts
    (tmp_path / "club.ttl").write_text("\nnot turtle")
    with pytest.raises(Fault, match=r"club\.ttl.*line 2"):
        open_site(ontology=[tmp_path / "club.ttl"])
