"""One spelling for a user's words, however an app has escaped, spaced or cased them."""

import html
import re
from functools import lru_cache

from cortad.masking import clean

_ENTITY = re.compile(r"&#?\w{1,32};?")
"""Found here, since `html.unescape` raises on a number of thousands of digits."""
_ESCAPE = re.compile(r"\\++(?:u([0-9a-fA-F]{4})|[nrt])?")
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
"""The scripts that put no spaces between words, as ranges for a character class."""
UNSPACED_LETTER = re.compile(f"[{UNSPACED}]")
_TOKEN = re.compile(rf"[^\W_{UNSPACED}]+|\S")


def tokens_of(text: str) -> list[str]:
    """Its words and signs, in lower case and with JSON and HTML escapes undone."""
    text = _ENTITY.sub(lambda match: html.unescape(match[0]), text)
    text = _ESCAPE.sub(lambda match: chr(int(match[1], 16)) if match[1] else " ", text)
    return _TOKEN.findall(clean(text).casefold())


@lru_cache(maxsize=1024)
def spell(text: str) -> str:
    """Its tokens, each between spaces, so that one spelling holds another only as whole tokens."""
    return f" {' '.join(tokens_of(text))} "
