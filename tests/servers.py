"""Real servers for tests and benchmarks, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

NATS_IMAGE = "nats:2.15-alpine"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def dead_end():
    """An address that refuses every connection, and that nobody else can take meanwhile."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def program(name):
    return shutil.which(name) or pytest.skip(f"install {name}; see .ci/install/cluster.sh")


class Nats:
    """NATS with JetStream: in a container where a Docker engine runs, or else a local program."""

    def __init__(self, *options):
        self.port = free_port()
        self.url = f"nats://127.0.0.1:{self.port}"
        self._options = [str(option) for option in options]
        self._files = [option for option in options if isinstance(option, Path)]
        self._docker = "DOCKER_HOST" in os.environ or Path("/var/run/docker.sock").exists()

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        self.folder = Path(self._folder.name)
        self.start()
        return self

    def __exit__(self, *error):
        self.kill()
        self._folder.cleanup()

    def start(self):
        if self._docker:
            from testcontainers.core.container import DockerContainer

            self._container = DockerContainer(NATS_IMAGE, command=["-js", *self._options])
            self._container.ports["4222"] = "127.0.0.1", self.port
            for file in self._files:
                self._container.with_volume_mapping(file, str(file))
            self._container.start()
        else:
            place = ["-a", "127.0.0.1", "-p", str(self.port), "-sd", self.folder]
            command = [program("nats-server"), "-js", *place, *self._options]
            self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL)

    def kill(self):
        if self._docker:
            self._container.stop(force=True)
        else:
            self._process.kill()
            self._process.wait()
