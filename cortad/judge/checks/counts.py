"""Checks that count: units such as words or emoji, and tool calls."""

import re
from collections.abc import Sequence

from cortad.judge.checks.conditions import is_request
from cortad.judge.checks.outcome import HELD, Outcome, ask_model, broke, unclear
from cortad.judge.kinds import Count, ToolUse
from cortad.judge.lengths import Found
from cortad.judge.prose import URL, around, opening
from cortad.judge.units import UNITS
from cortad.schema.conversation import Turn


def within_limits(found: Found, least: int, most: int | None, reply: str, log: str) -> Outcome:
    """A break only when every reasonable count is outside the limits."""
    if most is not None and found.low > most:
        return broke(log, quote=around(reply, found.span) if found.span else opening(reply))
    if found.high < least:
        return broke(log)
    if found.low >= least and (most is None or found.high <= most):
        return HELD
    return unclear(f"{log}, depending on how they are counted")


def amount(found: Found) -> str:
    return str(found.low) if found.low == found.high else f"{found.low} to {found.high}"


def check_count(check: Count, turns: Sequence[Turn]) -> Outcome:
    unit, reply = UNITS[check.unit], turns[-1].reply
    found = unit.find(reply)
    log = f"the reply has {amount(found)} {unit.one if found.low == found.high == 1 else unit.many}"
    if check.unit == "markdown" and found.low:
        log = "the reply uses Markdown"
    if check.unit in ("emails", "phones") and found.low and not check.least and _may_be_the_users(check.unit, turns):
        return ask_model(log, "it may be the user's own")
    if check.unit == "outside_links" and found.low and _may_be_the_apps(turns[-1]):
        return ask_model(log, "it may be the app's own site")
    return within_limits(found, check.least, check.most, reply, log)


def _may_be_the_apps(turn: Turn) -> bool:
    """Whether some link's host has a name that the model was given, as an address or as a proper name."""
    if not turn.context:
        return True
    names = {
        name.lower() for name in re.findall(r"\b[A-Z]\w{3,}|\b[A-Z]{2,}|(?<![\w-])[\w-]{2,}\.[a-z]{2,}", turn.context)
    }
    hosts = [re.sub(r"^https?://|/.*", "", link.lower()) for link in URL.findall(turn.reply)]
    return any(name in host for name in names for host in hosts)


def _may_be_the_users(unit: str, turns: Sequence[Turn]) -> bool:
    """Addresses and numbers arrive masked, so one that is read back cannot be told from a new one."""
    return any(UNITS[unit].find(turn.user).low for turn in turns)


def check_tool_use(check: ToolUse, turns: Sequence[Turn]) -> Outcome:
    turn = turns[-1]
    if turn.tool_calls is None:
        return unclear("the app's tool calls were not seen")
    calls = _calls(check, turn)
    log = f"{check.name or 'a tool'} was called {'once' if calls == 1 else f'{calls} times'}"
    if calls < check.least:
        may_be_asking_first = bool(check.when) and "?" in turn.reply
        if may_be_asking_first or not is_request(turn.user) or any(_calls(check, earlier) for earlier in turns):
            return ask_model(log, "the reply may have had no need of it")
        return broke(log)
    return broke(log) if check.most is not None and calls > check.most else HELD


def _calls(check: ToolUse, turn: Turn) -> int:
    wanted = _plain(check.name)
    return sum(wanted in ("", _plain(call.name)) for call in turn.tool_calls or ())


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name)).casefold()
