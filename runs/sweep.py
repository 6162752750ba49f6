"""Chooses a run's trials: the sweep, and then fresh ones that settle what the sweep turned up."""

from collections import Counter
from collections.abc import Sequence

from django.conf import settings
from django.utils.module_loading import import_string

from accounts.plans import Meter
from accounts.spending import model_status
from cortad.judge.by_model import estimate
from cortad.schema.suite import Play, Question, Situation
from cortad.stats import BEFORE_TRIALS, ROUNDS, is_suspect, wilson
from cortad.writer import plan_settling, plan_sweep, settling_cap
from runs.models import Revision, Run, Trial
from runs.questions import asked_in
from runs.revisions import playable_situations
from runs.tallies import Check, Observation, any_broke, by_decider, count_of, for_counting, observe

LEAST_TOKEN_CAP = 5_000_000
"""Workers share a run's cap, and under this they would take turns."""


def sweep_trials(run: Run) -> list[Trial]:
    situations = playable_situations(run.tested)
    plays = _plays_after(run.baseline, situations) if run.baseline else plan_sweep(situations, run.size)
    more = [each for source in settings.MORE_SITUATIONS for each in import_string(source)(run.tested)]
    plays += [Play(situation=each.key, messages=each.scripts[0]) for each in more]
    return _trials(run, Run.Stage.SWEEP, plays, [*situations, *more])


def _plays_after(baseline: Run, situations: Sequence[Situation]) -> list[Play]:
    """The baseline's sweep, as far as it still fits the app, and one trial of each situation that is new since."""
    fitting, known = ({situation.key for situation in each} for each in (situations, baseline.tested.situations))
    swept = baseline.trials.filter(stage=Run.Stage.SWEEP).order_by("id").values_list("situation", "messages")
    new = [situation for situation in situations if situation.key not in known]
    replayed = [Play(situation=key, messages=messages) for key, messages in swept if key in fitting]
    return replayed + plan_sweep(new, len(new))


def settling_trials(run: Run) -> list[Trial]:
    """A "before" for each suspect question, worst first, for as many as the cap allows."""
    if not run.trials.exclude(broke=[]).exists():
        return []
    swept = for_counting(run)
    suspects = {
        check: seen for check, seen in observe(swept).items() if any_broke(seen) and is_suspect(**by_decider(seen))
    }
    if not suspects:
        return []
    room = settling_cap(run.size)
    share = min(BEFORE_TRIALS, max(ROUNDS[0], room // (2 * len(suspects))))
    questions = {question.key: question for question in run.questions}
    trials: list[Trial] = []
    for check in sorted(suspects, key=lambda check: severity(suspects[check]), reverse=True):
        if count := min(share, (room - len(trials)) // 2):
            broke_in = {seen.trial.situation for seen in suspects[check] if seen.breaks}
            counts = {False: count, True: count}
            trials += before_trials(
                run, run.tested, questions[check.question], check, broke_in, counts, [*swept, *trials]
            )
    return trials


def before_trials(
    run: Run,
    revision: Revision,
    question: Question,
    check: Check,
    broke_in: set[str],
    counts: dict[bool, int],
    earlier: Sequence[Trial],
) -> list[Trial]:
    """Fresh trials that press on one question. `counts` says how many, by whether they are held out."""
    situations = [situation for situation in revision.situations if situation.endpoint == check.endpoint]
    played = {tuple(trial.messages) for trial in earlier}
    plays = [
        play
        for held_out, count in counts.items()
        if count > 0
        for play in plan_settling(
            question, situations, broke_in=broke_in, held_out=held_out, count=count, played=played
        )
    ]
    return _trials(run, Run.Stage.SETTLE, plays, situations, settles=question.key)


def severity(observations: Sequence[Observation]) -> float:
    """The share of replies that are shown to break, at the least."""
    count = count_of([seen.tally for seen in observations])
    return wilson(count.broke, count.decided).low


def token_estimate(run: Run, trials: Sequence[Trial]) -> int:
    """About what judging these trials will take of Cortad's own model."""
    if model_status(run.project.team, Meter.RUN_TOKENS) != "ready":
        return 0
    open_questions = [question for question in run.questions if question.decider != "code"]
    by_key = {question.key: question for question in open_questions}
    replies: Counter[tuple[str, ...]] = Counter()
    for trial in trials:
        replies[tuple(question.key for question in asked_in(trial, open_questions))] += len(trial.messages)
    return sum(estimate([by_key[key] for key in asked], count) for asked, count in replies.items())


def token_cap(run: Run) -> int:
    """Where a run's spending stops: `CORTAD_RUN_TOKEN_CAP`, or else three times its estimate."""
    cap: int = settings.RUN_TOKEN_CAP or max(LEAST_TOKEN_CAP, 3 * run.estimate)
    return cap


def _trials(
    run: Run, stage: Run.Stage, plays: Sequence[Play], situations: Sequence[Situation], settles: str = ""
) -> list[Trial]:
    by_key = {situation.key: situation for situation in situations}
    return [
        Trial(
            run=run,
            stage=stage,
            situation=situation.key,
            endpoint=situation.endpoint,
            journey=situation.journey,
            user=situation.user,
            held_out=situation.held_out,
            placed=situation.questions,
            messages=play.messages,
            brief=situation.brief,
            settles=settles,
        )
        for play in plays
        for situation in [by_key[play.situation]]
    ]
