"""Catches an edit that copies cases into the app, which would pass them and teach it nothing."""

import re
from collections.abc import Mapping, Sequence

from cortad.improve.cases import Case
from cortad.improve.errors import InvalidEdit
from cortad.improve.files import Change, text_of
from cortad.improve.words import phrases_in, spaced, words_of
from cortad.spelling import UNSPACED_LETTER

RUN = 7
"""So many words of a message in a row are no coincidence."""
WHOLE = 4
"""A whole message of so many words is none either. Shorter ones, such as "reset my password", may be a rule's own."""
SHORT_MESSAGES = 3
"""But not this many of them."""

_IDENTIFIER = re.compile(r"(?!(?:19|20)\d\d$|\d*00$)\w*\d{4}\w*")
"""An order number or the like, but no year or round amount."""


def refuse_pasting(before: Mapping[str, bytes | None], change: Change, cases: Sequence[Case]) -> None:
    """Raises InvalidEdit if the change adds what the cases' users say. What the files held already is not counted."""
    old, new = (spaced("\n".join(text_of(side[name]) for name in change)) for side in (before, change))
    added = set(new.split())

    def is_added(words: Sequence[str]) -> bool:
        phrase = f" {' '.join(words)} "
        return added.issuperset(words) and phrase in new and phrase not in old

    short = set()
    for case in cases:
        if (
            len(name := words_of(case.id)) > 2
            and is_added(name)
            and any(case.id in text_of(c) for c in change.values())
        ):
            raise InvalidEdit("it names a case")
        for step in case.turns:
            words = words_of(step.send)
            scale = 1.5 if UNSPACED_LETTER.search(step.send) else 1  # There, three characters say two words.
            length = min(len(words), int(RUN * scale))
            if length >= WHOLE * scale and any(map(is_added, phrases_in(words, length))):
                raise InvalidEdit("it pastes a case's message")
            if any(_IDENTIFIER.fullmatch(word) and is_added([word]) for word in words):
                raise InvalidEdit("it pastes a number from a case's message")
            if len(words) > 1 and is_added(words):
                short.add(tuple(words))
    if len(short) >= SHORT_MESSAGES:
        raise InvalidEdit("it pastes the cases' messages")
