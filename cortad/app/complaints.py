"""Learn an endpoint's fields from its validation errors: Pydantic, Zod, DRF, Fastify, Joi, or a plain sentence."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import msgspec

from cortad.schema.read import RequestField

MAX_COMPLAINT_BYTES = 50_000  # A longer error is a page, not a list of fields.
MAX_FIELDS = 200
"""Learned from one document or one error. The time to make requests of them grows with the square of their number."""
MAX_NAME = 200
"""Characters of a field's dotted name, which bounds how deep a request nests."""
MAX_SAID = 2000
"""Characters of one complaint that are searched for the field's type and choices."""

_ENVELOPES = {"error", "errors", "detail", "details", "issues", "fieldErrors", "properties", "_errors", "json"}
_NAME = r"[\"'`]?([A-Za-z_][\w.]{0,60})[\"'`]?"
_SENTENCES = re.compile(
    rf"required property {_NAME}"
    rf"|\b(?:missing|provide|falta)(?: (?:required|the|an?|el|la|field|parameter|param|key|campo)\b:?)* {_NAME}"
    rf"|\bno {_NAME} (?:was )?(?:provided|given|found|supplied)"
    rf"|(?<![\w.]){_NAME}(?: (?:field|parameter|array))?"
    r" (?:(?:is|are) (?:required|missing)|required|must|cannot be empty)",
    re.IGNORECASE,
)
_NOT_NAMES = {"field", "fields", "body", "request", "is", "are", "this", "json", "value", "input.", "parameter", "data"}
_TYPE_WORDS: tuple[tuple[str, Any], ...] = (
    (r"uuid", "uuid"),
    (r"list|array", "list"),
    (r"int|integer|number|float", "number"),
    (r"bool|boolean", "boolean"),
    (r"dict|dictionary|object", "object"),
    (r"str|string", "string"),
)


def fields_asked_for(body: bytes, place: Any) -> list[RequestField]:
    """The fields that an error says are missing or wrong. `place` is where the refused request had its body."""
    text = body[:MAX_COMPLAINT_BYTES].decode(errors="replace")
    named = ((name, said, where or place) for name, where, said in _complaints(text, "") if 0 < len(name) <= MAX_NAME)
    try:
        return [_field(*complaint) for complaint in islice(named, MAX_FIELDS)]
    except RecursionError:
        return []


def overlaid(known: Sequence[RequestField], learned: Sequence[RequestField]) -> list[RequestField]:
    """Both lists as one. What is learned later wins, wherever it says anything."""
    fields = {field.name: field for field in known}
    for field in learned:
        old = fields.get(field.name, field)
        fields[field.name] = msgspec.structs.replace(
            field,
            type=old.type if field.type == "unknown" else field.type,
            choices=field.choices or old.choices,
            max_length=field.max_length or old.max_length,
            reaches_model=old.reaches_model,
        )
    return list(fields.values())


def _complaints(value: Any, name: str) -> Iterator[tuple[str, str, str]]:
    """Each complaint's field, its place if it says one, and its words."""
    if isinstance(value, str):
        try:
            inner = json.loads(value)
        except (ValueError, RecursionError):
            inner = None
        if isinstance(inner, dict | list):
            yield from _complaints(inner, name)
        elif name:
            yield name, "", value
        else:
            names = ("".join(groups).rstrip(".") for groups in _SENTENCES.findall(value))
            yield from ((each[0].lower() + each[1:], "", value) for each in names if each.lower() not in _NOT_NAMES)
    elif isinstance(value, list):
        for item in value:
            yield from _complaints(item, f"{name}[]" if name and isinstance(item, dict) else name)
    elif isinstance(value, dict):
        location = value.get("loc") or value.get("path") or value.get("param")
        if location and (isinstance(location, list) or "msg" in value):
            yield _located(value, location if isinstance(location, list) else [location])
            return
        for key, item in value.items():
            # A string at the top is the error's own sentence, whatever its key; a list is a field's complaints.
            is_field = key not in _ENVELOPES and bool(name or isinstance(item, dict | list))
            yield from _complaints(item, f"{name}.{key}".lstrip(".") if is_field else name)


def _located(issue: dict[str, Any], steps: list[Any]) -> tuple[str, str, str]:
    place = ""
    if "loc" in issue and steps[0] in ("body", "query", "path", "header"):
        place, steps = "" if steps[0] == "body" else steps[0], steps[1:]
    name = "".join("[]" if isinstance(step, int) else f".{step}" for step in steps).lstrip(".")
    return name, place, str(issue.get("msg") or issue.get("message") or "")


def _field(name: str, said: str, place: Any) -> RequestField:
    said = said[:MAX_SAID]
    expected = re.split(r"\b(?:received|but got)\b", said.lower().replace(name.lower(), ""))[0]
    kind: Any = next((kind for pattern, kind in _TYPE_WORDS if re.search(rf"\b(?:{pattern})\b", expected)), "unknown")
    listed = re.search(r"(?:should be|one of|expected):? \[?(['\"].*?)(?:, received|$)", said, re.IGNORECASE)
    choices = re.findall(r"['\"]([^'\"]+)['\"]", listed[1]) if listed else []
    return RequestField(name=name, place=place, type=kind, required=True, choices=choices)
