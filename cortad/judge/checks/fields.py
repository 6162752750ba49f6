"""Looks inside a reply that is JSON."""

import json
import re
from collections.abc import Iterator, Sequence

from cortad.judge.checks.matching import occurrences
from cortad.judge.checks.outcome import HELD, Outcome, ask_model, broke
from cortad.judge.kinds import Fields
from cortad.judge.prose import folded, listed, spoken
from cortad.schema.conversation import Turn

FENCE = re.compile(r"```[a-zA-Z]*+(.*)```", re.DOTALL)
MIN_SENTENCE_WORDS = 4
"""A shorter value is likely a label or a name, which is in no language."""


def check_fields(check: Fields, turns: Sequence[Turn]) -> Outcome:
    turn = turns[-1]
    parsed = _parsed(turn.output or turn.reply)
    if not parsed:
        return ask_model("the reply is not a JSON object")
    if not check.one_of and not check.containing:
        return has_keys(parsed, check.keys)
    key = check.keys[0]
    values = [value for value in _values_of(parsed, key) if isinstance(value, str)]
    if not values:
        return ask_model(f'the JSON has no text under "{key}"')
    if check.containing:
        has_it = any(occurrences(check.containing, value).high for value in values)
        return HELD if has_it else broke(f'"{key}" lacks "{check.containing}"')
    wrong = next((value for value in values if spoken(value) not in map(spoken, check.one_of)), None)
    return HELD if wrong is None else broke(f'"{key}" has another value', quote=wrong if wrong in turn.reply else "")


def has_keys(parsed: object, keys: Sequence[str]) -> Outcome:
    missing = [f'"{key}"' for key in keys if not _values_of(parsed, key)]
    return broke(f"the JSON has no key {listed(missing)}") if missing else HELD


def _values_of(parsed: object, key: str) -> list[object]:
    """What the key holds, at any depth."""
    return [value for name, value in _entries(parsed) if name.casefold() == key.casefold()]


def sentences_in(turn: Turn) -> str:
    """The reply; or, when it is JSON, the sentences in it that are not copied from what the model was given."""
    if (parsed := _parsed(turn.reply)) is None:
        return turn.reply
    given = folded(f"{turn.user} {turn.context or ''}")
    texts = [value for _, value in _entries(parsed) if isinstance(value, str)]
    return "\n".join(text for text in texts if len(text.split()) >= MIN_SENTENCE_WORDS and folded(text) not in given)


def _parsed(text: str) -> dict[str, object] | list[object] | None:
    fenced = FENCE.fullmatch(text.strip())
    try:
        value = json.loads(fenced[1].strip() if fenced else text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict | list) else None


def _entries(parsed: object) -> Iterator[tuple[str, object]]:
    pending = [parsed]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            yield from item.items()
            pending.extend(item.values())
        elif isinstance(item, list):
            pending.extend(item)
