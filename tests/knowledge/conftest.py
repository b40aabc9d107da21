from contextlib import ExitStack

import pytest

from tertulia.mesh.config import Config
from tertulia.mesh.embedder import MiniLM
from tertulia.mesh.registry import Registry
from tests.knowledge.talking import Site
from tests.mock_providers import PATHS


@pytest.fixture(scope="session")
def minilm(tmp_path_factory):
    return MiniLM(Registry(Config(tmp_path_factory.mktemp("embedder"), {})))


@pytest.fixture
def open_site(tmp_path, minilm):
    """Opens the test's site, after closing it if it is open. Keywords are [knowledge] settings."""
    with ExitStack() as opened:

        def open_(**settings):
            opened.close()
            registry = Registry(
                Config(
                    tmp_path / "site",
                    {"knowledge": settings, "providers": dict.fromkeys(PATHS, "")},
                )
            )
            opened.callback(registry.close)
            registry.provide(MiniLM, lambda _: minilm)
            return Site(registry)

        yield open_


@pytest.fixture
def site(open_site):
    return open_site()
