"""A network link that tests can break."""

import asyncio
from contextlib import suppress


class Cable:
    """A loopback proxy that can stall and be cut."""

    def __init__(self, target):
        self.target = target
        self.flowing = asyncio.Event()
        self.flowing.set()
        self._ends = []

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._connect, "127.0.0.1", 0)
        self.address = f"127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *error):
        self.cut()
        self._server.close()

    def cut(self):
        for end in self._ends:
            end.transport.abort()
        self.flowing.set()

    async def _connect(self, reader, writer):
        try:
            far_reader, far_writer = await asyncio.open_connection(*self.target.split(":"))
        except OSError:
            return writer.close()
        self._ends += [writer, far_writer]
        return await asyncio.gather(self._pump(reader, far_writer), self._pump(far_reader, writer))

    async def _pump(self, reader, writer):
        with suppress(OSError):
            while data := await reader.read(65536):
                await self.flowing.wait()
                if not writer.is_closing():
                    writer.write(data)
        writer.close()
