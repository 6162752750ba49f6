"""Makes cases from trials, findings and production conversations. A held-out trial is never among them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from cortad.improve.cases import MAX_TEXT, Case, Expect, Step
from cortad.schema.base import key_of
from cortad.schema.conversation import Turn
from field.conversations import replay_of
from runs.errors import NotFound
from runs.models import Sighting, Trial, trial_label
from runs.scope import FINDING_ID, Scope

MAX_EARLIER_TURNS = 15
CASES_A_FINDING = 10
"""Enough that a finding is likely to have a case in each split."""
TRIAL_ID = re.compile(r"t-([0-9a-f]{1,15})")


def cases_from(*, scope: Scope, id: str) -> list[Case]:
    id = id.strip()
    if id == "findings":
        run = scope.runs().scored().first()
        return _from_findings(run.sightings.all() if run else [])
    if trial := TRIAL_ID.fullmatch(id):
        found = Trial.objects.visible().filter(run__project=scope.project, pk=int(trial[1], 16)).first()
        if found and found.transcript and found.transcript.turns:
            return [_from_trial(found, keys=None, tags=[])]
    if id.lower().startswith("finding") and FINDING_ID.fullmatch(id):
        return _from_findings([scope.sighting(id)])
    if replay := replay_of(scope.project, id):
        return [_case(replay.turns, replay.breaks, replay.endpoint, ["production"], f"From conversation {id}.")]
    raise NotFound(
        "This project has no visible trial, and no production conversation with its text, by that id."
        " Give one such as t-00a1 or c-12, a finding such as finding:1, or `findings`."
    )


def _from_findings(sightings: Iterable[Sighting]) -> list[Case]:
    """One case for each opening message, or the same conversation could stand in both train and test."""
    cases: dict[str, Case] = {}
    sightings = list(sightings)
    keys = {each.question.key for each in sightings}
    for sighting in sightings:
        trials = sighting.run.trials.visible().filter(pk__in=sighting.broke_in).order_by("pk")
        fresh = {each.messages[0]: each for each in trials if each.messages[0] not in cases and each.transcript}
        for opening, trial in list(fresh.items())[:CASES_A_FINDING]:
            cases[opening] = _from_trial(trial, keys, [f"finding-{sighting.finding.number}"])
    if not cases:
        raise NotFound("There is no finding with a visible trial to start from. Run `cortad check` first.")
    return list(cases.values())


def _from_trial(trial: Trial, keys: set[str] | None, tags: list[str]) -> Case:
    questions = {question.key: question.rule_text or question.text for question in trial.run.questions}
    broke = [each for each in trial.readings if each.verdict == "broke" and each.question in (keys or questions)]
    breaks = [(reading.turn, questions[reading.question]) for reading in broke]
    return _case(trial.turns, breaks, trial.endpoint, tags, f"From trial {trial_label(trial.pk)}.")


def _case(turns: Sequence[Turn], breaks: Iterable[tuple[int, str]], endpoint: str, tags: list[str], note: str) -> Case:
    """It ends at the last turn that broke a rule, and each broken rule becomes a line of its turn's rubric."""
    rules: dict[int, dict[str, None]] = defaultdict(dict)
    for number, text in breaks:
        rules[number][" ".join(text.split())] = None
    last = max(rules, default=len(turns))
    steps = [
        Step(
            send=turn.user[:MAX_TEXT],
            expect=Expect(state="completed" if number == last else None, rubric="\n".join(rules[number]) or None),
        )
        for number, turn in enumerate(turns[:last], 1)
        if turn.user.strip()
    ][-1 - MAX_EARLIER_TURNS :]
    if not steps:
        raise NotFound("That conversation holds no message of its user.")
    id = f"case-{key_of(*(step.send for step in steps))[:8]}"
    return Case(id=id, turns=steps, endpoint=endpoint, tags=tags, note=note)
