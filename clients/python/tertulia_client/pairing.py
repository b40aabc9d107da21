"""All that a client needs to reach a server."""

import ipaddress
import json
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path

MAX_FILE_BYTES = 2**20


@dataclass(frozen=True)
class Pairing:
    """What `tertulia devices add` prints. Any address but loopback always gets TLS."""

    address: str  # HOST:PORT, or those of several gateways with commas between them
    token: str = field(repr=False)
    tls: bool = False
    certificate: str = ""  # PEM; the only one to trust. Empty trusts the usual authorities.
    server_name: str = ""  # expected in the certificate, in place of the address's host
    identity: str = field(default="", repr=False)  # for mutual TLS: a key and certificate, as PEM

    @property
    def addresses(self) -> list[str]:
        return [address.strip() for address in self.address.split(",")]

    @classmethod
    def load(cls, path: str | Path) -> Pairing:
        with Path(path).open("rb") as file:
            data = file.read(MAX_FILE_BYTES)
        try:
            pairing = cls(**json.loads(data))
            for each in fields(cls):
                if type(getattr(pairing, each.name)) is not each.type:
                    raise ValueError(f"{each.name} has the wrong type")
            if not (pairing.token.isascii() and pairing.token.isprintable()):
                raise ValueError("the token has a character that no token has")
        except (RecursionError, TypeError, ValueError) as error:
            reason = str(error).removeprefix("Pairing.__init__() ")
            message = f"{path} is not a pairing from `tertulia devices add`: {reason:.200}"
            raise ValueError(message) from None
        return pairing

    def to_json(self) -> str:
        return json.dumps({k: v for k, v in asdict(self).items() if v or k != "identity"})


def is_loopback(address: str) -> bool:
    host = address.rpartition(":")[0].strip("[]")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
