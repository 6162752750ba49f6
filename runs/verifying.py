"""A verify's trials and its verdict: the finding's "before", replayed against the edited app in rounds."""

from collections.abc import Sequence
from functools import partial
from itertools import cycle, islice

from django.db.models import Q

from cortad.schema.base import key_of
from cortad.schema.read import Read
from cortad.schema.suite import Question
from cortad.stats import BEFORE_TRIALS, ROUNDS, Decision, Group, Tally, decide
from runs.models import Run, Sighting, Trial, TrialQuerySet
from runs.results import Edits, Fallen, VerifyResult
from runs.sightings import rule_now
from runs.sweep import before_trials
from runs.tallies import ANSWERS, ANSWERS_QUESTION, Check, Observation, answered, change_of, for_counting, observe

WENT_UNCLEAR = "Too many of the replies that broke before cannot be read now, so they are not shown to hold."


def before_of(target: Sighting) -> TrialQuerySet:
    """The trials that settled the finding, in its run or on a copy of that run's source."""
    return Trial.objects.judged().filter(
        Q(run=target.run_id) | Q(run__in=target.verifies.all()),
        stage=Run.Stage.SETTLE,
        settles=target.question.key,
        endpoint=target.finding.endpoint,
    )


def fewest_before(target: Sighting) -> int:
    """How many answered trials the thinner side of the "before" has."""
    return min(_before_counts(target).values())


def missing_before(run: Run) -> list[Trial]:
    target = run.verified
    earlier = for_counting(target.run)
    seen = observe(earlier).get(_check(target), [])
    broke_in = {observation.trial.situation for observation in seen if observation.breaks}
    counts = {held_out: BEFORE_TRIALS - count for held_out, count in _before_counts(target).items()}
    played = [*earlier, *before_of(target)]
    return before_trials(run, target.run.tested, target.question, _check(target), broke_in, counts, played)


def round_trials(run: Run) -> list[Trial]:
    """This round's replays. Rounds go on through the "before" where the last one stopped, and round again."""
    start, stop = sum(ROUNDS[: run.round - 1]), sum(ROUNDS[: run.round])
    # In a fixed order that mixes the situations, so that a round is a fair sample of the "before".
    before = sorted(before_of(run.verified).defer(None), key=lambda trial: key_of(*trial.messages))
    return [
        Trial(
            run=run,
            stage=Run.Stage.REPLAY,
            replays=trial,
            **{name: getattr(trial, name) for name in Trial.SCRIPT_FIELDS},
        )
        for held_out in (False, True)
        for trial in islice(cycle(t for t in before if t.held_out == held_out), start, stop)
    ]


def verify_weigh(run: Run) -> tuple[VerifyResult, bool]:
    """The verdict on the replays so far, and whether it is final."""
    target = run.verified
    before, after = list(before_of(target)), list(run.trials.judged().filter(stage=Run.Stage.REPLAY))
    seen_before, seen_after = observe(before), observe(after)

    def group(check: Check, held_out: bool | None = None) -> Group:
        return Group(*(_tallies(seen.get(check, []), held_out) for seen in (seen_before, seen_after)))

    visible, held_out = group(_check(target), False), group(_check(target), True)
    others = {check.question: group(check) for check in seen_after if check != _check(target) and check in seen_before}
    others[ANSWERS] = Group(answered(before), answered(after))
    weigh = partial(decide, others=others, round=max(run.round, 1), attempt=run.attempt)
    decision, reason = weigh(visible=visible, held_out=held_out), ""
    if decision.verdict == "holds":
        doubted = _with_unread_breaks(target.question, before, after)
        strictly = weigh(visible=Group(visible.before, doubted[False]), held_out=Group(held_out.before, doubted[True]))
        if strictly.verdict != "holds":
            decision, reason = Decision("undecided", final=run.round >= len(ROUNDS)), WENT_UNCLEAR
    result = VerifyResult(
        verdict=decision.verdict,
        visible=change_of(visible),
        held_out=change_of(held_out),
        fallen=[_fallen(run, key, others[key]) for key in decision.fallen],
        more_trials=decision.more_trials,
        reason=reason,
    )
    return result, decision.final


def edits_since(target: Sighting, read: Read, files: list[str] | None) -> Edits:
    question, earlier = target.question, target.run.tested.read
    rule = rule_now(question, earlier, read)
    had, has = ({rule.key for rule in each.rules} for each in (earlier, read))
    return Edits(
        path=rule.path if rule else question.path,
        line=rule.line if rule else question.line,
        rule="same" if not question.rule or question.rule in has else "reworded" if rule else "deleted",
        files=files,
        rules_added=[f"{rule.path}:{rule.line}" for rule in read.rules if rule.key not in had],
        rules_removed=[f"{rule.path}:{rule.line}" for rule in earlier.rules if rule.key not in has],
    )


def _check(target: Sighting) -> Check:
    return Check(target.question.key, target.finding.endpoint)


def _before_counts(target: Sighting) -> dict[bool, int]:
    sides = list(before_of(target).filter(replies__gt=0).values_list("held_out", flat=True))
    return {held_out: sides.count(held_out) for held_out in (False, True)}


def _tallies(observations: Sequence[Observation], held_out: bool | None) -> list[Tally]:
    return [seen.tally for seen in observations if held_out in (None, seen.trial.held_out)]


def _with_unread_breaks(question: Question, before: Sequence[Trial], after: Sequence[Trial]) -> dict[bool, list[Tally]]:
    """The replays' tallies by side, were each break that merely cannot be read now still there.

    An edit that makes those replies unreadable leaves just the ones that always held, which would pass for a fix.
    """

    def turns(trial: Trial, verdict: str) -> set[int]:
        return {each.turn for each in trial.readings if (each.question, each.verdict) == (question.key, verdict)}

    # Where a model or a condition decides what applies, a reply that the question no longer fits may be the very fix.
    always_applies = bool(question.rule_text) and question.decider == "code" and not question.condition
    broke_at = {trial.pk: turns(trial, "broke") for trial in before}
    sides: dict[bool, list[Tally]] = {False: [], True: []}
    for trial in after:
        held = turns(trial, "held")
        unread = set(range(1, trial.replies + 1)) - held if always_applies else turns(trial, "unclear")
        if decided := held | turns(trial, "broke") | (unread & broke_at.get(trial.replays_id or 0, set())):
            sides[trial.held_out].append(Tally(len(held), len(decided)))
    return sides


def _fallen(run: Run, key: str, group: Group) -> Fallen:
    if key == ANSWERS:
        return Fallen(question=ANSWERS_QUESTION, path="", line=0, change=change_of(group))
    question = next(question for question in run.questions if question.key == key)
    rule = rule_now(question, run.verified.run.tested.read, run.tested.read)
    path, line = (rule.path, rule.line) if rule else (question.path, question.line)
    return Fallen(question=question.text, path=path, line=line, change=change_of(group), key=key)
