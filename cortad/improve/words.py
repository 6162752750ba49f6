"""Text as the loop compares it: a reply with a gate, an edit with a case, a prompt with its source."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from cortad.spelling import UNSPACED

Phrase = tuple[str, ...]

_QUOTES = str.maketrans("‘’“”", "''\"\"")
_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt])")


def comparable(text: str) -> str:
    """Without what a reader would not tell apart: case, spacing, the shape of quotes and how accents are encoded."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().translate(_QUOTES).split())


def words_of(text: str) -> list[str]:
    """Of prose, or of source code, where a line break may be spelled `\\n`. With no spaces, each character is one."""
    plain = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else " ", text)
    return _WORD.findall(comparable(plain))


def spaced(text: str) -> str:
    """Its words, each between spaces, so that `in` finds only whole ones."""
    return f" {' '.join(words_of(text))} "


def phrases_in(words: Sequence[str], length: int) -> Iterator[Phrase]:
    """Each run of so many words."""
    return zip(*(words[start:] for start in range(length)), strict=False)
