"""The web server's port. What serves it is loaded only when someone first connects."""

import asyncio
import logging
import pkgutil
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from tertulia.mesh import telemetry
from tertulia.mesh.config import Section
from tertulia_client.pairing import is_loopback
from tertulia_client.rpc import invalid
from tertulia_gateway.server import Server
from tertulia_gateway.web.latency import recent_latency

log = logging.getLogger(__name__)


class ConsoleSettings(Section):
    listen: str = "127.0.0.1:7601"  # or "off"
    hosts: list[str] = []  # noqa: RUF012  # further names under which browsers reach it


@asynccontextmanager
async def web_server(mesh: Server, listen: str = "") -> AsyncIterator[str | None]:
    """Gives the console's link, or None if there is no console. The mesh runs either way."""
    settings = mesh.registry.config.section("console", ConsoleSettings)
    listen = listen or settings.listen
    if listen == "off" or mesh.elsewhere("gateway") or not (listener := _bind(listen)):
        yield None
        return
    recent_latency()
    host, tls = listen.rpartition(":")[0], not is_loopback(listen)
    own = [socket.gethostname(), f"{socket.gethostname()}.local"] if tls else []
    wanted, stop = asyncio.Event(), asyncio.Event()
    loop = asyncio.get_running_loop()

    def wake() -> None:
        loop.remove_reader(listener)
        wanted.set()

    async def serve() -> None:
        await wanted.wait()
        try:
            if not stop.is_set():
                run = await asyncio.to_thread(pkgutil.resolve_name, f"{__package__}.app:run")
                await run(mesh, listener, tls, [host, *own, *settings.hosts], stop)
        except Exception as error:
            telemetry.log_failure("the web server", error)
        finally:
            listener.close()

    loop.add_reader(listener, wake)
    serving = asyncio.create_task(serve())
    shown = "localhost" if host in ("0.0.0.0", "[::]") else host
    try:
        yield f"{'https' if tls else 'http'}://{shown}:{listener.getsockname()[1]}/"
    finally:
        stop.set()
        if not wanted.is_set():
            wake()
        await serving


def _bind(listen: str) -> socket.socket | None:
    """On a free port if the one that was asked for is taken."""
    host, _, port = listen.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16):
        raise invalid(f"the console's {listen!r} is not an address such as 127.0.0.1:7601, or off")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for number in (int(port), 0):
        try:
            listener = socket.create_server((host.strip("[]"), number), family=family)
        except OSError as error:
            reason = error.strerror
        else:
            # Or each response would wait 40 ms for the acknowledgement of its headers.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    log.warning("the console is off: cannot listen on %s: %s", listen, reason)
    return None
