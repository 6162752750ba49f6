"""Limits on a request as a whole, which hold before Django sees it.

Django first stores a body of any size, and parses some headers in time that grows with the square of their length.
"""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from cortad_site.errors import bare_error
from cortad_site.inner_calls import Application, Message, Receive, Send

MAX_BODY_BYTES = 33 * 2**20
"""The largest that any view takes is 32 MiB, as a file with a form around it."""
MAX_HEADER_BYTES = 8 * 2**10
"""What nginx and Apache allow."""
MAX_HEAD_BYTES = 64 * 2**10
"""The address and all the headers. On localhost a browser also sends the cookies of every other app."""


class _BodyTooLarge(Exception):
    pass


class Limited:
    def __init__(self, inner: Application) -> None:
        self._inner = inner

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._inner(scope, receive, send)
        elif _head_is_too_large(scope):
            text = f"A header may hold up to {MAX_HEADER_BYTES >> 10} KiB, and all of them {MAX_HEAD_BYTES >> 10} KiB."
            await _refuse(scope, send, 431, text)
        else:
            try:
                await self._inner(scope, _counting(scope, receive), send)
            except _BodyTooLarge:
                await _refuse(scope, send, 413, f"A request may hold up to {MAX_BODY_BYTES >> 20} MiB.")


class LimitedProtocol(HttpToolsProtocol):
    """uvicorn would keep headers that never end, and so never reach `Limited`, until its memory ran out."""

    _unbroken = 0

    def data_received(self, data: bytes) -> None:
        self._unbroken += len(data)
        super().data_received(data)
        if self._unbroken > 16 * MAX_HEAD_BYTES:
            self.transport.close()

    def on_body(self, body: bytes) -> None:
        self._unbroken = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._unbroken = 0
        super().on_message_complete()


def _head_is_too_large(scope: Message) -> bool:
    sizes: dict[bytes, int] = {}
    for name, value in scope["headers"]:
        # Django joins the headers that share a name.
        sizes[name] = sizes.get(name, 0) + len(name) + len(value)
    whole = len(scope["path"]) + len(scope["query_string"]) + sum(sizes.values())
    return whole > MAX_HEAD_BYTES or any(size > MAX_HEADER_BYTES for name, size in sizes.items() if name != b"cookie")


def _counting(scope: Message, receive: Receive) -> Receive:
    declared = next((int(value) for name, value in scope["headers"] if name == b"content-length"), 0)
    received = 0

    async def receive_within_limit() -> Message:
        nonlocal received
        if declared > MAX_BODY_BYTES:
            raise _BodyTooLarge
        message = await receive()
        received += len(message.get("body", b""))
        if received > MAX_BODY_BYTES:
            raise _BodyTooLarge
        return message

    return receive_within_limit


async def _refuse(scope: Message, send: Send, status: int, text: str) -> None:
    response = bare_error(scope["path"], status, "Too large", text)
    headers = [(b"content-type", response["Content-Type"].encode())]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": response.content})
