"""Finds the reply, the error and the ids in a JSON value of any app's own design."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

_TEXT_KEYS = (
    *("reply", "answer", "response", "final_answer", "final_output", "output_text", "assistant", "assistant_message"),
    *("assistant_response", "ai_response", "ai_message", "bot_response", "bot_reply", "bot_message", "bot"),
    *("full_response", "full_text", "completion", "generated_text", "respuesta", "resposta", "reponse", "antwort"),
    *("output", "result", "choices", "candidates", "delta", "text_delta", "token", "chunk", "content", "parts", "text"),
    *("data", "payload", "body", "kwargs", "message", "msg", "messages", "history", "chat_history", "value"),
    "markdown",
)
_HOLD_THE_REPLY = ("reply", "answer", "response", "output", "result")
"""Whatever stands under these is the reply, also under keys of the app's own."""
_SURELY_THE_REPLY = ("reply", "answer")
_OUTCOMES = ("ok", "success")
"""Under `result` or `response`, beside other text, such a word only says how the request went."""
_BESIDE_THE_REPLY = re.compile(
    r"(?:^|_)(?:id|ids|uuid|at|time|timestamp|date|status|state|success|ok|done|type|event|role|object|model|usage"
    r"|tokens|count|index|code|created|updated|modified|reason|reasoning|thinking|thoughts?|sources?|citations"
    r"|context|meta|metadata|error|errors|tool|tools|calls|url|ms|duration|version|user|session|thread|prompt"
    r"|question|query|input|suggestions)$"
)
_NOT_SAID = re.compile(
    r"reason|think|thought|tool|function|_call$|status|progress|source|citation|image|file|widget|step|^data-"
)
_ROLE_KEYS = ("role", "sender", "author", "from", "speaker", "type", "message_type")
_ROLES = {
    **dict.fromkeys(("user", "human", "customer", "user_message", "humanmessage", "humanmessagechunk"), "user"),
    **dict.fromkeys(("assistant", "ai", "bot", "model", "agent", "assistant_message"), "assistant"),
    **dict.fromkeys(("aimessage", "aimessagechunk"), "assistant"),
    **dict.fromkeys(("system", "developer", "tool", "function", "toolmessage"), "other"),
}
_ERROR_KEYS = (
    *("error", "errors", "error_message", "exception", "status", "status_code", "code", "success", "ok", "detail"),
    *("data", "result", "response"),
)
_ID = re.compile(r"\w+_(?:id|uuid)|(?:thread|conversation|session|chat)(?:_token|_key)?")
_ORDER_KEYS = ("created_at", "timestamp", "created", "id")
_CAMEL_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")


# A stream repeats the same few sets of keys, an event to a token, so what depends on the keys alone is remembered.
@lru_cache(maxsize=1024)
def snake(name: str) -> str:
    return _CAMEL_HUMP.sub("_", name).lower()


@lru_cache(maxsize=1024)
def _are_snake(keys: tuple[str, ...]) -> bool:
    return all(key == snake(key) for key in keys)


@lru_cache(maxsize=1024)
def _text_keys(keys: tuple[str, ...]) -> list[str]:
    return [key for key in _TEXT_KEYS if key in keys]


def fields_of(value: Any) -> dict[str, Any]:
    """An object's fields by their snake_case names; none for any other value."""
    if not isinstance(value, dict):
        return {}
    return value if _are_snake(tuple(value)) else {snake(key): item for key, item in value.items()}


def role_of(value: Any) -> str:
    """`user`, `assistant` or `other` for a message, and nothing for any other value."""
    fields = fields_of(value)
    if isinstance(fields.get("is_user"), bool):
        return "user" if fields["is_user"] else "assistant"
    for key in _ROLE_KEYS:
        if key in fields and (role := _ROLES.get(str(fields[key]).lower())):
            return role
    return ""


def text_in(value: Any, sent: str = "") -> str | None:
    """What the app says under the usual keys, or None if it uses none of them. A given `sent` is passed over."""
    if isinstance(value, str):
        return None if sent and value.strip() == sent.strip() else value
    if isinstance(value, list):
        return _text_in_list(value, sent)
    fields = fields_of(value)
    if _states_a_reply(fields):
        return _text_in_fields(fields, sent)
    if role_of(value) in ("user", "other") or fields.get("thought") is True:
        return ""
    if "type" in fields and _NOT_SAID.search(str(fields["type"])):
        return ""
    return _text_in_fields(fields, sent)


def _states_a_reply(fields: dict[str, Any]) -> bool:
    """Then a `type`, a `role` or a nested failure beside it is the app's own business, such as an order's."""
    return any(isinstance(fields.get(key), str) and fields[key] for key in _SURELY_THE_REPLY)


def _is_outcome(key: str, fields: dict[str, Any]) -> bool:
    return key in ("result", "response") and fields[key] in _OUTCOMES and len(loose_texts(fields)) > 1


def loose_texts(value: Any) -> dict[str, str]:
    """An object's strings, less those whose keys say that they are no reply."""
    texts = ((key, item) for key, item in fields_of(value).items() if isinstance(item, str))
    return {key: item for key, item in texts if not _BESIDE_THE_REPLY.search(key)}


def plainest_text(value: Any) -> str | None:
    """The first string that stands right under a usual key."""
    fields = fields_of(value)
    return next((fields[key] for key in _text_keys(tuple(fields)) if isinstance(fields[key], str)), None)


