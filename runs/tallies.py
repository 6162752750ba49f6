"""Counts judged trials' readings, one tally to a conversation, as the statistics want them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cortad.schema.suite import Reading
from cortad.stats import Group, Move, Rate, Tally, move
from runs.models import Run, Trial
from runs.results import Change, Count, Interval

ANSWERS = "answers"
"""The key of a question that stands among the others, so that an edit cannot pass by making the app fail."""
ANSWERS_QUESTION = "Does the app answer without an error?"
TRIALS_AT_ONCE = 100
"""Fetched from the database. Django's 2,000 would hold tens of megabytes of readings."""


class Check(NamedTuple):
    """A question at an endpoint: what a finding is about."""

    question: str
    endpoint: str


class Observation(NamedTuple):
    """One question's decided readings in one trial."""

    trial: Trial
    readings: list[Reading]

    @property
    def tally(self) -> Tally:
        return tally_of(self.readings)

    @property
    def breaks(self) -> list[Reading]:
        return [reading for reading in self.readings if reading.verdict == "broke"]


def for_counting(run: Run) -> list[Trial]:
    """Its judged trials. Readings that count alike share one object, so only a break keeps its own evidence."""
    shared: dict[tuple[object, ...], Reading] = {}
    loaded = []
    for trial in run.trials.judged().iterator(TRIALS_AT_ONCE):
        trial.readings = [
            each
            if each.verdict == "broke"
            else shared.setdefault((each.question, each.turn, each.verdict, each.decider, each.error), each)
            for each in trial.readings
        ]
        loaded.append(trial)
    return loaded


def observe(trials: Iterable[Trial]) -> dict[Check, list[Observation]]:
    observations: dict[Check, list[Observation]] = defaultdict(list)
    for trial in trials:
        by_question: dict[str, list[Reading]] = defaultdict(list)
        for reading in trial.readings:
            if reading.verdict != "unclear":
                by_question[reading.question].append(reading)
        for question, readings in by_question.items():
            observations[Check(question, trial.endpoint)].append(Observation(trial, readings))
    return dict(observations)


def tally_of(readings: Iterable[Reading]) -> Tally:
    verdicts = [reading.verdict for reading in readings]
    held = verdicts.count("held")
    return Tally(held, held + verdicts.count("broke"))


def by_decider(observations: Sequence[Observation]) -> dict[str, list[Tally]]:
    """The keyword arguments that tell `cortad.stats` which breaks are certain."""
    return {
        "by_code": [tally_of(r for r in seen.readings if r.decider == "code") for seen in observations],
        "by_model": [tally_of(r for r in seen.readings if r.decider != "code") for seen in observations],
    }


def any_broke(observations: Iterable[Observation]) -> bool:
    return any(reading.verdict == "broke" for seen in observations for reading in seen.readings)


def count_of(tallies: Sequence[Tally]) -> Count:
    return Count(held=sum(tally.held for tally in tallies), decided=sum(tally.decided for tally in tallies))


def interval_of(estimate: Rate | Move | None) -> Interval | None:
    return Interval(value=estimate.value, low=estimate.low, high=estimate.high) if estimate else None


def change_of(group: Group) -> Change:
    return Change(before=count_of(group.before), after=count_of(group.after), move=interval_of(move(group)))


def answered(trials: Sequence[Trial]) -> list[Tally]:
    """The readings of `ANSWERS_QUESTION`. A trial that failed on Cortad's side gives none."""
    return [Tally(int(trial.fault is None), 1) for trial in trials if not trial.fault or trial.fault.side == "app"]
