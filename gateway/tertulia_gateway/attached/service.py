"""ComponentService: gives each component's stream to its guest, new or resumed."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import suppress

from grpc import StatusCode

from tertulia.dataflow.library import Library
from tertulia.dataflow.offered import with_offers
from tertulia.mesh.agenda import Repertoire
from tertulia.mesh.registry import Registry
from tertulia_client import v1
from tertulia_client.rpc import Fault, invalid
from tertulia_gateway.access.tokens import Caller, Tokens, caller
from tertulia_gateway.attached.guest import MAX_PRIORITY, Guest, check
from tertulia_gateway.attached.offers import Guests
from tertulia_gateway.settings import Limits

DECLARE_WITHIN_SECONDS = 10
TOKEN_CHECK_SECONDS = 0.5
MAX_GUESTS = 64
RESERVED = {"gateway", "executor", "agenda", "device"}

log = logging.getLogger(__name__)


class Components:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._guests = registry.get(Guests)
        self._repertoire = registry.get(Repertoire)
        self._tokens = registry.get(Tokens)
        self._resume_seconds = registry.config.section("limits", Limits).resume_seconds
        self._stopping = False

    async def attach(
        self, requests: AsyncIterator[v1.AttachRequest]
    ) -> AsyncIterator[v1.AttachResponse]:
        requests = aiter(requests)
        first = None
        with suppress(TimeoutError):
            async with asyncio.timeout(DECLARE_WITHIN_SECONDS):
                first = await anext(requests, None)
        if first is None or not first.HasField("declaration"):
            raise invalid("the first request must be a Declaration")
        owner = caller.get()
        guest = await self._welcome(first.declaration, owner)
        guest.call = call = object()
        mailbox, changed = guest.mailbox, guest.mailbox.changed
        reader = asyncio.create_task(self._read(requests, guest))
        reader.add_done_callback(lambda _: changed.set())
        checked = time.monotonic()
        try:
            yield v1.AttachResponse(attached=v1.Attached(attachment_id=mailbox.id))
            while guest.call is call:
                if time.monotonic() - checked > TOKEN_CHECK_SECONDS:
                    checked = time.monotonic()
                    if not self._tokens.valid(owner):
                        self._dismiss(guest)
                        raise Fault(StatusCode.UNAUTHENTICATED, "the token was revoked")
                if reader.done():
                    raise reader.result()
                if response := mailbox.take():
                    yield response
                elif self._stopping:
                    raise Fault(StatusCode.UNAVAILABLE, "the gateway is stopping")
                else:
                    changed.clear()
                    with suppress(TimeoutError):
                        async with asyncio.timeout(TOKEN_CHECK_SECONDS):
                            await changed.wait()
            raise Fault(StatusCode.ABORTED, f"another component has attached as {guest.name}")
        finally:
            reader.cancel()
            if guest.call is call:
                mailbox.disconnect()
                later = asyncio.get_running_loop().call_later
                guest.giving_up = later(self._resume_seconds, self._dismiss, guest)

    def suspend(self) -> None:
        """Ends each stream once it has sent what is waiting."""
        self._stopping = True
        for guest in self._guests.named.values():
            guest.mailbox.changed.set()

    async def _read(self, requests: AsyncIterator[v1.AttachRequest], guest: Guest) -> Fault:
        try:
            async for request in requests:
                await guest.receive(request)
        except Fault as fault:
            return fault
        return Fault(StatusCode.UNAVAILABLE, "the component has stopped sending")

    async def _welcome(self, declaration: v1.Declaration, owner: Caller) -> Guest:
        check(declaration)
        name, guests = declaration.name, self._guests.named
        if declaration.functions:
            library = await asyncio.to_thread(self._registry.get, Library)
            await asyncio.to_thread(with_offers, library, declaration.functions)
        self._check_site(declaration, owner)
        guest = guests.setdefault(name, Guest(name, owner.name))
        if guest.giving_up:
            guest.giving_up.cancel()
        guest.mailbox.connect(declaration)
        declaration.attachment_id, declaration.handled_sequence = "", 0
        if declaration != guest.declaration:
            guest.declaration = declaration
            self._repertoire.admit(name, *guest.installation())
        return guest

    def _check_site(self, declaration: v1.Declaration, owner: Caller) -> None:
        name, guests = declaration.name, self._guests.named
        if name in guests:
            if guests[name].owner != owner.name:
                raise Fault(StatusCode.PERMISSION_DENIED, f"another token holds the name {name}")
        elif name in RESERVED or name in self._repertoire.components:
            raise invalid(f"the site has its own component called {name}")
        elif len(guests) >= MAX_GUESTS:
            raise Fault(StatusCode.RESOURCE_EXHAUSTED, f"{MAX_GUESTS} components are attached")
        for function in declaration.functions:
            if (other := self._guests.offering(function.name)) and other.name != name:
                raise invalid(f"{other.name} already offers {function.name}")
        for intention in declaration.intentions:
            known = self._repertoire.configured.get(intention)
            if known and known.priority > MAX_PRIORITY:
                raise invalid(f"the intention {intention} has a priority above {MAX_PRIORITY}")

    def _dismiss(self, guest: Guest) -> None:
        log.warning("the component %s has gone", guest.name)
        guest.call = None
        guest.mailbox.disconnect()
        del self._guests.named[guest.name]
        self._repertoire.dismiss(guest.name)
