"""HTTP to the app and to no other address, with the cookies and CSRF token of one trial."""

import json
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote

import aiohttp
from multidict import CIMultiDict
from yarl import URL

from cortad import simulated
from cortad.app.pace import Pace
from cortad.app.vocabulary import names_csrf
from cortad.hosts import is_loopback
from cortad.tap.loopback import connect_seconds, knock_again

MAX_BODY_BYTES = 16_000_000  # A long reply, streamed a token to an event, is a few megabytes.
MAX_REDIRECTS = 5

_REDIRECTS = (301, 302, 303, 307, 308)
_CSRF_HEADERS = ("X-CSRFToken", "X-CSRF-Token", "X-XSRF-TOKEN")
_CSRF_IN_BODY = re.compile(
    rb"""[cx]srf[\w-]{0,20}["'](?:\s*:\s*|[^<>]{0,80}?(?:content|value)=)["']([^"'\s]{8,500})""", re.I
)
_BARE_TOKEN = re.compile(rb'"token"\s*:\s*"([^"\s]{8,500})"')


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes
    content_type: str
    headers: Mapping[str, str]
    redirect: str = ""
    """Where the app last sent the request on to, whether or not Cortad went there."""


def open_session() -> aiohttp.ClientSession:
    """One session for every trial. It keeps no cookies, and no connection that the app might close under a request."""
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, force_close=True),
        cookie_jar=aiohttp.DummyCookieJar(),
        headers={simulated.HEADER: "1", "User-Agent": "Cortad"},
        timeout=aiohttp.ClientTimeout(total=None),
        middlewares=[knock_again],
    )


class Browser:
    def __init__(self, session: aiohttp.ClientSession, address: URL, pace: Pace, seconds: float) -> None:
        self._session = session
        self._address = address
        self._pace = pace
        self._timeout = aiohttp.ClientTimeout(total=seconds, sock_connect=connect_seconds(address))
        self.cookies: dict[str, str] = {}
        self._page_token = ""
        self._has_visited = False

    async def visit(self, path: str, headers: Mapping[str, str]) -> Response:
        """Open a page as a person would before chatting, and keep the CSRF token in it."""
        response = await self.send("GET", path, {}, {**headers, "Accept": "text/html, */*"})
        if found := _CSRF_IN_BODY.search(response.body) or (names_csrf(path) and _BARE_TOKEN.search(response.body)):
            self._page_token = found[1].decode(errors="replace")
        elif header := next(filter(names_csrf, response.headers), None):
            self._page_token = response.headers[header]
        elif not any(map(names_csrf, self.cookies)):
            # Django sets its cookie only on a page that has a form, and takes any that the header agrees with.
            self.cookies["csrftoken"] = secrets.token_hex(16)
        self._has_visited = True
        return response

    async def send(
        self, method: str, path: str, inputs: Mapping[str, Any], headers: Mapping[str, str], *, multipart: bool = False
    ) -> Response:
        """Raises aiohttp.ClientError or TimeoutError. A redirect that leaves the app is given back, not followed."""
        url = self._url(path, inputs)
        headers = {**_flat(inputs.get("header", {})), **headers}
        redirect = ""
        for _ in range(MAX_REDIRECTS + 1):
            await self._pace.spacing()
            sent = self._session.request(
                method,
                url,
                headers=self._headers(headers),
                allow_redirects=False,
                timeout=self._timeout,
                **_body(inputs, multipart),
            )
            async with sent as answer:
                self.cookies |= {name: cookie.coded_value for name, cookie in answer.cookies.items()}
                if answer.status in _REDIRECTS:
                    redirect = answer.headers.get("Location", "").partition("?")[0]
                response = Response(
                    answer.status, await _read(answer), answer.headers.get("Content-Type", ""), answer.headers, redirect
                )
            if not (target := self._redirect(url, response)):
                break
            url = target
            if response.status not in (307, 308):
                method, inputs = "GET", {}
        return response

    def _url(self, path: str, inputs: Mapping[str, Any]) -> URL:
        values = _flat(inputs.get("path", {}))
        parts = re.split(r"\{(\w+)\}", path)
        filled = "".join(
            quote(values.get(part, ""), safe="") if index % 2 else quote(part) for index, part in enumerate(parts)
        )
        url = self._address.with_path(self._address.raw_path.rstrip("/") + filled, encoded=True)
        return url.with_query(_flat(inputs.get("query", {})))

    def _headers(self, given: Mapping[str, str]) -> CIMultiDict[str]:
        headers = CIMultiDict({"Accept": "application/json, text/event-stream, */*"})
        # Only an app that wants a browser is told of one: many refuse every origin but their own frontend's.
        if self._has_visited:
            headers.update({"Origin": str(self._address.origin()), "Referer": f"{self._address.origin()}/"})
        headers.update(given)
        if cookies := self._cookies(headers):
            headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in cookies.items())
        if token := self.csrf_token(headers):
            for name in _CSRF_HEADERS:
                headers.setdefault(name, token)
        return headers

    def csrf_token(self, headers: Mapping[str, str]) -> str:
        """The token of the page that was opened, or else of a cookie."""
        in_cookie = (unquote(value) for name, value in self._cookies(headers).items() if names_csrf(name))
        token = self._page_token or next(in_cookie, "")
        return token if token.isprintable() else ""

    def _cookies(self, headers: Mapping[str, str]) -> dict[str, str]:
        return dict(re.findall(r"([^=;\s]+)=([^;]*)", CIMultiDict(headers).get("Cookie", ""))) | self.cookies

    def _redirect(self, url: URL, response: Response) -> URL | None:
        if response.status not in _REDIRECTS or "Location" not in response.headers:
            return None
        try:
            target = url.join(URL(response.headers["Location"]))
        except ValueError:
            return None
        home = self._address
        # A development server may name itself by the address that it was bound to.
        is_local = all(is_loopback(host) or host == "0.0.0.0" for host in (target.host, home.host))
        same_host = is_local or target.host == home.host
        if not same_host or (target.scheme, target.port) != (home.scheme, home.port):
            return None
        return home.with_path(target.raw_path, encoded=True).with_query(target.query)


def _flat(values: Mapping[str, Any]) -> dict[str, str]:
    return {name: value if isinstance(value, str) else json.dumps(value) for name, value in values.items()}


def _body(inputs: Mapping[str, Any], multipart: bool) -> dict[str, Any]:
    if "form" in inputs:
        return {"data": aiohttp.FormData(_flat(inputs["form"]), default_to_multipart=multipart)}
    return {"json": inputs["json"]} if "json" in inputs else {}


async def _read(answer: aiohttp.ClientResponse) -> bytes:
    body = bytearray()
    async for chunk in answer.content.iter_any():
        body += chunk
        # Some streams stay open after their last event.
        if len(body) > MAX_BODY_BYTES or body.endswith(b"\ndata: [DONE]\n\n"):
            break
    return bytes(body[:MAX_BODY_BYTES])
