"""The [knowledge] table of the configuration."""

from pathlib import Path

from pydantic import Field, HttpUrl, SecretStr

from tertulia.knowledge.ontology import Ontology
from tertulia.mesh.config import Section
from tertulia.mesh.registry import Registry


class ServerSettings(Section):
    """A SPARQL 1.1 server whose default graph is the union of its named graphs."""

    query: HttpUrl
    update: HttpUrl
    user: str = ""
    password: SecretStr = SecretStr("")


class KnowledgeSettings(Section):
    # Turtle files that add to the built-in ontology.
    ontology: tuple[Path, ...] = ()
    query_seconds: float = Field(10, gt=0)
    query_rows: int = Field(100_000, gt=0)
    # Holds the graph in place of the embedded store.
    server: ServerSettings | None = None


def site_settings(registry: Registry) -> KnowledgeSettings:
    return registry.config.section("knowledge", KnowledgeSettings)


def site_ontology(registry: Registry) -> Ontology:
    return Ontology(site_settings(registry).ontology)
