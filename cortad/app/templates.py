"""Turn what is known of an endpoint's fields into request bodies, the likeliest first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import reduce
from typing import Any

import msgspec

from cortad.app import vocabulary as words
from cortad.app.shapes import Fill, Messages, merged, placed_at
from cortad.schema.read import Endpoint, RequestField

Inputs = dict[str, Any]

_BY_TYPE: dict[str, Any] = {"number": 1, "boolean": False, "list": [], "object": {}}
_BY_NAME: dict[str, Any] = {"role": "user", "type": "text", "language": "en", "lang": "en", "locale": "en"}


def carriers(endpoint: Endpoint, fields: Sequence[RequestField]) -> Iterator[Inputs]:
    """Each way that the user's words might be carried to the model."""
    names = {field.name.replace("[]", ".").partition(".")[0] for field in fields}
    bodies = words.PROTOCOL_BODIES.get(endpoint.protocol, [])
    yield from ({"json": body} for body in sorted(bodies, key=lambda body: -len(names & body.keys())))

    lists, texts = _histories(fields), _texts(fields)
    for text in (text for text in texts if words.names_text(text.name) or not lists):
        carrier = _at(text, Fill.MESSAGE)
        for history in lists[:1]:
            for style in _styles(history, fields):
                yield merged(carrier, _at(history, replace(style, with_current=False)))
        yield carrier
        if text.type == "unknown":
            yield _at(text, words.VERCEL_UI.asked)
    for history in lists:
        yield from (_at(history, style) for style in _styles(history, fields) if style.answered)

    everywhere = dict.fromkeys(words.COMMON_TEXT_NAMES, Fill.MESSAGE)
    if endpoint.method != "GET":
        yield from (
            {"json": everywhere},
            {"json": {"messages": words.VERCEL_UI}},
            {"form": everywhere},
            {"json": words.OPENAI},
        )
    yield {"query": everywhere | {"q": Fill.MESSAGE}}


def surroundings(fields: Sequence[RequestField], *, optional: bool = False, identity: bool = True) -> Inputs:
    """Values for the fields besides the user's words: those that are needed, and those that keep trials apart."""
    lists = tuple(f"{history.name}[]" for history in _histories(fields))
    fields = [field for field in fields if not field.name.startswith(lists)]
    texts = _texts(fields)[:1]
    by_name = {field.name: field for field in fields}

    def wanted(field: RequestField) -> bool:
        parent = field.name.rpartition(".")[0].removesuffix("[]")
        beside_text = bool(parent) and any(text.name.startswith(parent) for text in texts)
        if words.names_csrf(field.name) or (identity and "[]" not in field.name and _identity(field)):
            return True
        if field.place == "header" or (
            parent and parent in by_name and not beside_text and not wanted(by_name[parent])
        ):
            return False
        return field.required or optional or (beside_text and words.leaf(field.name) in ("role", "type"))

    values = (_at(field, _value(field)) for field in sorted(fields, key=lambda field: field.name) if wanted(field))
    return reduce(merged, values, {})


def _at(field: RequestField, value: Any) -> Inputs:
    return {field.place: placed_at(field.name, value) if field.place == "json" else {field.name: value}}


def _histories(fields: Sequence[RequestField]) -> list[RequestField]:
    found: dict[str, RequestField] = {}
    for field in fields:
        name, is_list, item = field.name.partition("[]")
        may_be_list = is_list or field.type in ("list", "unknown") or (field.type, field.place) == ("string", "form")
        if (may_be_list and words.names_history(name)) or item == ".role":
            found.setdefault(name, msgspec.structs.replace(field, name=name))
    return list(found.values())


def _texts(fields: Sequence[RequestField]) -> list[RequestField]:
    lists = {history.name for history in _histories(fields)}
    texts = [
        field
        for field in fields
        if field.type in ("string", "unknown")
        and field.place != "header"
        and field.name.partition("[]")[0] not in lists
        and (words.names_text(field.name) or field.reaches_model or (field.required and field.place != "path"))
        and not (field.choices or _identity(field) or _is_parent(field, fields))
        and not words.leaf(field.name).startswith(("system", "instruction", "model"))
    ]
    return sorted(
        texts, key=lambda field: (not words.names_text(field.name), not field.reaches_model, not field.required)
    )


def _is_parent(field: RequestField, fields: Sequence[RequestField]) -> bool:
    return any(other.name.startswith((f"{field.name}.", f"{field.name}[]")) for other in fields)


def _styles(history: RequestField, fields: Sequence[RequestField]) -> list[Messages]:
    """How a list's items may be spelled: as its own fields say, and then in each common way."""
    prefix = f"{history.name}[]."
    items = [
        msgspec.structs.replace(field, name=field.name.removeprefix(prefix), place="json")
        for field in fields
        if field.name.startswith(prefix)
    ]
    role = next((item for name in words.ROLE_NAMES for item in items if item.name == name), None)
    answer = next((item for item in items if item.name in words.ANSWER_NAMES), None)
    asked = [item for item in items if item.name in words.USER_ROLES] + _texts(items)
    text = next((item for item in asked if item is not role and item is not answer), None)
    if not text or not (role or answer):
        return list(words.MESSAGE_STYLES)
    base = surroundings(items, identity=False).get("json", {})
    if "id" in base:
        base["id"] = Fill.UUID

    def item(fill: Fill, other: RequestField, value: Any) -> Any:
        return reduce(merged, (placed_at(text.name, fill), placed_at(other.name, value)), base)

    if role:
        user, assistant = (_role(role, known) for known in (words.USER_ROLES, words.ASSISTANT_ROLES))
        return [Messages(item(Fill.MESSAGE, role, user), item(Fill.REPLY, role, assistant)), *words.MESSAGE_STYLES]
    return [Messages(item(Fill.MESSAGE, answer or text, Fill.REPLY)), *words.MESSAGE_STYLES]


def _role(field: RequestField, known: Sequence[str]) -> str:
    return next((choice for choice in field.choices if choice.lower() in known), known[0])


def _identity(field: RequestField) -> Fill | None:
    """The per-trial value of a field that says whose conversation this is."""
    if field.choices or field.type in ("object", "list", "boolean"):
        return None
    if words.names_csrf(field.name):
        return Fill.CSRF
    if words.leaf(field.name) == "previousresponseid":
        return Fill.LAST_RESPONSE
    if words.names_thread(field.name) or (field.name, field.place) == ("id", "json"):
        return Fill.THREAD_NUMBER if field.type == "number" else Fill.THREAD
    if words.names_user(field.name):
        return Fill.USER_NUMBER if field.type == "number" else Fill.USER
    return None


def _value(field: RequestField) -> Any:
    name = words.leaf(field.name)
    if fill := _identity(field):
        return fill
    if field.choices:
        return _BY_NAME[name] if _BY_NAME.get(name) in field.choices else field.choices[0]
    if field.type == "uuid" or (field.type not in _BY_TYPE and field.place != "path" and words.names_id(field.name)):
        # An app may keep its history under any id, so only that of a message or a request changes within a trial.
        return Fill.UUID if words.names_request(field.name) else Fill.TRIAL
    if field.type in _BY_TYPE:
        return _BY_TYPE[field.type]
    if field.place == "path":
        return 1
    if words.names_history(name):
        return [] if field.type == "unknown" and field.place == "json" else "[]"
    if name.endswith(("timestamp", "createdat")):
        return datetime.now(UTC).strftime("%Y-%m-%dT00:00:00Z")
    return Fill.EMAIL if "email" in name else _BY_NAME.get(name, "general")
