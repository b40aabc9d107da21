"""Files that hold secrets."""

import os
import tempfile
from pathlib import Path

from tertulia.mesh.config import Config
from tertulia_gateway.settings import ServerSettings


def access_folder(config: Config) -> Path:
    """Where the tokens and the certificate are. The processes of one site share them."""
    return config.section("server", ServerSettings).access or config.data


def write_private(path: Path, text: str) -> None:
    """Only its owner can read it, and a reader never sees half of it."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(path)
