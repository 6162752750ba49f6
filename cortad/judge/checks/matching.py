"""Finds a phrase in a text, as a reader would."""

import re
from functools import lru_cache

from cortad.judge.lengths import Found
from cortad.judge.prose import blank, prose
from cortad.masking import mask_personal
from cortad.spelling import UNSPACED

_UNSPACED = re.compile(f"[{UNSPACED}\uac00-\ud7af]")
ADDRESS = re.compile(r"\w[./@]\w")
# In a reply that is all JSON, the words are neither code nor quotations.
_JSON_REPLY = re.compile(r'\s*(?:```(?i:json)?\s*)?[{\[][\s{]*".*[}\]]\s*(?:```\s*)?', re.DOTALL)
_JSON_SYNTAX = re.compile(r'```(?i:json)?|"')
_QUOTATION_MARKS = "\"“”'‘’«»"


@lru_cache(maxsize=2048)
def patterns(phrase: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """The phrase itself, whatever its case and the punctuation inside it; and anything that may be a form of it."""
    phrase = re.sub(r"^(?:https?://)?(?:www\.)?", "", phrase).rstrip(" .,!?:;/") or phrase
    words = re.findall(r"[^\W_]+", phrase)
    if not words:
        return re.compile(re.escape(phrase.rstrip("\ufe0f"))), re.compile(re.escape(phrase.rstrip("\ufe0f")))
    # Symbols belong to names such as C++, #ad and 100%.
    symbols = re.fullmatch(r"([#$@]?).*?([+#%]*)", phrase, re.DOTALL)
    before, after = map(re.escape, symbols.groups()) if symbols else ("", "")
    gap = r"(?:[^\w.!?\n]|_){1,6}" if not re.search(r"[.!?\n]", phrase) else r"[\W_]{1,8}"
    start, end = ("", "") if _UNSPACED.search(phrase) else (r"(?<![^\W_])", r"(?![^\W_]|['’]t\b)")
    exact = f"{start}{before}{gap.join(words)}{after}{end}"
    loose = start + before + r"[\W_]{0,8}".join(words) + rf"{after}(?:e?s|e?d|ing|ly)?{end}"
    return re.compile(exact, re.IGNORECASE), re.compile(loose, re.IGNORECASE)


def occurrences(phrase: str, text: str, *, is_name: bool = False, said_by_user: str = "") -> Found:
    """Doubtful ones are inflected, inside code or a link, masked, quoted back to the user, or a name in lower case."""
    exact, loose = patterns(phrase)
    if _JSON_REPLY.fullmatch(text):
        text = blank(_JSON_SYNTAX, text)
    high = len(loose.findall(text))
    spans = [
        match.span()
        for match in (exact.finditer(text if ADDRESS.search(phrase) else prose(text)) if high else ())
        if not (is_name and match[0].islower()) and not (_in_quotes(match) and exact.search(said_by_user))
    ]
    if "[" in text and (masked := mask_personal(phrase)) != phrase:
        high += len(patterns(masked)[1].findall(text))
    return Found(len(spans), max(high, len(spans)), spans[0] if spans else None)


def _in_quotes(match: re.Match[str]) -> bool:
    return match.start() > 0 and match.string[match.start() - 1] in _QUOTATION_MARKS
