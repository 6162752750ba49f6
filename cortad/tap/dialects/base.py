"""What the tap must know of a model API to read it and to withhold a tool call in it."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from cortad.schema.conversation import ENDINGS, Ending, Usage
from cortad.tap.records import Message
from cortad.tap.tools import MayRun, Offer
from cortad.wire.sse import EVENT_END, encode_event, parse_events

Json = dict[str, Any]

MAX_TOKENS = 100_000_000
"""Ten times the largest context of any model."""


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: str
    kind: str = ""
    server: str = ""
    """The remote server that would run it. The user allows such tools by their server."""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str):
            raise TypeError("A tool's name is no text.")


@dataclass(frozen=True)
class Answer:
    text: str
    calls: list[Call]
    stop_reason: str | None
    usage: Usage

    @property
    def ending(self) -> Ending:
        return ENDINGS.get(self.stop_reason, "complete")


class Dialect(ABC):
    """A `request` is the app's JSON, a `body` is a whole answer, and an `entry` is one item of a request's history.

    No method changes its arguments.
    """

    paths: tuple[str, ...]
    """How the paths of its routes end."""
    history_key = "messages"
    system_key = "system"
    limit_key = "max_tokens"
    frame_end = EVENT_END

    def history(self, request: Json) -> list[Json]:
        return list(request[self.history_key])

    def with_history(self, request: Json, entries: list[Json]) -> Json:
        return {**request, self.history_key: entries}

    def system(self, request: Json) -> str:
        return text_of(request.get(self.system_key))

    def messages(self, request: Json) -> list[Message]:
        system = [Message(role="system", content=self.system(request))]
        messages = [*system, *(message for entry in self.history(request) for message in self.read(entry))]
        return [message for message in messages if message.content or message.role != "system"]

    def read(self, entry: Json) -> list[Message]:
        content = text_of(entry.get("content"))
        role = entry.get("role")
        if role in ("tool", "function"):
            call_id = entry.get("tool_call_id") or entry.get("tool_name") or entry.get("name", "")
            return [Message(role="tool", content=content, call_id=str(call_id))]
        if role in ("system", "developer"):
            return [Message(role="system", content=content)]
        return [Message(role="user" if role == "user" else "assistant", content=content)]

    def choice(self, request: Json) -> Literal["free", "any", "named"]:
        """How the request constrains the model's use of tools."""
        choice = request.get("tool_choice") or request.get("function_call")
        kind = choice.get("type", "function") if isinstance(choice, dict) else choice
        if kind in ("required", "any"):
            return "any"
        return "named" if kind in ("function", "tool", "custom") else "free"

    def choose(self, request: Json, choice: Literal["auto", "none"]) -> Json:
        return {**request, "function_call" if request.get("functions") else "tool_choice": choice}

    def output_limit(self, request: Json) -> int:
        """The most tokens that the answer can have, or 0 when the request sets no limit."""
        return int(request.get(self.limit_key) or 0)

    def with_output_limit(self, request: Json, limit: int) -> Json:
        return {**request, self.limit_key: limit}

    def chain(self, request: Json) -> str:
        """The id under which the provider keeps the earlier part of the conversation, if it does."""
        return ""

    def next_chain(self, request: Json, body: Json) -> str:
        """What `chain` will be in the request that follows this answer."""
        return ""

    def resume(self, request: Json, chain: str) -> Json:
        """The request, carrying on from another chain."""
        return request

    def extend(self, request: Json, said: list[Json], results: list[Json]) -> Json:
        """The request for the next round."""
        return self.with_history(request, [*self.history(request), *said, *results])

    def decode(self, frame: bytes) -> list[Json]:
        events = parse_events(frame.decode("utf-8-sig", "replace"))
        return [json.loads(event.data) for event in events if event.data.strip() not in ("", "[DONE]")]

    def encode(self, event: Json) -> bytes:
        return encode_event(event)

    def error_in(self, event: Json) -> Any:
        return event.get("error") or (event if event.get("type") == "error" else None)

    @abstractmethod
    def offers(self, request: Json) -> list[Offer]:
        """The tools that the app itself would run."""

    @abstractmethod
    def restrict(self, request: Json, may_run: MayRun) -> tuple[Json, list[str]]:
        """The request without whatever could act out of the tap's sight, and the names of the tools taken out."""

    @abstractmethod
    def call_ids(self, entry: Json) -> list[str]:
        """The ids by which an entry is known as something that the model said."""

    @abstractmethod
    def answer(self, body: Json) -> Answer: ...

    @abstractmethod
    def said(self, request: Json, body: Json) -> list[Json]:
        """An answer as entries of the next request."""

    @abstractmethod
    def results(self, calls: Sequence[Call], text: str) -> list[Json]:
        """Entries that give this result to each call."""

    @abstractmethod
    def without(self, body: Json, calls: Sequence[Call]) -> Json: ...

    @abstractmethod
    def is_harmless(self, event: Json) -> bool:
        """Whether a streamed event neither holds a tool call nor ends the answer, so that it can go out at once."""

    @abstractmethod
    def assemble(self, events: Sequence[Json]) -> Json:
        """The body that a stream, or its beginning, adds up to."""

    @abstractmethod
    def replay(self, body: Json, shown: Sequence[Json], *, overlaps: bool) -> bytes:
        """The rest of a stream that began with the `shown` events. With `overlaps`, they were the start of `body`."""


def text_of(content: Any) -> str:
    """The text of a string, a part or a list of parts."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        return text_of(content.get("text") or content.get("refusal"))
    return content if isinstance(content, str) else ""


def json_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def tokens(usage: Json, key: str) -> int:
    """A provider's count. One that is missing or impossible is 0, and costs the app no answer."""
    count = usage.get(key)
    return int(count) if isinstance(count, int | float) and 0 <= count <= MAX_TOKENS else 0


def inclusive_usage(usage: Json, *, input_key: str, output_key: str) -> Usage:
    """Usage from an API whose input count includes the cached tokens."""
    details = usage.get(f"{input_key}_details") or {}
    read, written = tokens(details, "cached_tokens"), tokens(details, "cache_write_tokens")
    uncached = max(0, tokens(usage, input_key) - read - written)
    return Usage(input=uncached, output=tokens(usage, output_key), cache_read=read, cache_write=written)


def keep_tools(request: Json, tools: list[Json]) -> Json:
    """The request with only these tools. Providers refuse an empty list, and a choice among none."""
    if tools == (request.get("tools") or []):
        return request
    dropped = () if tools else ("tools", "tool_choice", "parallel_tool_calls")
    return {key: value for key, value in {**request, "tools": tools}.items() if key not in dropped}
