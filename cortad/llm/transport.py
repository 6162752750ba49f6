"""The one way out for the SDKs' requests.

It runs on aiohttp, which takes a quarter of the CPU of the SDKs' own transport and shares one TLS context.
"""

from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx2

from cortad.hosts import is_loopback
from cortad.llm.errors import ModelError, TimedOut, Transient
from cortad.llm.guard import public_address

MAX_RESPONSE_BYTES = 4 << 20
"""Many times the longest answer that is ever asked for."""
CONNECT_SECONDS = 10

# The SDKs add headers from the environment (OPENAI_ORG_ID, *_CUSTOM_HEADERS), which belong to the user's app.
_SDK_HEADERS = ("host", "accept", "content-type", "user-agent", "anthropic-version")


class Transport(httpx2.AsyncBaseTransport):
    """Sends no credentials but those it was given, and follows no redirect."""

    def __init__(self, url: str, credentials: dict[str, str], *, guarded: bool, timeout: float) -> None:
        self._credentials = credentials
        self._guarded = guarded
        self._timeout = timeout
        # A proxy would look the host up again, past the guard.
        self._proxy = None if guarded else _proxy_for(httpx2.URL(url))
        self._session = aiohttp.ClientSession(
            timeout=aiohttp.ClientTimeout(total=timeout, sock_connect=CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        try:
            return await self._send(request)
        except aiohttp.ClientSSLError:
            raise Transient("its TLS certificate or handshake was not accepted") from None
        except aiohttp.ConnectionTimeoutError:
            raise Transient("its server could not be reached") from None
        except TimeoutError:
            raise TimedOut(f"it did not answer within {self._timeout:g} seconds") from None
        except (aiohttp.ClientError, OSError):
            raise Transient("its server could not be reached, or hung up") from None

    async def _send(self, request: httpx2.Request) -> httpx2.Response:
        url, host = request.url, request.url.raw_host.decode()
        if self._guarded:
            url = url.copy_with(host=await public_address(host))
        headers = {name: request.headers[name] for name in _SDK_HEADERS if name in request.headers}
        async with self._session.post(
            str(url),
            data=request.content,
            headers=headers | self._credentials,
            allow_redirects=False,
            proxy=self._proxy,
            server_hostname=host if url.scheme == "https" else None,
        ) as response:
            body = bytearray()
            async for chunk in response.content.iter_any():
                body += chunk
                if len(body) > MAX_RESPONSE_BYTES:
                    raise ModelError(f"its response was over {MAX_RESPONSE_BYTES:,} bytes (MAX_RESPONSE_BYTES)")
        waits = [pair for pair in response.raw_headers if pair[0].lower().startswith(b"retry-after")]
        return httpx2.Response(response.status, headers=waits, content=bytes(body))

    async def aclose(self) -> None:
        await self._session.close()


def _proxy_for(url: httpx2.URL) -> str | None:
    if is_loopback(url.host) or proxy_bypass(url.host):
        return None
    return getproxies().get(url.scheme)
