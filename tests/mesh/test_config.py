import pytest

from tertulia.mesh.config import Config, Section
from tertulia_client.rpc import Fault


class Garden(Section):
    name: str = ""
    trees: int = 0
    birds: tuple[str, ...] = ()


def test_the_environment_overrides_the_file_and_that_the_defaults(tmp_path, monkeypatch):
    (tmp_path / "tertulia.toml").write_text('[garden]\r\ntrees = 2\r\nname = "Zoë"', "utf-8-sig")
    monkeypatch.setenv("TERTULIA_GARDEN__TREES", "3")
    config = Config.load(tmp_path, defaults='[garden]\nname = "a"\nbirds = ["wren"]')
    assert config.section("garden", Garden) == Garden(name="Zoë", trees=3, birds=("wren",))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[garden]\ntres = 2", "garden.tres: no such setting"),
        ('[garden]\ntrees = "many"', "garden.trees: .*integer"),
        ("[Gardens]\ntrees = 2", "did you mean .garden."),
        ("[garden]\n\nname = Zoe", "line 3"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, cause):
    (tmp_path / "tertulia.toml").write_text(text)
    with pytest.raises(Fault, match=f"tertulia.toml: .*{cause}"):
        Config.load(tmp_path).section("garden", Garden)
