"""What ontology.ttl and a site's own files say about relations and kinds of thing."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from pyoxigraph import RdfFormat, Triple

from tertulia.knowledge.rdf.reading import read_quads
from tertulia.knowledge.words import PREPOSITIONS, fold, key
from tertulia.mesh.reading import MIB, read_text
from tertulia_client.rpc import invalid

MAX_FILE_BYTES = 4 * MIB
BUILT_IN = Path(__file__).with_name("ontology.ttl")
# Attributes with one value that no ontology could list.
SINGLE = re.compile(
    r"(least-)?(favorite|best|worst|biggest|greatest|preferred)-(?!friend).+"
    r"|(?!have-).+-(password|code|number|size|address|type)|password|pin"
)
# A little sister is a sister, but an ex-wife is no wife.
QUALIFIER = re.compile(r"^(little|big|baby|twin|new|good|close|dear|(old|eld|young)(er|est)?) ")
Names = frozenset[str]


def local_name(iri: str) -> str:
    return re.split("[/#:]", iri)[-1]


class Ontology:
    """Relations and kinds go by their local names. Any other relation is accepted as it is."""

    def __init__(self, extensions: Sequence[Path] = ()) -> None:
        self.triples = [triple for path in (BUILT_IN, *extensions) for triple in _read(path)]
        self._says: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for subject, term, value in self.triples:
            text = local_name(value.value) if str(value).startswith("<") else value.value
            self._says[local_name(term.value)][local_name(subject.value)].append(text)
        equal = self._both_ways("equivalentProperty")
        self._broader = _closure(self._says["subPropertyOf"], equal)
        self._narrower = _reverse(self._broader)
        self._superclasses = _closure(self._says["subClassOf"])
        self._opposite = self._both_ways("propertyDisjointWith")
        self._inverse = self._both_ways("inverseOf")
        self._related = self._both_ways("related")
        self._wordings = self._by_word("altLabel")
        self._roles = self._by_word("role")
        self._attributes = self._by_word("attribute")
        self._examples = _reverse({k: map(key, v) for k, v in self._says["example"].items()})
        # A turn asks these many times, mostly of the same few relations.
        for method in (
            "kindred",
            "opposites",
            "converses",
            "one_object",
            "one_subject",
            "domain",
            "range",
        ):
            setattr(self, method, lru_cache(getattr(self, method)))
        self._classes = {*self._says["example"], *self._says["subClassOf"]}
        self.questions = {relation: said[-1] for relation, said in self._says["question"].items()}

    def canonical(self, wording: str) -> str | None:
        """The relation for which this is another wording, such as "work-at" for "have a job at"."""
        return self._wordings.get(key(wording))

    def describes(self, relation: str) -> bool:
        return any(relation in self._says[term] for term in ("domain", "range", "subPropertyOf"))

    def broader(self, relation: str) -> Names:
        """Itself, and all that it implies."""
        return self._broader.get(relation) or frozenset({relation})

    def narrower(self, relation: str) -> Names:
        """Itself, and all that imply it."""
        return self._narrower.get(relation, frozenset()) | {relation}

    def parents(self, relation: str) -> list[str]:
        return self._says["subPropertyOf"].get(relation, [])

    def opposites(self, relation: str) -> Names:
        tops = _gather(self._opposite, self.broader(relation))
        return frozenset(narrow for top in tops for narrow in self.narrower(top))

    def kindred(self, relation: str) -> Names:
        """The relations that imply it, that it implies, and that rule it out."""
        return self.broader(relation) | self.narrower(relation) | self.opposites(relation)

    def converses(self, relation: str) -> Names:
        """The relations from b to a that imply this one from a to b."""
        narrower = self.narrower(relation)
        tops = _gather(self._inverse, narrower) | {
            narrow for narrow in narrower if self._is(narrow, "SymmetricProperty")
        }
        return frozenset(narrow for top in tops for narrow in self.narrower(top))

    def related(self, relation: str) -> Names:
        """Relations that come close to answering a question about this one."""
        return _gather(self._related, [relation, *self.parents(relation)])

    def one_object(self, relation: str) -> Names:
        """The relations that share one object with this one: none if it may have many."""
        if SINGLE.fullmatch(relation):
            return frozenset({relation})
        return self._under("FunctionalProperty", relation)

    def one_subject(self, relation: str) -> Names:
        return self._under("InverseFunctionalProperty", relation)

    def domain(self, relation: str) -> Names:
        return _gather(self._says["domain"], self.broader(relation))

    def range(self, relation: str) -> Names:
        return _gather(self._says["range"], self.broader(relation))

    def follows(self, relation: str) -> list[str]:
        """The relations after which it is natural to ask for this one."""
        return self._says["follows"].get(relation, [])

    def link(self, noun: str) -> tuple[str, bool]:
        """The relation behind "Ann's <noun>", and whether Ann is its subject."""
        words = key(noun)
        label = fold(words)
        if role := self._roles.get(words):
            return role, False
        if attribute := self._attributes.get(words):
            return attribute, True
        if SINGLE.fullmatch(label):
            return label, True
        if role := self._roles.get(QUALIFIER.sub("", words)):
            return role, False
        return self.having(noun), True

    def having(self, noun: str) -> str:
        return f"have-{fold(key(noun))}"

    def is_attribute(self, noun: str) -> bool:
        """Whether someone's <noun> is a value, such as a job or a favorite color."""
        relation, owner_first = self.link(noun)
        return owner_first and not self.possession(relation)

    def role(self, relation: str) -> str:
        """What its subject is to its object, such as "sister". Empty if it is no role."""
        return next(iter(self._says["role"].get(relation, [])), "")

    def possession(self, relation: str) -> str:
        """What its object is to its subject, such as "dog". Empty if it is no possession."""
        verb, _, noun = relation.partition("-")
        is_noun = verb == "have" and noun.rpartition("-")[2] not in PREPOSITIONS
        return noun.replace("-", " ") if is_noun else ""

    def attribute(self, relation: str) -> str:
        """The noun for a relation that is no verb, such as "favorite color". Else empty."""
        noun = relation.replace("-", " ")
        return noun if self._attributes.get(noun) == relation or SINGLE.fullmatch(relation) else ""

    def kinds(self, phrase: str) -> Names:
        """What a phrase is an example of, going by its last words."""
        words = key(phrase).split()
        for noun in (" ".join(words[-2:]), *words[-1:]):
            named = {fold(noun)} & self._classes
            if found := self._examples.get(noun, frozenset()) | named:
                return found
        return frozenset()

    def with_superclasses(self, kinds: Iterable[str]) -> Names:
        return frozenset(top for kind in kinds for top in self._superclasses.get(kind, [kind]))

    def plural(self, kind: str) -> str:
        """How to speak of a kind in general. Empty if it is too broad for that."""
        return next(iter(self._says["plural"].get(kind, [])), "")

    def _is(self, relation: str, kind: str) -> bool:
        return kind in self._says["type"].get(relation, [])

    def _under(self, kind: str, relation: str) -> Names:
        tops = [top for top in self.broader(relation) if self._is(top, kind)]
        return frozenset(narrow for top in tops for narrow in self.narrower(top))

    def _both_ways(self, term: str) -> dict[str, Names]:
        ways = self._says[term], _reverse(self._says[term])
        return {
            name: _gather(ways[0], [name]) | _gather(ways[1], [name])
            for way in ways
            for name in way
        }

    def _by_word(self, term: str) -> dict[str, str]:
        return {key(word): name for name, said in self._says[term].items() for word in said}


def _read(path: Path) -> list[Triple]:
    try:
        text = read_text(path, MAX_FILE_BYTES)
    except OSError as error:
        raise invalid(f"{path}: {error.strerror}") from None
    triples = [quad.triple for quad in read_quads(text, path, RdfFormat.TURTLE)]
    return [each for each in triples if not isinstance(each.object, Triple)]


def _gather(table: Mapping[str, Iterable[str]], names: Iterable[str]) -> Names:
    return frozenset(value for name in names for value in table.get(name, ()))


def _reverse(table: Mapping[str, Iterable[str]]) -> dict[str, Names]:
    reverse = defaultdict(set)
    for name, values in table.items():
        for value in values:
            reverse[value].add(name)
    return {value: frozenset(names) for value, names in reverse.items()}


def _closure(*tables: Mapping[str, Iterable[str]]) -> dict[str, Names]:
    """Each name, with all that can be reached from it."""

    def reach(name: str) -> Names:
        found, newest = {name}, {name}
        while newest:
            newest = {more for table in tables for more in _gather(table, newest)} - found
            found |= newest
        return frozenset(found)

    return {name: reach(name) for table in tables for name in table}
