"""Keeps the traces of cases, and gives them out without the exam."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from accounts.models import Project
from cortad.errors import CortadError
from cortad.improve.audit import Audit, audit
from cortad.improve.cases import SPLITS, in_split
from cortad.improve.records import TracePage, TraceQuery, Traces
from improve.models import Folder, Trace
from runs.errors import NotFound

KEPT_TRACES = 10_000
"""For each folder, of candidates and of the app as it is: five rollouts of the most cases that there can be."""
PAGE = 200
"""Traces in memory, or in one answer, at a time."""


@transaction.atomic
def traces_store(*, folder: Folder, upload: Traces) -> None:
    if not folder.jobs.filter(pk=upload.job).exists():
        raise NotFound("This folder has no such job.")
    if folder.traces.filter(batch=upload.batch).exists():
        return
    Trace.objects.bulk_create(
        Trace(
            folder=folder,
            batch=upload.batch,
            case=each.case,
            split=each.split,
            adapter=each.adapter,
            candidate=each.candidate,
            trace=each,
        )
        for each in upload.traces
    )
    for candidate in {each.candidate for each in upload.traces}:
        alike = folder.traces.filter(candidate=candidate)
        for newest_to_go in alike.order_by("-pk").values_list("pk", flat=True)[KEPT_TRACES : KEPT_TRACES + 1]:
            alike.filter(pk__lte=newest_to_go).delete()


def exportable(folder: Folder, query: TraceQuery) -> QuerySet[Trace]:
    """Unless held-out ones are asked for, only those of cases that were in train when they ran, and still are."""
    if not query.held_out and set(query.splits) - {"train"}:
        raise CortadError("Every split but train is held out. To export it, add --include-held-out.")
    found = _matching(folder, query).order_by("pk")
    if not query.held_out:
        return found.filter(split="train", case__in=[case.id for case in folder.board.cases if case.split == "train"])
    return found.filter(split__in=[side for side in SPLITS if in_split(side, query.splits or SPLITS)])


def traces_page(*, folder: Folder, query: TraceQuery) -> TracePage:
    found = exportable(folder, query)
    rows = list(found.filter(pk__gt=query.after)[:PAGE])
    if len(rows) == PAGE:
        return TracePage(traces=[row.trace for row in rows], next=rows[-1].pk, left_out=0)
    left_out = _matching(folder, query).count() - found.count()
    return TracePage(traces=[row.trace for row in rows], next=None, left_out=left_out)


def token_audit(*, folder: Folder, query: TraceQuery, most: int = KEPT_TRACES) -> Audit:
    """Of the app as it is deployed, unless an adapter is named."""
    found = _matching(folder, query)
    if not query.adapter:
        found = found.filter(adapter=folder.board.adapter, candidate=False)
    return audit(found.order_by("-pk").values_list("trace", flat=True)[:most].iterator(PAGE))


def export_project(project: Project) -> dict[str, Any]:
    folders = (
        {
            "board": folder.board,
            "jobs": [job.record for job in folder.jobs.all()],
            "train_traces": exportable(folder, TraceQuery()).values_list("trace", flat=True),
        }
        for folder in project.folders.order_by("pk")
    )
    return {"folders": folders}


def _matching(folder: Folder, query: TraceQuery) -> QuerySet[Trace]:
    """A trace is a whole conversation, so `since` never cuts one."""
    found = folder.traces.all()
    if query.adapter:
        board = folder.board
        digests = {each.version: each.digest for each in [*board.versions, *filter(None, [board.deployed])]}
        found = found.filter(adapter=digests.get(query.adapter, query.adapter))
    return found.filter(created_at__gte=query.since) if query.since else found
