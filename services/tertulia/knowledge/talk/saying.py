"""An answer, or the lack of one, in a few short sentences."""

from itertools import islice

from tertulia.dataflow import NoMatch, Problem, Refusal
from tertulia.knowledge.facts import AGENT, Fact, Node
from tertulia.knowledge.talk.english import named_once, sentence, verb_phrase
from tertulia.knowledge.talk.meaning import Referent, Related, Speaker, Statement, Wh
from tertulia.knowledge.talk.phrasing import Phrasing, grouped
from tertulia.knowledge.talk.scene import Scene
from tertulia.knowledge.talk.telling import Said, Wondering
from tertulia.knowledge.talk.triples import Triple
from tertulia.knowledge.words import is_plural

# More than this is too much for the ear.
MAX_FACTS, MAX_CLAUSES = 6, 4


def say(scene: Scene, found: list[Fact], opening: str = "") -> None:
    """The answer comes first, and then where it came from. Sources that disagree are all named."""
    phrasing, tell = Phrasing(scene), scene.context.tell
    facts, rivals = _sides(scene, found[:MAX_FACTS])
    groups = grouped(facts)[:MAX_CLAUSES]
    clauses = [phrasing.reported(*sorted(group)) for group in groups]
    if (name := phrasing.name(facts[0].subject)) != "you":
        clauses = named_once(name, clauses)
    clauses[0] = opening * (not rivals) + clauses[0]
    clauses[-1] += ", among others" * (len(found) > MAX_FACTS and len(groups[-1]) > 1)
    for clause in _credited(scene, phrasing, clauses, [f for group in groups for f in group]):
        tell(sentence(clause))
    for group in islice(grouped(rivals), 2):
        tell(f"But {phrasing.attributed(*group)}.")
    scene.context.ask((), Said("If that's wrong, tell me what is right and I'll remember it."))
    scene.update(cited=tuple(facts), cited_in=scene.context.turn.signal.id)
    ends = [iri for fact in facts[:2] for iri in (fact.subject, fact.object)]
    for node in scene.view.nodes(ends):
        scene.attend(node)


def _credited(scene: Scene, phrasing: Phrasing, clauses: list[str], facts: list[Fact]) -> list[str]:
    """With who said so and when, in other words each time that it is the same source again."""
    thread, sources = scene.thread, {fact.source for fact in facts}
    is_repeat = len(sources) == 1 and sources == {fact.source for fact in thread.cited}
    scene.update(citations=thread.citations + 1 if is_repeat else 0)
    who, when = phrasing.name(facts[0].source), phrasing.when(max(facts))
    ways = [[*clauses, phrasing.told(*facts)]]
    if who == "you":
        ways.append([*clauses[:-1], f"{clauses[-1]}, as you said {when}"])
    if facts[0].subject != AGENT.iri:  # what it saw, nobody told it
        ways.append([*clauses, f"I heard that from {who} {when}"])
    return ways[scene.thread.citations % len(ways)]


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
    """It is the same, and true, whether nothing is known or the listener may not hear it."""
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
    # What someone says of themselves is withheld from them only while they are unproven.
    is_own = isinstance(owner, Node) and owner.iri == scene.speaker.iri
    may_ask = is_own and scene.view.listener.hears_own_secrets
    if triple.noun and isinstance(owner, Node):
        word = value.word if isinstance(value, Wh) else "who"
        noun = f"{phrasing.possessive(owner.iri)} {triple.noun}"
        verb = "are" if is_plural(triple.noun) else "is"
        if may_ask:
            return _ask_back(f"{word} {verb} {noun}?", Related(Speaker(), triple.noun), "be")
        return NoMatch(f"I don't know {word} {noun} {verb}, or can't say.")
    if isinstance(subject, Node) and triple.relation == "be" and value in (None, Wh("who")):
        return NoMatch(
            f"I don't know anything about {phrasing.name(subject.iri)} that I can share."
        )
    if may_ask and owner is subject and (question := scene.ontology.questions.get(triple.relation)):
        question = phrasing.fill(question.replace(" there?", "?"), scene.speaker.iri)
        return _ask_back(question, Speaker(), triple.relation)
    if isinstance(subject, Node) and value == Wh("where"):
        who, person = phrasing.subject([subject.iri])
        verb = triple.relation.removesuffix("-in").removesuffix("-at").removesuffix("-to")
        return NoMatch(f"I don't know where {who} {verb_phrase(verb, person)}, or can't say.")
    return NoMatch("I don't know, or can't say.")


def _ask_back(question: str, subject: Referent, predicate: str) -> Problem:
    wondering = Wondering(Statement(subject, predicate), None, None)
    return NoMatch(f"I don't know yet. {sentence(question)}", wondering)
