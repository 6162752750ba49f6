"""JSON with comments, as editors keep it: read as plain JSON, or given a member with its layout left as it was."""

import json
import re
import textwrap
from collections.abc import Sequence

INDENT = "  "

# Editors allow comments and trailing commas in these files. What is never closed runs to the end, and is no JSON.
STRING = r'"(?:[^"\\]|\\.)*+"?'
COMMENT = re.compile(rf"(?P<extra>//[^\r\n]*|/\*.*?\*/)|{STRING}|/\*.*", re.DOTALL)
TRAILING_COMMA = re.compile(rf"(?P<extra>,)(?=\s*+[]}}])|{STRING}", re.DOTALL)
GAP = re.compile(r"[\s:,]*")


def with_member(text: str, keys: Sequence[str], value: object) -> str:
    """`text` with `value` under the nested `keys`, unless something is there already. Raises `ValueError`."""
    plain = as_json(text)
    json.loads(plain)
    start = _past_gap(plain, 0)
    for depth, key in enumerate(keys):
        if plain[start] != "{":
            raise ValueError(f"`{keys[depth - 1]}` is not an object" if depth else "it is not a JSON object")
        members = _members(plain, start)
        if key not in members:
            for inner in reversed(keys[depth + 1 :]):
                value = {inner: value}
            member = textwrap.indent(f"{json.dumps(key)}: {json.dumps(value, indent=INDENT)}", INDENT * (depth + 1))
            added = f"\n{member}," if members else f"\n{member}\n{INDENT * depth}"
            added = added.replace("\n", "\r\n") if "\r\n" in text else added
            return text[: start + 1] + added + text[start + 1 :]
        start = members[key]
    return text


def as_json(text: str) -> str:
    """With spaces for what JSON does not allow, so that all else keeps its line and column."""
    for pattern in (COMMENT, TRAILING_COMMA):
        text = pattern.sub(lambda found: re.sub(".", " ", found[0]) if found["extra"] else found[0], text)
    return text


def _members(plain: str, start: int) -> dict[str, int]:
    """Where the value of each key begins, in the object that begins at `start`."""
    decode, members = json.JSONDecoder().raw_decode, {}
    at = _past_gap(plain, start + 1)
    while plain[at] != "}":
        key, at = decode(plain, at)
        members[key] = _past_gap(plain, at)
        at = _past_gap(plain, decode(plain, members[key])[1])
    return members


def _past_gap(plain: str, at: int) -> int:
    gap = GAP.match(plain, at)
    assert gap is not None
    return gap.end()
