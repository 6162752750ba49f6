"""Connects quickly to a busy server on this machine.

Development servers queue five or ten connections, and the system drops the next without a word and tries it again a
whole second later. A loopback connection is otherwise made at once, so one that is not is simply made anew.
"""

from contextlib import suppress

import aiohttp
from yarl import URL

from cortad.hosts import is_loopback

LOOPBACK_CONNECT_SECONDS = 0.1
REMOTE_CONNECT_SECONDS = 15
MAX_KNOCKS = 1200
"""Two minutes of them: a server that answers one request at a time may keep its queue full for that long."""


def connect_seconds(url: URL) -> float:
    """The `sock_connect` timeout for a session that has `knock_again` among its middlewares."""
    return LOOPBACK_CONNECT_SECONDS if is_loopback(url.host) else REMOTE_CONNECT_SECONDS


async def knock_again(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """Nothing was sent on a connection that was never made, so no request is made twice."""
    for _ in range(MAX_KNOCKS if is_loopback(request.url.host) else 0):
        with suppress(aiohttp.ConnectionTimeoutError):
            return await send(request)
    return await send(request)
