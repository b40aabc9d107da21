from pathlib import Path

import pytest

from tertulia.mesh.config import Config, Section
from tertulia_client.rpc import Fault


class Garden(Section):
    name: str = ""
    trees: int = 0
    birds: tuple[str, ...] = ()
    plan: Path | None = None
    photos: tuple[Path, ...] = ()


def test_the_environment_overrides_the_file_and_that_the_defaults(tmp_path, monkeypatch):
    (tmp_path / "tertulia.toml").write_text('[garden]\r\ntrees = 2\r\nname = "Zoë"', "utf-8-sig")
    monkeypatch.setenv("TERTULIA_GARDEN__TREES", "3")
    config = Config.load(tmp_path, defaults='[garden]\nname = "a"\nbirds = ["wren"]')
    assert config.section("garden", Garden) == Garden(name="Zoë", trees=3, birds=("wren",))


def test_paths_start_from_the_folder_of_the_file(tmp_path):
    (tmp_path / "own.toml").write_text('[garden]\nplan = "a/b"\nphotos = ["~/c", "/d"]')
    garden = Config.load(tmp_path / "site", tmp_path / "own.toml").section("garden", Garden)
    assert (garden.plan, *garden.photos) == (tmp_path / "a/b", Path.home() / "c", Path("/d"))


@pytest.mark.parametrize("variable", ["TERTULIA_GARDEN__TREES", "TERTULIA_GARDEN__NAME__FIRST"])
def test_a_mistake_in_the_environment_names_its_variable(tmp_path, monkeypatch, variable):
    monkeypatch.setenv(variable, "many")
    with pytest.raises(Fault, match=f"^{variable}: "):
        Config.load(tmp_path, defaults='[garden]\nname = "a"').section("garden", Garden)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[garden]\ntres = 2", "garden.tres: no such setting"),
        ('[garden]\ntrees = "many"', "garden.trees: .*integer"),
        ("[Gardens]\ntrees = 2", "did you mean .garden."),
        ("[garden]\n\nname = Zoe", "line 3"),
        ("trees = 2", "trees: a setting belongs in a table"),
        pytest.param("a = " + "[" * 5000, "nested too deeply", id="deep"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, cause):
    (tmp_path / "tertulia.toml").write_text(text)
    with pytest.raises(Fault, match=f"tertulia.toml: .*{cause}"):
        Config.load(tmp_path).section("garden", Garden)
