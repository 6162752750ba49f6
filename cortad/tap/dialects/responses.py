"""OpenAI's Responses API."""

from collections.abc import Iterator, Sequence
from typing import Any

from cortad.tap.dialects.base import Answer, Call, Dialect, Json, inclusive_usage, json_text, keep_tools, text_of
from cortad.tap.records import Message
from cortad.tap.tools import MayRun, Offer

_APPROVAL = "mcp_approval_request"
_CALLS = ("function_call", "custom_tool_call", _APPROVAL)
_ENDS = ("response.completed", "response.incomplete", "response.failed")
_NOT_YET_STREAMED: dict[str, Json] = {"message": {"content": []}, "function_call": {"arguments": ""}}
# Tools whose calls the tap can withhold, or which stay inside the provider. Any other, such as a shell, may act.
_CONTAINED = (
    *("function", "custom", "namespace", "mcp", "programmatic_tool_calling", "tool_search"),
    *("web_search", "file_search", "x_search", "code_interpreter", "image_generation", "clock", "video_read"),
)


class Responses(Dialect):
    paths = ("/responses",)
    history_key = "input"
    system_key = "instructions"
    limit_key = "max_output_tokens"

    def history(self, request: Json) -> list[Json]:
        entries = request.get("input") or []
        return [{"role": "user", "content": entries}] if isinstance(entries, str) else list(entries)

    def read(self, entry: Json) -> list[Message]:
        if entry.get("type", "").endswith("_output"):
            output = entry.get("output", "")
            return [
                Message(
                    role="tool", content=text_of(output) or json_text(output), call_id=str(entry.get("call_id", ""))
                )
            ]
        return super().read(entry)

    def chain(self, request: Json) -> str:
        return _conversation(request) or str(request.get("previous_response_id") or "")

    def next_chain(self, request: Json, body: Json) -> str:
        return _conversation(request) or str(body.get("id") or "")

    def resume(self, request: Json, chain: str) -> Json:
        return request if _conversation(request) else {**request, "previous_response_id": chain}

    def extend(self, request: Json, said: list[Json], results: list[Json]) -> Json:
        # A conversation at the provider has already taken in the input and the answer.
        return self.with_history(request, results) if _conversation(request) else super().extend(request, said, results)

    def error_in(self, event: Json) -> Any:
        return super().error_in(event) or event.get("response", {}).get("error")

    def offers(self, request: Json) -> list[Offer]:
        tools = [inner for tool in request.get("tools") or [] for inner in tool.get("tools") or [tool]]
        return [Offer.declared(tool) for tool in tools if "name" in tool]

    def restrict(self, request: Json, may_run: MayRun) -> tuple[Json, list[str]]:
        tools, removed = [], []
        for tool in request.get("tools") or []:
            kind = tool.get("type", "function")
            if kind == "mcp" and tool.get("require_approval", "always") != "always":
                # The provider then asks before each call that is not marked read-only, and the tap answers.
                asking = {**tool, "require_approval": {"never": {"read_only": True}}}
                tools.append(tool if may_run(tool["server_label"]) else asking)
            elif kind.startswith(_CONTAINED) or may_run(kind):
                tools.append(tool)
            else:
                removed.append(kind)
        # An answer made in the background would be fetched later, past the tap's rounds.
        return keep_tools({**request, "background": False} if request.get("background") else request, tools), removed

    def call_ids(self, entry: Json) -> list[str]:
        keys = ("id", "call_id") if entry.get("type") in _CALLS else ("id",)
        return [entry[key] for key in keys if entry.get(key)]

    def answer(self, body: Json) -> Answer:
        return Answer(
            text="\n\n".join(text_of(item["content"]) for item in body["output"] if item["type"] == "message"),
            calls=[_call(item) for item in body["output"] if item["type"] in _CALLS],
            stop_reason=(body.get("incomplete_details") or {}).get("reason"),
            usage=inclusive_usage(body.get("usage") or {}, input_key="input_tokens", output_key="output_tokens"),
        )

    def said(self, request: Json, body: Json) -> list[Json]:
        output: list[Json] = body["output"]
        unsendable = [item for item in output if item["type"] == "reasoning" and not item.get("encrypted_content")]
        if request.get("store") is not False or not unsendable:
            return output
        # Reasoning that was not stored cannot be sent back, and the other items' ids would call for it.
        return [{key: value for key, value in item.items() if key != "id"} for item in output if item not in unsendable]

    def results(self, calls: Sequence[Call], text: str) -> list[Json]:
        return [
            {"type": "mcp_approval_response", "approval_request_id": call.id, "approve": False, "reason": text}
            if call.kind == _APPROVAL
            else {"type": f"{call.kind}_output", "call_id": call.id, "output": text}
            for call in calls
        ]

    def without(self, body: Json, calls: Sequence[Call]) -> Json:
        output = [item for item in body["output"] if item["type"] not in _CALLS or _call(item) not in calls]
        return {**body, "output": output}

    def is_harmless(self, event: Json) -> bool:
        items = [event.get("item", {}), *(event.get("response", {}).get("output") or [])]
        return event.get("type") not in _ENDS and not any(item.get("type") in _CALLS for item in items)

    def assemble(self, events: Sequence[Json]) -> Json:
        body: Json = {}
        items: dict[int, Json] = {}
        for event in events:
            body = event.get("response", body)
            if "item" in event:
                items[event["output_index"]] = event["item"]
        return {**body, "output": body.get("output") or list(items.values())}

    def replay(self, body: Json, shown: Sequence[Json], *, overlaps: bool) -> bytes:
        begun = self.assemble(shown)
        before = begun["output"]
        # Clients refuse a stream that ends under another id than it began with.
        body = {**body, "id": begun.get("id", body.get("id"))}
        rest = body["output"][len(before) if overlaps else 0 :]
        events = [event for index, item in enumerate(rest, len(before)) for event in _item_events(index, item)]
        end = "response.incomplete" if body.get("status") == "incomplete" else "response.completed"
        events.append({"type": end, "response": {**body, "output": [*before, *rest]}})
        return b"".join(self.encode({**event, "sequence_number": n}) for n, event in enumerate(events, len(shown)))


def _conversation(request: Json) -> str:
    conversation = request.get("conversation") or ""
    return str(conversation["id"] if isinstance(conversation, dict) else conversation)


def _call(item: Json) -> Call:
    arguments = json_text(item.get("arguments") or item.get("input") or "")
    return Call(item.get("call_id") or item["id"], item["name"], arguments, item["type"], item.get("server_label", ""))


def _item_events(index: int, item: Json) -> Iterator[Json]:
    place = {"output_index": index, "item_id": item.get("id")}
    empty = _NOT_YET_STREAMED.get(item["type"], {})
    yield {"type": "response.output_item.added", "output_index": index, "item": {**item, **empty}}
    if item["type"] == "function_call":
        arguments = item["arguments"]
        yield {"type": "response.function_call_arguments.delta", **place, "delta": arguments}
        yield {"type": "response.function_call_arguments.done", **place, "name": item["name"], "arguments": arguments}
    for number, part in enumerate(item["content"] if item["type"] == "message" else []):
        at = {**place, "content_index": number}
        key = "refusal" if part["type"] == "refusal" else "text"
        yield {"type": "response.content_part.added", **at, "part": {**part, key: ""}}
        yield {"type": f"response.{part['type']}.delta", **at, "delta": part[key], "logprobs": []}
        yield {"type": f"response.{part['type']}.done", **at, key: part[key], "logprobs": []}
        yield {"type": "response.content_part.done", **at, "part": part}
    yield {"type": "response.output_item.done", "output_index": index, "item": item}
