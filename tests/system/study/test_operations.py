import json
import socket

import pytest

from tertulia_client import v1
from tertulia_client.rpc import Fault
from tertulia_gateway.commands.backup import backup
from tertulia_gateway.commands.restore import restore
from tests.harness import files_holding, tertulia


@pytest.mark.parametrize("elsewhere", [False, True])
async def test_a_restore_brings_the_site_back_without_whoever_was_forgotten_since(
    mesh, start_mesh, recorded, command, tmp_path, elsewhere
):
    file = tmp_path / "site.zip"
    async with mesh.conversation("Zenobia") as conversation:
        await conversation.ask("I like quokkaberries.")
    await command(backup, mesh.data, file)
    await mesh.service(v1.PrivacyService).forget(v1.ForgetRequest(name="Zenobia"))
    async with mesh.conversation() as conversation:
        await conversation.ask("I live in Quito.")
    for options, cause in (({}, "--yes"), ({"yes": True}, "stop the server")):
        with pytest.raises(Fault, match=cause):
            await command(restore, mesh.data, file, **options)
    await mesh.stop()
    data = tmp_path / "new" if elsewhere else mesh.data
    await command(restore, data, file, yes=True, erasures_from=mesh.data if elsewhere else None)
    assert not files_holding(data, "Zenobia") + files_holding(data, "quokkaberr")
    assert len(list(data.glob("media/*/*"))) == 1
    async with (await start_mesh(data)).conversation() as conversation:
        assert "Amsterdam" in (await conversation.ask("Where do I live?")).reply.text


async def test_a_broken_backup_changes_nothing(mesh, command, tmp_path):
    async with mesh.conversation() as conversation:
        await conversation.ask("I live in Quito.")
    await mesh.stop()
    await command(backup, mesh.data, file := tmp_path / "site.zip")
    file.write_bytes(file.read_bytes()[:-200])
    with pytest.raises(Fault, match="not a whole backup"):
        await command(restore, mesh.data, file, yes=True)
    assert files_holding(mesh.data, "Quito")


def test_the_doctor_runs_the_models_and_finds_a_port_that_is_taken(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setenv("TERTULIA_SERVER__LISTEN", f"127.0.0.1:{taken.getsockname()[1]}")
        done = tertulia("doctor", "--json", "--data", tmp_path)
    found = {row["check"]: row["status"] for row in map(json.loads, done.stdout.splitlines())}
    assert (done.returncode, found.pop("port")) == (1, "failed")
    working = {"synthesis", "recognition", "parser", "memory", "speaker", "objects", "certificate"}
    assert working <= {check for check, status in found.items() if status == "ok"}, done.stdout
