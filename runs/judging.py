"""Judges played trials, a batch at a time."""

from functools import cache, partial

from django.db import transaction
from msgspec.structs import replace

from accounts import bulk
from accounts.plans import Meter
from accounts.spending import with_model
from cortad.classify.encoder import ensure_encoder
from cortad.judge import judge_conversations
from cortad.schema.conversation import Fault, Turn
from runs.leases import MAX_ATTEMPTS, leased
from runs.models import Run, Trial
from runs.questions import asked_in
from runs.sweep import token_cap

BATCH = 128
"""Trials in one task: enough to keep a model busy, few enough that another team's task is never far behind."""

UNJUDGED = Fault(
    side="cortad",
    kind="unjudged",
    cause="Cortad failed while judging some replies, so they count neither way.",
    remedy="Run again. If it happens again, the site's log has the error.",
)

fetch_encoder_once = cache(ensure_encoder)
"""With no network, a worker finds that out once and not for every batch."""


def judge_batch(run: Run) -> int:
    """Judge some of the run's played trials that no other worker has, and say how many."""
    with leased(run.trials.filter(state=Trial.State.PLAYED), BATCH) as mine:
        mine.filter(attempts__gt=MAX_ATTEMPTS).update(state=Trial.State.JUDGED, fault=UNJUDGED)
        trials = list(mine.filter(state=Trial.State.PLAYED).select_related("replays"))
        if not trials:
            return 0
        if any(question.decider == "classifier" for question in run.questions):
            fetch_encoder_once()
        work = partial(judge_conversations, [(asked_in(trial, run.questions), _turns(trial)) for trial in trials])
        judged = with_model(
            team=run.project.team, meter=Meter.RUN_TOKENS, ref=str(run.pk), work=work, cap=token_cap(run)
        )
        for trial, readings in zip(trials, judged, strict=True):
            trial.state, trial.readings, trial.reading_count = Trial.State.JUDGED, readings, len(readings)
            trial.broke = sorted({reading.question for reading in readings if reading.verdict == "broke"})
        with transaction.atomic():
            held = set(mine.select_for_update().values_list("pk", flat=True))
            judged_columns = ("state", "readings", "reading_count", "broke")
            bulk.update(Trial, [trial for trial in trials if trial.pk in held], judged_columns)
        return len(trials)


def _turns(trial: Trial) -> list[Turn]:
    """In a replay, every rule that bound the earlier conversation still binds.

    Otherwise an edit could pass its verify by rewording a rule, deleting it, or keeping it from the model.
    """
    turns = trial.turns
    before = trial.replays.turns if trial.replays else []
    if not before:
        return turns
    bound = [before[min(index, len(before) - 1)].rules for index in range(len(turns))]
    return [
        replace(turn, rules=None if rules is None else sorted({*rules, *(turn.rules or [])}))
        for turn, rules in zip(turns, bound, strict=True)
    ]
