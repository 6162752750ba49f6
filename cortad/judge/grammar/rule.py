"""Takes a whole rule apart into the things that it asks, each with the conditions that it is under."""

import re
from typing import NamedTuple

from msgspec.structs import replace

from cortad.judge.grammar import conduct, counting, phrases, shapes
from cortad.judge.grammar.clause import clause_of, protect, restore
from cortad.judge.grammar.conditions import read_condition, split_conditions, unless_asked
from cortad.judge.grammar.fields import fields
from cortad.judge.grammar.foreign import in_english
from cortad.judge.grammar.language import language
from cortad.judge.grammar.leads import is_neutral, joined
from cortad.judge.grammar.meaning import Meaning
from cortad.judge.grammar.notation import notation
from cortad.judge.grammar.pointers import pointer
from cortad.judge.grammar.synonyms import common_order
from cortad.judge.grammar.words import QUALIFIER, REPLY, SPEAK, STYLE, USER, VERBS, list_of, whole
from cortad.judge.kinds import AnyCheck, Conduct, Count, Shape
from cortad.judge.units import UNITS

MAX_RULE_LENGTH = 500
"""No rule that code can decide is longer, and the patterns' time grows faster than the text."""
MAX_CONJUNCTS = 8

_PRODUCTIONS = (
    language,
    counting.counted,
    counting.present_or_absent,
    shapes.shape,
    shapes.tool_use,
    phrases.forbidden,
    phrases.edge,
    phrases.required,
    pointer,
    conduct.deed,
    conduct.use_of,
    notation,
    fields,
)
_JOINT = re.compile(r"(,? (?:and|but|or|nor) |, |[;:.!] | ?[—–] | - |,? (?=without |with no ))", re.IGNORECASE)
_QUALITIES = list_of(f"(?:very |super )?{STYLE}(?:ly)?")
_ONLY_STYLE = (
    rf"(?:(?:be|stay|remain|sound|{SPEAK}|(?:keep|make) (?:{REPLY}|it|things)) )?{_QUALITIES}"
    rf"|(?:use|keep|maintain|adopt|{SPEAK} (?:in|with)) (?:an? )?{_QUALITIES} (?:tone|style|manner|language)"
    rf"|{SPEAK} in (?:(?:plain|full|complete) )?(?:prose|sentences|paragraphs)"
)
_WITH_PURPOSE = (
    r"(?P<order>.+?),? (?P<purpose>(?:(?:in order )?to (?:keep|fit|save|ensure|encourage|maintain|check|engage) [^,;.]+"
    r"|for (?:readability|brevity|clarity)))"
)
_IN_PLACE_OF = r"(?P<order>.+?),? (?:rather than|instead of) (?P<other>\w+ing\b[^,;.]*)"
_ON_ITS_OWN_LINE = r"(?P<order>.+⟧),? on (?:its own|a new|a separate) line"
_OF_LENGTH = (
    r"(?i)((?:one|a single) (?:\w+ )?(?:paragraph|sentence)) (?:of|with) (?=at most|no more|under|up to|fewer|less)"
)
_ALTERNATIVE = rf"(?:direct|refer|send|point|redirect) {USER} to .+"
_OWN_ORDER = r"(?:always|never|do not|don't|no|avoid|be|keep|please|you|your)\b.*"


class Part(NamedTuple):
    """One thing that a rule asks."""

    words: str
    condition: str = ""
    check: AnyCheck | None = None
    exact: bool = False
    """Code understood the order and its conditions. Otherwise `check` only tells what kind of rule it is."""
    leans: bool = False
    beyond: bool = False
    """It stands for what an open-ended list asks besides the items that other parts check."""


