"""An event as the quads that Leolani would have written for it. It depends on nothing else."""

from collections.abc import Generator, Iterator
from datetime import date
from zoneinfo import ZoneInfo

from pyoxigraph import Literal, NamedNode, Quad, RdfFormat, parse

from tertulia.knowledge.facts import AGENT, SAME_AS, WORLD, escape
from tertulia.knowledge.index import CONFIDENCE
from tertulia.knowledge.ontology import Ontology, local_name
from tertulia.knowledge.rdf.vocabulary import (
    CLAIMS,
    INSTANCES,
    INTERACTIONS,
    ONTOLOGY,
    PERSPECTIVES,
    PREFIXES,
    known,
    term,
)
from tertulia.knowledge.words import fold
from tertulia_client import v1

Quads = Iterator[Quad]
IMPORTED_QUADS = "imported-quads"  # the topic of an event that carries a v1.ImportedQuads
UNSET = "UNDERSPECIFIED"
# Each dimension of a perspective: its field, namespace, class, and the name and code of each value.
DIMENSIONS = [
    (
        "certainty",
        "graspf",
        "CertaintyValue",
        {UNSET: 0, "POSSIBLE": 1, "PROBABLE": 2, "CERTAIN": 3},
    ),
    ("polarity", "graspf", "PolarityValue", {UNSET: 0, "POSITIVE": 1, "NEGATIVE": -1}),
    ("sentiment", "grasps", "SentimentValue", {UNSET: 0, "POSITIVE": 1, "NEGATIVE": -1}),
    (
        "emotion",
        "graspe",
        "EmotionValue",
        {
            name.removeprefix("EMOTION_").replace("UNSPECIFIED", UNSET): code
            for name, code in v1.Emotion.items()
        },
    ),
]


def quads_of(event: v1.Event) -> Quads:
    if event.HasField("assertion"):
        yield from _assertion(event)
    elif event.HasField("turn"):
        yield from _episode(event.conversation_id, event.conversation_id, event.id, is_text=True)
    elif event.HasField("scenario"):
        context = event.scenario.context
        began = event.scenario.ruler.start.ToDatetime(_zone(context.zone))
        yield from _context(
            v1.Setting(id=event.conversation_id, date=f"{began:%Y-%m-%d}", place=context.place)
        )
    elif event.topic == CONFIDENCE:
        for turn_id in v1.Confidence.FromString(event.other.value).turn_ids:
            yield _confidential(_episode_iris(event.conversation_id, turn_id, is_text=True)[1])
    elif event.topic == IMPORTED_QUADS:
        yield from parse(v1.ImportedQuads.FromString(event.other.value).text, RdfFormat.N_QUADS)


def fixed_quads(ontology: Ontology) -> Quads:
    """What every graph holds: the ontology, the agent, and the values of perspectives."""
    yield from (Quad(s, p, o, ONTOLOGY) for s, p, o in ontology.triples)
    yield from _node(INSTANCES, NamedNode(AGENT.iri), AGENT.label, "n2mu:robot")
    for _, prefix, kind, codes in DIMENSIONS:
        for name in codes:
            value = known(f"{prefix}:{name}")
            yield from _node(
                PERSPECTIVES, value, name, "grasp:AttributionValue", f"{prefix}:{kind}"
            )


def actor_iri(source: str) -> NamedNode:
    """As a source, a person has a second IRI among Leolani's friends."""
    is_person = source.startswith(WORLD) and source != AGENT.iri
    return NamedNode(source.replace(WORLD, PREFIXES["leolaniFriends"], 1) if is_person else source)


