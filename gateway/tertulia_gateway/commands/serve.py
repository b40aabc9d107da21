"""tertulia serve"""

import asyncio
import gc
import json
import signal
import sys
from typing import Annotated
from urllib.parse import quote

import typer

from tertulia.mesh import storage
from tertulia.mesh.config import Config
from tertulia_gateway.catalogue import PARTS, part_named
from tertulia_gateway.commands.site import DEFAULT_DATA, ConfigOption, DataOption, new_app
from tertulia_gateway.server import Server
from tertulia_gateway.settings import ServerSettings, load_config
from tertulia_gateway.web.server import web_server

app = new_app()


@app.command()
def serve(
    listen: Annotated[str, typer.Option(help="HOST:PORT. Any host but loopback gets TLS.")] = "",
    only: Annotated[str, typer.Option(help=f"Some of: {','.join(sorted(PARTS))}.")] = "",
    console: Annotated[str, typer.Option(help="The web console's HOST:PORT, or off.")] = "",
    config: ConfigOption = None,
    data: DataOption = DEFAULT_DATA,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False,
) -> None:
    """Run the mesh until it is interrupted."""
    settings = load_config(data, config)
    listen = listen or settings.section("server", ServerSettings).listen
    parts = {part_named(name.strip()) for name in only.split(",")} if only else PARTS
    asyncio.run(_serve(settings, listen, parts, console, as_json))


async def _serve(config: Config, listen: str, parts: set[str], console: str, as_json: bool) -> None:
    stop = asyncio.Event()
    console = console if "gateway" in parts else "off"
    async with Server(config, listen, parts) as server, web_server(server, console) as link:
        await server.warm_up()
        server.announce()
        storage.log.setLevel("INFO")
        gc.freeze()  # or every full collection would walk all that the libraries loaded
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        port = server.pairing.address.rpartition(":")[2]
        address, tls = f"{listen.rpartition(':')[0]}:{port}", server.pairing.tls
        row = {"status": "ready", "address": address, "tls": tls, "console": link}
        text = f"Tertulia is ready on {address}{' with TLS' if tls else ''}; data in {config.data}"
        if link:  # anything but a terminal may be a log, which must not get the token
            fragment = f"#token={quote(server.pairing.token)}" if sys.stdout.isatty() else ""
            text += f"\nThe console is at {link}{fragment}"
        print(json.dumps(row) if as_json else text, flush=True)
        await stop.wait()
        await server.drain()
