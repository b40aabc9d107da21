"""Builds the SDKs as their users would, and runs their examples."""

import asyncio
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
CPP, JAVA = ROOT / "clients/cpp", ROOT / "clients/java"
QUICK_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


@pytest.fixture(scope="session")
def examples():
    """The command of each."""
    for name in ("cmake", "ninja", "grpc_cpp_plugin", "mvn", "java"):
        shutil.which(name) or pytest.skip(f"install {name}; see .ci/install/polyglot.sh")
    subprocess.run(["cmake", "-S", CPP, "-B", CPP / "build", "-G", "Ninja"], check=True)
    maven = os.environ | {"MAVEN_OPTS": " ".join(QUICK_JVM)}
    with subprocess.Popen(["mvn", "-B", "-q", "-f", JAVA, "package"], env=maven) as java_build:
        subprocess.run(["cmake", "--build", CPP / "build", "-j", "2"], check=True)
    assert java_build.returncode == 0
    java = ["java", *QUICK_JVM, "-cp", JAVA / "target/tertulia.jar"]
    return {
        "timer": [sys.executable, ROOT / "examples/timer.py"],
        **{name: [CPP / "build" / name] for name in ("chat", "listen", "navigation")},
        **{n: [*java, JAVA / f"examples/{n}.java"] for n in ("Chat", "Glossary", "MarkerVision")},
    }


@pytest.fixture
async def start(examples, tmp_path):
    """`await start("chat", pairing, "Ann")` gives a process, which is killed after the test."""
    processes = []

    async def start(name, pairing, *arguments, **environment):
        file = tmp_path / f"{len(processes)}.json"
        file.write_text(pairing.to_json())
        process = await asyncio.create_subprocess_exec(
            *examples[name],
            file,
            *arguments,
            env=os.environ | environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        processes.append(process)
        return process

    yield start
    for process in processes:
        with suppress(ProcessLookupError):
            process.kill()
        print(await process.communicate())
