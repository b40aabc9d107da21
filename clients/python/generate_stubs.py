"""Generates `tertulia_client.v1` from proto/: as a build hook, or run as a script."""

import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

HERE = Path(__file__).resolve().parent
PROTO = HERE.parents[1] / "proto"
PACKAGE = HERE / "tertulia_client" / "v1"


class StubsHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        generate()


def generate() -> None:
    with tempfile.TemporaryDirectory() as folder:
        contract = Path(folder, "contract")
        outputs = [f"--{kind}_out={folder}" for kind in ("python", "pyi", "grpc_python")]
        protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTO}", f"-o{contract}"]
        subprocess.run([*protoc, *outputs, *sorted(PROTO.rglob("*.proto"))], check=True)
        shutil.rmtree(PACKAGE, ignore_errors=True)
        PACKAGE.mkdir()
        for stub in Path(folder, "tertulia", "v1").iterdir():
            # The client installs without the `tertulia` package, so the stubs move into its own.
            code = stub.read_text("utf-8").replace("from tertulia.v1 ", "from tertulia_client.v1 ")
            (PACKAGE / stub.name).write_text(code, "utf-8")
        files = FileDescriptorSet.FromString(contract.read_bytes()).file
    lines = ["from collections.abc import AsyncIterator", "from typing import Protocol"]
    lines += [line for file in files for line in exports(file)]
    lines += [line for file in files for line in protocols(file)]
    (PACKAGE / "__init__.py").write_text("\n".join(lines) + "\n", "utf-8")


def exports(file: FileDescriptorProto) -> Iterator[str]:
    """Every message, enum and enum value, under one roof."""
    names = [message.name for message in file.message_type]
    for enum in file.enum_type:
        names += [enum.name, *(value.name for value in enum.value)]
    for name in names:
        yield f"from .{Path(file.name).stem}_pb2 import {name} as {name}"


def protocols(file: FileDescriptorProto) -> Iterator[str]:
    """The shape that a service has in Python, whether it is in process or by address."""
    for service in file.service:
        yield f"class {service.name}(Protocol):"
        for method in service.method:
            takes, gives = (t.rpartition(".")[2] for t in (method.input_type, method.output_type))
            if method.client_streaming:
                takes = f"AsyncIterator[{takes}]"
            if method.server_streaming:
                gives = f"AsyncIterator[{gives}]"
            define = "def" if method.server_streaming else "async def"
            name = re.sub(r"(?<=.)(?=[A-Z])", "_", method.name).lower()
            yield f"    {define} {name}(self, request: {takes}, /) -> {gives}: ..."


if __name__ == "__main__":
    generate()
