import pytest

from tertulia.mesh.bus import Bus
from tests.buses import BusContract


@pytest.fixture
def buses(registry):
    return registry.get(Bus), registry.get(Bus)


class TestInProcess(BusContract):
    pass
