"""Trouble with the data folder or with the output gives one line, and no traceback."""

import os
import resource
import shutil
import subprocess

import pytest

from tests.harness import TERTULIA, rows, tertulia


@pytest.fixture(scope="module")
def sound_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    (folder / "staff.csv").write_text("name\nAnn\nBob\n")
    rows("people", "import", folder / "staff.csv", "--data", folder / "site")
    return folder / "site"


@pytest.fixture
def site(sound_site, tmp_path):
    return shutil.copytree(sound_site, tmp_path / "site")


def only_line(done):
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    return line


def test_a_data_folder_that_is_a_file(site):
    assert "must be a folder" in only_line(tertulia("people", "list", "--data", site / "site.db"))


@pytest.mark.parametrize("start", [0, 8192])
def test_a_damaged_database_is_neither_read_nor_backed_up(site, tmp_path, start):
    data = (site / "site.db").read_bytes()
    (site / "site.db").write_bytes(data[:start].ljust(len(data), b"?"))
    for command in (["people", "list"], ["backup", tmp_path / "site.zip"]):
        assert "site.db is damaged" in only_line(tertulia(*command, "--data", site))


def test_a_damaged_graph_is_made_anew(site):
    query = "memory", "query", "ASK { ?s ?p ?o }", "--data", site
    rows(*query)
    (site / "graph/oxigraph/CURRENT").write_text("junk\n")
    assert "memory rebuild" in only_line(tertulia(*query))
    rows("memory", "rebuild", "--data", site)
    assert rows(*query) == [{"boolean": True}]


def test_a_disk_that_takes_no_more(site):
    done = subprocess.run(
        [*TERTULIA, "people", "list", "--data", site],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert "the disk is full" in only_line(done)


def test_a_reader_that_has_left_is_no_error_to_speak_of(site):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        command = [*TERTULIA, "people", "list", "--data", site]
        assert not subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE).stderr
