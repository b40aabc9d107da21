"""Capsules, TriG and JSON-LD in; TriG and JSON-LD out."""

import asyncio
import io
import json

import pytest
from pyoxigraph import RdfFormat, parse

from tertulia.knowledge.imports.files import import_file
from tertulia.knowledge.rdf.vocabulary import ONTOLOGY
from tertulia.store.journal import Journal
from tertulia_client import v1
from tertulia_client.rpc import Fault
from tests.harness import rows, tertulia

CAPSULES, TRIG = v1.GRAPH_FORMAT_CAPSULES, v1.GRAPH_FORMAT_UNSPECIFIED
CONTEXT = {
    "context_id": 7,
    "date": "2026-03-04",
    "place": "Kitchen",
    "place_id": None,
    "city": "Zeist",
}
STATEMENT = {
    "chat": 1,
    "turn": 0,
    "author": {"label": "Lea", "type": ["person"], "uri": "http://cltl.nl/leolani/friends/lea"},
    "utterance": "Zoë lives in Den Haag",
    "utterance_type": "STATEMENT",
    "position": "0-21",
    "subject": {"label": "Zoë", "type": ["noun.person"], "uri": None},
    "predicate": {"label": "live-in", "uri": None},
    "object": {"label": "den-haag", "type": ["location"], "uri": None},
    "perspective": {"certainty": 0.75, "polarity": 0, "sentiment": "POSITIVE"},
    "timestamp": 1772618400000,
    "context_id": 7,
}
SIGHTING = {
    "utterance_type": "EXPERIENCE",
    "visual": 1,
    "detection": 2,
    "source": {"label": "cam", "type": ["sensor"], "uri": None},
    "region": [1, 2, 30, 40],
    "item": {"label": "cup", "type": ["cup"], "uri": None, "id": 1},
    "timestamp": "2026-03-04T10:00:00Z",
    "context_id": 7,
}


def add(site, text, format=CAPSULES):
    return import_file(
        site.registry, "file", format, text.encode() if isinstance(text, str) else text
    )


def exported(site, format=RdfFormat.TRIG):
    site.memory.graph.export(file := io.BytesIO(), format)
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([CONTEXT, [STATEMENT, STATEMENT, SIGHTING]]),
        "\ufeff" + "\r\n\r\n".join(map(json.dumps, [CONTEXT, STATEMENT, SIGHTING])),
    ],
    ids=["nested", "lines"],
)
def test_capsules_are_answered_from_recalled_and_imported_once(site, text):
    assert add(site, text).added == 2
    assert (add(site, text).added, add(site, text).known) == (0, 2)
    answer = site.ann.asks("Zoe", "live-in", "?where")
    assert answer == "Zoë probably lives in Den Haag. Lea told me on March 4th, 2026."
    assert "Den Haag" in site.ann.recalls("What did Lea say about Zoë?")
    graph = exported(site).decode()
    for name in ("chat1_utterance0_char0-21", "zoë_live-in_den-haag_2110", "leolani_see_cup-1"):
        assert name in graph


def test_an_import_does_not_supersede_what_was_said_here(site):
    site.speaker("Lea").tells("Zoë", "live-in", "Delft")
    add(site, json.dumps(STATEMENT))
    assert site.ann.asks("Zoë", "live-in", "?where").startswith(
        "Zoë lives in Delft. Lea told me just now."
    )


