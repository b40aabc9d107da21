"""An answer, or the lack of one, in a few short sentences."""

from itertools import islice

from tertulia.dataflow import NoMatch, Problem, Refusal
from tertulia.knowledge.facts import AGENT, Fact, Node
from tertulia.knowledge.talk.english import sentence, verb_phrase
from tertulia.knowledge.talk.meaning import Wh
from tertulia.knowledge.talk.phrasing import Phrasing, grouped
from tertulia.knowledge.talk.scene import Scene
from tertulia.knowledge.talk.triples import Triple
from tertulia.knowledge.words import is_plural

# More than this is too much for the ear.
MAX_FACTS, MAX_CLAUSES = 6, 4


def say(scene: Scene, found: list[Fact], opening: str = "") -> None:
    """The answer comes first, and then where it came from. Sources that disagree are all named."""
    phrasing, tell = Phrasing(scene), scene.context.tell
    facts, rivals = _sides(scene, found[:MAX_FACTS])
    groups = grouped(facts)[:MAX_CLAUSES]
    for group in groups:
        has_more = len(found) > MAX_FACTS and len(group) > 1 and group is groups[-1]
        opening *= group is groups[0] and not rivals
        tell(sentence(opening + phrasing.reported(*group) + ", among others" * has_more))
    tell(sentence(phrasing.told(*(fact for group in groups for fact in group))))
    for group in islice(grouped(rivals), 2):
        tell(f"But {phrasing.told(*group)} that {phrasing.reported(*group)}.")
    scene.update(cited=tuple(facts))
    ends = [iri for fact in facts[:2] for iri in (fact.subject, fact.object)]
    for node in scene.view.nodes(ends):
        scene.attend(node)


def _sides(scene: Scene, facts: list[Fact]) -> tuple[list[Fact], list[Fact]]:
    """What to say first, and what contradicts it.

    First comes what people say of themselves, and failing that the word of the more trusted.
    """
    view = scene.view

    def rivals(fact: Fact) -> list[Fact]:
        others = (other for other in facts if other.voice != fact.voice and not other.former)
        return [other for other in others if view.clashes(fact, other)]

    if not (disputed := [fact for fact in facts if rivals(fact)]):
        return facts, []
    first = next((fact for fact in disputed if fact.source == fact.subject), None)
    first = first or max([disputed[0], rivals(disputed[0])[0]], key=lambda f: view.trust(f.source))
    against = rivals(first)
    return [first, *(fact for fact in facts if fact != first and fact not in against)], against


def unknown(scene: Scene, mentioned: list[Node], triple: Triple) -> Problem:
    """To someone who may hear nothing, it is the same whether or not anything is known."""
    phrasing, subject, value = Phrasing(scene), triple.subject, triple.object
    if subject == AGENT and triple.relation not in ("know", "remember", "see", "hear"):
        return NoMatch("I'm a computer program, so I have no answer to that.")
    if not scene.view.listener.hears_shared:
        others = [node for node in mentioned if node.is_named and node.iri != scene.speaker.iri]
        if any(node.may_be_person for node in others) or (
            isinstance(subject, Wh) and not triple.noun
        ):
            return Refusal("Sorry, I only talk about others with people I know.")
        return NoMatch("I don't know. I only know what you've told me in this conversation.")
    owner = subject if isinstance(value, Wh) else value if isinstance(subject, Wh) else None
    if triple.noun and isinstance(owner, Node):
        word = "when" if value == Wh("when") else "what" if owner is subject else "who"
        verb = "are" if is_plural(triple.noun) else "is"
        return NoMatch(
            f"I don't know {word} {phrasing.possessive(owner.iri)} {triple.noun} {verb}."
        )
    if isinstance(subject, Node) and triple.relation == "be" and value in (None, Wh("who")):
        return NoMatch(f"I don't know anything about {phrasing.name(subject.iri)} yet.")
    if isinstance(subject, Node) and value == Wh("where"):
        who, person = phrasing.subject([subject.iri])
        verb = triple.relation.removesuffix("-in").removesuffix("-at").removesuffix("-to")
        return NoMatch(f"I don't know where {who} {verb_phrase(verb, person)}.")
    return NoMatch("I don't know. Nobody has told me.")
