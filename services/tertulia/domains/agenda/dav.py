"""The few requests of CalDAV (RFC 4791) that keeping a copy in step takes."""

from collections.abc import Iterator, Sequence
from urllib.parse import quote, unquote
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import httpx
from grpc import StatusCode

from tertulia_client.rpc import Fault, invalid

SPACES = {"d": "DAV:", "c": "urn:ietf:params:xml:ns:caldav"}
XMLNS = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in SPACES.items())
TIMEOUT_SECONDS = 20
BATCH = 100


class Refused(Exception):
    """The server will not take one event. Others may still go."""


class Collection:
    """Resources are named by their path, without percent escapes."""

    def __init__(self, url: str, username: str, password: str) -> None:
        self.url = _checked(url)
        self._http = httpx.Client(
            auth=(username, password) if username else None,
            timeout=TIMEOUT_SECONDS,
            follow_redirects=True,
            trust_env=self.url.scheme == "https",  # a proxy must not see a password in the clear
            event_hooks={"request": [lambda request: _checked(str(request.url))]},
        )

    def close(self) -> None:
        self._http.close()

    def discover(self) -> str:
        """The address of the calendar, given that of the calendar, the account or the server."""
        url = self.url
        for pointer in ("d:current-user-principal", "c:calendar-home-set"):
            for _, found in self._properties(url, 0, "d:resourcetype", pointer):
                if found.find(".//c:calendar", SPACES) is not None:
                    return str(url)
                url = url.join(found.findtext(f".//{pointer}/d:href", "", SPACES))
        calendars = [
            str(url.join(href))
            for href, found in self._properties(
                url, 1, "d:resourcetype", "c:supported-calendar-component-set"
            )
            if found.find(".//c:calendar", SPACES) is not None
            and "VEVENT"
            in ([c.get("name") for c in found.findall(".//c:comp", SPACES)] or ["VEVENT"])
        ]
        if len(calendars) != 1:
            choices = f"; give one of {', '.join(calendars)}" if calendars else ""
            raise invalid(f"this account has {len(calendars)} calendars{choices}")
        return calendars[0]

    def versions(self) -> dict[str, str]:
        """Each resource's ETag."""
        found = self._properties(self.url, 1, "d:getetag")
        tags = {self._path(href): each.findtext(".//d:getetag", "", SPACES) for href, each in found}
        if not tags:  # even an empty calendar lists itself, and silence must not empty ours
            raise _unavailable("it did not list the calendar")
        home = self.url.path.rstrip("/")
        return {path: tag for path, tag in tags.items() if path.rstrip("/") != home}

    def fetch(self, paths: Sequence[str]) -> Iterator[tuple[str, str, bytes]]:
        """Path, ETag and content."""
        for start in range(0, len(paths), BATCH):
            hrefs = "".join(
                f"<d:href>{escape(quote(p))}</d:href>" for p in paths[start : start + BATCH]
            )
            wanted = "<d:prop><d:getetag/><c:calendar-data/></d:prop>"
            body = f"<c:calendar-multiget {XMLNS}>{wanted}{hrefs}</c:calendar-multiget>"
            for href, found in self._multistatus("REPORT", self.url, 1, body):
                if text := found.findtext(".//c:calendar-data", "", SPACES):
                    yield (
                        self._path(href),
                        found.findtext(".//d:getetag", "", SPACES),
                        text.encode(),
                    )

    def store(self, path: str, version: str, text: str | None) -> str | None:
        """Writes, or deletes, only the version that we know. None if there is another by now."""
        headers = {"If-Match": version} if version else {"If-None-Match": "*"}
        headers["Content-Type"] = "text/calendar; charset=utf-8"
        url = self.url.copy_with(path=quote(path))
        response = self._request("DELETE" if text is None else "PUT", url, headers, text or "")
        if response.status_code == httpx.codes.PRECONDITION_FAILED:
            return None
        if not response.is_success and (text or response.status_code != httpx.codes.NOT_FOUND):
            raise Refused(f"the server answered {response.status_code}")
        # A server that alters what it was sent gives no ETag, and the next listing fetches it.
        return str(response.headers.get("ETag", ""))

    def _path(self, href: str) -> str:
        return unquote(self.url.join(href).raw_path.decode())

    def _properties(
        self, url: httpx.URL, depth: int, *names: str
    ) -> list[tuple[str, ElementTree.Element]]:
        wanted = "".join(f"<{name}/>" for name in names)
        body = f"<d:propfind {XMLNS}><d:prop>{wanted}</d:prop></d:propfind>"
        return self._multistatus("PROPFIND", url, depth, body)

    def _multistatus(
        self, method: str, url: httpx.URL, depth: int, body: str
    ) -> list[tuple[str, ElementTree.Element]]:
        headers = {"Depth": str(depth), "Content-Type": "application/xml; charset=utf-8"}
        response = self._request(method, url, headers, body)
        if response.status_code != httpx.codes.MULTI_STATUS:
            raise _unavailable(f"it answered {response.status_code}, so check the address")
        try:
            found = ElementTree.fromstring(response.content).findall("d:response", SPACES)
        except ElementTree.ParseError:
            raise _unavailable("its answer is not XML") from None
        return [(each.findtext("d:href", "", SPACES).strip(), each) for each in found]

    def _request(
        self, method: str, url: httpx.URL, headers: dict[str, str], body: str
    ) -> httpx.Response:
        try:
            response = self._http.request(method, url, headers=headers, content=body.encode())
        except httpx.HTTPError as error:
            raise _unavailable(str(error) or type(error).__name__) from None
        if response.status_code == httpx.codes.UNAUTHORIZED:
            raise _unavailable("it refused the user name or the password")
        if response.is_server_error or response.status_code == httpx.codes.TOO_MANY_REQUESTS:
            raise _unavailable(f"it answered {response.status_code}")
        return response


def _checked(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL as error:
        raise invalid(f"that is not an address: {error}") from None
    local = url.scheme == "http" and url.host in ("localhost", "127.0.0.1", "::1")
    if not (local or (url.scheme == "https" and url.host)) or url.userinfo:
        raise invalid("a CalDAV address starts with https://, and holds no user name or password")
    return url


def _unavailable(reason: str) -> Fault:
    return Fault(StatusCode.UNAVAILABLE, f"the CalDAV server is unavailable: {reason}")
