"""Hands trials to the connector that owns their run, and takes their transcripts back."""

from collections.abc import Sequence
from functools import partial

from django.db.models import Count, Q
from django.utils import timezone
from msgspec.structs import replace

from accounts import bulk
from accounts.plans import Meter
from accounts.spending import with_model
from cortad.llm import Model
from cortad.schema.conversation import Fault, Transcript, Turn
from cortad.schema.protocol import Orders, Played, Poll, Prepare, TrialOrder
from cortad.schema.suite import Situation
from cortad.writer import next_message
from runs.errors import NotFound
from runs.lifecycle import before_give_up, run_stop
from runs.locks import connector_locked
from runs.models import Connector, Run, Trial
from runs.queue import queue_step
from runs.sweep import token_cap

HOPELESS = 10
"""A run stops when this many trials have come back and the app has answered none of them."""


def orders_for(*, connector: Connector, poll: Poll) -> Orders:
    with connector_locked(connector.pk) as connector:
        Connector.objects.filter(pk=connector.pk).update(seen_at=timezone.now())
        run = connector.runs.active().filter(stop=None).defer("questions").first()
        if run is None:
            return Orders(drop=poll.holding)
        playing = set(run.trials.filter(state=Trial.State.PLAYING).values_list("pk", flat=True))
        if lost := playing.difference(poll.holding):
            run.trials.filter(pk__in=lost).update(state=Trial.State.QUEUED)
        drop = [trial for trial in poll.holding if trial not in playing]
        if poll.busy:
            return Orders(drop=drop)
        if connector.prepared_for != run.pk:
            return Orders(drop=drop, prepare=_prepare(run))
        queued = run.trials.filter(state=Trial.State.QUEUED).order_by("id")
        trials = [
            TrialOrder(id=id, endpoint=endpoint, messages=messages, held_out=held_out, reacts=bool(brief))
            for id, endpoint, messages, held_out, brief in queued.values_list(
                "id", "endpoint", "messages", "held_out", "brief"
            )[: poll.room]
        ]
        run.trials.filter(pk__in=[trial.id for trial in trials]).update(state=Trial.State.PLAYING)
        return Orders(drop=drop, trials=trials)


def transcripts_store(*, connector: Connector, played: Sequence[Played]) -> None:
    """Safe to repeat: a trial takes the first transcript that comes for it, and no other."""
    transcripts = {each.trial: each.transcript for each in played}
    with connector_locked(connector.pk) as connector:
        waiting = Trial.objects.filter(pk__in=transcripts, run__connector=connector, state=Trial.State.PLAYING)
        trials = list(waiting.select_for_update(of=["self"]))
        for trial in trials:
            _take_transcript(trial, transcripts[trial.pk])
        bulk.update(Trial, trials, ("state", "transcript", "fault", "replies", "filtered", "tools"))
        for run in Run.objects.filter(pk__in={trial.run_id for trial in trials}).defer("questions"):
            _stop_if_hopeless(run, [trial.fault for trial in trials if trial.fault and trial.run_id == run.pk])
            queue_step(run)


def user_reacts(*, connector: Connector, trial_id: int, turns: Sequence[Turn]) -> str:
    """The simulated user's next message, in answer to what the app has said."""
    playing = Trial.objects.filter(pk=trial_id, run__connector=connector, state=Trial.State.PLAYING)
    trial = playing.select_related("run__project__team").defer("run__questions").first()
    if trial is None or len(turns) >= len(trial.messages):
        raise NotFound("That trial is not waiting for a message.")
    run = trial.run
    work = partial(_react, trial, turns)
    return with_model(team=run.project.team, meter=Meter.RUN_TOKENS, ref=str(run.pk), work=work, cap=token_cap(run))


async def _react(trial: Trial, turns: Sequence[Turn], model: Model | None) -> str:
    planned = trial.messages[len(turns)]
    if model is None:
        return planned
    situation = Situation(
        key=trial.situation,
        endpoint=trial.endpoint,
        journey=trial.journey,
        user=trial.user,
        held_out=trial.held_out,
        questions=trial.placed,
        scripts=[trial.messages],
        brief=trial.brief,
    )
    return await next_message(model, situation, turns, planned)


def _prepare(run: Run) -> Prepare:
    if not run.is_verify:
        return Prepare(run=run.pk)
    since = Run.objects.values_list("revision__source", flat=True).get(pk=run.verified.run_id)
    return Prepare(run=run.pk, restart=True, since=since, earlier=run.on_earlier_source)


def _take_transcript(trial: Trial, transcript: Transcript) -> None:
    if trial.held_out and transcript.fault:
        # An error may echo the user, and faults are shown.
        transcript = replace(transcript, fault=replace(transcript.fault, detail=""))
    trial.state, trial.transcript, trial.fault = Trial.State.PLAYED, transcript, transcript.fault
    trial.replies = len(transcript.turns)
    trial.filtered = sum(turn.ending == "filtered" for turn in transcript.turns)
    trial.tools = sorted({call.name for turn in transcript.turns for call in turn.tool_calls or []})


def _stop_if_hopeless(run: Run, faults: Sequence[Fault]) -> None:
    if not faults:
        return
    fault = max(faults, key=lambda fault: (fault.fatal, bool(fault.detail)))
    back = run.trials.filter(stage=run.stage, state__in=(Trial.State.PLAYED, Trial.State.JUDGED))
    counts = back.aggregate(back=Count("pk"), answered=Count("pk", filter=Q(replies__gt=0)))
    if fault.fatal or (counts["back"] >= HOPELESS and not counts["answered"]):
        if run.on_earlier_source:
            before_give_up(run)
        else:
            run_stop(run, fault)
