"""A run with a baseline replays that run's sweep, and reports only what got worse beyond noise."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from cortad.schema.suite import Question
from cortad.stats import Group, regressed
from runs.models import Run, Trial
from runs.results import Fallen
from runs.sightings import heir_of
from runs.tallies import ANSWERS, ANSWERS_QUESTION, Check, Observation, answered, change_of, for_counting, observe


def regressions(run: Run, baseline: Run, trials: Sequence[Trial]) -> list[Fallen] | None:
    """A reworded rule is compared with its earlier self. A new rule has nothing to fall from.

    None when the two runs have no readings in common, as after the endpoint was renamed.
    """
    earlier = for_counting(baseline)
    now = {question.key: question for question in run.questions}
    heirs = {question.key: now.get(question.key) or heir_of(question, baseline, run) for question in baseline.questions}
    after = observe(trials)
    compared = {
        Check(heir.key, check.endpoint): _by_situation(seen, after.get(Check(heir.key, check.endpoint), []))
        for check, seen in observe(earlier).items()
        if (heir := heirs[check.question])
    }
    if not any(compared.values()):
        return None
    compared[Check(ANSWERS, "")] = [Group(answered(earlier), answered(trials))]
    return [_fallen(now, check, compared[check]) for check in regressed(compared)]


def _by_situation(before: Sequence[Observation], after: Sequence[Observation]) -> list[Group]:
    sides: dict[str, tuple[list[Observation], list[Observation]]] = defaultdict(lambda: ([], []))
    for side, observations in enumerate((before, after)):
        for seen in observations:
            sides[seen.trial.situation][side].append(seen)
    return [Group(*([seen.tally for seen in side] for side in both)) for both in sides.values() if all(both)]


def _fallen(questions: Mapping[str, Question], check: Check, situations: Sequence[Group]) -> Fallen:
    change = change_of(Group(*([tally for each in situations for tally in each[side]] for side in (0, 1))))
    if check.question == ANSWERS:
        return Fallen(question=ANSWERS_QUESTION, path="", line=0, change=change)
    question = questions[check.question]
    return Fallen(question=question.text, path=question.path, line=question.line, change=change, key=question.key)
