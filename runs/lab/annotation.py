"""Lays a prompt out in rows, with each of its rules found in its text."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from cortad.schema.read import Prompt, Read, Rule

CONTEXT_ROWS = 3
"""Rows on either side of a finding's rule."""


@dataclass(frozen=True)
class Row:
    """A line of the prompt, with at most one rule. A rule that wraps stays in one row."""

    line: int
    """In the source file, or 0 where that is not known."""
    before: str = ""
    words: str = ""
    after: str = ""
    rule: Rule | None = None


def rows_of(prompt: Prompt, rules: Sequence[Rule]) -> list[Row]:
    """Together the rows hold all of the prompt's text. A rule that is not in it word for word gets a row at the end."""
    text = prompt.text.replace("\r\n", "\n")
    spans, missing = _locate(text, rules)
    rows: list[Row] = []
    position, line = 0, prompt.line
    for start, end, rule in [*spans, (len(text), len(text), None)]:
        first, *lines = text[position:start].split("\n")
        if rows:
            rows[-1] = replace(rows[-1], after=first)
        else:
            lines, line = [first, *lines], line - 1
        rows += [Row(line + offset, before=each) for offset, each in enumerate(lines, 1)]
        line += len(lines)
        if rule:
            opening = rows.pop().before if lines else ""
            rows.append(Row(line, before=opening, words=text[start:end], rule=rule))
            line += text.count("\n", start, end)
        position = end
    while rows and not (rows[-1].rule or rows[-1].before.strip()):
        rows.pop()
    return _numbered(rows, prompt) + [Row(rule.line, words=rule.text, rule=rule) for rule in missing]


def excerpt(read: Read, rule_key: str) -> list[Row]:
    """The rule among its neighbours. Nothing, for a question that comes from no rule."""
    rule = next((rule for rule in read.rules if rule.key == rule_key), None)
    if rule is None:
        return []
    prompt = next((prompt for prompt in read.prompts if prompt.key == rule.prompt), None)
    if prompt is None:
        return [Row(rule.line, words=rule.text, rule=rule)]
    rows = rows_of(prompt, [each for each in read.rules if each.prompt == prompt.key])
    index = next(index for index, row in enumerate(rows) if row.rule is rule)
    return rows[max(0, index - CONTEXT_ROWS) : index + CONTEXT_ROWS + 1]


def _locate(text: str, rules: Sequence[Rule]) -> tuple[list[tuple[int, int, Rule]], list[Rule]]:
    """Where each rule stands, in order and without overlap, and the rules that were not found."""
    # The reader joins a wrapped rule's lines, so rules are sought in the text with one space between its words.
    words = list(re.finditer(r"\S+", text))
    joined = " ".join(word[0] for word in words)
    starts = list(accumulate((len(word[0]) + 1 for word in words), initial=0))

    def in_text(at: int) -> int:
        index = bisect_right(starts, at) - 1
        return words[index].start() + at - starts[index]

    spans: list[tuple[int, int, Rule]] = []
    missing = []
    taken = bytearray(len(joined))
    position = 0
    for rule in sorted(rules, key=lambda rule: rule.line):
        sought = " ".join(rule.text.split())
        if (start := joined.find(sought, position)) < 0:
            start = joined.find(sought)
        if sought and start >= 0 and not any(taken[start : start + len(sought)]):
            position = start + len(sought)
            taken[start:position] = b"\1" * len(sought)
            spans.append((in_text(start), in_text(position), rule))
        else:
            missing.append(rule)
    return sorted(spans, key=lambda span: span[0]), missing


def _numbered(rows: list[Row], prompt: Prompt) -> list[Row]:
    """A prompt built from joined strings or escapes has lines of its own, and then only its rules' lines are known."""
    shifts = {row.rule.line - row.line for row in rows if row.rule} or {0}
    shift = min(shifts)
    if len(shifts) == 1 and all(prompt.line <= row.line + shift <= prompt.end_line for row in rows):
        return [replace(row, line=row.line + shift) for row in rows]
    return [replace(row, line=row.rule.line if row.rule else 0) for row in rows]
