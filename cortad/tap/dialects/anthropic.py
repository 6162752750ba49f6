"""Anthropic's Messages API."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal

from cortad.schema.conversation import Usage
from cortad.tap.dialects.base import Answer, Call, Dialect, Json, json_text, keep_tools, text_of, tokens
from cortad.tap.records import Message
from cortad.tap.tools import MayRun, Offer


class Anthropic(Dialect):
    paths = ("/messages",)

    def with_history(self, request: Json, entries: list[Json]) -> Json:
        # All results of one assistant message must stand in the one user message after it.
        merged: list[Json] = []
        for entry in entries:
            if merged and entry["role"] == "user" and _blocks(merged[-1], "tool_result"):
                content = entry["content"]
                blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
                merged[-1] = {"role": "user", "content": [*merged[-1]["content"], *blocks]}
            else:
                merged.append(entry)
        return super().with_history(request, merged)

    def read(self, entry: Json) -> list[Message]:
        results = [
            Message(role="tool", content=text_of(block.get("content")), call_id=str(block["tool_use_id"]))
            for block in _blocks(entry, "tool_result")
        ]
        return [*results, *(message for message in super().read(entry) if message.content or not results)]

    def choose(self, request: Json, choice: Literal["auto", "none"]) -> Json:
        return {**request, "tool_choice": {"type": choice}}

    def offers(self, request: Json) -> list[Offer]:
        return [Offer.declared(tool) for tool in request.get("tools") or [] if "name" in tool]

    def restrict(self, request: Json, may_run: MayRun) -> tuple[Json, list[str]]:
        servers = request.get("mcp_servers") or []
        removed = [server["name"] for server in servers if not may_run(server["name"])]
        if not removed:
            return request, []
        tools = [tool for tool in request.get("tools") or [] if tool.get("mcp_server_name") not in removed]
        servers = [server for server in servers if server["name"] not in removed]
        return {**keep_tools(request, tools), "mcp_servers": servers}, removed

    def call_ids(self, entry: Json) -> list[str]:
        return [block["id"] for block in _blocks(entry, "tool_use")]

    def answer(self, body: Json) -> Answer:
        usage = body.get("usage") or {}
        return Answer(
            text="".join(block["text"] for block in body["content"] if block["type"] == "text"),
            calls=[_call(block) for block in _blocks(body, "tool_use")],
            stop_reason=body.get("stop_reason"),
            usage=Usage(
                input=tokens(usage, "input_tokens"),
                output=tokens(usage, "output_tokens"),
                cache_read=tokens(usage, "cache_read_input_tokens"),
                cache_write=tokens(usage, "cache_creation_input_tokens"),
            ),
        )

    def said(self, request: Json, body: Json) -> list[Json]:
        return [{"role": "assistant", "content": [block for block in body["content"] if block.get("text") != ""]}]

    def results(self, calls: Sequence[Call], text: str) -> list[Json]:
        blocks = [{"type": "tool_result", "tool_use_id": call.id, "content": text} for call in calls]
        return [{"role": "user", "content": blocks}] if blocks else []

    def without(self, body: Json, calls: Sequence[Call]) -> Json:
        content = [block for block in body["content"] if block["type"] != "tool_use" or _call(block) not in calls]
        body = {**body, "content": content}
        return {**body, "stop_reason": "end_turn"} if calls and not _blocks(body, "tool_use") else body

    def is_harmless(self, event: Json) -> bool:
        starts_call = event.get("content_block", {}).get("type") == "tool_use"
        is_prefilled = bool(event.get("message", {}).get("content"))
        return not starts_call and not is_prefilled and event.get("type") not in ("message_delta", "message_stop")

    def assemble(self, events: Sequence[Json]) -> Json:
        body: Json = {}
        blocks: dict[int, Json] = {}
        for event in events:
            match event.get("type"):
                case "message_start":
                    body = dict(event["message"])
                    blocks = dict(enumerate(body.get("content") or []))
                case "content_block_start":
                    blocks[event["index"]] = dict(event["content_block"])
                case "content_block_delta":
                    _accumulate(blocks[event["index"]], event["delta"])
                case "message_delta":
                    counts = {key: value for key, value in event.get("usage", {}).items() if value is not None}
                    body |= {**event["delta"], "usage": body.get("usage", {}) | counts}
        for block in blocks.values():
            # Arguments that the token limit cut short are no JSON, and stay empty.
            with suppress(ValueError):
                block["input"] = json.loads(block.pop("partial_json", ""))
        return {**body, "content": list(blocks.values())}

    def replay(self, body: Json, shown: Sequence[Json], *, overlaps: bool) -> bytes:
        count = len(self.assemble(shown)["content"])
        events: list[Json] = []
        if not any(event.get("type") == "message_start" for event in shown):
            events.append({"type": "message_start", "message": {**body, "content": [], "stop_reason": None}})
        for index, block in enumerate(body["content"][count if overlaps else 0 :], count):
            events += _block_events(index, block)
        stop = {key: body.get(key) for key in ("stop_reason", "stop_sequence")}
        events += [{"type": "message_delta", "delta": stop, "usage": body.get("usage", {})}, {"type": "message_stop"}]
        return b"".join(map(self.encode, events))


def _blocks(message: Json, kind: str) -> list[Json]:
    content = message.get("content")
    return [block for block in content if block.get("type") == kind] if isinstance(content, list) else []


def _call(block: Json) -> Call:
    return Call(block["id"], block["name"], json_text(block.get("input", {})))


def _accumulate(block: Json, delta: Json) -> None:
    for key in ("text", "thinking", "signature", "partial_json"):
        if key in delta:
            block[key] = (block.get(key) or "") + delta[key]
    if "citation" in delta:
        block["citations"] = [*(block.get("citations") or []), delta["citation"]]


def _block_events(index: int, block: Json) -> Iterator[Json]:
    streamed = [key for key in ("text", "thinking", "signature") if key in block]
    start = block | dict.fromkeys(streamed, "")
    deltas = [{"type": f"{key}_delta", key: block[key]} for key in streamed]
    if "input" in block:
        start["input"] = {}
        deltas.append({"type": "input_json_delta", "partial_json": json.dumps(block["input"])})
    yield {"type": "content_block_start", "index": index, "content_block": start}
    yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
    yield {"type": "content_block_stop", "index": index}
