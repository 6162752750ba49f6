"""An endpoint's fields as the app's own OpenAPI document gives them."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import msgspec

from cortad.app.complaints import MAX_FIELDS, MAX_NAME
from cortad.schema.read import RequestField

MAX_DEPTH = 5  # Deep enough for `input.messages[].parts[].text`, and the end of any recursive schema.

_QUOTED_PATH = re.compile(r"""["'`](/[\w/-]+)["'`]""")
_TYPES: dict[str, Any] = {
    "string": "string",
    "integer": "number",
    "number": "number",
    "boolean": "boolean",
    "array": "list",
    "object": "object",
}


class _Input(NamedTuple):
    name: str
    schema: dict[str, Any]
    place: str
    required: bool
    depth: int = 0


class Api:
    """Empty for an app that has no document, or one that cannot be understood."""

    def __init__(self, document: bytes = b"", source: str = "") -> None:
        self.named = list(dict.fromkeys(_QUOTED_PATH.findall(source)))
        """The paths that the endpoint's `source` spells out, which is all that is known where there is no document."""
        try:
            self._document = msgspec.json.decode(document, type=dict[str, Any])
            self._paths = msgspec.convert(self._document.get("paths", {}), dict[str, dict[str, Any]])
        except (ValueError, msgspec.DecodeError, RecursionError):
            self._document, self._paths = {}, {}

    def paths(self, method: str) -> list[str]:
        return [path for path, operations in self._paths.items() if method.lower() in operations]

    def fields(self, label: str) -> list[RequestField]:
        method, path = label.split(" ", 1)
        listed = next((each for each in self.paths(method) if _unnamed(each) == _unnamed(path)), None)
        try:
            found = self._walk(self._inputs(self._paths[listed][method.lower()])) if listed else ()
            return msgspec.convert(list(islice(found, MAX_FIELDS)), list[RequestField])
        except (AttributeError, LookupError, TypeError, msgspec.ValidationError):
            return []

    def _inputs(self, operation: dict[str, Any]) -> Iterator[_Input]:
        for parameter in map(self._resolve, operation.get("parameters", [])):
            if parameter["in"] in ("query", "path", "header"):
                required = bool(parameter.get("required"))
                yield _Input(parameter["name"], parameter.get("schema", {}), parameter["in"], required)
        content = self._resolve(operation.get("requestBody", {})).get("content", {})
        for media_type in sorted(content, key=lambda name: "json" not in name)[:1]:
            yield _Input("", content[media_type].get("schema", {}), "json" if "json" in media_type else "form", True)

    def _walk(self, inputs: Iterable[_Input]) -> Iterator[dict[str, Any]]:
        """The outermost first, so that it is the deepest that are left out of a schema with too many."""
        waiting = deque(inputs)
        while waiting:
            name, schema, place, required, depth = waiting.popleft()
            schema = self._resolve(schema)
            kind = _TYPES.get(str(schema.get("type")), "object" if "properties" in schema else "unknown")
            if name or kind == "list":
                choices = schema.get("enum") or [schema.get("const")]
                longest = schema.get("maxLength")
                yield {
                    "name": name,
                    "place": place,
                    "type": "uuid" if str(schema.get("format")).startswith("uuid") else kind,
                    "required": required,
                    "choices": [choice for choice in choices if isinstance(choice, str)],
                    "max_length": int(longest) if isinstance(longest, int | float) and longest >= 1 else None,
                }
            if depth >= MAX_DEPTH or len(waiting) > MAX_FIELDS:
                continue
            for prefix, holder in ((name, schema), (f"{name}[]", self._resolve(schema.get("items", {})))):
                for key, child in islice(holder.get("properties", {}).items(), MAX_FIELDS):
                    inner = f"{prefix}.{key}" if prefix else key
                    if key and len(inner) <= MAX_NAME:
                        waiting.append(_Input(inner, child, place, key in holder.get("required", ()), depth + 1))

    def _resolve(self, schema: dict[str, Any]) -> dict[str, Any]:
        """Follows references, and takes the plainest branch of a union."""
        for _ in range(MAX_DEPTH):
            if "$ref" in schema:
                target = self._document
                for key in schema["$ref"].split("/")[1:]:
                    target = target[key]
                schema = target
            elif branches := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
                schema = min(
                    branches, key=lambda branch: (branch.get("type") == "null", branch.get("type") != "string")
                )
        return schema


def _unnamed(path: str) -> str:
    return re.sub(r"\{[^{}]*\}", "{}", path).rstrip("/")
