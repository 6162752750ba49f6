"""Reads chat messages in the shapes of OpenAI, Anthropic, Gemini, LangChain, Vercel and OpenTelemetry."""

from collections.abc import Iterable, Sized
from typing import Any, Literal

from msgspec import Struct

from field.intake.values import BadItem, Masker, as_text, parse_json, shown
from field.limits import MAX_ITEM_CHARACTERS, MAX_MESSAGES, MAX_PARTS

Role = Literal["system", "user", "assistant", "tool"]

_NAMES: dict[Role, str] = {
    "system": "system developer",
    "user": "user human customer client visitor",
    "assistant": "assistant ai model bot chatbot gpt agent",
    "tool": "tool function",
}
ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}
_TEXT_PARTS = ("text", "input_text", "output_text", "refusal")
_SILENT_ITEMS = ("reasoning", "item_reference", "mcp_list_tools", "mcp_approval_request", "mcp_approval_response")


class Call(Struct):
    id: str
    name: str
    arguments: str


class Message(Struct, omit_defaults=True):
    role: Role
    text: str = ""
    calls: list[Call] = []
    results: list[tuple[str, str]] = []
    """Each with the id of the call that it answers."""


def first(holder: dict[str, Any], *names: str) -> Any:
    for name in names:
        if (value := holder.get(name)) is not None:
            return value
    return None


def messages_of(value: Any, mask: Masker, role: str = "") -> list[Message]:
    """Masked messages, from a list or from JSON text of one. `role` is for those that name none."""
    listed = parse_json(value) if isinstance(value, str) else value
    if not isinstance(listed, list):
        raise BadItem("its messages are not a list")
    limit_count(listed)
    messages = [message for each in listed if (message := _message(each, role))]
    limit_size(messages)
    for message in messages:
        message.text = mask(message.text)
        if message.calls or message.results:
            message.calls = [Call(mask(call.id), mask(call.name), mask(call.arguments)) for call in message.calls]
            message.results = [(mask(id), mask(result)) for id, result in message.results]
    return messages


def limit_count(messages: Sized) -> None:
    if len(messages) > MAX_MESSAGES:
        raise BadItem(f"it has over {MAX_MESSAGES:,} messages (MAX_MESSAGES)")


def limit_size(messages: Iterable[Message]) -> None:
    if sum(map(_size, messages)) > MAX_ITEM_CHARACTERS:
        raise BadItem(f"it holds over {MAX_ITEM_CHARACTERS:,} characters (MAX_ITEM_CHARACTERS)")


def _size(message: Message) -> int:
    calls = sum(len(call.id) + len(call.name) + len(call.arguments) for call in message.calls)
    return len(message.text) + calls + sum(len(id) + len(result) for id, result in message.results)


def _message(given: Any, default_role: str) -> Message | None:
    if not isinstance(given, dict):
        raise BadItem('a message is not an object such as {"role": "user", "content": "Hi"}')
    named = first(given, "role", "from", "type") or default_role
    if named in _SILENT_ITEMS:
        return None
    content = first(given, "parts", "content", "contents", "text", "value", "refusal")
    # In OpenAI's Responses API, a tool's call and its result are items beside the messages.
    if _is_call(named) or _is_result(named):
        named, content = "assistant" if _is_call(named) else "tool", [given]
    role = ROLES.get(str(named).strip().lower())
    if role is None:
        raise BadItem(f"a message's role is {shown(named)}, and not system, user, assistant or tool")
    parts = content if isinstance(content, list) else [content]
    calls = _as_list(first(given, "tool_calls", "function_call"))
    if len(parts) + len(calls) > MAX_PARTS:
        raise BadItem(f"a message has over {MAX_PARTS:,} parts or tool calls (MAX_PARTS)")
    message = Message(role)
    texts = [_take_part(part, message) for part in parts]
    message.text = "\n".join(filter(None, texts))
    message.calls += map(_call, calls)
    if role == "tool" and not message.results:
        message.results.append((as_text(first(given, "tool_call_id", "id")), message.text))
        message.text = ""
    # An image, or text that the sender left out, is not an empty reply.
    unseen = role == "assistant" and not message.calls and not message.results and set(texts) <= {None}
    return None if unseen else message


def _take_part(part: Any, message: Message) -> str | None:
    """The part's text, if it is text. A tool's call or result goes into the message, and a thought nowhere."""
    if not isinstance(part, dict):
        return None if part is None else as_text(part)
    kind = part.get("type")
    if (call := first(part, "functionCall", "function_call")) or _is_call(kind):
        message.calls.append(_call(call or part))
    elif (result := first(part, "functionResponse", "function_response")) or _is_result(kind):
        message.results.append(_result(result or part))
    elif "toolCallId" in part:
        # The AI SDK's chat messages hold a call and its result in one part, whose type is `tool-NAME`.
        message.calls.append(_call({"name": part.get("toolName") or str(kind).removeprefix("tool-")} | part))
        message.results += [_result(part)] if str(part.get("state")).startswith("output") else []
    elif kind in _TEXT_PARTS or (kind is None and "text" in part):
        return None if part.get("thought") else as_text(first(part, "content", "text", "refusal"))
    elif kind is None and not part.keys() & {"inlineData", "inline_data", "fileData", "image", "image_url"}:
        return as_text(part)
    return None


def _is_call(kind: object) -> bool:
    """A provider's own tools have kinds such as `web_search_call` and `server_tool_use`."""
    return isinstance(kind, str) and kind.endswith(("_call", "tool-call", "tool_use"))


def _is_result(kind: object) -> bool:
    return isinstance(kind, str) and kind.endswith(("_call_response", "_call_output", "tool-result", "tool_result"))


def _as_list(value: Any) -> list[Any]:
    value = parse_json(value) if value and isinstance(value, str) else value
    return value if isinstance(value, list) else [value] if value else []


def _call(given: Any) -> Call:
    if not isinstance(given, dict):
        raise BadItem("a tool call is not an object")
    function = given["function"] if isinstance(given.get("function"), dict) else given
    return Call(
        id=as_text(first(given, "call_id", "toolCallId", "id")),
        name=as_text(first(function, "name", "toolName", "type")),
        arguments=as_text(first(function, "arguments", "input", "args")),
    )


def _result(given: Any) -> tuple[str, str]:
    if not isinstance(given, dict):
        raise BadItem("a tool result is not an object")
    result = first(given, "response", "output", "result", "content", "errorText")
    if isinstance(result, dict) and result.keys() == {"type", "value"}:
        result = result["value"]
    return as_text(first(given, "call_id", "toolCallId", "tool_use_id", "id")), as_text(result)
