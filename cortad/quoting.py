"""Finds where a text is quoted, from a mark that does not hold the text."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

import msgspec

from cortad.schema.base import key_of
from cortad.spelling import tokens_of

MAX_KEPT_LENGTH = 50_000
"""Longer texts are files, not prompts: they seldom come again, and their words take much memory."""


class Mark(msgspec.Struct, frozen=True, array_like=True):
    first: str
    """Its first word."""
    length: int
    """In words."""
    digest: str


def marks_of(texts: Iterable[str], shortest: int) -> set[Mark]:
    """Of those texts that have at least so many words."""
    return {Mark(words[0], len(words), key_of(*words)) for words in map(_words_of, texts) if len(words) >= shortest}


class Marks:
    """A search costs the same however many marks there are, since few differ in both first word and length."""

    def __init__(self, marks: Iterable[Mark] = ()) -> None:
        self._digests: defaultdict[str, defaultdict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
        for mark in marks:
            self.add(mark)

    def add(self, mark: Mark) -> bool:
        """Whether it is new."""
        digests = self._digests[mark.first][mark.length]
        is_new = mark.digest not in digests
        digests.add(mark.digest)
        return is_new

    def found_in(self, text: str) -> set[Mark]:
        if not self._digests:
            return set()
        passage = _kept_passage(text) if len(text) <= MAX_KEPT_LENGTH else _Passage(text)
        return {
            Mark(word, length, digest)
            for word in passage.places.keys() & self._digests.keys()
            for length, digests in self._digests[word].items()
            for digest in digests & passage.digests(word, length)
        }


class _Passage:
    def __init__(self, text: str) -> None:
        self._words = _words_of(text)
        self._digests: dict[tuple[str, int], set[str]] = {}
        self.places: defaultdict[str, list[int]] = defaultdict(list)
        for index, word in enumerate(self._words):
            self.places[word].append(index)

    def digests(self, first: str, length: int) -> set[str]:
        """Of each run of so many words that starts with this one."""
        if (first, length) not in self._digests:
            self._digests[first, length] = {key_of(*self._words[at : at + length]) for at in self.places[first]}
        return self._digests[first, length]


# Most turns are answered under one of a few prompts.
_kept_passage = lru_cache(maxsize=16)(_Passage)


def _words_of(text: str) -> list[str]:
    """Without signs, which CSV and other formats double or drop."""
    return [token for token in tokens_of(text) if token.isalnum()]