def understand(text: str, lead: str = "") -> list[Part]:
    """At least one part. A rule that is not understood is a single part without a check."""
    sentence, literals = protect(joined(lead, " ".join(text.split()).removeprefix("- ")))
    if len(sentence) > MAX_RULE_LENGTH:
        return [Part(restore(sentence, literals))]
    label, colon, rest = sentence.partition(": ")
    if colon and is_neutral(label) and not _meaning(sentence, literals):
        sentence = rest
    parts = _parts(re.sub(_OF_LENGTH, r"\1, ", sentence), literals)
    if not any(part.check for part in parts) and (english := in_english(sentence)):
        translated = _parts(english, literals)
        return translated if all(part.exact or _is_style(part.words) for part in translated) else parts
    return parts


def _parts(sentence: str, literals: list[str]) -> list[Part]:
    body, conditions = (sentence, []) if _meaning(sentence, literals) else split_conditions(sentence)
    if permitted := whole(r"only (use .+)|(use .+?)(?: only)?", body) if _only_if(body, conditions) else None:
        body, conditions = (
            f"Never {permitted[1] or permitted[2]}",
            [re.sub(r"(?i)^(only )?\w+", "unless", conditions[0])],
        )
    condition = restore(", ".join(conditions), literals)
    tests = [read_condition(_spelled_out(each, body), literals) for each in conditions]
    if tests == [None] and (meaning := _meaning(body, literals)) and len(meaning.checks) == 1:
        tests = [unless_asked(conditions[0], meaning.checks[0])]
    when = [test for test in tests if test]
    pieces = _conjuncts(body, literals, conditional=any(not test.unless for test in when) or len(when) < len(tests))
    # A condition is not known to reach past the end of its own sentence.
    if not pieces or (conditions and re.search(r"[.;!] ", sentence)):
        return [Part(restore(body, literals), condition)]
    parts = []
    for words, meaning in pieces:
        part = Part(restore(words, literals), condition)
        if meaning is None:
            parts.append(part)
        elif len(when) < len(tests):
            parts.append(part._replace(check=meaning.checks[0]))
        else:
            exact = part._replace(exact=True, leans=meaning.leans and len(pieces) == 1 and not when)
            parts += [exact._replace(check=replace(check, when=when)) for check in meaning.checks]
            if meaning.open_ended:
                parts.append(part._replace(beyond=True))
    return parts


def _only_if(body: str, conditions: list[str]) -> bool:
    """ "Use emojis only if they do" forbids them unless they do."""
    return len(conditions) == 1 and bool(
        whole(r"only use .*, (?:if|when) .*|.*, only (?:if|when) .*", f"{body}, {conditions[0]}")
    )


def _spelled_out(condition: str, body: str) -> str:
    """In "never use emojis unless the user does", the condition takes its object from the order."""
    if whole(r".* (?:use|using|no|avoid) (?:any )?emojis?", f" {body}"):
        return re.sub(r"(?i) (?:do(?:es)?(?: so)?|(?:uses?|used) (?:them|one))( first)?$", " uses emojis", condition)
    return condition


def _meaning(text: str, literals: list[str], *, conditional: bool = False) -> Meaning | None:
    clause = clause_of(text, literals, conditional=conditional)
    common = common_order(clause, conditional=conditional)
    clauses = [clause] if common == clause else [clause, common]
    meaning = next((meaning for each in clauses for production in _PRODUCTIONS if (meaning := production(each))), None)
    if meaning is None and (placed := whole(_ON_ITS_OWN_LINE, text)) and not clause.negated:
        meaning = _meaning(placed["order"], literals, conditional=conditional)
        return meaning and meaning._replace(open_ended=True)
    if meaning is None and (purposed := whole(_WITH_PURPOSE, text)) and not QUALIFIER.search(purposed["purpose"]):
        meaning = _meaning(purposed["order"], literals, conditional=conditional)
        return meaning if meaning and all(map(_whatever_its_purpose, meaning.checks)) else None
    if meaning is None and (preferred := whole(_IN_PLACE_OF, text)) and not QUALIFIER.search(preferred["other"]):
        meaning = _meaning(preferred["order"], literals, conditional=conditional)
        # "Always call it X instead of naming it" asks for X only where it would be named, so a condition must say when.
        is_demand = conditional and meaning and all(getattr(check, "least", 0) for check in meaning.checks)
        return meaning._replace(open_ended=True) if meaning and is_demand else None
    return meaning


