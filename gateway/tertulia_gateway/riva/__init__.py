"""NVIDIA Riva's API, served by this mesh's own recogniser and voice. It needs the `riva` extra."""

from functools import cached_property
from typing import Any

import grpc

from tertulia.mesh.registry import Registry
from tertulia.mesh.services import Admit, LocalService


class RivaFront(grpc.GenericRpcHandler):
    """Imports Riva's messages only when its API is first called."""

    def __init__(self, registry: Registry, admit: Admit) -> None:
        self._registry = registry
        self._admit = admit

    def service(self, handler_call_details: grpc.HandlerCallDetails) -> Any:
        if not handler_call_details.method.startswith("/nvidia.riva."):
            return None
        found = (handlers.service(handler_call_details) for handlers in self._handlers)
        return next(filter(None, found), None)

    @cached_property
    def _handlers(self) -> list[grpc.GenericRpcHandler]:
        from tertulia_gateway.riva.recognition import RivaSpeechRecognition
        from tertulia_gateway.riva.synthesis import RivaSpeechSynthesis

        return [self._serve(kind) for kind in (RivaSpeechRecognition, RivaSpeechSynthesis)]

    def _serve(self, kind: type) -> grpc.GenericRpcHandler:
        return LocalService(kind, lambda: kind(self._registry)).handlers(self._admit)
