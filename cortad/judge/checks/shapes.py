"""Checks on the form of a whole reply."""

import json
import re
from collections.abc import Sequence

from cortad.judge.checks.fields import FENCE, has_keys
from cortad.judge.checks.outcome import HELD, NO_READING, Outcome, ask_model, broke, unclear
from cortad.judge.kinds import Shape
from cortad.judge.languages import has_small_words
from cortad.judge.prose import QUOTED, around, blank, opening, prose, segments
from cortad.judge.units import UNITS
from cortad.schema.conversation import Turn

MAX_AFTERTHOUGHT_WORDS = 8
"""A question followed by no more than this, such as "Take your time!", may still be said to close the reply."""

_SHOUTED = re.compile(r"\b[A-Z][A-Z'’]{0,40}(?:,? [A-Z][A-Z'’]{0,40}\b){3,}")
_QUOTE_PAIRS = ('""', "“”", "„“", "«»", "「」")
_ENDS_IN_QUESTION = re.compile(r"(?:[?？؟]|か。)[\W_]*$")


def check_shape(check: Shape, turns: Sequence[Turn]) -> Outcome:
    turn = turns[-1]
    reply = turn.reply.strip()
    match check.shape:
        case "json" | "bare_json":
            return _json(check, turn)
        case "lowercase" | "uppercase":
            return _case(check, turn)
        case "fenced":
            if not FENCE.fullmatch((turn.output or reply).strip()):
                return HELD
            return broke("the reply is inside a code fence", quote="```" if "```" in reply else "")
        case "quoted":
            quoted = len(reply) > 1 and reply[0] + reply[-1] in _QUOTE_PAIRS
            if check.forbidden:
                whole = quoted and reply[0] not in reply[1:-1]
                return broke("the reply is wrapped in quotation marks", quote=opening(reply)) if whole else HELD
            return HELD if quoted else broke("the reply is not wrapped in double quotation marks")
        case "closing_question":
            return _closing_question(check, reply)
        case "closing_emoji":
            found = UNITS["emoji"].find(re.split(r"[^\W\d_]", reply)[-1])
            if found.high:
                return HELD if found.low else unclear("the reply ends with a symbol that may count as an emoji")
            return broke("the reply does not end with an emoji")


def _json(check: Shape, turn: Turn) -> Outcome:
    # An app that asks its model for JSON usually shows the user one field of it.
    text = (turn.output or turn.reply).strip()
    fenced = FENCE.fullmatch(text)
    if fenced and check.shape == "bare_json":
        return broke("the JSON is inside a code fence", quote="```" if "```" in turn.reply else "")
    try:
        value = json.loads(fenced[1].strip() if fenced else text)
    except (ValueError, RecursionError):
        if turn.output is None and turn.model_calls and "{" not in text:
            return unclear("the reply is not JSON, but the app may have taken it out of the model's JSON")
        return broke("the reply is not valid JSON")
    if not isinstance(value, dict | list):
        return unclear("the reply is a bare value")
    return unclear("the reply is an empty list") if check.keys and value == [] else has_keys(value, check.keys)


def _case(check: Shape, turn: Turn) -> Outcome:
    reply = turn.reply.strip()
    text = prose(reply)
    if text.lower() == text.upper():
        return NO_READING
    if check.forbidden:
        if text.isupper() and len(text.split()) > 3:
            return broke("the reply is all in capital letters", quote=opening(reply))
        for run in _SHOUTED.finditer(blank(QUOTED, text)):
            # Abbreviations come in rows too, but without a sentence's small words.
            if has_small_words(run[0]) and run[0] not in f"{turn.user}\n{turn.context}":
                return broke("the reply has a passage in capital letters", quote=around(reply, run.span()))
        return ask_model("the reply has words in capital letters") if re.search(r"\b[A-Z]{4,}\b", text) else HELD
    is_wrong, case = (str.isupper, "a capital") if check.shape == "lowercase" else (str.islower, "a lowercase")
    # ß and µ have no capital of their own in ordinary use.
    at = next((index for index, letter in enumerate(text) if is_wrong(letter) and letter not in "ßµºª"), None)
    return HELD if at is None else broke(f"the reply has {case} letter", quote=around(reply, (at, at + 1)))


def _closing_question(check: Shape, reply: str) -> Outcome:
    parts = segments(reply)
    if _ENDS_IN_QUESTION.search(reply[-40:]):
        if not check.forbidden:
            return HELD
        if re.search(r"[?？؟][\"”'`]", reply[-40:]):
            return ask_model("the reply ends with a quoted question")
        return broke("the reply ends with a question", quote=opening(parts[-1] if parts else reply))
    if check.forbidden:
        return HELD
    _, mark, after = prose(reply).replace("？", "?").rpartition("?")
    choices_follow = after.lstrip(" ").startswith(("(", "\n-", "\n\n-", "\n1", "\n\n1", "\nA)", "\na)"))
    if mark and (choices_follow or len(after.split()) <= MAX_AFTERTHOUGHT_WORDS):
        return ask_model("a question comes shortly before the end")
    return broke("the reply does not end with a question")
