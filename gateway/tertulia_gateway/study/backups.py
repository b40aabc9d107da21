"""A site in one zip file, and back. The knowledge graph is left out, and derived again."""

import json
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from grpc import StatusCode

from tertulia.mesh.config import Config
from tertulia.mesh.registry import Registry
from tertulia.mesh.storage import DAMAGED, storage_faults
from tertulia.store.database import FILE, Database
from tertulia_client.rpc import Fault, invalid
from tertulia_gateway.privacy.erasure import Eraser

FORMAT = 1
MANIFEST = "backup.json"
# A site that has its own keeps them, so that a restore never brings back a revoked device.
SETUP = ("token", "devices.json", "certificate.pem", "key.pem", "tertulia.toml")
# What zipfile, json and sqlite3 raise for a file that is cut short, altered or something else.
BROKEN = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    sqlite3.DatabaseError,
    KeyError,
    TypeError,
    ValueError,
)


def copy_database(data: Path, target: Path) -> None:
    """As of one moment, whether or not a server is writing to it."""
    if not (data / FILE).exists():
        raise Fault(StatusCode.NOT_FOUND, f"{data} holds no site")
    with (
        storage_faults(),
        closing(sqlite3.connect(data / FILE)) as site,
        closing(sqlite3.connect(target)) as copy,
    ):
        site.backup(copy)
        if not _is_sound(copy):  # pages are copied unread
            raise invalid(f"{data / FILE} {DAMAGED}")


def _is_sound(database: sqlite3.Connection) -> bool:
    return bool(database.execute("PRAGMA quick_check(1)").fetchone() == ("ok",))


def back_up(data: Path, file: Path) -> None:
    if file.exists():
        raise Fault(StatusCode.ALREADY_EXISTS, f"{file} exists already")
    if not file.parent.is_dir():
        raise invalid(f"there is no folder {file.parent}")
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        database, draft = Path(folder, FILE), Path(folder, "draft.zip")
        copy_database(data, database)
        with zipfile.ZipFile(
            draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as archive:
            archive.writestr(MANIFEST, json.dumps({"format": FORMAT}))
            archive.write(database, FILE)
            for path in (*(data / name for name in SETUP), *data.glob("media/*/*")):
                with suppress(FileNotFoundError):  # not there, or erased meanwhile
                    archive.write(path, path.relative_to(data), zipfile.ZIP_STORED)
        draft.rename(file)


def restore(file: Path, data: Path, erasures_from: Path) -> None:
    """Replaces the site's store. Whoever has been forgotten since the backup is forgotten again."""
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with (
            storage_faults(),
            FileLock(data / "store.lock", blocking=False),
            tempfile.TemporaryDirectory(dir=data) as folder,
        ):
            staged = Path(folder)
            _unpack(file, staged)
            _erase_again(staged, _erasures(erasures_from))
            shutil.rmtree(data / "graph", ignore_errors=True)
            for name in (f"{FILE}-wal", f"{FILE}-shm", "media"):
                if (data / name).exists():
                    (data / name).rename(staged / f"replaced-{name}")
            for name in (FILE, "media", *(name for name in SETUP if not (data / name).exists())):
                if (staged / name).exists():
                    (staged / name).replace(data / name)
    except Timeout:
        raise Fault(StatusCode.FAILED_PRECONDITION, f"stop the server on {data} first") from None


def _unpack(file: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(file) as archive:
            with archive.open(MANIFEST) as manifest:
                if json.loads(manifest.read(1000))["format"] > FORMAT:
                    raise invalid(f"{file} was made by a newer Tertulia")
            if sum(each.file_size for each in archive.infolist()) > shutil.disk_usage(folder).free:
                raise Fault(StatusCode.RESOURCE_EXHAUSTED, f"{file} does not fit on this disk")
            archive.extractall(folder)
        with closing(sqlite3.connect(folder / FILE)) as database:
            database.execute("SELECT * FROM formats")
            if not _is_sound(database):
                raise sqlite3.DatabaseError
    except BROKEN:
        raise invalid(f"{file} is not a whole backup of Tertulia") from None


def _erasures(data: Path) -> list[tuple[str, str]]:
    if not (data / FILE).exists():
        return []
    try:
        with closing(sqlite3.connect(data / FILE)) as site:
            return site.execute("SELECT time, person_ids FROM erasures").fetchall()
    except sqlite3.DatabaseError as error:
        advice = "move it away to restore without its list of erasures"
        raise invalid(f"{data / FILE} cannot be read ({error}); {advice}") from None


def _erase_again(folder: Path, erasures: list[tuple[str, str]]) -> None:
    with closing(Registry(Config(folder, {}))) as registry:
        eraser, database = registry.get(Eraser), registry.get(Database)
        applied = set(database.sql.execute("SELECT time, person_ids FROM erasures"))
        for time, person_ids in sorted(set(erasures) - applied):
            for person_id in json.loads(person_ids):
                try:
                    eraser.forget(person_id)
                except Fault as fault:
                    if fault.code is not StatusCode.NOT_FOUND:  # they came after the backup
                        raise
            with database.transaction() as sql:
                sql.execute("INSERT INTO erasures VALUES (?, ?, 1)", [time, person_ids])
