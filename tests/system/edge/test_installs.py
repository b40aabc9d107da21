"""The two packages, built and installed as users do it, and run outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness import serving

pytestmark = pytest.mark.timeout(900)  # every dependency may have to be downloaded

ROOT = Path(__file__).parents[3]
CLEAN = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
ASK = """
import asyncio, sys
from tertulia_client import v1
from tertulia_client.conversation import Conversation
from tertulia_client.pairing import Pairing
from tertulia_client.rpc import Remote

async def main():
    async with Remote(Pairing(*sys.argv[1:])) as remote:
        async with Conversation(remote, output=v1.OUTPUT_TEXT) as conversation:
            print((await conversation.ask("Goodbye.")).reply.text)

asyncio.run(main())
"""


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, env=CLEAN, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def install(package, folder, *options):
    """From a clone, so that the build leaves this checkout alone."""
    run("git", "clone", "--quiet", ROOT, "clone", cwd=folder)
    run(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=folder)
    pip = [sys.executable, "-m", "pip", "--python", folder / "venv/bin/python", "install", *options]
    run(*pip, "--constraint", ROOT / "constraints.txt", package, cwd=folder)
    return folder / "venv"


def test_the_client_installs_alone_in_under_40_mb(tmp_path):
    venv = install("./clone/clients/python", tmp_path)
    assert sum(file.lstat().st_size for file in venv.rglob("*")) < 40_000_000
    with serving(tmp_path / "site", "--only", "gateway") as server:
        reply = run(
            venv / "bin/python", "-c", ASK, server.address, server.pairing.token, cwd=tmp_path
        )
    assert reply == "Goodbye.\n"


def test_an_install_from_git_runs_the_demo(tmp_path):
    venv = install(f"git+file://{tmp_path}/clone", tmp_path, "--no-compile")
    printed = run(venv / "bin/tertulia", "demo", "--data", "site", cwd=tmp_path)
    assert "Amsterdam" in printed.split("after a restart")[1]
