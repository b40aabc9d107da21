"""What all commands share: reaching a site's services, and printing results."""

import asyncio
import inspect
import json
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import platformdirs
import typer

from tertulia.mesh import telemetry
from tertulia.mesh.config import Config
from tertulia_client import v1
from tertulia_client.pairing import Pairing
from tertulia_client.rpc import Remote, invalid
from tertulia_gateway import discovery
from tertulia_gateway.catalogue import SERVICES, Protocol
from tertulia_gateway.settings import load_config

if TYPE_CHECKING:
    from tertulia_gateway.server import Server

DEFAULT_DATA = platformdirs.user_data_path("tertulia")
DataOption = Annotated[Path, typer.Option(envvar="TERTULIA_DATA", help="The site's data folder.")]
ConfigOption = Annotated[
    Path | None, typer.Option(help="The configuration. Default: tertulia.toml in the data folder.")
]


def new_app(summary: str | None = None) -> typer.Typer:
    return typer.Typer(
        help=summary, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
    )


@dataclass
class Site:
    """The server that was named, or the one on the data folder, or else one of its own."""

    data: DataOption = DEFAULT_DATA
    config: ConfigOption = None
    connect: Annotated[
        str, typer.Option(help="A remote server: HOST:PORT, or a .json file from `devices add`.")
    ] = ""
    token: Annotated[str, typer.Option(envvar="TERTULIA_TOKEN", help="Goes with --connect.")] = ""
    certificate: Annotated[Path | None, typer.Option(help="The remote server's, as PEM.")] = None
    json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False

    async def __aenter__(self) -> Site:
        self._stack = AsyncExitStack()
        self._remotes: dict[Pairing, Remote] = {}
        self._own: Server | None = None
        self._announced = False
        telemetry.start()
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._stack.aclose()

    def settings(self) -> Config:
        return load_config(self.data, self.config)

    async def service[S](self, protocol: Callable[..., S]) -> S:
        return (await self.remote(protocol)).service(protocol)

    async def remote(self, protocol: Protocol = v1.GatewayService) -> Remote:
        part = SERVICES[protocol].part
        pairing = self.running(part) or await self._start(part)
        if pairing not in self._remotes:
            self._remotes[pairing] = await self._stack.enter_async_context(Remote(pairing))
        return self._remotes[pairing]

    def running(self, part: str) -> Pairing | None:
        if not self.connect:
            return discovery.find(self.data, part)
        if self.connect.endswith(".json"):
            try:
                return Pairing.load(self.connect)
            except ValueError as error:
                raise invalid(str(error)) from None
        if not self.token:
            raise invalid("--connect needs --token")
        trusted = self.certificate.read_text("ascii", "replace") if self.certificate else ""
        return Pairing(self.connect, self.token, bool(trusted), trusted)

    def print(self, row: dict[str, Any], text: str) -> None:
        """One result: `row` for scripts, and `text` for people."""
        print(json.dumps(row, ensure_ascii=False) if self.json else printable(text), flush=True)

    async def _start(self, part: str) -> Pairing:
        if self._own is None:
            from tertulia_gateway.server import Server  # slow to import, and often not needed

            server = Server(self.settings(), "127.0.0.1:0")
            self._own = await self._stack.enter_async_context(server)
        if part in ("gateway", "store") and not self._announced:
            self._own.announce()  # only one process can open the store, so others must find it
            self._announced = True
        return self._own.elsewhere(part) or self._own.pairing


def printable(text: str) -> str:
    """What people said stays text: it cannot send escape codes to the terminal."""
    return "".join(c if c.isprintable() or c in "\n\t" else " " for c in text)


def with_site(command: Callable[..., Awaitable[None]]) -> Callable[..., None]:
    """Turns `async def command(site, ...)` into a command that has the options of Site."""
    shared = inspect.signature(Site).parameters
    own = list(inspect.signature(command).parameters.values())[1:]

    async def run(arguments: dict[str, Any]) -> None:
        async with Site(**{name: arguments.pop(name) for name in shared}) as site:
            await command(site, **arguments)

    @wraps(command)
    def wrapper(**arguments: Any) -> None:
        asyncio.run(run(arguments))

    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *shared.values())]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {p.name: p.annotation for p in parameters}
    return wrapper
