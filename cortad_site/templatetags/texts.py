"""Other people's text on a page: marked, compared or quoted, and always escaped."""

import re
from collections.abc import Iterable
from difflib import unified_diff
from itertools import pairwise, takewhile
from typing import Any

from django import template
from django.utils.html import format_html, format_html_join

register = template.Library()

DIFF_LINES = {"+": "added", "-": "removed", "@": "hunk"}
MOST_LINES_MATCHED = 1_000
"""Matching lines up takes up to the cube of their number. Past this, all from the first change to the last is shown."""


@register.filter
def marked(text: str, quotes: str | Iterable[str] | None) -> str:
    """The text with the first occurrence of each quote marked. Quotes that overlap make one mark."""
    inside = bytearray(len(text))
    for quote in [quotes] if isinstance(quotes, str) else quotes or []:
        if (start := text.find(quote)) >= 0:
            inside[start : start + len(quote)] = b"\1" * len(quote)
    cuts = [0, *(at for mark in re.finditer(b"\1+", inside) for at in mark.span()), len(text)]
    return _every_other("mark", [text[start:end] for start, end in pairwise(cuts)])


@register.filter
def file_name(path: str) -> str:
    return path.rpartition("/")[2]


@register.filter
def ticks(text: str) -> str:
    """One of our own sentences, with what stands between backticks set as code."""
    parts = str(text).split("`")
    return _every_other("code", parts if len(parts) % 2 else [str(text)])


@register.inclusion_tag("parts/diff.html")
def diff(text: str, after: str | None = None) -> dict[str, Any]:
    """A unified diff or, given two texts, the diff between them."""
    if after is None:
        lines = text.splitlines()
        header = next((index for index, line in enumerate(lines) if line.startswith("@@")), 0)
    else:
        lines, header = _compared(text.splitlines(), after.splitlines()), 0
    kinds = ["hunk" if index < header else DIFF_LINES.get(line[:1], "") for index, line in enumerate(lines)]
    return {"lines": list(zip(kinds, lines, strict=True))}


def _compared(before: list[str], after: list[str]) -> list[str]:
    if max(len(before), len(after)) <= MOST_LINES_MATCHED:
        return list(unified_diff(before, after, lineterm=""))[2:]
    same = _alike_at_start(before, after)
    same_at_end = _alike_at_start(before[same:][::-1], after[same:][::-1])
    old, new = (lines[same : len(lines) - same_at_end] for lines in (before, after))
    header = f"@@ -{same + 1},{len(old)} +{same + 1},{len(new)} @@"
    return [header, *(f"-{line}" for line in old), *(f"+{line}" for line in new)]


def _alike_at_start(first: list[str], second: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, first, second)))


def _every_other(tag: str, parts: list[str]) -> str:
    """The parts in a row, with the second, the fourth and so on inside the tag."""
    pieces = (format_html("<{0}>{1}</{0}>", tag, part) if index % 2 else part for index, part in enumerate(parts))
    return format_html_join("", "{}", ([piece] for piece in pieces))
