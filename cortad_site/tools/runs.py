"""The tools that start a run or a verify, and follow it."""

from typing import Any

from django.conf import settings
from msgspec import to_builtins

from cortad.errors import CortadError
from cortad.schema.tools import Arguments
from cortad.wording import counted
from cortad_site.tools.calls import Answer
from runs import phrases
from runs.models import Run
from runs.progress import Progress, outcome_of, progress_of
from runs.recovery import run_recover
from runs.scope import Scope
from runs.starting import run_start, verify_start


def run(scope: Scope, arguments: Arguments) -> Answer:
    baseline = scope.baseline(arguments.baseline) if arguments.baseline else None
    started = run_start(scope=scope, trials=arguments.trials, baseline=baseline)
    lines = [f"Run started: {started.pk}.", *_joined_lines(started), f"next: run_status {started.pk}"]
    starting = ["Starting your app for the run. Call run_status; it answers as soon as the run has an id."]
    data = {"id": str(started.pk), "joined": started.revision_id is not None}
    app_is_up = started.began or started.connector.app is not None
    return Answer(lines if app_is_up else [*starting, "next: run_status"], data)


def verify(scope: Scope, arguments: Arguments) -> Answer:
    if not arguments.named:
        raise CortadError("verify needs the id of a finding, such as finding:1. Call findings for the ids.")
    target = scope.sighting(arguments.named)
    started = verify_start(scope=scope, target=target)
    lines = [f"Verify of {target.finding.label} started: {started.pk}.", *_joined_lines(started)]
    return Answer([*lines, f"next: run_status {started.pk}"], {"id": str(started.pk)})


def _joined_lines(run: Run) -> list[str]:
    """A new run has read no source yet."""
    return ["It was already under way, so it does not test edits made since."] if run.revision_id else []


def run_status(scope: Scope, arguments: Arguments) -> Answer:
    found = scope.run(arguments.named)
    progress = progress_of(found)
    lines = [headline(found, progress)]
    if found.phase != Run.Phase.FINISHED:
        run_recover(found)
        lines += [*under_way_lines(found, progress), *note_lines(found), f"next: run_status {found.pk}"]
        return Answer(lines, _data(found, progress), waits_on=found.connector)
    lines += _verify_lines(found) if found.is_verify else _result_lines(found, progress)
    lines += phrases.trouble_lines(found, progress)
    lines += phrases.coverage_lines(found.coverage) if found.coverage else []
    lines += [*note_lines(found), f"For the person: the report is at {settings.SITE_URL}/lab"]
    lines.append("next: findings" if found.result or found.is_verify else "next: status")
    return Answer(lines, _data(found, progress))


def headline(run: Run, progress: Progress) -> str:
    return f"{'Verify' if run.is_verify else 'Run'} {run.pk}: {run.state}, {phrases.played_phrase(progress)}."


def under_way_lines(run: Run, progress: Progress) -> list[str]:
    if not run.began:
        return ["Cortad is writing the trials." if run.phase == Run.Phase.WRITE else "Your app is starting."]
    lines = [readings_line(run, progress)]
    if run.on_earlier_source:
        lines.append('Playing the "before" on a copy of the earlier source.')
    if run.estimate:
        lines.append(f"Estimate: about {counted(run.estimate, 'weighted token')} of Cortad's model.")
    return lines


def readings_line(run: Run, progress: Progress) -> str:
    return f"{counted(progress.readings, 'reading')} of {counted(len(run.questions), 'question')}."


def note_lines(run: Run) -> list[str]:
    return [f"Note: {run.note}"] if run.note else []


def _result_lines(run: Run, progress: Progress) -> list[str]:
    if not (result := run.result):
        return []
    lines = [
        phrases.score_line(result),
        f"{counted(result.visible.findings, 'finding')}.",
        readings_line(run, progress),
    ]
    if result.held_out.findings and not result.visible.findings:
        lines.append(f"{counted(result.held_out.findings, 'finding')} in the situations kept back from you.")
    if compared := result.comparison:
        shared = f"on the {counted(compared.trials, 'trial')} that they share"
        lines.append(f"Against run {compared.run}, {shared}: {phrases.move_phrase(compared.move)}.")
    return lines + phrases.regression_lines(run)


def _verify_lines(run: Run) -> list[str]:
    target = run.verified
    at = run.edits or target.question
    lines = [f"Verify of {target.finding.label} at {phrases.place(at.path, at.line)}."]
    if run.verdict and run.round:
        lines.append(f"Visible trials: {phrases.change_phrase(run.verdict.visible)}.")
        lines.append(f"Held-out trials: {phrases.change_phrase(run.verdict.held_out)}.")
    if run.verdict and not run.stop:
        lines += phrases.verdict_lines(run.verdict)
    else:
        lines.append("Undecided: the verify was stopped.")
    return lines + (phrases.edits_lines(run.edits) if run.edits else [])


def _data(run: Run, progress: Progress) -> dict[str, Any]:
    finished = run.phase == Run.Phase.FINISHED
    data: dict[str, Any] = {
        "id": str(run.pk),
        "kind": "verify" if run.is_verify else "run",
        "state": run.state,
        "stage": run.stage,
        "played": progress.played,
        "total": progress.total,
        "readings": progress.readings,
        "verdict": (run.verdict.verdict if run.verdict else "undecided") if run.is_verify and finished else None,
        "stop": run.stop,
        "coverage": run.coverage,
        "estimate": run.estimate,
    }
    if run.is_verify:
        data |= {"finding": run.verified.finding.label, "edits": run.edits, "result": run.verdict}
    elif finished:
        data |= {"outcome": outcome_of(run, progress), "score": run.result and run.result.score}
    plain: dict[str, Any] = to_builtins(data)
    return plain
