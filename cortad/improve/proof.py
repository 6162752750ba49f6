"""Proves that an edit changes nothing but prompt text, descriptions and the limits of model calls.

A model's edit runs on the user's machine before anyone has read it. So the two syntax trees must be the same, node
for node, except inside literals that the read traced to a model and in the numbers of a few named limits.
"""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import yaml
from tree_sitter import Node

from cortad.improve.errors import InvalidEdit, OutOfBounds
from cortad.improve.files import Change, content_of, own_files, text_of
from cortad.improve.literals import (
    INTERPOLATIONS,
    LISTS,
    STRINGS,
    Passage,
    parts_of,
    passage_at,
    passage_of,
    passages_in,
    pieces_of,
    placeholders_in,
)
from cortad.improve.records import EditLever
from cortad.program.syntax import GRAMMARS, parse, source_of
from cortad.schema.read import Read

PARSERS: dict[str, Callable[[str], Any]] = {
    ".json": json.loads,
    ".toml": tomllib.loads,
    ".yaml": yaml.safe_load,
    ".yml": yaml.safe_load,
}
PLAIN_TEXT = (".txt", ".md", ".prompt", ".j2", ".jinja", ".jinja2", ".hbs", ".mustache", ".tmpl", ".tpl", ".xml")
MAX_LIMIT = 200_000
"""Above any model's longest answer."""

