import pytest

from tertulia.mesh.config import Config
from tertulia.mesh.registry import Registry
from tertulia.speech.hearing import VoiceModel


@pytest.fixture(scope="package")
def model(tmp_path_factory):
    return Registry(Config(tmp_path_factory.mktemp("site"), {})).get(VoiceModel)
