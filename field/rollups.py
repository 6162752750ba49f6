"""The daily rollups. Every change to a conversation takes out what it counted for and puts in what it counts for now,
in the transaction that makes the change.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from django.db import models

from accounts import bulk
from field.intake.conventions import Tokens
from field.models import Conversation, JourneyDay, RuleDay, Stream

_Counts = dict[tuple[date, Any, str], Counter[str]]


class Changes:
    """What is to be added to a stream's rollups."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._journeys: _Counts = defaultdict(Counter)
        self._rules: _Counts = defaultdict(Counter)

    def add(self, conversation: Conversation, sign: int = 1) -> None:
        """A conversation counts on the day of its last exchange, and each reading on the day of its reply."""
        totals = self._journeys[conversation.last_at.date(), conversation.journey, conversation.release]
        totals["conversations"] += sign
        if conversation.outcome is None:
            if conversation.state in (Conversation.State.OVER_QUOTA, Conversation.State.UNREADABLE):
                totals[str(conversation.state)] += sign
            return
        totals["read"] += sign
        for signal, value in conversation.outcome.signals.items():
            totals[f"{signal}_{'yes' if value else 'no'}"] += sign
        once = set()
        for verdicts in conversation.outcome.replies.values():
            totals = self._journeys[verdicts.day, conversation.journey, verdicts.release]
            for rule, verdict in verdicts.each():
                key = (verdicts.day, rule, verdicts.release)
                totals[verdict] += sign
                self._rules[key][verdict] += sign
                if verdict != "unsure":
                    once.add((key, "decided_in"))
                if verdict == "broke":
                    once.add((key, "broke_in"))
        for key, name in once:
            self._rules[key][name] += sign

    def remove(self, conversation: Conversation) -> None:
        self.add(conversation, -1)

    def add_call(self, day: date, release: str, tokens: Tokens) -> None:
        totals = self._journeys[day, "", release]
        totals["model_calls"] += 1
        totals["input_tokens"] += tokens.input
        totals["cached_tokens"] += tokens.cached
        totals["output_tokens"] += tokens.output

    def save(self) -> None:
        _increment(JourneyDay, ("stream_id", "day", "journey", "release"), self._stream, self._journeys)
        _increment(RuleDay, ("stream_id", "day", "rule_id", "release"), self._stream, self._rules)


def _increment(
    model: type[models.Model], keys: Sequence[str], stream: Stream, counts: Mapping[Any, Counter[str]]
) -> None:
    changed = {key: counter for key, counter in counts.items() if any(counter.values())}
    names = sorted({name for counter in changed.values() for name in counter})
    rows = ((stream.pk, *key, *(counter[name] for name in names)) for key, counter in changed.items())
    bulk.increment(model, keys, names, rows)
