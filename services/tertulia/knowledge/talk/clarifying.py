"""Asks "Which Carl?", and goes on with the request once that is answered."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice

from tertulia.dataflow import Context, FollowUp, Puzzled, Question
from tertulia.dataflow.functions.answers import nth
from tertulia.dataflow.wording import ORDINALS, listed
from tertulia.knowledge.facts import Node, Pattern
from tertulia.knowledge.talk.meaning import Phrase, Pronoun, Referent, Related
from tertulia.knowledge.talk.phrasing import Phrasing
from tertulia.knowledge.talk.referents import Doubt, Resolver
from tertulia.knowledge.talk.scene import Scene
from tertulia.knowledge.words import key
from tertulia_client import v1

MAX_OPTIONS, MAX_CLUES = 4, 10


@dataclass(frozen=True, kw_only=True)
class Request:
    """A statement or a question, which may have to wait for the answer to "Which one?"."""

    # The turn that made it, if that is not the current one.
    said: v1.Signal | None = None
    chosen: tuple[tuple[Referent, Node], ...] = ()

    def run(self, context: Context) -> None:
        raise NotImplementedError

    @contextmanager
    def scene(self, context: Context) -> Iterator[tuple[Scene, Mapping[Referent, Node]]]:
        scene = Scene(context)
        scene.said = self.said or scene.said
        picked = [node.iri for _, node in self.chosen]
        scene.update(chosen=(*picked, *scene.thread.chosen))
        try:
            yield scene, dict(self.chosen)
        except Doubt as doubt:
            raise self._question(scene, doubt) from None
        scene.close()

    def _question(self, scene: Scene, doubt: Doubt) -> Question:
        candidates = tuple(doubt.candidates[:MAX_OPTIONS])
        options = _tell_apart(scene, candidates)
        which = Which(replace(self, said=scene.said), doubt.referent, candidates, options)
        match doubt.referent:
            case Phrase(proper=True):
                asked = f"Which {candidates[0].name.split()[0]}"
            case Phrase(text):
                asked = f"Which {text.split()[-1]}"
            case Related(_, noun):
                asked = f"Which {noun}"
            case Pronoun("it" | "this" | "that" | "there"):
                asked = "What do you mean"
            case _:
                asked = "Who do you mean"
        return Question(f"{asked}: {listed(options, 'or')}?" if options else f"{asked}?", which)


@dataclass(frozen=True)
class Which(FollowUp):
    request: Request
    referent: Referent
    candidates: tuple[Node, ...]
    options: tuple[str, ...]

    def answer(self, context: Context, value: object) -> None:
        node = self._pick(context, value) if isinstance(value, Referent) else None
        if node is None:
            raise Puzzled(f"Sorry, {listed(self.options, 'or') or 'who'}?")
        self._go_on(context, node)

    def pick(self, context: Context, index: int) -> None:
        self._go_on(context, nth(self.candidates, index))

    def _go_on(self, context: Context, node: Node) -> None:
        chosen = (*self.request.chosen, (self.referent, node))
        replace(self.request, chosen=chosen).run(context)

    def _pick(self, context: Context, value: Referent) -> Node | None:
        if not isinstance(value, Phrase) or not self.candidates:
            try:
                return Resolver(Scene(context), False, {}).resolve(value)
            except Doubt:
                return None
        said = set(key(value.text).split())
        places = dict(zip(ORDINALS.split(), self.candidates, strict=False))
        places["last"] = self.candidates[-1]
        if ordinal := said & places.keys():
            return places[ordinal.pop()]
        view, scores = Scene(context).view, []
        for node, option in zip(self.candidates, self.options, strict=True):  # "the one in Delft"
            facts = islice(view.affirmed(Pattern(view.same(node.iri))), MAX_CLUES)
            clues = " ".join([option, *(fact.object_name for fact in facts)])
            scores.append(len(said & set(key(clues).split()) - {"one", "who", "in"}))
        is_clear = scores.count(max(scores)) == 1
        return self.candidates[scores.index(max(scores))] if is_clear else None


def _tell_apart(scene: Scene, nodes: tuple[Node, ...]) -> tuple[str, ...]:
    """By their names if those differ, or else by whose they are, or by something said of them."""
    phrasing = Phrasing(scene)
    names = [phrasing.name(node.iri) for node in nodes]
    scene.context.concerns(person for node in nodes for person in node.lineage)
    if len(set(names)) == len(nodes):
        return tuple(names)
    options: list[str] = []
    for node in nodes:
        option = phrasing.description(node)
        if not option or option in options:
            fact = next(scene.view.affirmed(Pattern(scene.view.same(node.iri))), None)
            clause = Phrasing(scene).clause(fact) if fact else ""
            predicate = clause.partition(f"{node.name} ")[2]
            option = f"the one who {predicate}" if predicate else "the other one"
        options.append(option)
    return tuple(options)
