"""Works out a finished run's score and findings."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from cortad.stats import Tally, is_finding, paired_move, score
from runs.baselines import regressions
from runs.models import Run, Trial
from runs.results import Comparison, Count, RunResult, SideTotal
from runs.sightings import sightings_record
from runs.tallies import (
    TRIALS_AT_ONCE,
    Check,
    Observation,
    any_broke,
    by_decider,
    count_of,
    interval_of,
    observe,
    tally_of,
)


def run_score(run: Run, trials: Sequence[Trial]) -> RunResult:
    """Also records the run's findings."""
    observations = observe(trials)
    found = {
        check: evidence
        for check, seen in observations.items()
        if (evidence := _shown_to_break(check, seen, looked_at=len(observations)))
    }
    visible = {check: [seen for seen in evidence if not seen.trial.held_out] for check, evidence in found.items()}
    visible = {check: evidence for check, evidence in visible.items() if any_broke(evidence)}
    held_out = sum(any_broke(seen for seen in evidence if seen.trial.held_out) for evidence in found.values())
    passed = {check: seen for check, seen in observations.items() if check not in found}
    swept = [trial for trial in trials if trial.stage == Run.Stage.SWEEP]
    earlier = run.baseline or Run.objects.filter(project=run.project, branch=run.branch).scored().first()
    return RunResult(
        score=interval_of(score([tally_of(trial.readings) for trial in swept])),
        visible=_side([trial for trial in trials if not trial.held_out], len(visible)),
        held_out=_side([trial for trial in trials if trial.held_out], held_out),
        fixed=sightings_record(run, visible, passed),
        comparison=compare(earlier, run) if earlier else None,
        regressions=regressions(run, run.baseline, trials) if run.baseline else None,
        by_question=_by_question(observations),
    )


def compare(earlier: Run, later: Run) -> Comparison | None:
    """The move in the score, over the trials that both sweeps played and the questions that both runs asked."""
    asked = {question.key for question in earlier.questions} & {question.key for question in later.questions}

    def tallies(run: Run) -> dict[tuple[str, ...], Tally]:
        swept = run.trials.judged().filter(stage=Run.Stage.SWEEP).values_list("endpoint", "messages", "readings")
        return {
            (endpoint, *messages): tally_of(reading for reading in readings if reading.question in asked)
            for endpoint, messages, readings in swept.iterator(TRIALS_AT_ONCE)
        }

    before, after = tallies(earlier), tallies(later)
    pairs = [(before[script], tally) for script, tally in after.items() if script in before]
    move = interval_of(paired_move(pairs))
    shared = sum(bool(first.decided and second.decided) for first, second in pairs)
    return Comparison(run=str(earlier.pk), trials=shared, move=move) if move else None


def _shown_to_break(check: Check, observations: list[Observation], looked_at: int) -> list[Observation]:
    """The readings that make this a finding, or none.

    Trials that settled other questions would water its rate down, so they count only where they alone show it.
    """
    if not any_broke(observations):
        return []
    own = [seen for seen in observations if seen.trial.settles in ("", check.question)]
    candidates = [own, observations]
    if not any_broke(seen for seen in own if not seen.trial.held_out):
        candidates.reverse()
    return next((pool for pool in candidates if is_finding(**by_decider(pool), questions=looked_at)), [])


def _side(trials: Sequence[Trial], findings: int) -> SideTotal:
    readings = count_of([tally_of(trial.readings) for trial in trials])
    return SideTotal(situations=len({trial.situation for trial in trials}), findings=findings, readings=readings)


def _by_question(observations: Mapping[Check, list[Observation]]) -> dict[str, dict[str, Count]]:
    tallies: dict[str, dict[str, list[Tally]]] = defaultdict(lambda: defaultdict(list))
    for check, observed in observations.items():
        for seen in observed:
            if not seen.trial.held_out:
                tallies[check.question][seen.trial.journey].append(seen.tally)
    return {key: {journey: count_of(each) for journey, each in journeys.items()} for key, journeys in tallies.items()}
