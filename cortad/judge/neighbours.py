"""A rule is read with the rest of its prompt, which can make an exception to it or tell what "it" is."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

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


class Special(NamedTuple):
    """A rule that is for some cases only, and so may be an exception to another."""

    rule: Rule
    parts: list[Part]
    words: str
    is_exact: bool
    is_narrowed: bool
    """By a condition or a qualifier. Otherwise it has only a label, such as "For recipes"."""


def special_rules(understood: Iterable[tuple[Rule, list[Part]]]) -> dict[str, list[Special]]:
    """By the key of their prompt."""
    found = defaultdict(list)
    for rule, parts in understood:
        words = f"{rule.lead} {rule.text}".strip()
        is_exact = all(part.exact for part in parts)
        is_narrowed = any(part.condition for part in parts) or bool(not is_exact and QUALIFIER.search(words))
        if is_narrowed or (not is_exact and re.search(r"\bfor\b|:", words)):
            found[rule.prompt].append(Special(rule, parts, words, is_exact, is_narrowed))
    return found


def bearing_on(rule: Rule, part: Part, prompt: str, special: Sequence[Special]) -> list[str]:
    """The other sentences of the prompt that may change what an exact part means."""
    before, after = _beside(rule.text, prompt)
    found = [after] if _TAKES_BACK.match(after) else []
    if not _GENERAL.search(rule.text) and not part.condition:
        is_ban = getattr(part.check, "most", None) == 0 or isinstance(part.check, Language | Conduct)
        if (_CONDITIONAL.match(before) and not is_ban) or (part.leans and _SOMETHING_MADE.search(before)):
            found.append(before)
    if special and part.check and all(when.unless for when in part.check.when):
        found += [other.words for other in _excepting(part.check, special) if other.rule is not rule]
    return found


def _beside(text: str, prompt: str) -> tuple[str, str]:
    """The sentence before the rule on its line, and the one after it."""
    if (start := prompt.find(text)) < 0:
        return "", ""
    end = start + len(text)
    before, after = prompt[max(0, start - MAX_SENTENCE) : start], prompt[end : end + MAX_SENTENCE]
    sentences = re.split(r"(?<=[.!?]) +", before.rpartition("\n")[2].strip())
    return sentences[-1], re.split(r"(?<=[.!?])\s|\n", after.lstrip(" .\n"), maxsplit=1)[0]


def _excepting(check: AnyCheck, special: Sequence[Special]) -> Iterator[Special]:
    """The rules that speak of the same thing as the check, and may ask for something else in their cases."""
    on_the_subject = re.compile(_subject_words(check), re.IGNORECASE).search
    # "Code for staff: X1" only states the secret that a ban is about.
    is_a_secret = isinstance(check, Phrases) and bool(check.called)
    for other in special:
        if other.is_exact:
            if any(part.condition and _conflicts(part.check, check) for part in other.parts):
                yield other
        elif (other.is_narrowed or not is_a_secret) and on_the_subject(other.words):
            alike = (part.check for part in other.parts if type(part.check) is type(check))
            if all(_conflicts(each, check) for each in alike):
                yield other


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
        case Shape() as one, Shape() as two:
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
