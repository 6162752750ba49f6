"""The two ends of one request through the tap: the app's, and the provider's."""

import json
import ssl
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, suppress
from typing import Any

import aiohttp
from aiohttp import web
from multidict import CIMultiDict, CIMultiDictProxy
from yarl import URL

from cortad.tap.loopback import connect_seconds

ANSWER_SECONDS = 600
"""As long as the providers' own clients wait."""
MAX_BODY_BYTES = 64 * 1024 * 1024
"""Of a request, and of an answer that the tap must hold. Above what the providers take or give in one model call."""

# Each side's client and server frame and compress for themselves.
_PER_HOP = {
    *("host", "connection", "keep-alive", "proxy-authorization", "proxy-connection", "te", "trailer", "upgrade"),
    *("expect", "transfer-encoding", "content-length", "content-encoding", "accept-encoding"),
}


def _end_to_end(headers: CIMultiDictProxy[str]) -> CIMultiDict[str]:
    return CIMultiDict((name, value) for name, value in headers.items() if name.lower() not in _PER_HOP)


def error_body(message: str) -> dict[str, Any]:
    """An error in a shape that the OpenAI, Anthropic and Ollama clients all raise."""
    return {"type": "error", "error": {"type": "api_error", "message": message}}


class TooLong(ValueError):
    """A provider's answer is over MAX_BODY_BYTES."""


async def chunks_of(response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in response.content.iter_any():
        if (size := size + len(chunk)) > MAX_BODY_BYTES:
            raise TooLong
        yield chunk


async def body_of(response: aiohttp.ClientResponse) -> bytes:
    return b"".join([chunk async for chunk in chunks_of(response)])


class Link:
    def __init__(
        self,
        incoming: web.Request,
        session: aiohttp.ClientSession,
        url: URL,
        proxy: str | None,
        trust: ssl.SSLContext | bool,
    ) -> None:
        self.incoming = incoming
        self.url = url
        self.host = url.host_port_subcomponent or ""
        self.outgoing = web.StreamResponse()
        self._session = session
        self._proxy = proxy
        self._trust = trust

    def send(self, body: bytes, *, again: bool = False) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        """Sends to the provider. `again` marks a further round, which must not be taken for a retry."""
        headers = _end_to_end(self.incoming.headers)
        if again:
            headers.popall("Idempotency-Key", None)
        if self.url.user:
            headers.popall("Authorization", None)
        return self._session.request(
            self.incoming.method,
            self.url,
            data=body or None,
            headers=headers,
            proxy=self._proxy,
            ssl=self._trust,
            allow_redirects=False,
            timeout=aiohttp.ClientTimeout(sock_connect=connect_seconds(self.url), sock_read=ANSWER_SECONDS),
        )

    def answer_like(self, response: aiohttp.ClientResponse) -> None:
        """Gives the app this response's status and headers, unless it already has some."""
        if not self.outgoing.prepared:
            self.outgoing = web.StreamResponse(status=response.status, headers=_end_to_end(response.headers))

    def refusal(self, status: int, message: str) -> bytes:
        """Makes the answer an error of the tap's own, and returns its body."""
        self.outgoing = web.StreamResponse(status=status, headers={"Content-Type": "application/json"})
        return json.dumps(error_body(message)).encode()

    async def finish(self, tail: bytes) -> web.StreamResponse:
        """The answer, with its last bytes. One that has not begun goes out whole, in a single write."""
        if not self.outgoing.prepared:
            return web.Response(status=self.outgoing.status, headers=self.outgoing.headers, body=tail)
        await self.write(tail)
        return self.outgoing

    async def write(self, data: bytes) -> None:
        # An app that hangs up early has still made a call, which is read to its end and recorded.
        with suppress(ConnectionError):
            await self.outgoing.prepare(self.incoming)
            await self.outgoing.write(data)