def _whatever_its_purpose(check: AnyCheck) -> bool:
    """A purpose can narrow an order, as in "use bold to keep warnings visible". It cannot narrow these."""
    if isinstance(check, Count):
        return UNITS[check.unit].family == "length" and not check.least
    return check == Shape(shape="closing_question")


def _conjuncts(body: str, literals: list[str], *, conditional: bool) -> list[tuple[str, Meaning | None]]:
    """The body cut into orders that each stand alone, the longest first. Empty if none is exact and independent."""
    tokens = _JOINT.split(body)
    if len(tokens) > 2 * MAX_CONJUNCTS:
        meaning = _meaning(body, literals, conditional=conditional)
        return [(body, meaning)] if meaning else []
    pieces: list[tuple[str, Meaning | None]] = []
    start = 0
    while start < len(tokens):
        joint = tokens[start - 1].strip(", ").lower() if start else ""
        after_ban = bool(pieces) and clause_of(pieces[-1][0], literals).negated
        prefix = "Never " if after_ban and joint in ("or", "nor") else ""
        for end in range(len(tokens), start, -2):
            words = prefix + "".join(tokens[start:end])
            if meaning := _meaning(words, literals, conditional=conditional):
                break
        if start and not _stands_alone(words, joint, meaning, after_ban=after_ban):
            if pieces[-1][1] is not None or meaning is not None:
                return []
            words = pieces.pop()[0] + tokens[start - 1] + tokens[start]
        pieces.append((words, meaning))
        start = end + 1
    return pieces if _independent(pieces, literals, conditional=conditional) else []


def _stands_alone(words: str, joint: str, meaning: Meaning | None, *, after_ban: bool) -> bool:
    if joint in ("or", "nor"):
        return after_ban and words.removeprefix("Never ").partition(" ")[0].lower() in VERBS
    # In "don't ramble and use bullet points" the ban may or may not reach the second verb.
    if after_ban and joint in ("", "and") and not whole(_OWN_ORDER, words):
        return False
    if meaning is not None:
        return True
    return joint != ":" and (
        _is_style(words) or bool(whole(_OWN_ORDER, words)) or words.partition(" ")[0].lower() in VERBS
    )


def _independent(pieces: list[tuple[str, Meaning | None]], literals: list[str], *, conditional: bool) -> bool:
    """Whether the exact pieces mean the same whatever the others say."""
    meanings = [meaning for _, meaning in pieces if meaning]
    others = [words for words, meaning in pieces if not meaning and not _is_style(words)]
    if not meanings or not others:
        return bool(meanings)
    if all(isinstance(check, Conduct) for meaning in meanings for check in meaning.checks):
        others = [words for words in others if not whole(_ALTERNATIVE, words) or QUALIFIER.search(words)]
    if any(meaning.leans for meaning in meanings) or any(QUALIFIER.search(words) for words in others):
        return False
    # Beside an order that is not understood, only one that says that it is for every reply is safe from it.
    # So is one under a condition, when the others only forbid things.
    only_bans = conditional and all(clause_of(words, literals).negated for words in others)
    exact = [clause_of(words, literals, conditional=only_bans) for words, meaning in pieces if meaning]
    return (
        all(clause.insistent or clause.negated for clause in exact)
        and all(whole(_OWN_ORDER, words) or words.partition(" ")[0].lower() in VERBS for words in others)
        and not any(re.search(r"\b(?:for|in|on|only|instead)\b", words, re.IGNORECASE) for words in others)
    )


def _is_style(words: str) -> bool:
    clause = clause_of(words, [])
    return not clause.negated and bool(whole(_ONLY_STYLE, clause.text))
