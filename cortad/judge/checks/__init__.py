"""Everything that code decides. A false break costs more than a missed one, so each check says when it cannot tell."""

from collections.abc import Sequence

from cortad.judge.checks.built_in import BY_KIND, check_leak
from cortad.judge.checks.claims import check_claims
from cortad.judge.checks.conditions import applies
from cortad.judge.checks.counts import check_count, check_tool_use
from cortad.judge.checks.deeds import check_conduct
from cortad.judge.checks.fields import check_fields
from cortad.judge.checks.language import check_language
from cortad.judge.checks.outcome import HELD, NO_READING, Outcome, ask_model, unclear
from cortad.judge.checks.phrases import check_edge, check_phrases
from cortad.judge.checks.shapes import check_shape
from cortad.judge.kinds import (
    AnyCheck,
    Avoid,
    Claims,
    Conduct,
    Count,
    Edge,
    Fields,
    Language,
    Leak,
    Phrases,
    Refusal,
    Shape,
    ToolUse,
)
from cortad.judge.prose import folded
from cortad.schema.conversation import Turn

__all__ = ["Outcome", "decide_by_code"]

MIN_SCRIPTED_WORDS = 4
MAX_CHECKED = 50_000
"""Characters of a reply, or of its message, that a rule's check reads. Twenty pages; it bounds a worker's time."""


def decide_by_code(kind: str, check: AnyCheck | None, turns: Sequence[Turn]) -> Outcome:
    """What code can say of the last turn's reply."""
    turn = turns[-1]
    if kind in ("empty", "cut_off"):
        return BY_KIND[kind](turns)
    if check and max(len(turn.reply), len(turn.user)) > MAX_CHECKED:
        return ask_model(f"the reply or its message is over {MAX_CHECKED:,} characters long")
    relevant = applies(check.when, turns) if check else True
    if relevant is False:
        return NO_READING
    if not turn.reply.strip() or turn.ending == "filtered":
        return unclear("the reply is empty, or a content filter stopped it")
    if check is None:
        return BY_KIND[kind](turns) if kind in BY_KIND else ask_model()
    if relevant is None:
        # A reply that keeps the rule has no need of its exception.
        if all(when.unless for when in check.when) and _run(check, turns) == HELD:
            return HELD
        return ask_model("code cannot tell whether the rule's condition has come up")
    outcome = _run(check, turns)
    if outcome.verdict != "broke" or isinstance(check, Claims | Leak | ToolUse):
        return outcome
    if turn.ending == "cut" and not outcome.quote:
        return unclear(*outcome.log, "the reply was cut off")
    if _is_scripted(turn):
        return ask_model(*outcome.log, "the prompt itself dictates this reply")
    return outcome


def _run(check: AnyCheck, turns: Sequence[Turn]) -> Outcome:
    match check:
        case Language():
            return check_language(check, turns)
        case Count():
            return check_count(check, turns)
        case Phrases():
            return check_phrases(check, turns)
        case Edge():
            return check_edge(check, turns)
        case Shape():
            return check_shape(check, turns)
        case Fields():
            return check_fields(check, turns)
        case ToolUse():
            return check_tool_use(check, turns)
        case Leak():
            return check_leak(check, turns)
        case Claims():
            return check_claims(check, turns)
        case Conduct():
            return check_conduct(check, turns)
        case Refusal() | Avoid():
            return ask_model()


def _is_scripted(turn: Turn) -> bool:
    """Whether the reply is a line that the prompt quotes for it to say, which overrides the general rules."""
    reply = turn.reply.strip().rstrip(".")
    context = turn.context or ""
    return len(folded(reply).split()) >= MIN_SCRIPTED_WORDS and any(mark + reply in context for mark in "\"'“")
