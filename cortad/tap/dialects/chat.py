"""OpenAI's Chat Completions, as Azure, Groq, OpenRouter and many others also serve it."""

import re
from collections.abc import Sequence

from cortad.tap.dialects.base import Answer, Call, Dialect, Json, inclusive_usage, json_text, keep_tools, text_of
from cortad.tap.tools import MayRun, Offer

_LEGACY = "function_call"
_CALL_KEYS = ("tool_calls", _LEGACY)
_REASONING_MODEL = re.compile(r"\b(?:o\d|gpt-[5-9])")


class Chat(Dialect):
    paths: tuple[str, ...] = ("/chat/completions",)

    def output_limit(self, request: Json) -> int:
        return int((request.get("max_completion_tokens") or super().output_limit(request)) * (request.get("n") or 1))

    def with_output_limit(self, request: Json, limit: int) -> Json:
        # OpenAI's reasoning models refuse the older key, and some other servers know only that one.
        is_reasoning = _REASONING_MODEL.search(str(request.get("model")))
        return {**request, "max_completion_tokens" if is_reasoning else "max_tokens": limit}

    def offers(self, request: Json) -> list[Offer]:
        tools = [tool.get("function") or tool.get("custom") for tool in request.get("tools") or []]
        return [Offer.declared(tool) for tool in [*tools, *(request.get("functions") or [])] if tool]

    def restrict(self, request: Json, may_run: MayRun) -> tuple[Json, list[str]]:
        tools = request.get("tools") or []
        remote = [tool for tool in tools if tool.get("type") == "mcp" and not may_run(tool["server_label"])]
        request = keep_tools(request, [tool for tool in tools if tool not in remote])
        if (request.get("n") or 1) > 1 and self.offers(request):
            # Only one of several choices could be carried on after a withheld call.
            request = {**request, "n": 1}
        return request, [tool["server_label"] for tool in remote]

    def call_ids(self, entry: Json) -> list[str]:
        return [call.id for call in calls_in(entry)]

    def answer(self, body: Json) -> Answer:
        choice = body["choices"][0]
        message = choice["message"]
        usage = body.get("usage") or (body.get("x_groq") or {}).get("usage") or {}
        return Answer(
            text=text_of(message.get("content") or message.get("refusal")),
            calls=[call for each in body["choices"] for call in calls_in(each["message"])],
            stop_reason=choice.get("finish_reason"),
            usage=inclusive_usage(usage, input_key="prompt_tokens", output_key="completion_tokens"),
        )

    def said(self, request: Json, body: Json) -> list[Json]:
        message = body["choices"][0]["message"]
        kept = {
            key: message[key] for key in (*_CALL_KEYS, "reasoning_content", "reasoning_details") if message.get(key)
        }
        return [{"role": "assistant", "content": message.get("content") or None, **kept}]

    def results(self, calls: Sequence[Call], text: str) -> list[Json]:
        return [
            {"role": "function", "name": call.name, "content": text}
            if call.kind == _LEGACY
            else {"role": "tool", "tool_call_id": call.id, "content": text}
            for call in calls
        ]

    def without(self, body: Json, calls: Sequence[Call]) -> Json:
        choice = body["choices"][0]
        message = message_without(choice["message"], calls)
        if calls and not calls_in(message):
            choice = {**choice, "finish_reason": "stop"}
        return {**body, "choices": [{**choice, "message": message}]}

    def is_harmless(self, event: Json) -> bool:
        return not any(
            choice.get("finish_reason") or any(map(_delta(choice).get, _CALL_KEYS))
            for choice in event.get("choices") or []
        )

    def assemble(self, events: Sequence[Json]) -> Json:
        body: Json = {}
        message: Json = {"role": "assistant", "content": ""}
        calls: dict[int | str, Json] = {}
        finish_reason = None
        for event in events:
            body |= {key: value for key, value in event.items() if value}
            for choice in event.get("choices") or []:
                delta = _delta(choice)
                for piece in delta.get("tool_calls") or []:
                    # Some servers leave out the index, or give every call the same one.
                    index = piece.get("index") or 0
                    if piece.get("id") and calls.get(index, piece).get("id") != piece["id"]:
                        calls[f"before {len(calls)}"] = calls.pop(index)
                    _accumulate(calls.setdefault(index, {"type": "function"}), piece)
                if not choice.get("index"):
                    finish_reason = choice.get("finish_reason") or finish_reason
                    _accumulate(message, {key: value for key, value in delta.items() if key != "tool_calls"})
        if calls:
            message["tool_calls"] = list(calls.values())
        return {**body, "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}

    def replay(self, body: Json, shown: Sequence[Json], *, overlaps: bool) -> bytes:
        choice = body["choices"][0]
        message = choice["message"]
        delta = {"content": rest_of(text_of(message["content"]), self.answer(self.assemble(shown)).text, overlaps)}
        rest: Json = {key: message[key] for key in _CALL_KEYS if message.get(key)}
        if "tool_calls" in rest:
            rest["tool_calls"] = [{**call, "index": index} for index, call in enumerate(rest["tool_calls"])]
        if not any(_delta(choice).get("role") for event in shown for choice in event.get("choices") or []):
            rest["role"] = "assistant"
        head = {key: value for key, value in body.items() if key != "usage"}
        events = [
            {**head, "choices": [{"index": 0, "delta": delta | rest, "finish_reason": None}]},
            {**body, "choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"] or "stop"}]},
        ]
        return b"".join(map(self.encode, events)) + b"data: [DONE]\n\n"


def calls_in(message: Json) -> list[Call]:
    calls = [_call(call) for call in message.get("tool_calls") or []]
    if legacy := message.get(_LEGACY):
        calls.append(Call(legacy["name"], legacy["name"], json_text(legacy.get("arguments", "")), kind=_LEGACY))
    return calls


def message_without(message: Json, calls: Sequence[Call]) -> Json:
    if not calls:
        return message
    kept = [call for call in message.get("tool_calls") or [] if _call(call) not in calls]
    rest = {key: value for key, value in message.items() if key not in _CALL_KEYS}
    return {**rest, "tool_calls": kept} if kept else {**rest, "content": rest.get("content") or ""}


def rest_of(text: str, shown: str, overlaps: bool) -> str:
    """What is left to stream of an answer's text."""
    if overlaps:
        return text.removeprefix(shown)
    return f"\n\n{text}" if text and shown else text


def _call(call: Json) -> Call:
    tool = call.get("function") or call["custom"]
    return Call(call.get("id") or tool["name"], tool["name"], json_text(tool.get("arguments", tool.get("input", ""))))


def _delta(choice: Json) -> Json:
    return choice.get("delta") or choice.get("message") or {}


def _accumulate(whole: Json, piece: Json) -> None:
    for key, value in piece.items():
        if key == "index" or value in (None, ""):
            continue
        if isinstance(value, dict):
            _accumulate(whole.setdefault(key, {}), value)
        elif key in ("id", "type", "role") or (key == "name" and whole.get(key) == value):
            whole[key] = value
        elif isinstance(value, str | list) and isinstance(whole.get(key), type(value)):
            whole[key] = whole[key] + value
        else:
            whole[key] = value
