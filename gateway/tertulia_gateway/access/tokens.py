"""The admin token, and the tokens of paired devices."""

import hashlib
import json
import re
import secrets
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from grpc import StatusCode

from tertulia.mesh.reading import read_text
from tertulia.mesh.registry import Registry
from tertulia_client import v1
from tertulia_client.rpc import Fault, invalid
from tertulia_gateway.access.files import access_folder, write_private

FORMAT = 1
ADMIN = "admin"


@dataclass(frozen=True)
class Caller:
    name: str
    role: v1.Role
    token_hash: str

    def require(self, role: v1.Role) -> None:
        if self.role < role:
            needed = v1.Role.Name(role).removeprefix("ROLE_").lower()
            raise Fault(StatusCode.PERMISSION_DENIED, f"this needs the {needed} role")


caller: ContextVar[Caller] = ContextVar("caller")  # of the call that is being served


def new_token() -> str:
    return secrets.token_hex(32)


def admin_token(data: Path) -> str:
    """The file `token` in the data folder, which is made on first use."""
    path = data / "token"
    if not path.exists():
        with FileLock(data / "access.lock"):
            if not path.exists():
                write_private(path, new_token())
    if not (token := read_text(path).strip()):
        raise invalid(f"{path} is empty; delete it to get a new token")
    if not (token.isascii() and token.isprintable()):
        raise invalid(f"{path}: a token is one line of ASCII; delete it to get a new one")
    return token


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


class Tokens:
    def __init__(self, registry: Registry) -> None:
        registry.config.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._data = access_folder(registry.config)
        self.admin = admin_token(self._data)
        self._admin = Caller(ADMIN, v1.ROLE_ADMIN, _hash(self.admin))
        self._path = self._data / "devices.json"

    def authenticate(self, authorization: str) -> Caller:
        """Whoever sent this `authorization` header."""
        scheme, _, token = authorization.partition(" ")
        sent = _hash(token.strip())
        if scheme.lower() == "bearer":
            if secrets.compare_digest(sent, self._admin.token_hash):
                return self._admin
            for device in self.devices():
                if secrets.compare_digest(sent, device.token_hash):
                    return device
        raise Fault(StatusCode.UNAUTHENTICATED, "the token is missing, wrong or revoked")

    def valid(self, known: Caller) -> bool:
        return known == self._admin or known in self.devices()

    def devices(self) -> list[Caller]:
        """Read afresh, since another process on this folder may have changed them."""
        if not self._path.exists():
            return []
        try:
            stored = json.loads(self._path.read_bytes())
            if stored["format"] <= FORMAT:
                return [Caller(**device) for device in stored["devices"]]
            problem = "was written by a newer Tertulia"
        except KeyError, TypeError, ValueError:
            problem = "is damaged; delete it, and pair the devices again"
        raise Fault(StatusCode.FAILED_PRECONDITION, f"{self._path} {problem}")

    def add(self, name: str, role: v1.Role) -> str:
        if not re.fullmatch(r"[\w.-]{1,64}", name):
            raise invalid("a device's name has up to 64 letters, digits, dots, - and _")
        token = new_token()
        with FileLock(self._data / "access.lock"):
            devices = self.devices()
            if name in {ADMIN, *(device.name for device in devices)}:
                raise Fault(StatusCode.ALREADY_EXISTS, f"the name {name} is taken")
            self._save([*devices, Caller(name, role, _hash(token))])
        return token

    def revoke(self, name: str) -> None:
        with FileLock(self._data / "access.lock"):
            devices = self.devices()
            if name not in {device.name for device in devices}:
                raise Fault(StatusCode.NOT_FOUND, f"no device is called {name}")
            self._save([device for device in devices if device.name != name])

    def _save(self, devices: list[Caller]) -> None:
        stored = {"format": FORMAT, "devices": [vars(device) for device in devices]}
        write_private(self._path, json.dumps(stored, indent=2))
