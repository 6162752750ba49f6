"""Turns breaks that the lab missed into situations for its next run."""

from collections.abc import Iterator

from cortad.schema.app import EndpointState
from cortad.schema.base import key_of
from cortad.schema.suite import Situation
from field.conversations import said_in
from field.models import Conversation, Rule
from field.rates import DEFAULT_DAYS, first_day, rule_sums
from field.streams import connected_stream
from runs.models import Revision, Run

USER = "real user from production"
RULES_TAKEN = 5
SITUATIONS_A_RULE = 3
"""With the rules taken, at most 15 trials on a sweep of 55."""
CONVERSATIONS_SEARCHED = 20
"""For each rule, the newest. Some will repeat another, or be too long to play."""
MAX_MESSAGE = 2_000
"""A longer one is a pasted document or the app's own template, and not something to play again."""


def missed_situations(revision: Revision) -> list[Situation]:
    """For the most broken of the revision's questions that the branch's last run never saw break.

    The scripts are the user's masked messages up to the break. They are visible, since the Field shows them.
    """
    stream = connected_stream(revision.project)
    if stream is None or revision.app is None:
        return []
    keys = {question.key for question in revision.questions} - _broke_in_lab(revision)
    rows = stream.rule_days.filter(day__gte=first_day(DEFAULT_DAYS), rule__question__in=keys, broke__gt=0)
    sums = rule_sums(rows, "rule")
    rules = stream.rules.in_bulk(sorted(sums, key=lambda id: -sums[id]["broke"])[:RULES_TAKEN])
    playable = {endpoint.label: endpoint for endpoint in revision.app.endpoints if not endpoint.held_back}
    situations: list[Situation] = []
    for rule in rules.values():
        recent = stream.conversations.filter(breaks__rule=rule, text_since__isnull=False).order_by("-last_at")
        found = (each for row in recent[:CONVERSATIONS_SEARCHED] for each in _situations(row, rule, playable))
        situations += list({situation.key: situation for situation in found}.values())[:SITUATIONS_A_RULE]
    return situations


def _broke_in_lab(revision: Revision) -> set[str]:
    """But for breaks that only these situations brought out, which would otherwise be dropped and seem fixed."""
    run = Run.objects.filter(project=revision.project, branch=revision.branch).scored().first()
    if run is None:
        return set()
    swept = run.trials.visible().judged().filter(stage=Run.Stage.SWEEP).exclude(user=USER)
    return {
        each.question
        for readings in swept.values_list("readings", flat=True)
        for each in readings
        if each.verdict == "broke"
    }


def _situations(conversation: Conversation, rule: Rule, playable: dict[str, EndpointState]) -> Iterator[Situation]:
    said = said_in(conversation)
    for count, (_, read) in enumerate(said, 1):
        if read and rule.pk in read.broke and (endpoint := playable.get(read.endpoint)):
            script = [exchange.user for exchange, _ in said[:count] if exchange.user.strip()][-endpoint.max_turns :]
            if script and max(map(len, script)) <= min(MAX_MESSAGE, endpoint.max_length or MAX_MESSAGE):
                yield Situation(
                    key=key_of("production", endpoint.label, rule.question, *script),
                    endpoint=endpoint.label,
                    journey=conversation.journey,
                    user=USER,
                    held_out=False,
                    questions=[rule.question],
                    scripts=[script],
                )
            return
