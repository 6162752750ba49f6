"""Finds the lines of an adapter that plainly go against the prompt: the same words, with a "not" or another number."""

import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from cortad.improve.words import words_of
from cortad.wording import quoted

NEGATIONS = frozenset({"never", "not", "no", "don", "avoid", "cannot", "không"})
FILLERS = frozenset(
    {"always", "must", "should", "do", "t", "you", "your", "a", "an", "the", "to", "any", "each", "every"}
)
SAME_SUBJECT = 0.6
"""The share of their other words that two sentences must have in common."""


class _Sentence(NamedTuple):
    text: str
    subject: set[str]
    numbers: set[str]
    denies: bool


def contradictions(prompt: str, adapter: str) -> list[str]:
    pairs = product(_sentences(adapter), _sentences(prompt))
    return [contradiction(added.text, rule.text) for added, rule in pairs if _clash(added, rule)]


def contradiction(added: str, rule: str) -> str:
    return f"{quoted(added)} goes against {quoted(rule)}"


def _sentences(text: str) -> Iterator[_Sentence]:
    for sentence in re.split(r"(?<=[.!?。])\s+|\n", text):
        words = set(words_of(sentence))
        numbers = {word for word in words if word.isdecimal()}
        if subject := words - NEGATIONS - FILLERS - numbers:
            yield _Sentence(sentence.strip(" -*"), subject, numbers, bool(words & NEGATIONS))


def _clash(one: _Sentence, other: _Sentence) -> bool:
    differ = one.denies != other.denies or bool(one.numbers and other.numbers and one.numbers != other.numbers)
    return differ and len(one.subject & other.subject) >= SAME_SUBJECT * len(one.subject | other.subject)
