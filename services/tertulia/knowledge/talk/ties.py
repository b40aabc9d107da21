"""Who is whose sister, and what is whose dog or favorite color."""

from collections.abc import Iterator

from tertulia.knowledge.facts import Fact, Node, Pattern
from tertulia.knowledge.ontology import Ontology
from tertulia.knowledge.view import View
from tertulia.knowledge.words import fold, head_noun, is_plural, key, word_set
from tertulia_client import v1

GENDERS = frozenset({"female", "male"})
TOO_BROAD = word_set("know be-member-of be-family-of")


def members(view: View, owner: Node, noun: str, loosely: bool = False) -> list[tuple[Node, Fact]]:
    """The owner's sisters, say, each with the fact that says so.

    `loosely` also takes a sibling who is not known to be a brother.
    """
    ontology = view.ontology
    relation, owner_first = ontology.link(noun)
    found = list(linked(view, owner, relation, owner_first))
    if not found and not owner_first and (gender := ontology.domain(relation) & GENDERS):
        broader = ontology.parents(relation)[0]
        loosely = loosely or bool(ontology.one_subject(broader))
        found = [
            (node, fact)
            for node, fact in linked(view, owner, broader, owner_first)
            if gender <= node.types or (loosely and not node.types & GENDERS)
        ]
    return list({node.iri: (node, fact) for node, fact in found}.values())


def ties(view: View, node: Node) -> Iterator[tuple[str, str, Fact]]:
    """Whose sister or dog it is: the owner's IRI, the noun, and the fact that says so."""
    ontology, iris = view.ontology, view.same(node.iri)
    roles = [relation for relation in view.relations("subject", iris) if ontology.role(relation)]
    for fact in view.affirmed(Pattern(iris, roles)):
        yield fact.object, ontology.role(fact.relation), fact
    owned = [r for r in view.relations("object", iris) if ontology.possession(r)]
    for fact in view.affirmed(Pattern(None, owned, iris)):
        yield fact.subject, ontology.possession(fact.relation), fact


def groups_with(view: View, node: Node) -> Iterator[Node]:
    """Such as "my parents", for my mother."""
    for whose, _, fact in ties(view, node):
        wider = view.ontology.broader(fact.relation) - TOO_BROAD
        others = view.affirmed(Pattern(None, wider, view.same(whose)))
        yield from filter(is_group, view.nodes([other.subject for other in others]))


def is_group(node: Node) -> bool:
    return not node.is_named and is_plural(node.name)


def unnamed(ontology: Ontology, owner: Node, noun: str) -> Node:
    """A sister or a dog of whom nothing else is known. It has no IRI yet."""
    relation, owner_first = ontology.link(noun)
    head = ontology.link(head_noun(noun))[0]  # an ex-wife is a woman too
    role = head if owner_first else relation
    types = {fold(key(noun)), *ontology.kinds(noun)}
    if ontology.role(role) or is_human(ontology, noun):
        types |= {"person", *ontology.domain(role) & GENDERS}
    return Node("", f"{owner.label}-{fold(noun)}", noun, frozenset(types), v1.NAMING_RELATIVE)


def is_human(ontology: Ontology, noun: str) -> bool:
    return bool(ontology.kinds(noun) & {"person", "profession", *GENDERS})


def linked(
    view: View, owner: Node, relation: str, owner_first: bool
) -> Iterator[tuple[Node, Fact]]:
    ontology, iris = view.ontology, view.same(owner.iri)
    outgoing = ontology.narrower(relation) if owner_first else ontology.converses(relation)
    incoming = () if owner_first else ontology.narrower(relation)
    for pattern in (Pattern(None, incoming, iris), Pattern(iris, outgoing)):
        for fact in view.affirmed(pattern):
            if node := view.node(fact.object if pattern.subject else fact.subject):
                yield node, fact