@pytest.mark.parametrize(
    ("data", "format", "cause"),
    [
        ("", CAPSULES, "file: the file is empty"),
        ("[\n{,}]", CAPSULES, "file:2: not JSON"),
        ("[" * 100_000, CAPSULES, "nested too deeply"),
        ("[]".encode("utf-16"), CAPSULES, "file:1: this is not UTF-8"),
        (json.dumps([STATEMENT, {**STATEMENT, "object": None}]), CAPSULES, "capsule 2: object is"),
        (json.dumps({**STATEMENT, "timestamp": "4/3/26"}), CAPSULES, "capsule 1: .*4/3/26"),
        (json.dumps({**STATEMENT, "perspective": {"polarity": "no"}}), CAPSULES, "is no polarity"),
        (json.dumps({**STATEMENT, "object": {"label": "x", "uri": "a b"}}), CAPSULES, "capsule 1"),
        ("<urn:a> <urn:b> <urn:c> .\nnonsense", TRIG, "file:2: "),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_faulty_file_names_its_cause_and_adds_nothing(site, data, format, cause):
    with pytest.raises(Fault, match=cause):
        add(site, data, format)
    assert not list(site.registry.get(Journal).read())


@pytest.mark.parametrize(
    ("syntax", "format"), [(RdfFormat.TRIG, TRIG), (RdfFormat.JSON_LD, v1.GRAPH_FORMAT_JSON_LD)]
)
def test_an_export_makes_the_same_graph_on_another_site(open_site, tmp_path, syntax, format):
    site = open_site()
    add(site, json.dumps([CONTEXT, STATEMENT, SIGHTING]))
    site.ann.tells("my sister, Mira", "live-in", "Delft", text="My sister Mira lives in Delft")
    site.bob.tells("I", "like", "sushi", "Formerly", text="I used to like sushi")
    site.bob.tells("I", "own", "a yacht", "Privately", text="Between us, I own a yacht")
    first = exported(site, syntax)
    assert not add(site, first, format).added
    site.registry.close()
    (tmp_path / "site").rename(tmp_path / "first")

    site = open_site()
    add(site, first, format)
    assert set(parse(exported(site, syntax), syntax)) == set(parse(first, syntax))
    assert site.cy.asks("Ann's sister", "live-in", "?where").startswith("Mira lives in Delft.")
    assert site.cy.asks("Bob", "like", "sushi").startswith("Not anymore")
    assert "yacht" not in site.cy.asks_about("Bob") + site.cy.recalls("What does Bob own?")


def test_plain_triples_are_claims_and_the_rest_goes_with_its_person(site):
    add(
        site,
        """@prefix : <http://cltl.nl/leolani/n2mu/> . @prefix w: <http://cltl.nl/leolani/world/> .
        w:otto a :person; :live-in w:gouda; <urn:shoe-size> 44 . w:uma a :person; :age 9 .""",
        TRIG,
    )
    assert site.ann.asks("Otto", "live-in", "?where").startswith("Otto lives in Gouda.")
    assert b"shoe-size" in exported(site)
    site.erase({id_ for name in ("Otto", "Uma") for id_ in site.memory.acquaintances(name)[0].ids})
    assert not any(word in exported(site) for word in (b"otto", b"shoe-size", b":uma"))


@pytest.mark.parametrize("name", ["statement.trig", "perception.trig"])
def test_nothing_that_leolani_wrote_is_lost(site, eval_data, name):
    data = (eval_data / "ekg" / name).read_bytes()
    assert add(site, data, TRIG).added
    theirs = {quad for quad in parse(data, RdfFormat.TRIG) if quad.graph_name != ONTOLOGY}
    lost = theirs - set(parse(exported(site), RdfFormat.TRIG))
    assert not list(map(str, lost))


def test_leolani_s_own_capsules_and_logs(site, eval_data):
    assert add(site, (eval_data / "ekg" / "capsules.json").read_bytes()).added
    answer = site.ann.asks("Ximena", "like", "baking cakes")
    assert all(part in answer for part in ("likes baking", "doesn't like", "Lea told me"))
    for folder in eval_data.glob("emissor/*/rdf"):
        assert add(site, max(folder.glob("*.trig")).read_bytes(), TRIG).added


async def test_the_commands(mesh, tmp_path):
    (file := tmp_path / "capsules.json").write_text(json.dumps([CONTEXT, STATEMENT]))
    mesh.server.announce()

    def memory(*arguments, run=rows, **options):
        return asyncio.to_thread(run, "memory", *arguments, "--data", mesh.data, **options)

    assert (await memory("import", file))[0]["added"] == 1
    assert await memory("rebuild") == [{"claims": 1, "turns": 1}]
    query = "SELECT ?town { ?who n2mu:live-in/rdfs:label ?town }"
    assert await memory("query", query) == [{"town": "den-haag"}]
    turn = {"speaker": "Lea", "text": STATEMENT["utterance"], "time": "2026-03-04T10:00:00+00:00"}
    assert await memory("recall", input='{"text": "Where is her home?"}\n') == [{"turns": [turn]}]
    assert "n2mu:live-in" in (await memory("export", run=tertulia)).stdout
