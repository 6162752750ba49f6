"""String literals in a syntax tree, and which of them are an app's prompt text."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from cortad.improve.records import EditLever
from cortad.improve.words import spaced
from cortad.program.syntax import source_of
from cortad.schema.read import Read

STRINGS = ("string", "template_string")
INTERPOLATIONS = ("interpolation", "template_substitution")
LISTS = ("list", "array")
LEAST_WORDS = 3
"""A shorter literal, such as "system" or a model's name, may occur in a prompt by chance."""

# What `str.format`, `%`, `string.Template`, Jinja, Handlebars or EJS would fill in later, and any stray brace.
_PLACEHOLDER = re.compile(
    r"[$#]?\{[^{}]*\}|[$#]?\{|\}|\$[A-Za-z_]\w*(?:\.\w+)*|%\([^()]*\)\w?|%[sdr]|(?s:<%.*?(?:%>|\Z))"
)
_NAME = re.compile(r"[\w./:-]+", re.ASCII)
"""A tool's name, a key or a path, which may have the very words of a description."""
_CONTENTS = ("string_content", "string_fragment", "escape_sequence")


class Passage(NamedTuple):
    """Text that the read found on its way to a model, and the lines that it stands on."""

    text: str
    words: str
    lines: range | None
    lever: EditLever


def passages_in(read: Read, path: str) -> list[Passage]:
    def passage(text: str, lines: range | None, is_tools: bool) -> Passage:
        return Passage(text.strip(), spaced(text), lines, "tool_description" if is_tools else "prompt")

    prompts = [passage(p.text, range(p.line, p.end_line + 1), p.kind == "tool") for p in read.prompts if p.path == path]
    return prompts + [passage(tool.description, None, True) for tool in read.tools if tool.path == path]


def placeholders_in(text: str) -> list[str]:
    """In order. Nested braces count as one, with all that stands between them, which may be a template's code."""
    spans: list[list[int]] = []
    depth = 0
    for mark in _PLACEHOLDER.finditer(text):
        if depth:
            spans[-1][1] = mark.end()
        else:
            spans.append([*mark.span()])
        depth += mark[0].count("{") - mark[0].count("}")
        if depth < 0:
            break
    if depth:
        # Where they do not pair up, nobody can tell where an expression ends.
        return [text[spans[0][0] : max(mark.end() for mark in _PLACEHOLDER.finditer(text))]]
    return [text[start:end] for start, end in spans]


def passage_of(parts: Sequence[str], passages: Sequence[Passage]) -> Passage | None:
    """The passage that a text begins in, if all of it, in `parts` between its interpolations, is within passages."""
    text = "\n".join(parts).strip()
    if _NAME.fullmatch(text):
        return next((passage for passage in passages if passage.text == text), None)
    worded = [words for words in map(spaced, _PLACEHOLDER.sub("\n", text).splitlines()) if words.strip()]
    is_long = sum(len(words.split()) for words in worded) >= LEAST_WORDS
    found = [next((p for p in passages if (part in p.words if is_long else part == p.words)), None) for part in worded]
    return found[0] if found and all(found) else None


def passage_at(node: Node, passages: Sequence[Passage]) -> Passage | None:
    """The same for a node, which must also stand on the passage's lines."""
    first, last = node.start_point.row + 1, node.end_point.row + 1
    near = [each for each in passages if each.lines is None or (first < each.lines.stop and each.lines.start <= last)]
    return passage_of([part for piece in pieces_of(node) for part in parts_of(piece)], near)


def pieces_of(node: Node) -> list[Node]:
    """The literals that make up a text: one, or several side by side, added or listed. None if it holds other code."""
    pieces, waiting = [], [node]
    while waiting:
        node = waiting.pop()
        if node.type in STRINGS and node.is_named and node.child_count:
            pieces.append(node)
        elif _only_joins(node) and node.named_children:
            waiting += reversed(node.named_children)
        else:
            return []
    return pieces


def _only_joins(node: Node) -> bool:
    if node.type in ("binary_operator", "binary_expression"):
        operator = node.child_by_field_name("operator")
        return operator is not None and operator.type == "+"
    return node.type in ("concatenated_string", "parenthesized_expression", *LISTS)


def parts_of(literal: Node) -> list[str]:
    """A literal's text as the source spells it, split at its interpolations."""
    parts = [""]
    for child in literal.children:
        if child.type in INTERPOLATIONS:
            parts.append("")
        elif child.type in _CONTENTS:
            parts[-1] += source_of(child)
    return parts


def literals_in(node: Node) -> Iterator[Node]:
    """In the order of the source."""
    waiting = [node]
    while waiting:
        node = waiting.pop()
        if node.type in STRINGS and node.child_count:
            yield node
        else:
            waiting += reversed(node.children)
