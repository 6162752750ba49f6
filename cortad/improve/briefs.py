"""All that a proposer is shown. It is built from train cases and the source, and from nothing else."""

import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from cortad.improve.asks import Attempt, Example, Excerpt
from cortad.improve.cases import Case
from cortad.improve.diagnosis import lever_of
from cortad.improve.exam import Exam
from cortad.improve.files import content_of, lines_of, own_files, text_of
from cortad.improve.proof import is_limit
from cortad.improve.records import Round, Trace
from cortad.improve.stage import Variant
from cortad.masking import mask_secrets
from cortad.schema.read import Read

FAILING, PASSING = 8, 2
"""Examples in one brief: enough failures to show a pattern, and a little of what must not break."""
MAX_TEXT = 1_500
MAX_TURNS = 6
"""With the characters above for each text, an example takes about 5,000 tokens at most."""
MAX_SOURCE = 60_000
"""Characters of source, about 15,000 tokens."""
TOOL_LINES = 12
"""Shown after a tool's name, which is where its description and parameters stand."""

_NAMED_NUMBER = re.compile(r"\b(\w++)\W{1,9}\d")


def minibatch(cases: Sequence[Case], variant: Variant, number: int) -> list[Case]:
    """Train cases for a round. Each round begins further along, so that all failures get their turn."""
    train = [case for case in cases if case.side == "train"]

    def some(result: str, most: int) -> list[Case]:
        found = [case for case in train if variant.latest[case.id].result == result]
        start = (number - 1) * most % max(len(found), 1)
        return (found[start:] + found[:start])[:most]

    return some("failed", FAILING) + some("passed", PASSING)


def examples(batch: Sequence[Case], variant: Variant, cases: Sequence[Case]) -> list[Example]:
    tools = {name for case in cases if case.side == "train" for step in case.turns for name in step.expect.called}
    exam = Exam(cases)
    return [_example(case, exam.screened(variant.latest[case.id]), tools) for case in batch]


def attempts(rounds: Sequence[Round]) -> list[Attempt]:
    return [Attempt(lever=each.lever, summary=each.summary, kept=each.verdict == "kept") for each in rounds]


def excerpts(folder: Path, read: Read) -> list[Excerpt]:
    """The lines of prompts, tools and limits, as the source spells them. System prompts claim room first."""
    own = own_files(folder)
    spans = [(each.path, each.line, each.end_line) for each in sorted(read.prompts, key=lambda p: p.kind != "system")]
    spans += [(tool.path, tool.line, tool.line + TOOL_LINES) for tool in read.tools]
    paths = [*(path for path, _, _ in spans), *(endpoint.file for endpoint in read.endpoints)]
    files = {path: lines_of(text_of(content_of(folder, path))) for path in paths if path in own}
    for path, lines in files.items():
        numbered = enumerate(lines, 1)
        spans += [(path, n, n) for n, line in numbered if any(map(is_limit, _NAMED_NUMBER.findall(line)))]

    shown: dict[str, set[int]] = {path: set() for path in files}
    room = MAX_SOURCE
    for path, first, last in (span for span in spans if span[0] in files):
        more = set(range(first - 1, min(last, len(files[path])))) - shown[path]
        if (size := sum(len(files[path][index]) for index in more)) <= room:
            shown[path] |= more
            room -= size
    return [
        Excerpt(path=path, text=mask_secrets("".join(line for _, line in run)))
        for path, lines in files.items()
        for is_shown, run in groupby(enumerate(lines), key=lambda each: each[0] in shown[path])
        if is_shown
    ]


def _example(case: Case, trace: Trace, wanted_tools: set[str]) -> Example:
    conversation = [
        {"user": turn.user, "tools_called": ", ".join(call.name for call in turn.tool_calls or []), "reply": turn.reply}
        for turn in trace.turns
    ]
    conversation += [{"user": step.send} for step in case.turns[len(trace.turns) :][:1]]
    misses = [miss for miss in trace.misses if miss.decided]
    last = misses[0].turn if misses else len(conversation)
    return Example(
        conversation=[
            {key: text[:MAX_TEXT] for key, text in turn.items()} for turn in conversation[:last][-MAX_TURNS:]
        ],
        missed=[f"{miss.gate} {miss.wanted!r}: {miss.why}"[:MAX_TEXT] for miss in misses if miss.turn == last],
        likely_lever=lever_of(trace, wanted_tools)[0] if misses else "",
        tokens=trace.tokens,
    )
