"""Leolani's namespaces and named graphs."""

from functools import cache

from pyoxigraph import NamedNode

from tertulia.knowledge.facts import WORLD

PREFIXES = {
    "eps": "http://cltl.nl/episodicawareness/",
    "gaf": "http://groundedannotationframework.org/gaf#",
    "grasp": "http://groundedannotationframework.org/grasp#",
    "graspe": "http://groundedannotationframework.org/grasp/emotion#",
    "graspf": "http://groundedannotationframework.org/grasp/factuality#",
    "grasps": "http://groundedannotationframework.org/grasp/sentiment#",
    "leolaniContext": "http://cltl.nl/leolani/context/",
    "leolaniFriends": "http://cltl.nl/leolani/friends/",
    "leolaniInputs": "http://cltl.nl/leolani/inputs/",
    "leolaniTalk": "http://cltl.nl/leolani/talk/",
    "leolaniWorld": WORLD,
    "n2mu": "http://cltl.nl/leolani/n2mu/",
    "owl": "http://www.w3.org/2002/07/owl#",
    "prov": "http://www.w3.org/ns/prov#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "sem": "http://semanticweb.cs.vu.nl/2009/11/sem/",
    "tertulia": "urn:tertulia:",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
    # Leolani's own spellings of OWL-Time and of XML Schema, which its users' queries rely on.
    "time": "http://www.w3.org/TR/owl-time/#",
    "xml1": "https://www.w3.org/TR/xmlschema-2/#",
}
OWN_GRAPHS = "http://cltl.nl/leolani/"


def term(name: str) -> NamedNode:
    """The IRI for a name such as "gaf:denotes"."""
    prefix, _, local = name.partition(":")
    return NamedNode(PREFIXES[prefix] + local)


known = cache(term)  # for the vocabulary only, so that no word of anyone's stays in it

ONTOLOGY = term("leolaniWorld:Ontology")
INSTANCES = term("leolaniWorld:Instances")
CLAIMS = term("leolaniWorld:Claims")
PERSPECTIVES = term("leolaniTalk:Perspectives")
INTERACTIONS = term("leolaniTalk:Interactions")
TRUST = term("n2mu:hasTrustworthinessLevel")
