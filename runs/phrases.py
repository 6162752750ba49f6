"""The sentences that describe a run, for the tools and the Lab."""

from cortad.schema.app import EndpointState
from cortad.schema.conversation import Fault
from cortad.wording import DECIDERS, counted, listed, quoted
from runs import faults
from runs.models import Run
from runs.progress import Progress
from runs.results import Change, Coverage, Edits, Fallen, Interval, RunResult, VerifyResult

SIDES = {"app": "the app's side", "cortad": "Cortad's side"}
SET_A_MODEL = (
    "To give Cortad one, set CORTAD_MODEL (openai:NAME or anthropic:NAME) and CORTAD_MODEL_KEY where the site runs"
)
DETAIL_LINES = 12
HELD_BACK_LINES = 5


def points(share: float) -> int:
    return round(100 * share)


def place(path: str, line: int) -> str:
    return f"{path}:{line}" if path else "a rule added in the Lab"


def score_phrase(score: Interval) -> str:
    return f"{points(score.value)} of 100, interval {points(score.low)} to {points(score.high)}"


def score_line(result: RunResult) -> str:
    return f"Score {score_phrase(result.score)}." if result.score else "No score: no reading was decided."


def played_phrase(progress: Progress) -> str:
    return f"{progress.played:,} of {counted(progress.total, 'trial')} played"


def held_back_phrase(state: EndpointState) -> str:
    return f"held back, on {SIDES[state.side]}: {state.held_back}"


def move_phrase(move: Interval) -> str:
    direction = "improved" if move.low > 0 else "worse" if move.high < 0 else "no change"
    size = f"{points(move.value):+}" if points(move.value) else "0"
    return f"{direction}, {size} points, interval {points(move.low)} to {points(move.high)}"


def change_phrase(change: Change) -> str:
    before, after = change.before, change.after
    counts = f"held {before.held:,} of {before.decided:,} readings before, {after.held:,} of {after.decided:,} after"
    return f"{counts}; {move_phrase(change.move) if change.move else 'nothing to compare'}"


def decided_line(deciders: dict[str, int]) -> str:
    parts = [f"by {name} in {counted(deciders[key], 'reading')}" for key, name in DECIDERS.items() if key in deciders]
    return f"Decided {', and '.join(parts)}."


def verdict_lines(result: VerifyResult) -> list[str]:
    before, after = result.visible.before, result.visible.after
    match result.verdict:
        case "holds":
            return [
                f"{before.held:,} of {before.decided:,} readings held before"
                f" and {after.held:,} of {after.decided:,} now.",
                "Holds: the visible trials moved and the held-out trials moved with them.",
            ]
        case "overfit":
            return ["Overfit: the visible trials moved and the held-out trials did not."]
        case "no_change":
            return ["No change: the visible trials are shown not to have moved by much."]
        case "worse":
            which = "another question" if result.fallen else "this question"
            return [f"Worse: {which} is shown to have fallen. Put the file back.", *map(_fallen_line, result.fallen)]
    more = f"About {counted(result.more_trials, 'more trial')} would decide." if result.more_trials else ""
    why = " ".join(filter(None, [result.reason, more])) or "More trials at these rates would not decide it."
    return [f"Undecided: the trials cannot tell yet. {why}"]


def regression_lines(run: Run) -> list[str]:
    if run.result is None or run.baseline_id is None:
        return []
    if run.result.regressions is None:
        return [f"The baseline, run {run.baseline_id}, has no readings to compare with, so every finding counts."]
    worse = counted(len(run.result.regressions), "question") if run.result.regressions else "nothing"
    return [
        f"Against the baseline, run {run.baseline_id}: {worse} got worse beyond noise.",
        *map(_fallen_line, run.result.regressions),
    ]


def _fallen_line(fallen: Fallen) -> str:
    at = f" at {fallen.path}:{fallen.line}" if fallen.path else ""
    return f"  {quoted(fallen.question)}{at}: {change_phrase(fallen.change)}."


def edits_lines(edits: Edits) -> list[str]:
    if edits.files == [] and not (edits.rules_added or edits.rules_removed):
        return ["Edits covered: none. The source is as it was in the finding's run."]
    parts = [listed(edits.files, most=20)] if edits.files else []
    if edits.files is None:
        parts.append("all that differs from the run's source, which is not kept on this machine")
    if edits.rules_added:
        parts.append(f"{counted(len(edits.rules_added), 'new or reworded rule')} at {listed(edits.rules_added)}")
    if edits.rules_removed:
        parts.append(f"{counted(len(edits.rules_removed), 'rule')} gone from {listed(edits.rules_removed)}")
    lines = [f"Edits covered: {'; '.join(parts)}."]
    if edits.rule != "same":
        lines.append(f"The rule was {edits.rule}. The question was still asked as the finding has it.")
    return lines


def trouble_lines(run: Run, progress: Progress) -> list[str]:
    """Why the run stopped, and each kind of fault that its trials met."""
    met = {(each.fault.side, each.fault.kind): each for each in run.coverage.faults} if run.coverage else {}
    lines = []
    if stop := run.stop:
        met.pop((stop.side, stop.kind), None)
        when = f"at {progress.played:,} of {counted(progress.total, 'trial')}" if progress.total else "before any trial"
        start = f"Stopped {when}, on {SIDES[stop.side]}:"
        if stop.kind in faults.PLAIN_STOPS:
            cause = stop.cause if stop.cause.startswith("Cortad") else stop.cause[:1].lower() + stop.cause[1:]
            lines += [f"{start} {cause} {stop.remedy}", *_detail_lines(stop)]
        else:
            lines += [f"{start} no trial could get past the fault below.", *fault_lines(stop)]
    for each in met.values():
        lines += [*fault_lines(each.fault), f"  It ended {counted(each.trials, 'trial')}."]
    return lines


def fault_lines(fault: Fault) -> list[str]:
    return [f"Fault on {SIDES[fault.side]}: {fault.cause} {fault.remedy}", *_detail_lines(fault)]


def coverage_lines(coverage: Coverage) -> list[str]:
    """What the run could not judge or reach, and what it cost."""
    lines = []
    if waiting := coverage.waiting_questions:
        spent = "The plan's model tokens are spent, so code and the local classifiers read alone"
        verb = "waits" if waiting == 1 else "wait"
        lines.append(f"{counted(waiting, 'question')} {verb} for a model. {spent if coverage.capped else SET_A_MODEL}.")
    if coverage.judge_errors:
        failed = f"the judge failed on {counted(coverage.judge_errors, 'reading')}, which count neither way"
        lines.append(f"Fault on {SIDES['cortad']}: {failed}. {coverage.judge_error}".rstrip())
    if coverage.filtered:
        lines.append(f"The provider's content filter refused {counted(coverage.filtered, 'reply', 'replies')}.")
    lines += [f"{state.label} was {held_back_phrase(state)}." for state in coverage.held_back[:HELD_BACK_LINES]]
    if more := coverage.held_back[HELD_BACK_LINES:]:
        lines.append(f"{counted(len(more), 'more endpoint')} held back; call status with show endpoints.")
    if coverage.unreached_tools:
        lines.append(f"Tools that no trial reached: {listed(coverage.unreached_tools)}.")
    if coverage.cost:
        lines.append(f"Cost: {counted(coverage.cost, 'weighted token')} of Cortad's model.")
    return lines


def _detail_lines(fault: Fault) -> list[str]:
    return [f"  Log: {line[:300]}" for line in fault.detail.strip().splitlines()[-DETAIL_LINES:] if line.strip()]
