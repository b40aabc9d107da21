import os
from contextlib import AsyncExitStack
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tertulia.mesh.config import Config
from tertulia.mesh.registry import Registry
from tests.harness import Mesh
from tests.mock_providers import PATHS, MockProviders

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=50,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")

# No test reaches a real provider: they are off, unless it asks for `providers`.
NO_PROVIDERS = dict.fromkeys(PATHS, "")
os.environ.update({f"TERTULIA_PROVIDERS__{key.upper()}": "" for key in NO_PROVIDERS})


@pytest.fixture
def registry(tmp_path):
    """An empty site."""
    site = Registry(Config(tmp_path / "site", {"providers": dict(NO_PROVIDERS)}))
    yield site
    site.close()


@pytest.fixture
def providers(registry, monkeypatch):
    """Weather and places on loopback, for `registry`, and for meshes and commands started later."""
    with MockProviders() as mock:
        registry.config.tables["providers"] = dict(mock.settings)
        for variable, value in mock.environment.items():
            monkeypatch.setenv(variable, value)
        yield mock


@pytest.fixture(scope="session")
def eval_data():
    """The folder of public evaluation data, which is not part of the repository."""
    if folder := os.environ.get("TERTULIA_EVAL_DATA"):
        return Path(folder)
    return pytest.skip("set TERTULIA_EVAL_DATA to the evaluation data")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """A test that lacks a program or data skips for users, and fails in CI."""
    report = yield
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
    return report


@pytest.fixture
async def start_mesh(tmp_path):
    """Starts a real gRPC server in this process: `mesh = await start_mesh(limits={...})`."""
    async with AsyncExitStack() as stack:

        async def start(data=tmp_path / "site", **tables):
            return await stack.enter_async_context(Mesh(data, **tables))

        yield start


@pytest.fixture
async def mesh(start_mesh):
    return await start_mesh()