def _text_in_fields(fields: dict[str, Any], sent: str) -> str | None:
    found = None
    for key in _text_keys(tuple(fields)):
        if _is_outcome(key, fields):
            continue
        item = fields[key][:1] if key in ("choices", "candidates") and isinstance(fields[key], list) else fields[key]
        text = text_in(item, sent)
        if text is None and key in _HOLD_THE_REPLY:
            text = "" if item is None else unlabelled_text(item, sent) or None
        # Beside a reply that is there but empty, `message` is a remark such as "OK".
        if text and not (found == "" and key in ("message", "msg") and isinstance(item, str)):
            return text
        found = "" if text is not None else found
    return found


def _text_in_list(items: list[Any], sent: str) -> str | None:
    if any(map(role_of, items)):
        messages = messages_in(items)
        asked = [index for index, (role, _) in enumerate(messages) if role == "user"]
        return "\n\n".join(text for _, text in messages[asked[-1] + 1 if asked else 0 :])
    # Rows that pair a question with its answer.
    rows = [item for item in items if isinstance(item, dict | list) and sent and sent in _members(item)]
    texts = [text for item in rows[-1:] or items if (text := text_in(item, sent)) is not None]
    are_parts = all(fields_of(item).get("type") for item in items)
    return ("" if are_parts else "\n\n").join(filter(None, texts)) if texts or not items else None


def unlabelled_text(value: Any, sent: str) -> str:
    """The reply in a value where `text_in` found none: its only text, or else the whole value as JSON."""
    if not isinstance(value, dict):
        return "" if isinstance(value, str) or value in (None, []) else json.dumps(value, ensure_ascii=False)
    fields = fields_of(value)
    keys = (key for key in fields if not _BESIDE_THE_REPLY.search(key) and not _is_outcome(key, fields))
    rest = [(key, fields[key]) for key in keys if fields[key] != sent]
    if len(rest) != 1 or not isinstance(rest[0][1], str | dict):
        return json.dumps(value, ensure_ascii=False) if any(item for _, item in rest) else ""
    # What `text_in` has tried is not tried again, which would double the time with each level.
    [(key, item)] = rest
    if key in _HOLD_THE_REPLY:
        return ""
    return (key not in _TEXT_KEYS and text_in(item, sent)) or unlabelled_text(item, sent)


def messages_in(items: list[Any]) -> list[tuple[str, str]]:
    """The role and text of each message of the user or the assistant, oldest first."""
    rows = [fields_of(item) for item in items if role_of(item) in ("user", "assistant")]
    if rows and _is_newest_first(rows[0], rows[-1]):
        rows.reverse()
    return [(role_of(row), text) for row in rows if (text := _text_in_fields(row, ""))]


def _is_newest_first(first: dict[str, Any], last: dict[str, Any]) -> bool:
    for key in _ORDER_KEYS:
        one, other = first.get(key), last.get(key)
        is_ordered = isinstance(one, int | float) or (isinstance(one, str) and key != "id")
        if is_ordered and type(one) is type(other) and one != other:
            return bool(one > other)  # type: ignore[operator]
    return False


def holds_history(value: Any) -> bool:
    """Whether the value lists the whole conversation, the user's messages with it."""
    if isinstance(value, list) and any(role_of(item) == "user" for item in value):
        return True
    return any(holds_history(member) for member in _members(value) if isinstance(member, dict | list))


def error_in(value: Any) -> str:
    """What went wrong, if the value says that something did."""
    fields = fields_of(value)
    if fields.keys().isdisjoint(_ERROR_KEYS):
        return ""
    status = fields.get("status_code") or fields.get("status") or fields.get("code")
    error = fields.get("error") or fields.get("errors") or fields.get("error_message") or fields.get("exception")
    has_failed = (
        fields.get("success") is False
        or fields.get("ok") is False
        or str(status).lower() in ("error", "failed", "fail", "failure")
        or (isinstance(status, int) and 400 <= status < 600)
        or list(fields) == ["detail"]
    )
    if error or has_failed:
        return describe_error(error if error and error is not True else value)
    inner = (error_in(fields[key]) for key in ("data", "result", "response") if key in fields)
    return "" if _states_a_reply(fields) else next(filter(None, inner), "")


def describe_error(error: Any) -> str:
    fields = fields_of(error)
    for key in ("error", "error_text", "message", "detail", "msg", "content", "text", "data"):
        if isinstance(fields.get(key), str | dict) and fields[key]:
            return describe_error(fields[key])
    return error if isinstance(error, str) and error else json.dumps(error, ensure_ascii=False)


def ids_in(value: Any) -> dict[str, str]:
    """Ids by their snake_case names. The `id` of a nested `thread` is `thread_id`, and the outermost wins."""
    ids: dict[str, str] = {}
    fields = fields_of(value)
    for key, item in reversed(fields.items()):
        if isinstance(item, dict):
            inner = ids_in(item)
            if "id" in inner and key not in ("data", "result"):
                inner[f"{key}_id"] = inner.pop("id")
            ids |= inner
    for key, item in fields.items():
        if type(item) in (str, int) and item != "" and (key == "id" or _ID.fullmatch(key)):
            ids[key] = str(item)
    if fields.get("object") == "response" and "id" in ids:
        ids["response_id"] = ids["id"]
    return ids


def nested(value: Any) -> Iterator[Any]:
    """A JSON value and every value inside it, outermost first."""
    pending = [value]
    while pending:
        yield (each := pending.pop())
        pending += reversed(_members(each))


def _members(value: Any) -> list[Any]:
    return list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