def _assertion(event: v1.Event) -> Quads:
    said, claim = event.assertion, event.assertion.claim
    is_text = said.segment.HasField("index")
    place = getattr(said.segment, said.segment.WhichOneof("kind") or "atomic")
    signal = place.container_id
    episode = _episode_iris(event.conversation_id, signal, is_text)[1]
    if is_text:
        span = f"char{place.start}-{place.stop}"
    else:
        span = (
            f"pixel{place.x0}-{place.y0}-{place.x1}-{place.y1}" if hasattr(place, "x0") else "whole"
        )
    mention = NamedNode(f"{episode.value}_{span}")
    actor = actor_iri(said.source.entity.iri)
    context = _context_iri(said.setting.id)

    yield from _context(said.setting) if said.setting.date else ()
    yield from _episode(said.setting.id, event.conversation_id, signal, is_text)
    yield from _source(said.source.entity, actor, is_text)
    yield Quad(episode, known("sem:hasActor"), actor, INTERACTIONS)
    if said.confidential:
        yield _confidential(episode)
    kinds = ["gaf:Mention"]
    if claim.predicate or said.imported:
        kinds.append("grasp:Statement" if is_text else "grasp:Experience")
    yield from _node(PERSPECTIVES, mention, None, *kinds)
    about: dict[str, NamedNode | Literal | None] = {
        "grasp:wasAttributedTo": actor,
        "prov:wasDerivedFrom": episode,
        "sem:hasBeginTimeStamp": _text(str(event.time.ToMilliseconds())),
        "rdf:value": _text(said.utterance) if is_text else None,
        "tertulia:accordingTo": NamedNode(said.according_to) if said.according_to else None,
        "tertulia:former": Literal(True) if said.former else None,
        "tertulia:auxiliary": Literal(said.auxiliary) if said.auxiliary else None,
    }
    yield from (
        Quad(mention, known(name), value, PERSPECTIVES)
        for name, value in about.items()
        if value is not None
    )
    ends = {claim.subject.iri, claim.object.iri}
    for denoted in said.denotations:
        entity = NamedNode(denoted.entity.iri)
        yield from _instance(denoted.entity)
        if entity.value in ends or not claim.predicate:
            if is_text or entity.value != AGENT.iri:
                yield Quad(entity, known("gaf:denotedIn"), mention, INSTANCES)
                yield Quad(mention, known("gaf:containsDenotation"), entity, PERSPECTIVES)
            if not is_text and entity.value != AGENT.iri:
                yield Quad(entity, known("eps:hasContext"), context, INSTANCES)
                yield Quad(context, known("eps:hasDetection"), entity, INTERACTIONS)
    name = "UNKNOWN"
    if claim.predicate:
        value = NamedNode(claim.object.iri) if claim.object.iri else known("tertulia:nothing")
        graph = yield from _claim(NamedNode(claim.subject.iri), claim.predicate, value)
        name = local_name(graph.value)
        yield Quad(graph, known("gaf:denotedBy"), mention, CLAIMS)
        yield Quad(mention, known("gaf:denotes"), graph, PERSPECTIVES)
        if not is_text:
            yield Quad(graph, known("eps:hasContext"), context, CLAIMS)
    yield from _attribution(name, claim, mention)


def _claim(
    subject: NamedNode, predicate: str, value: NamedNode
) -> Generator[Quad, None, NamedNode]:
    parts = local_name(subject.value), escape(predicate), local_name(value.value)
    graph = NamedNode(WORLD + "_".join(parts))
    relation = known("owl:sameAs") if predicate == SAME_AS else term(f"n2mu:{escape(predicate)}")
    yield Quad(subject, relation, value, graph)
    yield from _node(CLAIMS, graph, None, "gaf:Assertion", "sem:Event")
    return graph


def _attribution(name: str, claim: v1.Claim, mention: NamedNode) -> Quads:
    chosen = [
        (prefix, *list(codes.items())[getattr(claim, field)])
        for field, prefix, _, codes in DIMENSIONS
    ]
    attribution = term(f"leolaniTalk:{name}_{''.join(str(code) for *_, code in chosen)}")
    yield from _node(PERSPECTIVES, attribution, None, "grasp:Attribution")
    yield Quad(mention, known("grasp:hasAttribution"), attribution, PERSPECTIVES)
    yield Quad(attribution, known("grasp:isAttributionFor"), mention, PERSPECTIVES)
    for prefix, value, _ in chosen:
        yield Quad(attribution, known("rdf:value"), known(f"{prefix}:{value}"), PERSPECTIVES)


def _source(source: v1.Entity, actor: NamedNode, is_text: bool) -> Quads:
    if source.iri == AGENT.iri:
        return
    yield from _node(INTERACTIONS, actor, source.label, "gaf:Instance", "grasp:Source", "sem:Actor")
    yield from _types(INTERACTIONS, actor, source)
    yield from _claim(NamedNode(AGENT.iri), "know" if is_text else "sense", actor)
    if actor.value != source.iri:
        yield from _instance(source)
        yield Quad(actor, known("owl:sameAs"), NamedNode(source.iri), CLAIMS)


