"""The one way out for requests to a model or a webhook.

It runs on aiohttp, which takes a third of the CPU of a request that an SDK sends itself, and shares one TLS context.
"""

from collections.abc import Mapping
from typing import NamedTuple
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL

from cortad.hosts import is_loopback
from cortad.llm.errors import ModelError, TimedOut, Transient
from cortad.llm.guard import public_address

MAX_RESPONSE_BYTES = 4 << 20
"""Many times the longest answer that is ever asked for."""
CONNECT_SECONDS = 10


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


class Transport:
    """Posts JSON to one URL, with no headers but those it was given, and follows no redirect."""

    def __init__(self, url: URL, headers: Mapping[str, str], *, guarded: bool, timeout: float) -> None:
        self._url = url
        self._headers = {"host": url.host_port_subcomponent or "", "content-type": "application/json", **headers}
        self._guarded = guarded
        self._timeout = timeout
        # A proxy would look the host up again, past the guard.
        self._proxy = None if guarded else _proxy_for(url)
        self._session = aiohttp.ClientSession(
            timeout=aiohttp.ClientTimeout(total=timeout, sock_connect=CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    async def post(self, content: bytes) -> Response:
        """A ModelError's message is a clause about the other side: "its server could not be reached"."""
        try:
            return await self._send(content)
        except aiohttp.ClientSSLError:
            raise Transient("its TLS certificate or handshake was not accepted") from None
        except aiohttp.ConnectionTimeoutError:
            raise Transient("its server could not be reached") from None
        except TimeoutError:
            raise TimedOut(f"it did not answer within {self._timeout:g} seconds") from None
        except (aiohttp.ClientError, OSError, UnicodeError):
            raise Transient("its server could not be reached, or hung up") from None

    async def _send(self, content: bytes) -> Response:
        url, host = self._url, self._url.raw_host or ""
        if self._guarded:
            url = url.with_host(await public_address(host))
        async with self._session.post(
            url,
            data=content,
            headers=self._headers,
            allow_redirects=False,
            proxy=self._proxy,
            server_hostname=host if url.scheme == "https" else None,
        ) as response:
            body = bytearray()
            async for chunk in response.content.iter_any():
                body += chunk
                if len(body) > MAX_RESPONSE_BYTES:
                    raise ModelError(f"its response was over {MAX_RESPONSE_BYTES:,} bytes (MAX_RESPONSE_BYTES)")
        return Response(response.status, response.headers, bytes(body))

    async def aclose(self) -> None:
        await self._session.close()


def _proxy_for(url: URL) -> str | None:
    if is_loopback(url.host) or proxy_bypass(url.host or ""):
        return None
    return getproxies().get(url.scheme)
