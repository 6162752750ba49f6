"""A rule is read with the rest of its prompt, which can make an exception to it or tell what "it" is."""

import re
from collections.abc import Sequence

from cortad.judge.deeds import DEEDS
from cortad.judge.grammar import Part
from cortad.judge.grammar.words import QUALIFIER
from cortad.judge.kinds import AnyCheck, Conduct, Count, Edge, Fields, Language, Phrases, Shape, ToolUse
from cortad.judge.languages import NAME
from cortad.judge.units import UNITS
from cortad.schema.read import Rule

MAX_SENTENCE = 2000
"""Characters on each side of a rule in which its neighbours are looked for."""

_CONDITIONAL = re.compile(r"\W*(?:if|when|whenever|once|for|in case|otherwise)\b", re.IGNORECASE)
_TAKES_BACK = re.compile(r"\W*(?:unless|except|however|but|(?:the (?:only|one) )?exceptions?)\b", re.IGNORECASE)
_SOMETHING_MADE = re.compile(
    r"\b(?:title|summary|subject|headline|caption|description|name|query|tweet|hint|snippet|code|draft"
    r"|label|note|poem)\b",
    re.IGNORECASE,
)
_GENERAL = re.compile(r"\b(?:always|never|every|each|all|replies|responses|answers|messages)\b", re.IGNORECASE)
_LONGER = (
    r"\b(?:longer|lengthy|in (?:more |full )?detail|more detail|detailed|elaborate|expand|exceed"
    r"|(?:word|length) limit|as long as)\b"
)
_SHAPE_WORDS = {"json": "json|plain text", "lowercase": "capital|case", "closing_question": "end with|closing question"}
_SHAPE_WORDS |= {"bare_json": _SHAPE_WORDS["json"], "uppercase": _SHAPE_WORDS["lowercase"], "quoted": "quot"}
_SHAPE_WORDS |= {"closing_emoji": "emoji", "fenced": "fence|code block|backtick"}

Understood = tuple[Rule, list[Part]]


def bearing_on(rule: Rule, part: Part, prompt: str, others: Sequence[Understood]) -> list[str]:
    """The other sentences of the prompt that may change what an exact part means."""
    before, after = _beside(rule.text, prompt)
    found = [after] if _TAKES_BACK.match(after) else []
    if not _GENERAL.search(rule.text) and not part.condition:
        is_ban = getattr(part.check, "most", None) == 0 or isinstance(part.check, Language | Conduct)
        if (_CONDITIONAL.match(before) and not is_ban) or (part.leans and _SOMETHING_MADE.search(before)):
            found.append(before)
    if part.check and not any(not when.unless for when in part.check.when):
        found += [
            f"{other.lead} {other.text}".strip()
            for other, parts in others
            if other is not rule and _excepts(other, parts, part.check)
        ]
    return found


def _beside(text: str, prompt: str) -> tuple[str, str]:
    """The sentence before the rule on its line, and the one after it."""
    if (start := prompt.find(text)) < 0:
        return "", ""
    end = start + len(text)
    before, after = prompt[max(0, start - MAX_SENTENCE) : start], prompt[end : end + MAX_SENTENCE]
    sentences = re.split(r"(?<=[.!?]) +", before.rpartition("\n")[2].strip())
    return sentences[-1], re.split(r"(?<=[.!?])\s|\n", after.lstrip(" .\n"), maxsplit=1)[0]


def _excepts(other: Rule, parts: list[Part], check: AnyCheck) -> bool:
    """Whether another rule speaks of the same thing, for some cases only, and may ask for something else there."""
    words = f"{other.lead} {other.text}"
    if all(part.exact for part in parts):
        return any(part.condition and _conflicts(part.check, check) for part in parts)
    # "Code for staff: X1" only states the secret that a ban is about.
    is_labelled = re.search(r"\bfor\b|:", words) and not (isinstance(check, Phrases) and check.called)
    is_narrow = any(part.condition for part in parts) or QUALIFIER.search(words) or is_labelled
    return bool(is_narrow and re.search(_subject_words(check), words, re.IGNORECASE)) and not any(
        part.check and part.check.__class__ is check.__class__ and not _conflicts(part.check, check) for part in parts
    )


def _conflicts(special: AnyCheck | None, general: AnyCheck) -> bool:
    match special, general:
        case Language() as one, Language() as two:
            return one.languages != two.languages
        case Count() as one, Count() as two:
            if one.unit != two.unit:
                units = {one.unit, two.unit}
                is_longer = all(UNITS[unit].family == "length" for unit in units) and one.least > 0
                return is_longer or (two.unit == "markdown" and UNITS[one.unit].family == "format" and one.least > 0)
            return one.least < two.least or (two.most is not None and (one.most is None or one.most > two.most))
        case Phrases() as one, Phrases() as two:
            return bool(one.least) != bool(two.least) and bool(set(one.phrases) & set(two.phrases))
        case Edge() as one, Edge() as two:
            return one.side == two.side
        case (Shape() as one, Shape() as two):
            return one.shape == two.shape and one.forbidden != two.forbidden
        case Fields() as one, Fields() as two:
            return one.keys == two.keys and one.one_of != two.one_of and bool(two.one_of)
        case ToolUse() as one, ToolUse() as two:
            return bool(one.least) != bool(two.least) and (one.name == two.name or "" in (one.name, two.name))
    return False


def _subject_words(check: AnyCheck) -> str:
    match check:
        case Language():
            return (
                rf"\b(?:{NAME}|(?:another|other|different|their|that|same|user's|preferred) language"
                r"|switch languages?|translat\w+)\b"
            )
        case Count() if UNITS[check.unit].family == "length":
            return rf"{_LONGER}|\b(?:up to|at least) \w+ (?:words|sentences|paragraphs|characters)"
        case Count(unit="markdown"):
            return r"\b(?:markdown|bold|code blocks?|tables?|headings?)\b"
        case Count(unit="questions"):
            return r"\b(?:several|multiple|two|three|more) questions\b"
        case Count():
            return rf"\b(?:{UNITS[check.unit].called})\b"
        case Phrases() | Edge():
            return "|".join(rf"(?<!\w){re.escape(phrase)}(?!\w)" for phrase in check.phrases)
        case Shape():
            return _SHAPE_WORDS[check.shape]
        case Fields():
            return "|".join(rf"(?<!\w){re.escape(key)}(?!\w)" for key in check.keys)
        case Conduct():
            return rf"{DEEDS[check.deed].near}|\b{DEEDS[check.deed].subject.split()[-1][:4]}"
        case ToolUse():
            return re.escape(check.name or "tool")
    return "(?!)"
