"""Stores what a connector read, and makes questions and situations from it."""

import msgspec
from django.db.models import QuerySet
from django.utils import timezone
from msgspec.structs import replace

from accounts.plans import Meter
from accounts.spending import model_status, with_model
from cortad import __version__
from cortad.errors import CortadError
from cortad.llm import Model
from cortad.schema.app import AppState
from cortad.schema.base import key_of
from cortad.schema.protocol import Report
from cortad.schema.read import Read
from cortad.schema.suite import Situation
from cortad.standards.by_model import decide_standards
from cortad.writer import write_situations
from runs.echoes import without_echoes
from runs.models import Connector, Revision
from runs.questions import questions_of, questions_on
from runs.queue import queue_writing

MOST_IN_A_READ = {"rules": 10_000, "prompts": 10_000, "endpoints": 1_000, "tools": 10_000, "standards": 100_000}
"""Many times what the largest apps have. Every page and run of the project pays for a read's size."""


def revision_store(*, connector: Connector, report: Report, read: Read) -> Revision:
    """Keep a read. One that a run has tested is never changed, since its findings point into it."""
    for part, most in MOST_IN_A_READ.items():
        if len(getattr(read, part)) > most:
            raise CortadError(f"This folder has more than {most:,} {part}. Run Cortad in the folder of one app.")
    read = without_echoes(connector, read)
    place = {"branch": report.branch, "commit": report.commit, "source": report.source}
    latest = connector.revisions.order_by("id").last()
    if latest and any(getattr(latest, name) != value for name, value in place.items()):
        latest = None
    if report.app is None:
        return latest or connector.revisions.create(project_id=connector.project_id, read=read, **place)
    circumstances = _circumstances(connector, read, report.app)
    if latest and latest.written_for == circumstances and (latest.due or latest.written_at):
        connector.revisions.filter(pk=latest.pk).update(app=report.app)
        return latest
    if latest is None or latest.written_for:
        latest = Revision(project_id=connector.project_id, connector=connector, **place)
    latest.read, latest.app, latest.written_for, latest.due = read, report.app, circumstances, True
    latest.save()
    queue_writing(latest)
    return latest


def revision_write(revision: Revision, app: AppState) -> None:
    """Fill in the questions, the situations and the standards that a model decides. The caller saves them."""
    project = revision.project
    revision.questions = questions_of(project, revision.read)
    asked = questions_on(project, revision.questions)
    baseline = revision.runs.active().exclude(baseline=None).values("baseline__revision")
    replayed = _latest_written(project.revisions.filter(pk__in=baseline))
    earlier = replayed or _latest_written(project.revisions.filter(branch=revision.branch))
    earlier = earlier or _latest_written(project.revisions.all())

    async def write(model: Model | None) -> None:
        # Situations last from read to read, but for those from before there was a model to write better ones.
        kept = earlier if earlier and (replayed or earlier.by_model or model is None) else None
        known = kept.situations if kept else []
        revision.situations = await write_situations(revision.read, asked, app, known=known, model=model)
        revision.by_model = kept.by_model if kept else model is not None
        if model:
            standards = await decide_standards(revision.read.standards, revision.read, model)
            revision.read = replace(revision.read, standards=list(standards))

    with_model(team=project.team, meter=Meter.RUN_TOKENS, ref=spending_ref(revision), work=write)
    revision.written_at = timezone.now()


def spending_ref(revision: Revision) -> str:
    """Writing is charged to the run that waits for it, and otherwise stands in the ledger by itself."""
    waiting = revision.runs.active().values_list("pk", flat=True).first()
    return str(waiting or f"read:{revision.pk}")


def playable_situations(revision: Revision) -> list[Situation]:
    playable = {state.label for state in revision.app.endpoints if not state.held_back} if revision.app else set()
    return [situation for situation in revision.situations if situation.endpoint in playable]


def _circumstances(connector: Connector, read: Read, app: AppState) -> str:
    """A digest of all that writing depends on, so that it is not done again for a run of the same source."""
    project = connector.project
    parts = (
        read,
        replace(app, address="", warnings=[]),
        list(project.question_choices.order_by("id").values_list("question", "off", "text", "criteria")),
        list(project.own_rules.order_by("id").values_list("id")),
        list(connector.runs.active().exclude(baseline=None).values_list("baseline")),
        model_status(project.team, Meter.RUN_TOKENS),
    )
    return key_of(__version__, msgspec.json.encode(parts).decode())


def _latest_written(revisions: QuerySet[Revision]) -> Revision | None:
    return revisions.filter(written_at__isnull=False).order_by("written_at").only("situations", "by_model").last()
