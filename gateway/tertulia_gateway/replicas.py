"""Calls a part that runs elsewhere: balanced over its replicas, with deadlines and retries."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, cast

from google.protobuf.descriptor import MethodDescriptor
from grpc import StatusCode

from tertulia.mesh import telemetry
from tertulia_client.pairing import Pairing
from tertulia_client.rpc import Fault, Remote, closing, descriptor, python_name
from tertulia_gateway.settings import Calls

SHUNNED_SECONDS = 5  # for which a replica that failed is the last choice
PAUSE_SECONDS = 0.1  # once every replica has failed


@dataclass(eq=False)
class _Replica:
    remote: Remote
    calls: int = 0  # under way
    used_at: float = 0
    shunned_until: float = 0


class Replicas:
    """Every method that takes one request is safe to repeat, so any of them may be retried."""

    def __init__(self, pairings: Sequence[Pairing], settings: Calls, part: str) -> None:
        self._replicas = [_Replica(Remote(pairing, balanced=True)) for pairing in pairings]
        self._retry_seconds = settings.retry_seconds
        store = part == "store"
        self._deadline = settings.store_deadline_seconds if store else settings.deadline_seconds

    async def close(self) -> None:
        for replica in self._replicas:
            await replica.remote.close()

    def service[S](self, protocol: Callable[..., S]) -> S:
        proxies = {replica: replica.remote.service(protocol) for replica in self._replicas}
        methods = {
            python_name(method): staticmethod(self._method(method, proxies))
            for method in descriptor(protocol).methods
        }
        return cast(S, type(protocol.__name__, (), methods)())

    def _method(self, method: MethodDescriptor, proxies: dict[_Replica, Any]) -> Any:
        calls = {replica: getattr(proxy, python_name(method)) for replica, proxy in proxies.items()}

        async def unary(request: Any) -> Any:
            return await self._retried(method, lambda replica: calls[replica](request))

        async def streaming(request: Any) -> AsyncIterator[Any]:
            """It moves to another replica only until its first response has come."""
            async with AsyncExitStack() as stack:

                async def start(replica: _Replica) -> tuple[Any, AsyncIterator[Any]]:
                    responses = await stack.enter_async_context(closing(calls[replica](request)))
                    return await anext(responses, None), responses

                response, responses = await self._retried(method, start)
                while response is not None:
                    yield response
                    response = await self._in_time(anext(responses, None))

        def once(requests: Any) -> Any:
            return calls[self._choose()](requests)  # a stream of requests cannot be sent again

        return once if method.client_streaming else streaming if method.server_streaming else unary

    def _choose(self) -> _Replica:
        now = time.monotonic()
        replica = min(self._replicas, key=lambda r: (r.shunned_until > now, r.calls, r.used_at))
        replica.used_at = now
        return replica

    async def _retried[T](
        self, method: MethodDescriptor, attempt: Callable[[_Replica], Awaitable[T]]
    ) -> T:
        failed: set[_Replica] = set()
        give_up = time.monotonic() + self._retry_seconds
        while True:
            replica = self._choose()
            if replica in failed:
                await asyncio.sleep(PAUSE_SECONDS)
            try:
                with _calling(method, replica):
                    return await self._in_time(attempt(replica))
            except Fault as fault:
                if fault.code is not StatusCode.UNAVAILABLE:
                    raise
                failed.add(replica)
                replica.shunned_until = time.monotonic() + SHUNNED_SECONDS
                if len(failed) == len(self._replicas) and time.monotonic() >= give_up:
                    raise

    async def _in_time[T](self, response: Awaitable[T]) -> T:
        try:
            async with asyncio.timeout(self._deadline):
                return await response
        except TimeoutError:
            message = f"a service did not answer within {self._deadline:g} s"
            raise Fault(StatusCode.UNAVAILABLE, message) from None


@contextmanager
def _calling(method: MethodDescriptor, replica: _Replica) -> Iterator[None]:
    replica.calls += 1
    try:
        with telemetry.span(f"call {method.containing_service.name}/{method.name}") as span:
            span.set_attribute("server.address", replica.remote.address)
            yield
    finally:
        replica.calls -= 1
