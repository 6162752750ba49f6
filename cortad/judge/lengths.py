"""Measures a reply's length. People count differently, so each measure is the range of the reasonable counts."""

import re
from typing import NamedTuple

from cortad.judge.prose import FENCED, LIST_MARKER, MASK, WORD, blank, prose, segments
from cortad.spelling import UNSPACED_LETTER

MIN_SENTENCE_WORDS = 3
"""Shorter ones, such as "Great question!", are sentences to some readers only."""
MAX_MASKED_LENGTH = 40
CHARACTERS_PER_WORD = 4
"""The most that a word averages in a script without spaces."""

_TOKEN = re.compile(r"\w\S*")
_CERTAIN_ABBREVIATION = re.compile(r"\b(?:Mrs?|Ms|Dr|Prof|Sra?|vs|e\.g|i\.e|approx|P\.(?:P\.)?S)\.", re.IGNORECASE)
_DOUBTFUL_STOP = re.compile(r"\.{2,}|\b(?:[^\W\d]|etc|Inc|Ltd|Co|St|No|Jr|Ave|min|oz|ft|lbs?|ca|bzw)\.(?=\s+\S)")
_STOP_BEFORE_LOWERCASE = re.compile(r"[.!?][\"”')]*(?= +[a-z])")
_TERMINATED = re.compile(r"[.!?。！？؟।][\W_]*$")
_RULE_OFF = re.compile(r"^[ \t]*+(?:[-*_] ?){3,}$", re.MULTILINE)


class Found(NamedTuple):
    """At least `low` and at most `high` of something, and where the first certain one is."""

    low: int
    high: int
    span: tuple[int, int] | None = None


def words(text: str) -> Found:
    high = len(WORD.findall(text)) + len(UNSPACED_LETTER.findall(text))
    return Found(_fewest_words(blank(LIST_MARKER, prose(text))), high)


def _fewest_words(text: str) -> int:
    spaced, unspaced = UNSPACED_LETTER.subn("", text)
    return len(_TOKEN.findall(spaced)) + unspaced // CHARACTERS_PER_WORD


def sentences(text: str) -> Found:
    text = blank(_CERTAIN_ABBREVIATION, blank(LIST_MARKER, text))
    certain = blank(_DOUBTFUL_STOP, prose(text))
    if not certain.islower():
        certain = blank(_STOP_BEFORE_LOWERCASE, certain)
    low = sum(_is_sentence(segment) for segment in segments(certain))
    high = len(segments(text))
    return Found(min(max(low, 1), high), high)


def _is_sentence(text: str) -> bool:
    return bool(_TERMINATED.search(text[-20:])) and _fewest_words(text) >= MIN_SENTENCE_WORDS


def paragraphs(text: str) -> Found:
    """Headings, lists, greetings and code count towards `high` only, as do lines with no blank one between them."""
    text = _RULE_OFF.sub("", text)
    blocks = [block.strip() for block in re.split(r"\n[ \t\r]*\n", blank(FENCED, text))]
    low = sum(_is_sentence(block) and not block.startswith("#") and not LIST_MARKER.match(block) for block in blocks)
    high = lines(text).high
    return Found(min(max(low, 1), high), high)


def lines(text: str) -> Found:
    count = sum(bool(line.strip()) for line in text.splitlines())
    return Found(count, count)


def characters(text: str) -> Found:
    unmasked, masks = MASK.subn("", text.strip())
    shown = " ".join(re.sub(r"[*`#\ufe0f\u200d]", "", unmasked).split())
    return Found(len(shown), len(unmasked) + masks * MAX_MASKED_LENGTH)
