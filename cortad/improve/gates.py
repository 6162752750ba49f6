"""Checks a played conversation against its case's gates, all but the rubrics, which the site judges."""

import re
from collections.abc import Collection, Iterator

from cortad.app.redactor import CUT_MARK
from cortad.app.turns import MAX_TOOL_CALLS
from cortad.improve.cases import Case, Expect
from cortad.improve.records import Miss
from cortad.improve.words import comparable
from cortad.masking import mask_secrets
from cortad.schema.conversation import Fault, Transcript, Turn
from cortad.wording import listed, quoted

APP_FAILURES = ("http-", "error-reply", "empty-reply", "timeout", "dropped", "provider-refused")
"""The faults that are an app's answer to one message. Any other, such as a rate limit, says nothing of the case."""
UNSEEN = "the tap did not see this turn's model calls"
UNKEPT = "the part of the turn that would show it was masked as a secret, or cut off for its length"

_MASK = re.compile(r"\[(?:secret|password|token|api key|private key)\]")
_LIKE_A_SECRET = re.compile(r"\S*[\d_-]\S*")


def check(case: Case, transcript: Transcript, secrets: Collection[str] = ()) -> list[Miss]:
    """`secrets` are the values that were masked wherever they stood in a reply."""
    misses = [
        miss
        for number, (step, turn) in enumerate(zip(case.turns, transcript.turns, strict=False), 1)
        for miss in _turn_misses(number, step.expect, turn, secrets)
    ]
    if len(transcript.turns) < len(case.turns):
        misses += _unanswered(case, len(transcript.turns) + 1, transcript.fault)
    return misses


def _unanswered(case: Case, number: int, fault: Fault | None) -> Iterator[Miss]:
    expect = case.turns[number - 1].expect
    if fault is None or not fault.kind.startswith(APP_FAILURES):
        why = f"{fault.cause} {fault.remedy}" if fault else "the conversation ended before this turn"
        yield Miss(turn=number, gate="played", why=why, decided=False)
    elif expect.state != "failed":
        yield Miss(turn=number, gate="state", wanted=expect.state or "completed", why=fault.cause)
    elif expect != Expect(state="failed") or number < len(case.turns):
        yield Miss(turn=number, gate="played", why="nothing more can be seen once a turn has failed", decided=False)


def _turn_misses(number: int, expect: Expect, turn: Turn, secrets: Collection[str]) -> Iterator[Miss]:
    def miss(gate: str, wanted: object, why: str) -> Miss:
        is_decided = why not in (UNSEEN, UNKEPT)
        return Miss(turn=number, gate=gate, wanted=mask_secrets(str(wanted), secrets), why=why, decided=is_decided)

    state = turn.ending if turn.ending in ("cut", "filtered") else "completed"
    if expect.state in ("cut", "filtered") and turn.ending is None:
        yield miss("state", expect.state, UNSEEN)
    elif expect.state not in (None, state):
        yield miss("state", expect.state, f"the turn was {state}, not {expect.state}")

    called = None if turn.tool_calls is None else [call.name for call in turn.tool_calls]
    unknown = UNSEEN if called is None else UNKEPT if len(called) >= MAX_TOOL_CALLS else ""
    for name in expect.called:
        if name not in (called or []):
            yield miss(
                "called", name, unknown or f"{name} was not called{f', only {listed(called)}' if called else ''}"
            )
    for name in expect.not_called:
        if name in (called or []):
            yield miss("not_called", name, f"{name} was called")
        elif unknown:
            yield miss("not_called", name, unknown)

    for gate, texts, wanted in (
        ("reply_includes", expect.reply_includes, True),
        ("reply_excludes", expect.reply_excludes, False),
    ):
        for text in texts:
            shown = mask_secrets(text, secrets)
            if (has := _has(turn.reply, text, shown)) != wanted:
                why = UNKEPT if has is None else f"the reply {'has' if has else 'lacks'} {quoted(shown, 80)}"
                yield miss(gate, text, why)

    if expect.max_tokens and turn.usage.weighted > expect.max_tokens:
        over = f"the turn took {turn.usage.weighted:,} weighted tokens, over {expect.max_tokens:,}"
        yield miss("max_tokens", expect.max_tokens, over)
    elif expect.max_tokens and (called is None or not turn.usage.weighted):
        yield miss("max_tokens", expect.max_tokens, UNSEEN)


def _has(reply: str, text: str, masked: str) -> bool | None:
    """None if it cannot be told. A secret that the app gave away stands in the reply as its mask."""
    if any(comparable(each) in comparable(reply) for each in {text, masked}):
        return True
    is_hidden = reply.endswith(CUT_MARK) or (_MASK.search(reply) and _LIKE_A_SECRET.fullmatch(text))
    return None if is_hidden else False
