"""Google's `generateContent`, whole or streamed."""

from collections.abc import Sequence
from typing import Any, Literal

from cortad.schema.conversation import Usage
from cortad.tap.dialects.base import Answer, Call, Dialect, Json, json_text, tokens
from cortad.tap.records import Message
from cortad.tap.tools import MayRun, Offer
from cortad.wire.values import fields_of

_STOP_REASONS = {
    "MAX_TOKENS": "length",
    **dict.fromkeys(("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"), "content_filter"),
}
_REMOTE_TOOLS = ("mcp_servers", "computer_use")


class Gemini(Dialect):
    """Google takes each key of a request in camelCase or snake_case, and its clients mix the two."""

    paths = (":generateContent", ":streamGenerateContent")
    history_key = "contents"

    def system(self, request: Json) -> str:
        return _text(fields_of(request).get("system_instruction") or {})

    def read(self, entry: Json) -> list[Message]:
        results = [
            Message(role="tool", content=json_text(each.get("response")), call_id=str(each.get("id") or each["name"]))
            for each in _parts(entry, "function_response")
        ]
        spoken = Message(role="assistant" if entry.get("role") == "model" else "user", content=_text(entry))
        return [*results, spoken] if spoken.content or not results else results

    def with_history(self, request: Json, entries: list[Json]) -> Json:
        # All results of one answer must stand in the one entry after it.
        merged: list[Json] = []
        for entry in entries:
            if merged and _parts(entry, "function_response") and _parts(merged[-1], "function_response"):
                merged[-1] = {**entry, "parts": [*merged[-1]["parts"], *entry["parts"]]}
            else:
                merged.append(entry)
        return super().with_history(request, merged)

    def choice(self, request: Json) -> Literal["free", "any", "named"]:
        calling = fields_of(fields_of(fields_of(request).get("tool_config")).get("function_calling_config"))
        if str(calling.get("mode")).upper() != "ANY":
            return "free"
        return "named" if len(calling.get("allowed_function_names") or []) == 1 else "any"

    def choose(self, request: Json, choice: Literal["auto", "none"]) -> Json:
        return _with(request, "tool_config", {"function_calling_config": {"mode": choice.upper()}})

    def output_limit(self, request: Json) -> int:
        config = _generation(request)
        return int((config.get("max_output_tokens") or 0) * (config.get("candidate_count") or 1))

    def with_output_limit(self, request: Json, limit: int) -> Json:
        return _with(request, "generation_config", {**_generation(request), "max_output_tokens": limit})

    def offers(self, request: Json) -> list[Offer]:
        lists = (fields_of(tool).get("function_declarations") or [] for tool in request.get("tools") or [])
        return [Offer.declared(tool) for tools in lists for tool in tools]

    def restrict(self, request: Json, may_run: MayRun) -> tuple[Json, list[str]]:
        tools = request.get("tools") or []
        removed = [kind for tool in tools for kind in fields_of(tool) if kind in _REMOTE_TOOLS and not may_run(kind)]
        if removed:
            kept = ({kind: value for kind, value in fields_of(tool).items() if kind not in removed} for tool in tools)
            request = {**request, "tools": list(filter(None, kept))}
        if (_generation(request).get("candidate_count") or 1) > 1 and self.offers(request):
            # Only one of several candidates could be carried on after a withheld call.
            request = _with(request, "generation_config", {**_generation(request), "candidate_count": 1})
        return request, removed

    def call_ids(self, entry: Json) -> list[str]:
        return [_call(call).id for call in _parts(entry, "function_call")]

    def answer(self, body: Json) -> Answer:
        # A prompt that is blocked gets no candidate.
        is_blocked = bool(body.get("promptFeedback", {}).get("blockReason"))
        candidate: Json = {"finishReason": "SAFETY"} if is_blocked else body["candidates"][0]
        usage = body.get("usageMetadata") or {}
        cached = tokens(usage, "cachedContentTokenCount")
        return Answer(
            text=_text(candidate.get("content") or {}, ""),
            calls=[_call(call) for call in _parts(candidate.get("content") or {}, "function_call")],
            stop_reason=_STOP_REASONS.get(candidate.get("finishReason", "")),
            usage=Usage(
                input=max(0, tokens(usage, "promptTokenCount") - cached),
                output=tokens(usage, "candidatesTokenCount") + tokens(usage, "thoughtsTokenCount"),
                cache_read=cached,
            ),
        )

    def said(self, request: Json, body: Json) -> list[Json]:
        return [{"role": "model", "parts": _answered(body)}]

    def results(self, calls: Sequence[Call], text: str) -> list[Json]:
        named = ({"name": call.name} | ({"id": call.id} if call.id != call.name else {}) for call in calls)
        parts = [{"functionResponse": {**each, "response": {"result": text}}} for each in named]
        return [{"role": "user", "parts": parts}] if parts else []

    def without(self, body: Json, calls: Sequence[Call]) -> Json:
        kept = [part for part in _answered(body) if not (call := _call_in(part)) or _call(call) not in calls]
        return _with_parts(body, kept) if calls else body

    def is_harmless(self, event: Json) -> bool:
        ends = any(candidate.get("finishReason") for candidate in event.get("candidates") or [])
        return not ends and not any(map(_call_in, _answered(event)))

    def assemble(self, events: Sequence[Json]) -> Json:
        body = {key: value for event in events for key, value in event.items()}
        parts = [part for event in events for part in _answered(event)]
        return _with_parts(body, parts) if body.get("candidates") else body

    def replay(self, body: Json, shown: Sequence[Json], *, overlaps: bool) -> bytes:
        before = _answered(self.assemble(shown))
        rest = _answered(body)[len(before) if overlaps else 0 :]
        gap = [{"text": "\n\n"}] if before and rest and not overlaps else []
        return self.encode(_with_parts(body, [*gap, *rest] or [{"text": ""}]))


def _parts(entry: Json, kind: str) -> list[Any]:
    return [found for part in entry.get("parts") or [] if (found := fields_of(part).get(kind))]


def _text(entry: Json, between: str = "\n") -> str:
    return between.join(part["text"] for part in entry.get("parts") or [] if "text" in part and not part.get("thought"))


def _call_in(part: Json) -> Json | None:
    return fields_of(part).get("function_call")


def _call(call: Json) -> Call:
    return Call(call.get("id") or call["name"], call["name"], json_text(call.get("args", {})))


def _answered(body: Json) -> list[Json]:
    return [part for each in (body.get("candidates") or [])[:1] for part in each.get("content", {}).get("parts") or []]


def _with_parts(body: Json, parts: list[Json]) -> Json:
    return {**body, "candidates": [{**body["candidates"][0], "content": {"role": "model", "parts": parts}}]}


def _generation(request: Json) -> Json:
    return fields_of(fields_of(request).get("generation_config"))


def _with(request: Json, key: str, value: Any) -> Json:
    return {**fields_of(request), key: value}
