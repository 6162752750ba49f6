"""Ollama's own chat API: Chat Completions' messages, without choices, streamed a JSON object to a line."""

import json
import re
from collections.abc import Sequence
from typing import Literal

from cortad.schema.conversation import Usage
from cortad.tap.dialects.base import Answer, Call, Json, keep_tools, text_of, tokens
from cortad.tap.dialects.chat import Chat, calls_in, message_without, rest_of


class Ollama(Chat):
    paths = ("/api/chat",)
    frame_end = re.compile(rb"\n")

    def choose(self, request: Json, choice: Literal["auto", "none"]) -> Json:
        return keep_tools(request, []) if choice == "none" else request

    def output_limit(self, request: Json) -> int:
        return max(0, int((request.get("options") or {}).get("num_predict") or 0))

    def with_output_limit(self, request: Json, limit: int) -> Json:
        return {**request, "options": {**(request.get("options") or {}), "num_predict": limit}}

    def decode(self, frame: bytes) -> list[Json]:
        return [json.loads(frame)] if frame.strip() else []

    def encode(self, event: Json) -> bytes:
        return json.dumps(event).encode() + b"\n"

    def answer(self, body: Json) -> Answer:
        message = body["message"]
        usage = Usage(input=tokens(body, "prompt_eval_count"), output=tokens(body, "eval_count"))
        return Answer(text_of(message.get("content")), calls_in(message), body.get("done_reason"), usage)

    def said(self, request: Json, body: Json) -> list[Json]:
        return [body["message"]]

    def results(self, calls: Sequence[Call], text: str) -> list[Json]:
        return [{"role": "tool", "tool_name": call.name, "content": text} for call in calls]

    def without(self, body: Json, calls: Sequence[Call]) -> Json:
        return {**body, "message": message_without(body["message"], calls)}

    def is_harmless(self, event: Json) -> bool:
        return not event.get("done") and not event.get("message", {}).get("tool_calls")

    def assemble(self, events: Sequence[Json]) -> Json:
        pieces = [event.get("message", {}) for event in events]
        message: Json = {"role": "assistant", "content": "".join(piece.get("content", "") for piece in pieces)}
        if calls := [call for piece in pieces for call in piece.get("tool_calls") or []]:
            message["tool_calls"] = calls
        return {**(events[-1] if events else {}), "message": message}

    def replay(self, body: Json, shown: Sequence[Json], *, overlaps: bool) -> bytes:
        text = rest_of(body["message"]["content"], self.assemble(shown)["message"]["content"], overlaps)
        return self.encode({**body, "message": {**body["message"], "content": text}})
