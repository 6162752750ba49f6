"""Sorts each failing case under the one lever that is most likely to fix it. No model is asked."""

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from cortad.improve.records import NO_ADAPTER, Board, Diagnosis, Failure, Lever, Miss, Result, Trace
from cortad.improve.words import words_of
from cortad.wording import counted, listed

LEVERS: dict[Lever, str] = {
    "tool_surface": "tool surface",
    "tool_description": "tool description",
    "prompt": "prompt",
    "limits": "execution limits",
    "adapter": "adapter",
    "case": "the case itself",
}
"""In the order to work through them: a missing tool spoils the reply too, and added text mends neither."""
CONFIGURATION: tuple[Lever, ...] = ("tool_surface", "tool_description", "prompt", "limits")
STATED_SHARE = 0.8
"""The prompt states a rubric when one of its lines has this share of the rubric's words."""


def diagnose(board: Board, traces: Iterable[Trace], left_out: int = 0) -> Diagnosis:
    """From each case's newest trace with the deployed adapter. `traces` come newest first.

    `left_out` is how many traces there are of candidates and of other adapters.
    """
    digests = {case.id: case.digest for case in board.cases}
    served: dict[str, Trace] = {}
    bare: dict[str, Result] = {}
    for trace in traces:
        if digests.get(trace.case) != trace.digest:
            continue
        if trace.adapter == board.adapter and not trace.candidate:
            served.setdefault(trace.case, trace)
        elif trace.adapter == NO_ADAPTER != board.adapter:
            bare.setdefault(trace.case, trace.result)

    wanted = {name for case in board.cases for name in case.calls}
    failures = []
    for case in board.cases:
        if (latest := served.get(case.id)) and latest.result != "passed":
            lever, why = lever_of(latest, wanted)
            if latest.result == "failed" and bare.get(case.id) == "passed":
                lever, why = "adapter", f"{why}; it passed without the adapter"
            is_stale = latest.source != board.source
            failures.append(Failure(case=case.id, split=case.split, lever=lever, why=why, stale=is_stale))

    unplayed = [case.id for case in board.cases if case.id not in served]
    stale = sum(trace.source != board.source for trace in served.values())
    return Diagnosis(
        counted=len(served),
        passed=len(served) - len(failures),
        failures=sorted(failures, key=lambda failure: list(LEVERS).index(failure.lever)),
        warnings=_warnings(left_out, unplayed, stale),
    )


def lever_of(trace: Trace, wanted_tools: Collection[str]) -> tuple[Lever, str]:
    """The lever for a trace that did not pass, and why. `wanted_tools` are those that some case expects called."""
    misses = [miss for miss in trace.misses if miss.decided] or trace.misses
    sorted_under = [(*_lever(miss, trace, wanted_tools), miss) for miss in misses]
    lever, remark, miss = min(sorted_under, key=lambda each: list(LEVERS).index(each[0]))
    return lever, f"turn {miss.turn}: {miss.why}{remark and f'; {remark}'}"


def _lever(miss: Miss, trace: Trace, wanted_tools: Collection[str]) -> tuple[Lever, str]:
    if not miss.decided or (miss.gate == "state" and miss.wanted != "completed"):
        return "case", ""
    if miss.gate == "called":
        return ("tool_description", "") if miss.wanted in trace.tools else ("tool_surface", "the app has no such tool")
    if miss.gate == "not_called":
        return ("tool_description", "") if miss.wanted in wanted_tools else ("tool_surface", "no case has a use for it")
    turn = trace.turns[miss.turn - 1] if miss.turn <= len(trace.turns) else None
    if turn is None or turn.ending == "cut" or miss.gate == "max_tokens":
        return "limits", ""
    if miss.gate == "rubric" and _states(turn.context or "", miss.wanted):
        return "adapter", "the prompt already says so"
    return "prompt", ""


def _states(prompt: str, rubric: str) -> bool:
    wanted = set(words_of(rubric))
    return any(len(wanted & line) >= STATED_SHARE * len(wanted) for line in _words_by_line(prompt))


@lru_cache(maxsize=4)
def _words_by_line(prompt: str) -> list[set[str]]:
    """Cached, since most failures share one prompt."""
    return [set(words_of(line)) for line in prompt.splitlines()]


def _warnings(left_out: int, unplayed: Sequence[str], stale: int) -> list[str]:
    warnings = []
    if left_out:
        warnings.append(
            f"Left out: {counted(left_out, 'run')} of a candidate, or of another adapter than the deployed."
        )
    if unplayed:
        warnings.append(f"Not yet run as they stand: {listed(list(unplayed))}. Run `cortad eval`.")
    if stale:
        warnings.append(f"The source has changed since {counted(stale, 'case')} last ran. Run `cortad eval`.")
    return warnings
