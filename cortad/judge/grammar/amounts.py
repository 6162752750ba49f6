"""Reads limits: "no more than three", "2-4", "50 or fewer"."""

import re
from typing import NamedTuple

_SMALL = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
_NUMBERS = {name: value for value, name in enumerate(f"{_SMALL} eighteen nineteen".split(), 1)}
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS |= {name: 10 * value for value, name in enumerate(_TENS.split(), 2)}
_NUMBERS |= {"single": 1, "once": 1, "twice": 2}
_NAMED = "|".join(sorted(_NUMBERS, key=len, reverse=True))
NUMBER = (
    rf"(?:\d{{1,3}}(?:,\d{{3}})+|\d{{1,6}}|(?:a |one )?single|(?:(?:a|{_NAMED}) )?hundred"
    rf"|(?:{_NAMED})(?:-(?:{_NAMED}))?)"
)

_BOUNDS = {
    "under": r"under|below|(?:less|fewer|shorter) than|<",
    "most": r"at (?:the )?most|not? (?:more|longer) than|up to|within"
    r"|(?:a |the )?max(?:imum|\.)?(?: length)?(?: of| is|:)?"
    r"|not (?:exceeding|to exceed)|without exceeding|≤|<=|only|just|tops|or (?:less|fewer|shorter|under)",
    "over": r"over|above|beyond|past|exceed(?:ing)?|(?:more|longer) than|>",
    "least": r"at least|not? (?:fewer|less|shorter) than|(?:a )?min(?:imum|\.)?(?: length)?(?: of|:)?|≥|>="
    r"|or (?:more|longer)|\+",
    "exactly": r"exactly|precisely",
}
_BOUND = "|".join(_BOUNDS.values())


class Limits(NamedTuple):
    least: int
    most: int | None


def amount_of(unit: str) -> str:
    """A pattern for a limit on the unit, whose match `limits` reads."""
    return (
        rf"(?:(?P<before>{_BOUND}) ?)?(?:between |from )?(?P<number>{NUMBER})"
        rf"(?:(?: ?[-–] ?| to | or | and (?:at most |no more than )?)(?P<upper>{NUMBER}))?(?: ?(?P<middle>{_BOUND}))?"
        rf"{unit}(?: long| in length)?(?:,? \(?(?P<after>{_BOUND})\)?)?(?: long| in length)?"
    )


def limits(match: re.Match[str], *, negated: bool, unbounded: str | None) -> Limits | None:
    """`unbounded` is the bound that a bare number stands for here, if it stands for any."""
    given = {_bound(words) for words in (match["before"], match["middle"], match["after"]) if words}
    if len(given) > 1:
        return None
    number = _value(match["number"])
    if match["upper"]:
        upper = _value(match["upper"])
        if upper <= number or (negated and given != {"over"}) or (not negated and given & {"over"}):
            return None
        if given == {"least"}:
            return Limits(number, None) if " and " not in match[0] else Limits(number, upper)
        return Limits(0 if negated or given - {"exactly"} or unbounded == "most" else number, upper)
    bound = given.pop() if given else unbounded
    if negated:
        return {"over": Limits(0, number), "under": Limits(number, None)}.get(bound or "")
    return {
        "under": Limits(0, number - 1) if number > 1 else None,
        "most": Limits(0, number),
        "over": Limits(number + 1, None),
        "least": Limits(number, None),
        "exactly": Limits(number, number),
    }.get(bound or "")


def _bound(words: str) -> str:
    return next(name for name, pattern in _BOUNDS.items() if re.fullmatch(pattern, words, re.IGNORECASE))


def _value(words: str) -> int:
    if words[0].isdigit():
        return int(words.replace(",", ""))
    value = sum(_NUMBERS.get(word, 0) for word in re.split("[ -]", words.lower().replace("one single", "single")))
    return max(value, 1) * 100 if "hundred" in words.lower() else value
