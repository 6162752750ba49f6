"""Imports past conversations. The file is masked as it is received, and workers store it a batch at a time."""

from django.db import transaction
from django_q.tasks import async_task

from accounts.audit import audit
from accounts.models import Project, User
from field.ingest import conversations_store
from field.intake.files import read_file
from field.intake.values import Masker
from field.models import Import, ImportBatch
from field.streams import stream_locked, stream_of

BATCH = 500
"""Conversations in one task, during which live ingest waits for the stream's lock."""
REFUSALS_KEPT = 1_000
"""Past this many, the file has one fault throughout."""


def import_start(*, project: Project, name: str, content: bytes, actor: User) -> Import:
    arrivals, refused = read_file(content)
    stream = stream_of(project)
    with transaction.atomic():
        started = stream.imports.create(
            name=Masker().label(name), total=len(arrivals), refused=refused[:REFUSALS_KEPT], refused_count=len(refused)
        )
        for start in range(0, len(arrivals), BATCH):
            started.batches.create(arrivals=arrivals[start : start + BATCH])
        audit(project.team, actor, "imported conversations from", started.name)
        queue_import(started.pk)
    return started


def queue_import(id: int) -> None:
    async_task("field.tasks.import_batch", id)


def import_step(of: Import) -> None:
    """Store the next batch. It leaves the list in the transaction that stores it."""
    with stream_locked(of.stream):
        batch = ImportBatch.objects.filter(of=of).order_by("pk").first()
        if batch is None:
            return
        refused = conversations_store(of.stream, [arrival for _, arrival in batch.arrivals])
        of = Import.objects.get(pk=of.pk)
        of.done += len(batch.arrivals)
        of.stored += len(batch.arrivals) - len(refused)
        of.refused_count += len(refused)
        of.refused = sorted([*of.refused, *((batch.arrivals[at][0], why) for at, why in refused.items())])
        del of.refused[REFUSALS_KEPT:]
        of.save()
        batch.delete()
        if not of.finished:
            queue_import(of.pk)
