"""Turns the schema of a request into its fields: a class with annotations, a serializer, zod or JSON Schema."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from cortad.program.flow.interpreter import Interpreter
from cortad.program.flow.values import (
    NOTHING,
    Class,
    Constant,
    Items,
    Opaque,
    Table,
    Value,
    elements_of,
    options_of,
    text_of,
)
from cortad.program.web.inputs import MAX_FIELD_DEPTH, Place
from cortad.schema.read import RequestField

FieldType = Literal["string", "uuid", "number", "boolean", "list", "object", "unknown"]
TYPES: dict[FieldType, str] = {
    "uuid": r"uuid\d?",
    "string": r"(con)?str(ing)?|char|text|email(str)?|slug|url|choice|enum|literal",
    "number": r"(con)?(int(eger)?|float)|number|decimal",
    "boolean": r"bool(ean)?",
    "list": r"(con)?list|array|sequence|set",
    "object": r"dict|object|record|json|mapping",
}
OPTIONAL = frozenset({"optional", "nullish", "default", "Optional", "NotRequired"})
# Several times the parts of a model provider's own request. Past it, only the fields at the top get their types.
MAX_PARTS = 2_000


@dataclass
class Shape:
    type: FieldType = "unknown"
    required: bool = True
    choices: list[str] = field(default_factory=list)
    max_length: int | None = None
    alias: str = ""
    members: dict[str, "Shape"] = field(default_factory=dict)
    item: "Shape | None" = None

    def fields(self, place: Place, name: str = "") -> Iterator[RequestField]:
        if name and not name.endswith("[]"):
            kind = "object" if self.members and self.type == "unknown" else self.type
            yield RequestField(
                name=name,
                place=place,
                type=kind,
                required=self.required,
                choices=self.choices,
                max_length=self.max_length,
            )
        for key, member in self.members.items():
            yield from member.fields(place, f"{name}.{member.alias or key}".lstrip("."))
        if self.item and name:
            yield from self.item.fields(place, f"{name}[]")


class Schemas:
    def __init__(self, interpreter: Interpreter) -> None:
        self._interpreter = interpreter
        self._parts = 0

    def shape_of(self, *values: Value | None, depth: int = 0) -> Shape:
        """What an annotation, a default and the like say together."""
        self._parts = self._parts + 1 if depth else 0
        shape = Shape()
        for value in values if depth <= 2 * MAX_FIELD_DEPTH and (self._parts < MAX_PARTS or depth <= 2) else ():
            # Of a union, the first kind is enough to make a valid request.
            match next(iter(options_of(value)), None):
                case Class() as cls:
                    self._class(shape, cls, depth)
                case Opaque() as made:
                    for link in reversed(list(made.chain())):
                        self._link(shape, link, depth)
                case Table() as table:
                    self._json_schema(shape, table, depth)
        return shape

    def _class(self, shape: Shape, cls: Class, depth: int) -> None:
        if any(base.step.endswith(("Enum", "Choices")) for base in cls.library_bases):
            shape.type, shape.choices = "string", list(filter(None, map(text_of, cls.members.values())))
            return
        for ancestor in reversed(cls.lineage):
            declared = [n for n, each in ancestor.members.items() if isinstance(each, Opaque) and each.site]
            for name in dict.fromkeys([*ancestor.annotations, *declared]):
                hint, default = ancestor.annotations.get(name), ancestor.members.get(name)
                if name.startswith(("_", "model_config")):
                    continue
                kind = self._interpreter.optional(hint, ancestor.scope)
                member = self.shape_of(kind, default if isinstance(default, Opaque) else None, depth=depth + 2)
                member.required &= not has_default(default)
                shape.members[name] = member

    def _link(self, shape: Shape, link: Opaque, depth: int) -> None:
        step, options = link.step, link.keywords
        first = link.arguments[0] if link.arguments else None
        kind = _type_named(step)
        shape.type = kind or shape.type
        if step in OPTIONAL or Constant(False) == options.get("required") or Constant(True) == options.get("read_only"):
            shape.required = False
        shape.alias = text_of(options.get("alias")) or shape.alias
        limit = options.get("max_length") or (first if step in ("max", "maxLength") else None)
        if isinstance(limit, Constant) and isinstance(limit.value, float) and shape.type in ("string", "unknown"):
            shape.max_length = int(limit.value)
        if step.lower() in ("literal", "enum") or "choices" in options:
            listed = [each for given in link.given for each in elements_of(given)]
            shape.choices = list(filter(None, map(text_of, listed)))
        elif isinstance(first, Table) and step.lower() in ("object", "extend", "strictobject", "looseobject"):
            shape.members |= {key: self.shape_of(each, depth=depth + 2) for key, each in first.entries.items()}
        elif kind == "list" and (item := first or options.get("child")):
            shape.item = self.shape_of(item, depth=depth + 1)
        elif first and re.fullmatch(r"(?i)optional|annotated|(discriminated)?union|notrequired", step):
            parts = link.arguments[-1].items[:1] if isinstance(link.arguments[-1], Items) else link.arguments
            inner = self.shape_of(*(parts if step == "Annotated" else parts[:1]), depth=depth + 1)
            inner.required &= shape.required
            vars(shape).update(vars(inner))

    def _json_schema(self, shape: Shape, table: Table, depth: int) -> None:
        entries = table.entries
        shape.type = _type_named(text_of(entries.get("type")) or "") or shape.type
        shape.choices = list(filter(None, map(text_of, elements_of(entries.get("enum")))))
        if isinstance(limit := entries.get("maxLength"), Constant) and isinstance(limit.value, float):
            shape.max_length = int(limit.value)
        if "items" in entries:
            shape.item = self.shape_of(entries["items"], depth=depth + 1)
        required = set(map(text_of, elements_of(entries.get("required"))))
        for key, each in getattr(entries.get("properties"), "entries", {}).items():
            shape.members[key] = self.shape_of(each, depth=depth + 2)
            shape.members[key].required = key in required


def has_default(default: Value | None) -> bool:
    """`Field(...)` and `Query(max_length=9)` declare a value without giving it one."""
    if not isinstance(default, Opaque) or not default.site:
        return default is not None
    given = default.keywords.get("default") or default.keywords.get("default_factory")
    value = given or next(iter(default.arguments), None)
    return value is NOTHING or (value is not None and not (isinstance(value, Opaque) and not value.name))


def _type_named(name: str) -> FieldType | None:
    plain = name.lower().removesuffix("field")
    return next((kind for kind, pattern in TYPES.items() if re.fullmatch(pattern, plain)), None)
