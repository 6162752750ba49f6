"""What the site knows of a folder: its board, its diagnosis, whether tuning is locked, and its schedule."""

from contextlib import suppress
from uuid import uuid4

from django.db.models import F, Max, Q
from django.utils import timezone

from accounts.models import Project, User
from cortad.errors import CortadError
from cortad.improve.diagnosis import CONFIGURATION, diagnose
from cortad.improve.errors import Refused
from cortad.improve.records import NO_ADAPTER, Board, Diagnosis, Order, Standing
from cortad.wording import counted
from improve.jobs import job_queue, running_job
from improve.models import Folder

CONTESTS = ("propose", "try", "tune", "scheduled")


def folder_of(*, project: Project, user: User, workspace: str) -> Folder:
    return project.folders.get_or_create(user=user, workspace=workspace)[0]


def folder_to_show(*, project: Project, user: User) -> Folder | None:
    """The person's own, a connected one first, or else the team's latest, which they can look at but not work in."""
    own = project.folders.filter(user=user)
    polled = own.order_by(F("polled_at").desc(nulls_last=True)).first()
    if polled and polled.listening:
        return polled
    return own.order_by("-shown_at").first() or project.folders.order_by("-shown_at").first()


def board_store(*, folder: Folder, board: Board) -> None:
    """A schedule that has changed is off until it is agreed to again. A file that is being mended changes nothing."""
    folder.board, folder.shown_at = board, timezone.now()
    folder.save(update_fields=["board", "shown_at"])
    if not board.agreed and not board.problem:
        schedule_switch(folder=folder, on=False)


def diagnosis_of(folder: Folder) -> Diagnosis:
    telling = folder.traces.filter(Q(adapter=folder.board.adapter, candidate=False) | Q(adapter=NO_ADAPTER))
    newest = telling.values("case", "adapter", "candidate").annotate(last=Max("pk")).values("last")
    traces = folder.traces.filter(pk__in=newest).order_by("-pk").values_list("trace", flat=True)
    left_out = folder.traces.exclude(adapter=folder.board.adapter, candidate=False).count()
    return diagnose(folder.board, traces, left_out)


def standing_of(folder: Folder) -> Standing:
    diagnosis, running = diagnosis_of(folder), running_job(folder.project)
    latest, scheduled = folder.jobs.filter(kind__in=CONTESTS).first(), folder.jobs.filter(kind="scheduled").first()
    return Standing(
        diagnosis=diagnosis,
        tuning_lock=_tuning_lock(folder, diagnosis),
        running=running.record if running else None,
        latest=latest.record if latest else None,
        scheduled=scheduled.record if scheduled else None,
        next_run=folder.next_run,
    )


def schedule_switch(*, folder: Folder, on: bool) -> None:
    schedule = folder.board.schedule
    if on and (schedule is None or not folder.board.agreed):
        raise CortadError("A schedule needs a yes on the machine that it runs on: `cortad improve --schedule on`.")
    folder.next_run = schedule.first_after(timezone.now()) if on and schedule else None
    folder.save(update_fields=["next_run"])


def next_order(folder: Folder) -> Order | None:
    """A connector's poll. It is also the schedule's clock, since nothing could run without a connector."""
    now = folder.polled_at = timezone.now()
    folder.save(update_fields=["polled_at"])
    if folder.next_run and folder.next_run <= now and (schedule := folder.board.schedule):
        # While another job runs, it stays due.
        with suppress(Refused):
            job_queue(folder=folder, order=Order(id=uuid4(), kind="scheduled"))
            Folder.objects.filter(pk=folder.pk).exclude(next_run=None).update(next_run=schedule.next_after(now))
    job = running_job(folder.project)
    return job.order if job and job.folder_id == folder.pk and job.queued else None


def _tuning_lock(folder: Folder, diagnosis: Diagnosis) -> str:
    """Findings stay open until they are mended, or until a proposer has tried this very source and kept nothing."""
    if folder.board.awaits_review:
        return "A proposal is waiting for review. Apply or discard it first."
    found = sum(each.lever in CONFIGURATION and not each.stale for each in diagnosis.failures)
    tried = folder.jobs.filter(kind__in=("propose", "scheduled"), source=folder.board.source)
    if not found or any(job.report.state == "no_change" and job.report.baseline for job in tried):
        return ""
    return (
        f"The configuration explains {counted(found, 'failing case')}, and an adapter only adds words on top of it."
        " Mend that first, or propose edits."
    )
