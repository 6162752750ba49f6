"""Recognises a rule elsewhere: in a later read, or in a prompt as it was sent."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

from cortad.schema.read import Read, Rule
from cortad.spelling import UNSPACED

PLACEHOLDER = re.compile(
    r"\{\{(?:(?!\{\{).)*?\}\}|\{%(?:(?!\{%).)*?%\}|\$?\{[^{}\n]*\}|%\(\w+\)s|\[(?:secret|private key)\]"
)
WORD = re.compile(rf"[{UNSPACED}]|[^\W_]+")
# The share of words that a rewording keeps: most of them anywhere, or a few if it stands where the old rule stood.
MIN_LIKENESS = 0.6
MIN_LIKENESS_IN_PLACE = 0.2
# If so many of the likeliest are each more like another old rule, this one was deleted.
MAX_CANDIDATES = 20


def words_of(text: str) -> list[str]:
    """Case, spacing and punctuation are left out. In a script without spaces, each character is a word."""
    return WORD.findall(text.casefold())


def squeezed(text: str) -> str:
    return "".join(words_of(text))


def rules_in(text: str, rules: Iterable[Rule]) -> list[str]:
    """The keys of the rules that a prompt holds, whatever was put in their placeholders."""
    sent = squeezed(text)
    return [rule.key for rule in rules if is_within(rule.text, sent)]


def is_within(template: str, sent: str) -> bool:
    """Whether the fixed parts of a text stand, in order, in a text that is squeezed."""
    return stand_in_order(fixed_parts(template), sent)


def fixed_parts(template: str) -> list[str]:
    return [squeezed(part) for part in PLACEHOLDER.split(template)]


def stand_in_order(parts: list[str], sent: str) -> bool:
    position = 0
    for part in parts:
        if (position := sent.find(part, position)) < 0:
            return False
        position += len(part)
    return position > 0


def successor(rule: Rule, before: Read, after: Read) -> Rule | None:
    """The same rule in a later read, where it may have moved or been reworded. None if it was deleted."""
    if same := next((each for each in after.rules if each.key == rule.key), None):
        return same
    old_keys, new_keys = ({each.key for each in read.rules} for read in (before, after))
    gone = [each for each in before.rules if each.key not in new_keys and each.key != rule.key]
    in_place = _in_place_of(rule, before, after)

    def fit(candidate: Rule) -> float:
        return _likeness(rule, candidate) - (MIN_LIKENESS_IN_PLACE if candidate.key in in_place else MIN_LIKENESS)

    fitting = [each for each in after.rules if each.key not in old_keys and fit(each) >= 0]
    for candidate in sorted(fitting, key=fit, reverse=True)[:MAX_CANDIDATES]:
        likeness = _likeness(rule, candidate)
        if not any(_likeness(other, candidate) > likeness for other in gone):
            return candidate
    return None


def _in_place_of(rule: Rule, before: Read, after: Read) -> set[str]:
    """The keys of the later rules that stand between the same unchanged neighbours."""
    old, new = ([each.key for each in read.rules if each.path == rule.path] for read in (before, after))
    edits = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return next((set(new[start:end]) for _, first, last, start, end in edits if rule.key in old[first:last]), set())


def _likeness(one: Rule, other: Rule) -> float:
    mine, theirs = set(words_of(one.text)), set(words_of(other.text))
    return 2 * len(mine & theirs) / max(len(mine) + len(theirs), 1)
