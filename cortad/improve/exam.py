"""Keeps held-out messages out of train traces, where an app that remembers across conversations may repeat them."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from cortad.improve.cases import Case
from cortad.improve.records import Trace
from cortad.improve.words import Phrase, phrases_in, spaced
from cortad.played import HIDDEN_LINE
from cortad.schema.conversation import Turn

LEAST_TELLING_WORDS = 4
"""A shorter message, such as "yes please", may stand in a reply by chance."""


class Exam:
    """The messages that only held-out cases send."""

    def __init__(self, cases: Sequence[Case]) -> None:
        sent = {spaced(step.send) for case in cases if case.side != "train" for step in case.turns}
        self._by_opening: dict[Phrase, set[str]] = {}
        for message in sent:
            if opening := next(phrases_in(message.split(), LEAST_TELLING_WORDS), None):
                self._by_opening.setdefault(opening, set()).add(message)
        for step in (step for case in cases if case.side == "train" for step in case.turns):
            for opening, message in list(self._found_in(step.send)):
                self._by_opening[opening].discard(message)

    def shows_in(self, text: str) -> bool:
        return any(self._found_in(text))

    def _found_in(self, text: str) -> Iterator[tuple[Phrase, str]]:
        words = spaced(text)
        for opening in self._by_opening.keys() & phrases_in(words.split(), LEAST_TELLING_WORDS):
            yield from ((opening, message) for message in self._by_opening[opening] if message in words)

    def screened(self, trace: Trace) -> Trace:
        if trace.split != "train":
            return trace
        # A judge's reason quotes the start of a reply, which may be too little of a message to know it by.
        echoed = {number for number, turn in enumerate(trace.turns, 1) if self.shows_in(turn.reply)}
        misses = [
            msgspec.structs.replace(miss, why=HIDDEN_LINE) if miss.gate == "rubric" and miss.turn in echoed else miss
            for miss in trace.misses
        ]
        turns = msgspec.convert(self._without(msgspec.to_builtins(trace.turns)), list[Turn])
        return msgspec.structs.replace(trace, turns=turns, misses=misses)

    def _without(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._without(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self._without(each) for each in value]
        if not isinstance(value, str) or not self.shows_in(value):
            return value
        rest = "\n".join(HIDDEN_LINE if self.shows_in(line) else line for line in value.split("\n"))
        return HIDDEN_LINE if self.shows_in(rest) else rest
