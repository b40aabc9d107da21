"""A service in this process: built on first use, traced, and served over gRPC."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from typing import Any, cast

import grpc
from google.protobuf import message_factory
from google.protobuf.descriptor import MethodDescriptor
from opentelemetry import context as trace_context
from opentelemetry import trace

from tertulia.mesh import telemetry
from tertulia.mesh.storage import storage_faults
from tertulia_client.rpc import Fault, call_shape, closing, descriptor, python_name

MAX_REASON_CHARACTERS = 600  # it may quote a request, and travels in a header of 8 KiB
Context = grpc.aio.ServicerContext[Any, Any]
Admit = Callable[[MethodDescriptor, Context], None]  # raises a Fault to refuse a call


class LocalService[S]:
    def __init__(self, protocol: Callable[..., S], build: Callable[[], S]) -> None:
        self.descriptor = descriptor(protocol)
        self._build = build
        self._building: asyncio.Future[S] | None = None
        methods = {python_name(m): staticmethod(self._method(m)) for m in self.descriptor.methods}
        self.proxy = cast(S, type(protocol.__name__, (), methods)())

    @property
    def built(self) -> S | None:
        building = self._building
        done = building and building.done() and not building.cancelled()
        return building.result() if building and done and not building.exception() else None

    async def ready(self) -> S:
        """The implementation, with its models loaded. If it could not be built, the reason."""
        self._building = self._building or asyncio.ensure_future(asyncio.to_thread(self._load))
        if self._building.done():
            return self._building.result()
        return await asyncio.shield(self._building)

    def _load(self) -> S:
        with storage_faults():
            return self._build()

    def handlers(self, admit: Admit) -> grpc.GenericRpcHandler:
        handlers = {m.name: self._handler(m, admit) for m in self.descriptor.methods}
        return grpc.method_handlers_generic_handler(self.descriptor.full_name, handlers)

    def _method(self, method: MethodDescriptor) -> Callable[[Any], Any]:
        name = python_name(method)

        async def unary(request: Any) -> Any:
            call = getattr(await self.ready(), name)
            with _observed(method) as span, trace.use_span(span, False, False, False):
                return await call(request)

        async def streaming(request: Any) -> AsyncIterator[Any]:
            call = getattr(await self.ready(), name)
            # Its span is never the current one: a generator may be closed from another task.
            with _observed(method):
                async with closing(call(request)) as responses:
                    async for response in responses:
                        yield response

        return streaming if method.server_streaming else unary

    def _handler(self, method: MethodDescriptor, admit: Admit) -> Any:
        call = getattr(self.proxy, python_name(method))

        async def handle(request: Any, context: Context) -> Any:
            headers = dict(context.invocation_metadata() or ())
            trace_context.attach(telemetry.parent(str(headers.get("traceparent", ""))))
            try:
                admit(method, context)
                if not method.server_streaming:
                    return await call(request)
                async with closing(call(request)) as responses:
                    async for response in responses:
                        await context.write(response)
            except Fault as fault:
                await context.abort(fault.code, str(fault)[:MAX_REASON_CHARACTERS])
            except grpc.aio.BaseError:
                raise asyncio.CancelledError from None  # the caller has gone

        return getattr(grpc, f"{call_shape(method)}_rpc_method_handler")(
            handle,
            message_factory.GetMessageClass(method.input_type).FromString,
            lambda response: response.SerializeToString(),
        )


@contextmanager
def _observed(method: MethodDescriptor) -> Iterator[trace.Span]:
    """Traces and times a call, and turns a bug in it into the Fault that a remote caller gets."""
    name = f"{method.containing_service.name}/{method.name}"
    span = telemetry.tracer.start_span(name, kind=trace.SpanKind.SERVER)
    started = time.perf_counter()
    status = grpc.StatusCode.CANCELLED
    try:
        with storage_faults():
            yield span
        status = grpc.StatusCode.OK
    except Fault as fault:
        status = fault.code
        raise
    except Exception as error:
        status = grpc.StatusCode.INTERNAL
        telemetry.log_failure(name, error)
        raise Fault(status, f"{name} failed with {type(error).__name__}; see its log") from error
    finally:
        span.set_attribute("rpc.grpc.status_code", status.value[0])
        if status not in (grpc.StatusCode.OK, grpc.StatusCode.CANCELLED):
            span.set_status(trace.StatusCode.ERROR, status.name)
        span.end()
        telemetry.call_duration.record(time.perf_counter() - started, {"method": name})
