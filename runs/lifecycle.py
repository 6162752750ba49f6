"""Moves a run from one stage to the next. Every function here is called with the run locked (`runs.locks`)."""

from collections.abc import Sequence

from msgspec.structs import replace

from accounts import bulk
from accounts.quotas import QuotaExceeded, refund
from cortad.schema.conversation import Fault
from cortad.stats import ROUNDS
from runs import faults
from runs.coverage import coverage_of
from runs.models import Connector, Run, Trial
from runs.questions import questions_on
from runs.queue import queue_step
from runs.scoring import run_score
from runs.starting import charge_key, round_charge
from runs.sweep import settling_trials, sweep_trials, token_estimate
from runs.tallies import for_counting
from runs.verifying import fewest_before, missing_before, round_trials, verify_weigh

NO_BEFORE = 'There is no fresh "before" to compare with. Put the edit aside, call run, then edit and verify again.'


def sweep_begin(run: Run) -> None:
    run.questions = questions_on(run.project, run.tested.questions)
    trials = sweep_trials(run)
    played_at = {trial.endpoint for trial in trials}
    if any(question.rule_text and played_at.intersection(question.endpoints) for question in run.questions):
        _play(run, trials)
    else:
        run_stop(run, faults.NO_RULES)


def before_begin(run: Run) -> None:
    _play(run, missing_before(run))


def before_give_up(run: Run) -> None:
    """The copy of the earlier source failed. The verify goes on with what was played of its "before"."""
    _drop_unplayed(run)
    run.phase = Run.Phase.PLAY
    run.save()
    queue_step(run)


def _before_end(run: Run) -> None:
    """Go on to the edited app, if there is anything to compare it with."""
    run.stage, run.phase = Run.Stage.REPLAY, Run.Phase.CONNECT
    if not fewest_before(run.verified):
        _finish(run, reason=NO_BEFORE)
        return
    run.save()
    Connector.objects.filter(pk=run.connector_id).update(prepared_for=None)
    run.connector.wake()


def round_begin(run: Run) -> None:
    run.round += 1
    _play(run, round_trials(run))


def run_advance(run: Run) -> None:
    """Once every trial of a stage is judged, begin the next stage or finish."""
    if run.phase != Run.Phase.PLAY or run.trials.unfinished().exists():
        return
    if run.stop:
        _finish(run)
    elif run.on_earlier_source:
        _before_end(run)
    elif run.is_verify:
        _next_round(run)
    elif run.stage == Run.Stage.SWEEP and (trials := settling_trials(run)):
        run.stage = Run.Stage.SETTLE
        _play(run, trials)
    else:
        _finish(run)


def run_stop(run: Run, fault: Fault) -> None:
    """Play no more. What was played is still judged, and then the run finishes."""
    if run.phase == Run.Phase.FINISHED or run.stop:
        return
    _drop_unplayed(run)
    run.stop, run.phase = fault, Run.Phase.PLAY
    run.save()
    run.connector.wake()
    queue_step(run)


def run_abandon(run: Run) -> None:
    """End a run that Cortad keeps failing on, without the steps that fail."""
    run.trials.unfinished().update(state=Trial.State.DROPPED)
    run.stop = faults.SITE_FAILED
    _close(run, [])


def _play(run: Run, trials: Sequence[Trial]) -> None:
    bulk.create(Trial, trials)
    run.estimate += token_estimate(run, trials)
    run.phase, run.began = Run.Phase.PLAY, True
    run.save()
    run.connector.wake()
    if not trials:
        queue_step(run)


def _drop_unplayed(run: Run) -> None:
    run.trials.unplayed().update(state=Trial.State.DROPPED)


def _next_round(run: Run) -> None:
    _, final = verify_weigh(run)
    if final:
        _finish(run)
        return
    try:
        round_charge(run, run.round + 1)
    except QuotaExceeded as error:
        _finish(run, reason=f"The {error.plan.name} plan's verify trials ran out before the next round.")
    else:
        round_begin(run)


def _finish(run: Run, reason: str = "") -> None:
    trials = for_counting(run)
    run.coverage = coverage_of(run, trials)
    if run.is_verify:
        verdict, _ = verify_weigh(run)
        # A round that was cut short is not a fair sample: the trials that stopped it are missing.
        outcome = "undecided" if run.stop else verdict.verdict
        run.verdict = replace(verdict, verdict=outcome, reason=reason or verdict.reason)
    elif any(trial.replies for trial in trials):
        run.result = run_score(run, trials)
    elif not run.stop and run.coverage.faults:
        run.stop = run.coverage.faults[0].fault
    _close(run, trials)


def _close(run: Run, trials: Sequence[Trial]) -> None:
    run.phase = Run.Phase.FINISHED
    run.save()
    run.connector.wake()
    team = run.project.team
    if _failed_on_our_side(run, trials) or not any(trial.replies for trial in trials):
        for round in range(len(ROUNDS) + 1):
            refund(team=team, key=charge_key(run, round))
    elif run.is_verify:
        paid = max(run.round, 1)
        replayed = sum(trial.stage == Run.Stage.REPLAY for trial in trials)
        refund(team=team, key=charge_key(run, paid), amount=max(0, 2 * sum(ROUNDS[:paid]) - replayed))


def _failed_on_our_side(run: Run, trials: Sequence[Trial]) -> bool:
    stopped = run.stop is not None and run.stop.side == "cortad" and run.stop.kind != faults.TOKEN_CAP
    lost = sum(trial.fault is not None and trial.fault.side == "cortad" for trial in trials)
    unjudged = run.coverage is not None and run.coverage.judge_errors > run.coverage.decided
    return stopped or unjudged or 2 * lost > len(trials)
