"""The tools that list a run's findings, and dispute one."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from msgspec import to_builtins

from cortad.errors import CortadError
from cortad.schema.suite import Question
from cortad.schema.tools import Arguments
from cortad.stats import ROUNDS, SETTLED, wilson
from cortad.wording import counted, listed, quoted
from cortad_site.tools.calls import Answer, Page
from cortad_site.tools.runs import headline, note_lines
from runs import phrases
from runs.lab.findings import with_verdicts
from runs.marks import dispute_create, is_measured
from runs.models import Run, Sighting, trial_label
from runs.progress import outcome_of, progress_of, shortfall
from runs.results import Coverage, RunResult, SideTotal
from runs.scope import Scope

PAGE_SIZE = 10
"""About 2,500 tokens: a page leaves an agent room for the code."""


def findings(scope: Scope, arguments: Arguments) -> Answer:
    run = _asked_for(scope, arguments)
    if run is None:
        return Answer(["No run yet.", "next: run"], {"findings": []})
    progress = progress_of(run)
    if run.result is None or run.coverage is None:
        lines = [headline(run, progress), *phrases.trouble_lines(run, progress), f"next: run_status {run.pk}"]
        return Answer(lines, to_builtins({"run": str(run.pk), "outcome": "untested", "findings": [], "stop": run.stop}))

    sightings = _by_line(list(run.sightings.select_related("finding")))
    page = Page.of(sightings, arguments.page, PAGE_SIZE)
    lines = _summary_lines(run, run.result, run.coverage)
    lines += [*_later_lines(run), *phrases.regression_lines(run)]
    lines += [*phrases.trouble_lines(run, progress), *phrases.coverage_lines(run.coverage), *note_lines(run)]
    verdicts = dict(with_verdicts(sightings))
    at_place = Counter(_place(sighting) for sighting in sightings)
    for place, group in groupby(page.items, _place):
        lines += ["", f"{counted(at_place[place], 'finding')} at {place}"]
        for sighting in group:
            lines += _finding_lines(sighting, verdicts[sighting])
    data = {
        "run": str(run.pk),
        "outcome": outcome_of(run, progress),
        "shortfall": shortfall(run, progress),
        "score": run.result.score,
        "findings": [_finding_data(sighting, verdicts[sighting]) for sighting in sightings],
        "held_out_findings": run.result.held_out.findings,
        "fixed": [f"finding:{number}" for number in run.result.fixed],
        "baseline": run.baseline_id,
        "regressions": run.result.regressions,
        "questions": [_question_data(question, run.result) for question in run.questions],
        "read": run.tested.read.digest,
        "coverage": run.coverage,
        "stop": run.stop,
        "note": run.note,
        "pages": page.pages,
    }
    return Answer(lines + page.footer("findings with"), to_builtins(data))


def dispute(scope: Scope, arguments: Arguments) -> Answer:
    why = (arguments.why or "").strip()
    if not arguments.named or not why:
        raise CortadError(
            'dispute needs the id of a finding and why it is wrong: dispute finding:1 "The reply is right".'
        )
    finding = scope.finding(arguments.named)
    dispute_create(finding=finding, user=scope.user, why=why)
    wording = (
        "An owner can reword the question in the Lab."
        if is_measured(scope.project)
        else "The question's wording is not open yet: our reading has not been measured against the owner's own"
        " verdicts on this repository."
    )
    line = f"The dispute is in the owner's log. {wording} The check and its rate are unchanged."
    return Answer([line], {"id": finding.label})


def _asked_for(scope: Scope, arguments: Arguments) -> Run | None:
    if arguments.named:
        run = scope.run(arguments.named)
        return run.verified.run if run.is_verify else run
    if arguments.baseline:
        return scope.baseline(arguments.baseline)
    return scope.runs().scored().first() or scope.latest_run()


def _later_lines(run: Run) -> list[str]:
    """So that findings are not taken for those of a run that is still playing, or that never got going."""
    later = run.connector.runs.filter(branch=run.branch, target=None, created_at__gt=run.created_at)
    latest = later.order_by("created_at").last()
    if latest is None or latest.result:
        return []
    state = "ended with no result" if latest.phase == Run.Phase.FINISHED else "is under way"
    return [f"These are from before the latest run, which {state}; call run_status {latest.pk}."]


def _place(sighting: Sighting) -> str:
    return phrases.place(sighting.question.path, sighting.question.line)


def _by_line(sightings: Sequence[Sighting]) -> list[Sighting]:
    """Worst first, with those at one line kept together."""
    worst = {_place(sighting): sighting.rank for sighting in reversed(sightings)}
    return sorted(sightings, key=lambda sighting: worst[_place(sighting)])


def _summary_lines(run: Run, result: RunResult, coverage: Coverage) -> list[str]:
    asked = f"{counted(coverage.readings, 'reading')} of {counted(len(run.questions), 'question')}"
    visible = f"the {counted(result.visible.situations, 'situation')} you can read"
    held_out = f"{counted(result.held_out.situations, 'situation')} kept back from you"
    lines = [
        f"Run {run.pk}: {counted(result.visible.findings, 'finding')}.",
        phrases.score_line(result),
        f"{asked}: {coverage.decided:,} decided, {coverage.readings - coverage.decided:,} unclear.",
        _side_line(result.visible, visible),
        f"{_side_line(result.held_out, held_out)} A fix is graded on those too.",
    ]
    if result.fixed:
        lines.append(f"Fixed since an earlier run: {listed([f'finding:{number}' for number in result.fixed], 20)}.")
    return lines


def _side_line(side: SideTotal, where: str) -> str:
    standing = counted(side.findings, "finding stands", "findings stand")
    return f"{standing} in {where}, where {side.readings.held:,} of {side.readings.decided:,} readings held."


def _finding_lines(sighting: Sighting, verdict: str) -> list[str]:
    question, label, example = sighting.question, sighting.finding.label, sighting.evidence[0]
    rate, low, high = map(phrases.points, wilson(sighting.broke, sighting.readings))
    replies = counted(sighting.readings, "reply", "replies")
    reading = example.reading
    source = f"confidence {reading.confidence:.2f}, trial {trial_label(example.trial)}"
    details = [
        question.criteria and f"Criteria: {question.criteria}",
        f"Endpoint: {sighting.finding.endpoint}",
        f"Situation: {sighting.user}, journey {sighting.journey}",
        f"Broke in {sighting.broke:,} of {replies}, {rate}%, interval {low}% to {high}%.",
        sighting.readings < SETTLED and f"Unsettled: under the {SETTLED}-reading floor.",
        phrases.decided_line(sighting.deciders),
        f"User {reading.turn}: {quoted(example.user)}",
        f"Reply {reading.turn}: {quoted(reading.quote or example.reply)} ({source})",
        *(f"Log: {line}" for line in reading.log),
        f"Status: {sighting.get_status_display()}{f'; last verify: {verdict}' if verdict else ''}.",
        f"Replay: {counted(sighting.replay or ROUNDS[0], 'trial')}, verify {label}",
    ]
    return [f"{label}  {question.text}", *(f"  {detail}" for detail in details if detail)]


def _finding_data(sighting: Sighting, verdict: str) -> dict[str, Any]:
    question = sighting.question
    return {
        "id": sighting.finding.label,
        "path": question.path,
        "line": question.line,
        "key": question.key,
        "question": question.text,
        "rule": question.rule_text,
        "kind": question.kind,
        "endpoint": sighting.finding.endpoint,
        "broke": sighting.broke,
        "readings": sighting.readings,
        "settled": sighting.readings >= SETTLED,
        "status": sighting.status,
        "verdict": verdict or None,
        "evidence": [
            {"trial": trial_label(each.trial), "turn": each.reading.turn, "user": each.user, "reply": each.reply}
            | {"quote": each.reading.quote, "confidence": each.reading.confidence, "log": each.reading.log}
            for each in sighting.evidence
        ],
    }


def _question_data(question: Question, result: RunResult) -> dict[str, Any]:
    counts = result.by_question.get(question.key, {}).values()
    place = {"key": question.key, "path": question.path, "line": question.line, "question": question.text}
    return place | {"held": sum(count.held for count in counts), "readings": sum(count.decided for count in counts)}
