"""Records one statement as assertions: its own, and those that its wording implies."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from tertulia.dataflow import Unsupported
from tertulia.knowledge.facts import SAME_AS, Node, Pattern
from tertulia.knowledge.talk.meaning import (
    FIRST_PERSON,
    SECOND_PERSON,
    Agent,
    Called,
    Known,
    Referent,
    Related,
    Speaker,
    Statement,
    spoken,
)
from tertulia.knowledge.talk.names import ACTORS, INDEFINITE
from tertulia.knowledge.talk.referents import Link, Resolver
from tertulia.knowledge.talk.scene import Scene
from tertulia.knowledge.talk.triples import triple_of
from tertulia.knowledge.words import occurrences
from tertulia_client import v1

OWNING = frozenset({"have", "get", "adopt"})


@dataclass(frozen=True)
class Claimed:
    event: v1.Event
    # The statement with its referents settled, so that it can be told again.
    statement: Statement


def record_claim(scene: Scene, resolver: Resolver, statement: Statement) -> Claimed:
    """The view does not hold it yet, so that it can be compared with what was known before."""
    triple = triple_of(statement, scene, resolver, telling=True)
    subject, value = triple.subject, triple.object
    if not isinstance(subject, Node) or not isinstance(value, Node | None):
        raise Unsupported("That sounds like a question to me. Could you put it another way?")
    reporter = statement.according_to and resolver.resolve(statement.according_to, ACTORS)
    said = _assertion(scene, resolver, subject, triple.relation, value)
    said.segment.index.CopyFrom(_span(scene.said, [statement.subject, statement.object]))
    said.former, said.auxiliary = statement.former, statement.auxiliary
    said.according_to = reporter.iri if reporter and reporter.iri != scene.speaker.iri else ""
    said.claim.polarity = v1.POLARITY_POSITIVE if statement.positive else v1.POLARITY_NEGATIVE
    said.claim.certainty, said.claim.sentiment = statement.certainty, statement.sentiment
    scene.context.reply.claims.append(said.claim)
    scene.attend(subject)
    is_owned = statement.positive and bool(OWNING & scene.ontology.broader(triple.relation))
    if value and is_owned and INDEFINITE.match(value.name):
        scene.attend(subject, INDEFINITE.sub("", value.name))  # "I have a sister. She..."
    elif value:
        scene.attend(value)
    settled = replace(statement, subject=Known(subject), predicate=triple.relation)
    return Claimed(scene.record(said), replace(settled, object=Known(value) if value else None))


def record_links(scene: Scene, resolver: Resolver, statement: Statement) -> None:
    """Records that Mira is the speaker's sister, unless that is no news."""
    view = scene.view
    wordings = [r for r in (statement.subject, statement.object) if isinstance(r, Related | Called)]
    for link in dict.fromkeys(resolver.links):
        if not _is_known(scene, link):
            said = _assertion(scene, resolver, link.subject, link.relation, link.object)
            said.segment.index.CopyFrom(_span(scene.said, wordings[:1]))
            view.add(scene.record(said))
            if link.relation != SAME_AS:
                scene.context.reply.claims.append(said.claim)


def _is_known(scene: Scene, link: Link) -> bool:
    view = scene.view
    pattern = Pattern(view.same(link.subject.iri), [link.relation], view.same(link.object.iri))
    return any(scene.is_secret or not fact.confidential for fact in view.affirmed(pattern))


def _assertion(
    scene: Scene, resolver: Resolver, subject: Node, relation: str, value: Node | None
) -> v1.Assertion:
    nodes = {node.iri: node for node in (subject, value) if node}
    nodes |= {node.iri: node for node in resolver.mentioned if node.iri not in nodes}
    claim = v1.Claim(
        subject=subject.entity(),
        predicate=relation,
        object=value.entity() if value else None,
        polarity=v1.POLARITY_POSITIVE,
        certainty=v1.CERTAINTY_CERTAIN,
        emotion=scene.context.turn.emotion,
    )
    denotations = [node.denotation() for node in nodes.values()]
    return v1.Assertion(claim=claim, denotations=denotations, confidential=scene.is_secret)


def _span(signal: v1.Signal, referents: Iterable[Referent | None]) -> v1.Index:
    """From the first word of the first referent to the last of the last, or else all the text."""
    text, found = signal.text, list[range]()
    for wordings in (one for referent in referents if referent for one in _wordings(referent)):
        after = found[-1].stop if found else 0
        matches = [match for words in wordings for match in occurrences(words, text)]
        found += sorted(matches, key=lambda match: (match.start < after, match.start))[:1]
    start = min((match.start for match in found), default=0)
    stop = max((match.stop for match in found), default=len(text))
    return v1.Index(container_id=signal.id, start=start, stop=stop)


def _wordings(referent: Referent) -> list[tuple[str, ...]]:
    """For each of its parts, the ways in which that may have been said."""
    match referent:
        case Speaker():
            return [FIRST_PERSON]
        case Agent():
            return [SECOND_PERSON]
        case Related(whole, words) | Called(whole, words):
            return [*_wordings(whole), (words,)]
    return [(spoken(referent),)]
