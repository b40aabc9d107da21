import pytest

from tertulia.mesh.config import Config
from tertulia.mesh.embedder import MiniLM
from tertulia.mesh.registry import Registry
from tests.mock_providers import MockProviders

_models = []


def shared_model(site):
    """Loading it for each of some two hundred sites would take most of these tests' time."""
    if not _models:
        _models.append(MiniLM(site))
    return _models[0]


@pytest.fixture(scope="session")
def mock():
    with MockProviders() as providers:
        yield providers


@pytest.fixture
def tables(mock, request):
    reservations = request.config.rootpath / "examples" / "reservations.py"
    return {"providers": mock.settings, "dataflow": {"domains": [str(reservations)]}}


@pytest.fixture
def registry(tmp_path, tables):
    site = Registry(Config(tmp_path / "site", tables))
    site.provide(MiniLM, shared_model)
    yield site
    site.close()
