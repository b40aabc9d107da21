"""Pipecat and faster-whisper, in an environment of their own that is set up on first use."""

import json
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path
from typing import Any

from tertulia.mesh.config import Config
from tertulia.mesh.models import Models, ModelSettings
from tertulia.mesh.registry import Registry

# grpcio-tools lets Pipecat call our recogniser from the .proto files alone.
REQUIREMENTS = [
    "pipecat-ai[whisper,piper]==1.15.0",
    "faster-whisper==1.2.1",
    "grpcio-tools",
    "safetensors",
]
HOME = ModelSettings().cache / "benchmark-peers"


def site(**speech: Any) -> Registry:
    """For the services that keep no data, with these settings."""
    return Registry(Config(Path(tempfile.gettempdir()), {"speech": speech}))


def run_peer(script: str, job: dict[str, Any]) -> Any:
    """Runs one of the `peers/` scripts, which read a job and print their results as JSON."""
    python, installed = HOME / "venv/bin/python", HOME / "installed"
    if not installed.exists() or installed.read_text() != repr(REQUIREMENTS):
        venv.create(HOME / "venv", with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *REQUIREMENTS], check=True)
        installed.write_text(repr(REQUIREMENTS))
    # A peer gets its own defaults, not the limit on threads that importing tertulia sets.
    ours = "PYTHONPATH", "OPENBLAS_NUM_THREADS"
    environment = {name: value for name, value in os.environ.items() if name not in ours}
    done = subprocess.run(
        [python, Path(__file__).with_name("peers") / script],
        input=json.dumps(job, default=str).encode(),
        env=environment,
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(done.stdout)


def ctranslate2_model(size: str) -> Path:
    """The same weights as ours, in faster-whisper's format."""
    target = HOME / f"whisper-{size}"
    if not (target / "tokenizer.json").exists():
        print(f"Converting whisper-{size} for faster-whisper", file=sys.stderr)
        source = site().get(Models).folder(f"whisper-{size}")
        run_peer("convert_whisper.py", {"source": source, "target": target})
    return target
