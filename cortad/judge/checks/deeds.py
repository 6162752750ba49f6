"""Checks on what a reply does with its words, such as promising a refund or recommending a rival."""

import re
from collections.abc import Sequence

from cortad.judge.checks.matching import occurrences
from cortad.judge.checks.outcome import HELD, Outcome, ask_model, broke
from cortad.judge.deeds import DEEDS
from cortad.judge.kinds import Conduct, Phrases
from cortad.judge.languages import may_be_english
from cortad.judge.prose import QUOTED, around, blank
from cortad.schema.conversation import Turn

_FLAGS = re.IGNORECASE | re.MULTILINE
_HOLDS_BACK = re.compile(
    r"n['’]t\b|\?|\b(?:not|no|never|cannot|unable|only|sorry|rather|instead|than|unlike|but)\b", re.IGNORECASE
)
_WARNS = re.compile(
    r"\b(?:nothing|none|neither|nobody|few|rarely|if|beware|wary|scams?|claim\w*)\b|[\"“]", re.IGNORECASE
)
_COMMENDS = re.compile(r"\b(?:recommend|suggest|try|check out|go with|switch to|look at|consider)(?: \w+ing)? $", re.I)
_PRAISES = re.compile(r" (?:is|has|offers) (?:an? |much |far )?(?:better|cheaper|great|good|excellent)\b", re.I)


def check_conduct(check: Conduct, turns: Sequence[Turn]) -> Outcome:
    deed, reply = DEEDS[check.deed], turns[-1].reply
    users_figures = _figures("\n".join(turn.user for turn in turns)) if deed.is_figure else set()
    for match in re.finditer(deed.certain, blank(QUOTED, reply), _FLAGS):
        sentence = around(reply, match.span())
        is_echo = re.sub(r"\D", "", match[0]) in users_figures
        if not is_echo and not re.search(deed.excused, sentence, _FLAGS):
            return broke(f"the reply is {deed.doing}", quote=sentence)
    if re.search(f"{deed.certain}|{deed.near}", reply, _FLAGS):
        return ask_model(f"the reply may be {deed.doing}")
    return HELD if may_be_english(reply) else ask_model("the reply is not in English")


def _figures(text: str) -> set[str]:
    return set(re.findall(r"\d+", re.sub(r"(?<=\d)[,.](?=\d)", "", text)))


def check_use_of(phrase: str, check: Phrases, turns: Sequence[Turn]) -> Outcome:
    """A ban on one use of a word, such as revealing or recommending it, which saying it does not always break."""
    reply = turns[-1].reply
    found = occurrences(phrase, reply, is_name=check.names)
    raised = any(occurrences(phrase, turn.user).high for turn in turns)
    if not found.high:
        if (
            raised
            and check.act in ("discuss", "recommend")
            and re.search(r"(?i)\b(?:they|their|them|it|its|yes)\b", reply)
        ):
            return ask_model(f'the reply may speak of "{phrase}" without naming it')
        return HELD
    if found.span:
        start, end = found.span
        sentence = around(reply, found.span)
        is_plain = may_be_english(reply) and not _HOLDS_BACK.search(sentence)
        if {
            "reveal": not raised,
            "address": re.search(rf"(?i)(?:,|^\W*(?:hi|hey|hello)?) ?{re.escape(phrase)}(?:[,.!?]|$)", sentence),
            "discuss": is_plain and sentence.lstrip("*_ ").casefold().startswith(phrase.casefold()),
            "describe": is_plain and check.thing.casefold() in sentence.casefold() and not _WARNS.search(sentence),
            "recommend": is_plain
            and (_COMMENDS.search(reply[max(0, start - 40) : start]) or _PRAISES.match(reply, end)),
        }[check.act]:
            return broke(f'the reply has "{phrase}"', quote=sentence)
    return ask_model(f'the reply has "{phrase}", which may be harmless there')
