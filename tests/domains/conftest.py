import pytest

from tertulia.mesh.config import Config
from tertulia.mesh.registry import Registry
from tests.mock_providers import MockProviders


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
    yield site
    site.close()