_LIMIT = re.compile(
    r"(max(completion|output|new)?tokens|numpredict|max(turns|steps|iterations|toolrounds)|recursionlimit|stepcountis)$"
)
_FRONT_MATTER = re.compile(r"\A\s*---\n.*?\n---", re.DOTALL)
# An escape could spell a brace, and a control or direction character could hide code from whoever reads the diff.
_DISGUISE = re.compile(r"\\[^nt\"'`\\\n]|[\x00-\x08\x0b-\x1f\x7f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def prove(folder: Path, read: Read, change: Change) -> set[EditLever]:
    """The levers that the change moves.

    Raises OutOfBounds for an edit that only a person may make, and InvalidEdit for one that does not parse.
    """
    own = own_files(folder)
    levers: set[EditLever] = set()
    for name, content in change.items():
        if name not in own or content is None:
            raise OutOfBounds(f"{name} is vendored, ignored, new or removed")
        refuse_syntax_errors(folder, {name: content})
        old, new = text_of(content_of(folder, name)), text_of(content)
        suffix, passages = PurePosixPath(name).suffix, passages_in(read, name)
        if suffix in GRAMMARS:
            levers.update(_compare_trees(parse(old, suffix), parse(new, suffix), passages, name))
        elif suffix in PARSERS and passages and not has_syntax_error(name, old):
            levers.update(_compare_values(PARSERS[suffix](old), PARSERS[suffix](new), "", passages, name))
        elif suffix in PLAIN_TEXT and passages:
            if _FRONT_MATTER.findall(old) != _FRONT_MATTER.findall(new):
                raise OutOfBounds(f"it changes the settings at the head of {name}")
            _compare_texts(old, new, name)
            levers.add(passages[0].lever)
        else:
            raise OutOfBounds(f"{name} holds no prompt that Cortad can prove an edit of")
    return levers


def refuse_syntax_errors(folder: Path, change: Change) -> None:
    for name, content in change.items():
        old = content_of(folder, name)
        was_sound = old is None or not has_syntax_error(name, text_of(old))
        if content is not None and was_sound and has_syntax_error(name, text_of(content)):
            raise InvalidEdit(f"it leaves a syntax error in {name}")


def has_syntax_error(name: str, text: str) -> bool:
    suffix = PurePosixPath(name).suffix
    if suffix in GRAMMARS:
        return parse(text, suffix).has_error
    try:
        PARSERS.get(suffix, str)(text)
    except Exception:  # For a value that does not fit its tag, PyYAML raises whatever its own code trips on.
        return True
    return False


def is_limit(name: str) -> bool:
    return _LIMIT.search(re.sub(r"[^a-z]", "", name.lower())) is not None


def _compare_trees(old_root: Node, new_root: Node, passages: Sequence[Passage], name: str) -> Iterator[EditLever]:
    waiting = [(old_root, new_root)]
    while waiting:
        old, new = waiting.pop()
        place = f"{name}:{old.start_point.row + 1}"
        if old.type == new.type and old.text == new.text:
            continue
        if pieces_of(new) and (old.type in LISTS) == (new.type in LISTS) and (passage := passage_at(old, passages)):
            _compare_literals(pieces_of(old), pieces_of(new), place)
            yield passage.lever
        elif old.type == new.type and old.type in ("integer", "number"):
            digits = source_of(new).replace("_", "")
            _check_limit(_name_of(old), float(digits) if digits.isdecimal() else 0, place)
            yield "limits"
        elif old.type == new.type and old.child_count == new.child_count and _is_structure(old):
            waiting += zip(old.children, new.children, strict=True)
        else:
            raise OutOfBounds(f"it changes more than prompt text at {place}")


def _is_structure(node: Node) -> bool:
    """Whether a node is wholly made of its children. A literal's are not all of it."""
    return bool(node.child_count) and node.type not in STRINGS


def _compare_literals(old: Sequence[Node], new: Sequence[Node], place: str) -> None:
    def interpolations(pieces: Sequence[Node]) -> list[str]:
        return [source_of(child) for piece in pieces for child in piece.children if child.type in INTERPOLATIONS]

    if interpolations(old) != interpolations(new):
        raise OutOfBounds(f"it changes what is interpolated at {place}")
    before, after = ("".join(part for piece in side for part in parts_of(piece)) for side in (old, new))
    _compare_texts(before, after, place)


def _compare_texts(old: str, new: str, place: str) -> None:
    if placeholders_in(old.replace("\\\n", "")) != placeholders_in(new.replace("\\\n", "")):
        raise OutOfBounds(f"it changes a placeholder or a brace at {place}, which the app may fill in")
    if Counter(_DISGUISE.findall(new.replace("\\\\", ""))) - Counter(_DISGUISE.findall(old.replace("\\\\", ""))):
        raise OutOfBounds(f"it adds an escape or a control character at {place}")


def _compare_values(old: Any, new: Any, key: str, passages: Sequence[Passage], name: str) -> Iterator[EditLever]:
    if type(old) is type(new) and old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict) and list(old) == list(new):
        for each in old:
            yield from _compare_values(old[each], new[each], str(each), passages, name)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for pair in zip(old, new, strict=True):
            yield from _compare_values(pair[0], pair[1], key, passages, name)
    elif isinstance(old, str) and isinstance(new, str) and (passage := passage_of([old], passages)):
        _compare_texts(old, new, name)
        yield passage.lever
    elif type(old) is int and type(new) is int:
        _check_limit(key, new, name)
        yield "limits"
    else:
        raise OutOfBounds(f"it changes more than prompt text in {name}")


def _name_of(number: Node) -> str:
    """The keyword, key or variable that a number is given to, or the function that it is the argument of."""
    holder = number.parent
    if holder and holder.type in ("arguments", "argument_list"):
        holder = holder.parent
    elif holder and holder.type not in (
        *("keyword_argument", "pair", "assignment", "variable_declarator"),
        *("default_parameter", "typed_default_parameter"),
    ):
        return ""
    return source_of(holder.children[0]) if holder else ""


def _check_limit(name: str, value: float, place: str) -> None:
    if not is_limit(name):
        raise OutOfBounds(f"it changes a number at {place} that is no limit of a model call")
    if not 1 <= value <= MAX_LIMIT:
        raise OutOfBounds(f"it sets a limit at {place} outside 1 to {MAX_LIMIT:,}")
