"""Notices work that a dead worker or a lost connector has left standing."""

from datetime import timedelta

from django.utils import timezone

from runs import faults
from runs.leases import unleased
from runs.lifecycle import run_stop
from runs.locks import run_locked
from runs.models import Revision, Run
from runs.queue import queue_step, queue_writing

STALL = timedelta(seconds=10)
"""A run that has not moved for this long has its next step queued again, which is harmless if it was only slow."""
SECOND_LOOK = timedelta(seconds=10)
"""After the site itself was down every connector looks silent, so each gets this long to call in again."""


def revisions_recover() -> None:
    for revision in Revision.objects.filter(unleased(), due=True).only("pk"):
        queue_writing(revision)


def run_recover(run: Run) -> None:
    now = timezone.now()
    row = Run.objects.filter(pk=run.pk)
    if not run.connector.live and _needs_connector(run):
        if run.silent_at is None or run.silent_at < run.connector.seen_at:
            row.update(silent_at=now)
        elif now - run.silent_at > SECOND_LOOK:
            with run_locked(run.pk) as current:
                run_stop(current, faults.CONNECTOR_LEFT)
    elif now - run.updated_at > STALL and row.filter(updated_at=run.updated_at).update(updated_at=now):
        if run.phase == Run.Phase.WRITE:
            queue_writing(run.tested)
        elif run.phase == Run.Phase.PLAY:
            queue_step(run)


def _needs_connector(run: Run) -> bool:
    if run.phase != Run.Phase.PLAY:
        return True
    return run.trials.unplayed().exists()
