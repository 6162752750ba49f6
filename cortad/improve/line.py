"""The engine's calls to the site. Each is safe to repeat."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TypeVar

from cortad.client import Site
from cortad.connector.uplink import PATIENCE_SECONDS, Uplink
from cortad.improve.records import Standing
from cortad.improve.store import Store
from cortad.schema.base import Record

Reply = TypeVar("Reply", bound=Record)


class Line:
    def __init__(self, site: Site, uplink: Uplink) -> None:
        self.store = Store(site)
        self._uplink = uplink
        self._path = f"/improve-{site.workspace.recall().id}"

    async def call(self, action: str, body: Record, reply: type[Reply], patience: float = PATIENCE_SECONDS) -> Reply:
        return await self._uplink.call(f"{self._path}/{action}", body, reply, patience)

    async def publish(self, patience: float = PATIENCE_SECONDS) -> Standing:
        """Show the site the folder as it is now."""
        return await self.call("board", await asyncio.to_thread(self.store.board), Standing, patience)


@asynccontextmanager
async def open_line(site: Site) -> AsyncIterator[Line]:
    async with Uplink(site) as uplink:
        yield Line(site, uplink)
