"""Asking a public web service politely: one request at a time, spaced out, and remembered.

A turn may be planned several times while someone is still speaking, so the cache is what keeps
that from becoming several requests. It is in memory only, since it holds what people asked.
"""

import json
import logging
import threading
import time
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tertulia.mesh.config import Section
from tertulia.mesh.registry import Registry

if TYPE_CHECKING:
    import httpx


MAX_CACHED = 512
MAX_REPLY_BYTES = 4 * 1024 * 1024
REST_SECONDS = 3  # after a failure, so that planning again does not wait again
TOO_MANY_REST_SECONDS = 30
MAX_REST_SECONDS = 3600

logging.getLogger("httpx").setLevel(logging.WARNING)  # it logs each URL, and so what was asked


class ProviderSettings(Section):
    """An empty address turns that provider off."""

    forecast_url: str = "https://api.open-meteo.com/v1/forecast"
    geocoding_url: str = "https://geocoding-api.open-meteo.com/v1/search"
    nominatim_url: str = "https://nominatim.openstreetmap.org/search"
    overpass_url: str = "https://overpass-api.de/api/interpreter"
    open_meteo_key: str = ""
    # An address at which the providers can reach whoever runs this site.
    contact: str = ""
    timeout_seconds: float = 4
    # Keeps to the public servers' rate limits. Turn it off only for servers of your own.
    throttle: bool = True


class Down(Exception):
    """A provider is down, slow, turned off, or not making sense."""


class Rejected(Down):
    """A provider is up, and refuses this request."""


class Web:
    def __init__(self, registry: Registry) -> None:
        self.settings = registry.config.section("providers", ProviderSettings)
        self._registry = registry

    @cached_property
    def client(self) -> httpx.Client:
        import httpx  # slow, and a site may never ask

        agent = f"Tertulia/0.1 (self-hosted assistant; {self.settings.contact or 'no contact set'})"
        client = httpx.Client(headers={b"User-Agent": agent.encode()})
        self._registry.on_close(client.close)
        return client


class Provider[T]:
    def __init__(
        self, web: Web, url: str, read: Callable[[Any], T], *, gap: float, lifetime: float
    ) -> None:
        """`gap` is the least time between requests and `lifetime` that of an answer, in seconds."""
        self._web = web
        self._url = url
        self._read = read
        self._gap = gap if web.settings.throttle else 0
        self._lifetime = lifetime
        self._lock = threading.Lock()
        self._cache: dict[str, tuple[float, T]] = {}
        self._next_request = self._resting_until = 0.0

    def get(self, query: Mapping[str, str | int | float]) -> T:
        key = repr(query)
        if (hit := self._cache.get(key)) and hit[0] > time.monotonic():
            return hit[1]
        deadline = time.monotonic() + self._web.settings.timeout_seconds
        if not self._url or not self._lock.acquire(timeout=self._web.settings.timeout_seconds):
            raise Down
        try:
            now = time.monotonic()
            self._cache = {
                k: hit for k, hit in list(self._cache.items())[-MAX_CACHED:] if hit[0] > now
            }
            if key not in self._cache:  # else someone ahead of us asked the same
                self._cache[key] = now + self._lifetime, self._fetch(query, deadline)
            return self._cache[key][1]
        finally:
            self._lock.release()

    def _fetch(self, query: Mapping[str, str | int | float], deadline: float) -> T:
        import httpx

        now = time.monotonic()
        if now < self._resting_until or max(now, self._next_request) >= deadline:
            raise Down
        time.sleep(max(0, self._next_request - now))
        rest = REST_SECONDS
        try:
            timeout = max(deadline - time.monotonic(), 0.01)
            with self._web.client.stream("GET", self._url, params=query, timeout=timeout) as reply:
                if reply.status_code == httpx.codes.BAD_REQUEST:
                    raise Rejected
                if reply.status_code in (httpx.codes.TOO_MANY_REQUESTS, httpx.codes.FORBIDDEN):
                    asked = reply.headers.get("Retry-After", "")
                    rest = int(asked) if asked.isdecimal() else TOO_MANY_REST_SECONDS
                body = bytearray()
                for part in reply.raise_for_status().iter_bytes():
                    body += part
                    if len(body) > MAX_REPLY_BYTES or time.monotonic() > deadline:
                        raise ValueError("the reply does not end")
            return self._read(json.loads(body))
        except httpx.HTTPError, ValueError, LookupError, TypeError, AttributeError:
            self._resting_until = time.monotonic() + min(rest, MAX_REST_SECONDS)
            raise Down from None
        finally:
            self._next_request = time.monotonic() + self._gap
