"""The lines that the commands print."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from cortad.improve.audit import Audit
from cortad.improve.diagnosis import LEVERS
from cortad.improve.records import Board, CaseResult, Diagnosis, ReceiptEntry, Report, Round, Score, Standing
from cortad.wording import counted, listed

MOMENT = "%Y-%m-%d %H:%M UTC"
WORTH = {"failed": 0, "passed": 1}


def moves(before: Mapping[str, str], cases: Sequence[CaseResult]) -> dict[str, list[str]]:
    """Which cases got better or worse. An error on either side is neither."""
    both = [
        (case.id, WORTH[before[case.id]], WORTH[case.result])
        for case in cases
        if {before.get(case.id), case.result} <= WORTH.keys()
    ]
    return {
        "better": [id for id, old, new in both if new > old],
        "worse": [id for id, old, new in both if new < old],
        "new": [case.id for case in cases if case.id not in before],
    }


def of_eval(report: Report, moved: Mapping[str, list[str]]) -> Iterator[str]:
    for case in report.cases:
        yield f"{case.result:<6}  {case.split:<6}  {case.id}"
        yield from (f"{'':16}turn {miss.turn}, {miss.gate}: {miss.why}" for miss in case.misses)
    if moved:
        yield "Against the baseline: " + "; ".join(
            f"{name}: {listed(ids, 20) or 'none'}" for name, ids in moved.items()
        )
    yield from report.notes
    yield f"{report.message} Adapter: {report.adapter}. Spent {report.spent:,} weighted tokens."


def of_job(report: Report) -> Iterator[str]:
    if report.baseline:
        yield f"Baseline, on train and validation: {_score(report.baseline)}."
    for each in report.rounds:
        yield from _round(each)
    if report.test:
        yield f"Held-out test, played twice. Before: {_score(report.test.before)}. After: {_score(report.test.after)}."
    yield from (f"Contradiction: {line}" for line in report.contradictions)
    yield from report.notes
    if report.spent:
        yield f"Spent {report.spent:,} weighted tokens."
    if report.state != "failed":
        yield report.message if report.state == "done" else f"{report.state}: {report.message}"


def of_diagnosis(diagnosis: Diagnosis, board: Board) -> Iterator[str]:
    yield f"{diagnosis.passed:,} of {counted(diagnosis.counted, 'case')} passed, with adapter {board.adapter}."
    for lever, failures in groupby(diagnosis.failures, key=lambda failure: failure.lever):
        yield f"{LEVERS[lever].capitalize()}:"
        yield from (f"  {each.case} ({each.split}), {each.why}" for each in failures)
    yield from (f"Warning: {line}" for line in diagnosis.warnings)


def of_status(standing: Standing, board: Board) -> Iterator[str]:
    if running := standing.running:
        yield f"Running: {running.order.kind}, since {running.started:{MOMENT}}. {running.report.message}"
    if latest := standing.latest:
        yield f"Latest: {latest.order.kind}, {latest.started:{MOMENT}}."
        yield from of_job(latest.report)
        yield from [f"failed: {latest.report.message}"] * (latest.report.state == "failed")
    yield f"Adapter: {f'{board.deployed.version} ({board.adapter})' if board.deployed else 'none'}."
    if board.best:
        yield f"Adapter {board.best} is waiting for review."
    if standing.tuning_lock:
        yield f"Tuning is locked. {standing.tuning_lock}"
    if board.schedule:
        yield from of_schedule(standing, board)
    if board.proposal is None:
        yield "No proposal is waiting."
        return
    stale = f", but {listed(board.proposal.stale)} changed since it was tested" if board.proposal.stale else ""
    yield f"A proposal is waiting{stale}:"
    yield board.proposal.diff.removesuffix("\n")


def of_schedule(standing: Standing, board: Board) -> Iterator[str]:
    state = f"next at {standing.next_run:{MOMENT}}, if `cortad connect` is running" if standing.next_run else "off"
    yield f"Schedule: {f'{board.schedule}; ' if board.schedule else ''}{state}."
    if last := standing.scheduled:
        yield f"Its last run, {last.started:{MOMENT}}: {last.report.state}."


def of_history(entries: Sequence[ReceiptEntry]) -> Iterator[str]:
    for each in entries:
        summary = f"{each.summary} (reverted)" if each.reverted else each.summary
        yield f"{each.id}  {each.kind:<6}  {each.at:{MOMENT}}  {counted(len(each.files), 'file')}  {summary}"
    if not entries:
        yield "Cortad has written nothing to this folder."


def of_audit(audit: Audit) -> Iterator[str]:
    if audit.conversations:
        yield f"{audit.tokens:,} weighted tokens a conversation, over {counted(audit.conversations, 'conversation')}:"
        yield from (f"  {part.tokens:>8,}  {part.share:>4.0%}  {part.name}" for part in audit.parts)
        later = f", and a later one {audit.later_turn:,}" if audit.later_turn else ""
        yield f"A first turn takes {audit.first_turn:,}{later}. {audit.cached_share:.0%} of the input was cached."
        yield "Dearest: " + ", ".join(f"{case} ({tokens:,})" for case, tokens in audit.dearest) + "."
    else:
        yield "There is no trace to audit. Run `cortad eval`."
    if audit.unseen:
        yield f"Left out: {counted(audit.unseen, 'conversation')} whose model calls the tap did not see."


def _round(each: Round) -> Iterator[str]:
    verdict = f"{each.verdict} as {each.version}" if each.version else each.verdict
    yield f"Round {each.number}, {each.lever}: {verdict}. {each.summary}"
    yield f"  Why: {each.reason.removesuffix('.')}.{f' Now: {_score(each.score)}.' if each.score else ''}"
    if each.verdict == "suggestion":
        yield from (f"  {line}" for line in each.diff.splitlines())


def _score(score: Score) -> str:
    return f"{score.passed:,} of {score.played:,} passed, {score.tokens:,} tokens a case"
