"""The connector's line to the site. Every call is safe to repeat, so one that fails in passing is sent again."""

import asyncio
import time
from typing import Self, TypeVar
from urllib.parse import urlsplit

import aiohttp
import msgspec

from cortad.client import Site, SiteError
from cortad.client.local_site import local_site
from cortad.client.site import TIMEOUT_SECONDS, headers_for, require_success, unreachable
from cortad.hosts import is_loopback
from cortad.schema.base import Record
from cortad.schema.protocol import Hello, Welcome

PATIENCE_SECONDS = 120
"""Long enough for a site to be restarted or deployed."""
FIRST_PATIENCE_SECONDS = 8
"""A site that has never answered is more likely mistyped than restarting."""

Reply = TypeVar("Reply", bound=Record)


class Uplink:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._url = site.url
        self._session = ""

    async def __aenter__(self) -> Self:
        self._http = aiohttp.ClientSession(
            headers=headers_for(self._site.token),
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=15, sock_read=TIMEOUT_SECONDS),
            connector=aiohttp.TCPConnector(limit=0),
            trust_env=not is_loopback(urlsplit(self._url).hostname),
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.close()

    async def open(self, hello: Hello) -> None:
        self._session = f"/{(await self.call('', hello, Welcome, FIRST_PATIENCE_SECONDS)).session}/"

    async def call(self, action: str, body: Record, reply: type[Reply], patience: float = PATIENCE_SECONDS) -> Reply:
        deadline, pause = time.monotonic() + patience, 0.2
        while True:
            try:
                return await self._post(f"/api/v1/connector{self._session}{action}", body, reply)
            except SiteError as error:
                if not error.passing or time.monotonic() + pause > deadline:
                    raise
                if self._site.local and not error.status:
                    self._url = await asyncio.to_thread(local_site, replace=False)
            await asyncio.sleep(pause)
            pause = min(2 * pause, 5)

    async def _post(self, path: str, body: Record, reply: type[Reply]) -> Reply:
        try:
            async with self._http.post(self._url + path, data=msgspec.json.encode(body), allow_redirects=False) as got:
                status, content = got.status, await got.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise unreachable(self._url, error) from None
        require_success(self._url, status, content)
        try:
            return msgspec.json.decode(content, type=reply)
        except msgspec.DecodeError as error:
            raise SiteError(
                f"The site sent an order that this version of Cortad will not follow: {error}.", 200
            ) from None
