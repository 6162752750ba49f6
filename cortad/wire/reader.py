"""Tells which format a body is in. Apps label their bodies loosely, so its shape counts for more than its type."""

import json
import re
from contextlib import suppress
from email.message import Message
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from cortad.masking import clean
from cortad.wire.markup import read_html, shows
from cortad.wire.reply import Reply
from cortad.wire.sse import parse_events
from cortad.wire.streams import read_events
from cortad.wire.values import error_in, ids_in, nested, plainest_text, text_in, unlabelled_text

MAX_PARTS = 500_000
"""Lines, objects and lists in one body, each of which takes time to read. A stream of 100,000 tokens has fewer."""

_SSE = re.compile(r"\s*+(?::[^\r\n]*+\s++)*+(?:data|event|id|retry):[^\r\n]*+[\r\n]")
_DATA_STREAM_LINE = re.compile(r'([0-9a-k]):(["\[{].*)')
_DATA_STREAM_TYPES = {"0": "text", "3": "error"}
_TAG = re.compile(r"\s*<[a-zA-Z!]")
_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder()
_ERROR_TEXT = re.compile(
    r"\W{0,4}(?:\w*(?:Error|Exception)(?: code)?:|ERROR[\]:]|An (?:unexpected )?error (?:has )?occurred"
    r"|Internal Server Error|Traceback \(most)"
)


def read_reply(body: bytes, content_type: str, *, sent: str, expected: str | None = None) -> Reply:
    """Reads an app's whole answer to the message `sent`, in whatever format. It never raises.

    `expected` is what the tap saw the model say. It only settles doubts: the text is always what the app sent.
    """
    if len(body) > MAX_PARTS and sum(map(body.count, b"\n{[")) > MAX_PARTS:
        return Reply(error=f"The reply cannot be read: it has over {MAX_PARTS:,} lines, objects and lists.")
    try:
        media_type, charset = _parse_type(content_type)
        raw = body.decode(charset, "replace").removeprefix("\ufeff")
        reply = _read(raw, media_type, sent, expected)
    except (LookupError, ValueError, RecursionError) as error:
        return Reply(error=clean(f"The reply cannot be read: {error}"))
    if not reply.error and _ERROR_TEXT.match(reply.text) and reply.text.strip() not in (expected or ""):
        reply = replace(reply, text="", error=reply.text)
    return replace(reply, text=clean(reply.text), error=clean(reply.error))


@lru_cache(maxsize=64)
def _parse_type(content_type: str) -> tuple[str, str]:
    header = Message()
    header["Content-Type"] = content_type
    return header.get_content_type(), header.get_content_charset("utf-8")


def _read(raw: str, media_type: str, sent: str, expected: str | None) -> Reply:
    if not raw.strip():
        return Reply(format="empty")
    if expected and raw.strip() == expected.strip():
        return Reply(text=raw, format="text")
    if (media_type == "text/event-stream" or _SSE.match(raw)) and (events := _sse_events(raw, expected)):
        return read_events(events, "sse", sent=sent, expected=expected)
    if events := _data_stream_events(raw):
        return read_events(events, "vercel-data", sent=sent, expected=expected)
    values = _json_values(raw)
    if len(values) == 1 and "ndjson" not in media_type and (isinstance(values[0], dict) or "json" in media_type):
        return _read_json(values[0], sent, expected)
    if values and all(isinstance(value, dict) for value in values):
        return read_events([("", value) for value in values], "ndjson", sent=sent, expected=expected)
    if media_type == "text/html" and _TAG.match(raw):
        if expected and shows(raw, expected):
            return Reply(text=expected, format="html")
        text, error = read_html(raw, sent)
        return Reply(text="" if error else text, error=error, format="html")
    is_silent = raw.strip() == sent.strip() or (media_type == "text/event-stream" and raw.startswith(":"))
    return Reply(text="" if is_silent else raw, format="text")


def _read_json(value: Any, sent: str, expected: str | None) -> Reply:
    text = _models_words(value, expected) if expected else None
    # A model's own JSON may well have a field called `error`.
    error = "" if text and text.lstrip().startswith("{") else error_in(value)
    if text is None:
        text = text_in(value, sent)
    if text is None:
        text = unlabelled_text(value, sent)
    return Reply(text="" if error else text, error=error, ids=ids_in(value), format="json")


def _models_words(value: Any, expected: str) -> str | None:
    """The model's answer, where the app passes it on under no usual key or as parsed JSON."""
    parsed = _json_values(expected.strip().removeprefix("```json").strip("`"))
    if len(parsed) == 1 and isinstance(parsed[0], dict | list) and parsed[0] and parsed[0] in nested(value):
        return json.dumps(parsed[0], ensure_ascii=False)
    if parsed and (text := text_in(value)) and _json_values(text) == parsed:
        return text
    # What stands under a usual key is what the user sees, even if the model's first draft is sent along.
    is_there = any(isinstance(each, str) and each.strip() == expected.strip() for each in nested(value))
    return expected if is_there and (text_in(value) in (None, expected) or plainest_text(value) == expected) else None


def _json_values(text: str) -> list[Any]:
    """The values of a text that is nothing but JSON, one after another."""
    values = []
    text = text.strip()
    position = 0
    with suppress(ValueError):
        while position < len(text):
            value, position = _DECODER.raw_decode(text, position)
            values.append(value)
            position = _SPACE.match(text, position).end()  # type: ignore[union-attr]
        return values
    return []


def _sse_events(raw: str, expected: str | None) -> list[tuple[str, Any]]:
    events = parse_events(raw)
    if failure := next((event.data for event in events if event.data.startswith("[ERROR]")), None):
        return [("error", failure)]
    if expected and "".join(event.data for event in events if event.data != "[DONE]") == expected:
        return [("", expected)]
    decoded = [values[0] if len(values := _json_values(event.data)) == 1 else None for event in events]
    # A bare token can look like JSON, so strings are decoded only where no unnamed event is bare text.
    is_bare = any(
        not isinstance(value, str | dict | list) and not event.name and event.data not in ("", "[DONE]")
        for event, value in zip(events, decoded, strict=True)
    )
    return [
        (event.name, value if _is_structured(value) or (isinstance(value, str) and not is_bare) else event.data)
        for event, value in zip(events, decoded, strict=True)
    ]


def _is_structured(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(isinstance(item, dict) for item in value))


def _data_stream_events(raw: str) -> list[tuple[str, Any]]:
    """The events of the AI SDK's older stream, a `code:JSON` to a line."""
    events = []
    for line in raw.strip().split("\n"):
        if not (match := _DATA_STREAM_LINE.match(line)) or len(values := _json_values(match[2])) != 1:
            return []
        items = values[0] if isinstance(values[0], list) else values
        events += [(_DATA_STREAM_TYPES.get(match[1], "metadata"), item) for item in items]
    return events
