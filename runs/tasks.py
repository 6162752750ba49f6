"""The steps of a run that workers take. Each is short, and safe to run twice or side by side."""

from django.db.models import F

from accounts.spending import SMALLEST_CALL, spent_on
from runs import faults
from runs.judging import BATCH, judge_batch
from runs.leases import MAX_ATTEMPTS, leased, unleased
from runs.lifecycle import run_abandon, run_advance, run_stop, sweep_begin
from runs.locks import run_locked
from runs.models import Revision, Run, Trial
from runs.queue import queue_step
from runs.recovery import revisions_recover, run_recover
from runs.revisions import revision_write
from runs.sweep import token_cap

WRITTEN = ("questions", "situations", "read", "by_model", "written_at")


def write_revision(revision_id: int) -> None:
    with leased(Revision.objects.filter(pk=revision_id, due=True)) as mine:
        if revision := mine.select_related("project__team").first():
            if revision.app and revision.attempts <= MAX_ATTEMPTS:
                revision_write(revision, revision.app)
            mine.update(due=False, **{name: getattr(revision, name) for name in WRITTEN})
    for run_id in Run.objects.filter(revision=revision_id, phase=Run.Phase.WRITE).values_list("pk", flat=True):
        step_run(str(run_id))


def step_run(run_id: str) -> None:
    """Judge a batch of what has been played, and move the run on if that was the last of a stage."""
    run = Run.objects.active().filter(pk=run_id).select_related("project__team").first()
    if run is None:
        return
    try:
        if judge_batch(run) == BATCH and run.trials.filter(unleased(), state=Trial.State.PLAYED).exists():
            queue_step(run)
        # Whoever judges a trial that is unfinished now comes here later, and sees this batch done.
        if run.phase != Run.Phase.PLAY or not run.trials.unfinished().exists() or _at_token_cap(run):
            with run_locked(run.pk) as current:
                _move_on(current)
    except Exception:
        _count_failure(run)
        raise


def recover_runs() -> None:
    revisions_recover()
    for run in Run.objects.active().select_related("connector").defer("questions"):
        run_recover(run)


def _move_on(run: Run) -> None:
    if run.phase == Run.Phase.WRITE and not run.tested.due:
        if run.tested.written_at:
            sweep_begin(run)
        else:
            run_abandon(run)
    elif _at_token_cap(run):
        run_stop(run, faults.at_token_cap(token_cap(run)))
    else:
        run_advance(run)


def _at_token_cap(run: Run) -> bool:
    return (
        bool(run.estimate)
        and not run.stop
        and spent_on(run.project.team, str(run.pk)) + SMALLEST_CALL > token_cap(run)
        and run.trials.unplayed().exists()
    )


def _count_failure(run: Run) -> None:
    Run.objects.filter(pk=run.pk).update(failures=F("failures") + 1)
    with run_locked(run.pk) as current:
        if current.phase == Run.Phase.FINISHED:
            return
        # A batch that keeps failing is given up by itself, so the run gets more tries than one batch does.
        if current.failures > 2 * MAX_ATTEMPTS:
            run_abandon(current)
        else:
            queue_step(current)