def _confidential(utterance: NamedNode) -> Quad:
    return Quad(utterance, known("tertulia:confidential"), Literal(True), INTERACTIONS)


def _instance(entity: v1.Entity) -> Quads:
    node = NamedNode(entity.iri)
    yield from _node(INSTANCES, node, entity.label, "gaf:Instance")
    yield from _types(INSTANCES, node, entity)


def _types(graph: NamedNode, node: NamedNode, entity: v1.Entity) -> Quads:
    return (
        Quad(node, known("rdf:type"), term(f"n2mu:{escape(kind)}"), graph) for kind in entity.types
    )


def _episode(context_id: str, chat_id: str, signal_id: str, is_text: bool) -> Quads:
    """A chat and an utterance in it, or their likes for what is seen."""
    whole, part = _episode_iris(chat_id, signal_id, is_text)
    kinds = ("grasp:Chat", "grasp:Utterance") if is_text else ("grasp:Visual", "grasp:Detection")
    for node, kind, number in zip((whole, part), kinds, (chat_id, signal_id), strict=True):
        yield from _node(INTERACTIONS, node, None, "sem:Event", kind)
        yield Quad(node, known("n2mu:id"), _text(number), INTERACTIONS)
    yield Quad(_context_iri(context_id), known("sem:hasEvent"), whole, INTERACTIONS)
    yield Quad(whole, known("sem:hasSubEvent"), part, INTERACTIONS)


def _episode_iris(chat_id: str, signal_id: str, is_text: bool) -> tuple[NamedNode, NamedNode]:
    whole, part = ("chat", "utterance") if is_text else ("visual", "detection")
    name = f"leolaniTalk:{whole}{escape(chat_id)}"
    return term(name), term(f"{name}_{part}{escape(signal_id)}")


def _context(setting: v1.Setting) -> Quads:
    context, day = _context_iri(setting.id), date.fromisoformat(setting.date)
    time = term(f"leolaniContext:{day}")
    label = fold(setting.place) or "unknown"
    place = term(f"leolaniContext:{escape(label + setting.id * (label == 'unknown'))}")
    yield from _node(INTERACTIONS, context, None, "eps:Context")
    yield from _node(INTERACTIONS, time, None, "sem:Time", "time:DateTimeDescription")
    yield from _node(INTERACTIONS, place, label, "n2mu:location", "sem:Place")
    statements: list[tuple[NamedNode, str, NamedNode | Literal]] = [
        (context, "n2mu:id", _text(setting.id)),
        (context, "sem:hasBeginTimeStamp", time),
        (context, "sem:hasPlace", place),
        (time, "time:day", _text(str(day.day), "gDay")),
        (time, "time:month", _text(str(day.month), "gMonthDay")),
        (time, "time:year", _text(str(day.year), "gYear")),
        (time, "time:unitType", known("time:unitDay")),
        *[(place, "n2mu:id", _text(setting.place_id))] * bool(setting.place_id),
    ]
    yield from (
        Quad(subject, known(name), value, INTERACTIONS) for subject, name, value in statements
    )
    for kind in ("city", "region", "country"):
        if label := fold(getattr(setting, kind)):
            area = term(f"leolaniWorld:{escape(label)}")
            yield from _node(
                INTERACTIONS, area, label, f"n2mu:{kind}", "n2mu:location", "sem:Place"
            )
            yield Quad(place, known("n2mu:in"), area, INTERACTIONS)


def _context_iri(context_id: str) -> NamedNode:
    return term(f"leolaniContext:context{escape(context_id)}")


def _node(graph: NamedNode, node: NamedNode, label: str | None, *kinds: str) -> Quads:
    yield Quad(node, known("rdfs:label"), Literal(label or local_name(node.value)), graph)
    yield from (Quad(node, known("rdf:type"), known(kind), graph) for kind in kinds)


def _text(value: str, kind: str = "string") -> Literal:
    return Literal(value, datatype=known(f"xml1:{kind}"))


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name or "UTC")
    except LookupError, ValueError, OSError:  # an imported scenario's
        return ZoneInfo("UTC")
