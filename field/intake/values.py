"""Checks and masks the plain values that senders give."""

import json
import re
import time
from datetime import UTC, datetime
from typing import Any

from cortad.errors import CortadError
from cortad.masking import clean, mask_personal, mask_secrets
from cortad.schema.base import key_of
from cortad.wording import one_line, quoted
from field.limits import MAX_LABEL, MAX_NESTING, MAX_OBJECTS

EARLIEST = datetime(2000, 1, 1, tzinfo=UTC).timestamp()
TOO_DEEP = f"it is nested more than {MAX_NESTING} levels deep (MAX_NESTING)"
TOO_MANY_OBJECTS = f"it has over {MAX_OBJECTS:,} objects and lists (MAX_OBJECTS); send it in parts"

_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|\[(?:card number|phone number|password|secret)\]')
_ESCAPE = re.compile(r"\\\\|\\u(?!00[01]|0022|005[cC])([0-9a-fA-F]{4})")
"""JSON's escapes for the characters that need none. An escaped backslash is matched so that it starts no escape."""


class BadItem(CortadError):
    """One span, record, row or conversation cannot be taken. The message is a clause that says why."""


class Masker:
    """Masks each text of a request once, though every call repeats its prompt and history."""

    def __init__(self) -> None:
        self._masked: dict[str, str] = {}

    def __call__(self, text: str) -> str:
        if text not in self._masked:
            self._masked[text] = _mask(clean(text)) if text else text
        return self._masked[text]

    def label(self, text: str) -> str:
        return one_line(self(text[: 2 * MAX_LABEL])).strip()[:MAX_LABEL]

    def identity(self, id: str) -> tuple[str, str]:
        """A conversation's key and label. Two ids that mask alike, such as two phone numbers, keep their own keys."""
        return (key_of(id), self.label(id)) if id else ("", "")


def _mask(text: str) -> str:
    # Tools' data often comes as ASCII JSON, where an escape in or just before an address would hide it.
    plain = clean(_ESCAPE.sub(lambda match: chr(int(match[1], 16)) if match[1] else match[0], text))
    masked = mask_personal(mask_secrets(plain))
    if masked == plain:
        return text
    if _is_json(text) and not _is_json(masked):
        # A masked number needs quotes, or a rule that asks for JSON would break on Cortad's own edit.
        return _JSON_TOKEN.sub(lambda token: token[0] if token[0][0] == '"' else f'"{token[0]}"', masked)
    return masked


def _is_json(text: str) -> bool:
    try:
        json.loads(text.strip().removeprefix("```json").strip("`"))
    except (ValueError, RecursionError):
        return False
    return True


def parse_json(text: str | bytes) -> Any:
    """With the standard parser, which takes the lone surrogates that real transcripts hold."""
    openings = text.count("{") + text.count("[") if isinstance(text, str) else text.count(b"{") + text.count(b"[")
    if openings > MAX_OBJECTS:
        raise BadItem(TOO_MANY_OBJECTS)
    try:
        return json.loads(text, strict=False)
    except RecursionError:
        raise BadItem(TOO_DEEP) from None
    except ValueError as error:
        raise BadItem(f"it is not valid JSON ({error})") from None


def as_text(value: Any) -> str:
    """A tool's arguments or result, which come as text or as data."""
    if isinstance(value, str):
        return value
    if type(value) in (int, float):
        return str(value)
    level = [value]
    for _ in range(MAX_NESTING + 1):
        inner = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        if not (level := [child for children in inner for child in children]):
            return "" if value is None else json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
    raise BadItem(TOO_DEEP)


def as_name(value: Any, what: str) -> str:
    """An id, a release or an endpoint, which people write as text or as a number."""
    if isinstance(value, bool | dict | list):
        raise BadItem(f"its {what} is not text")
    return "" if value is None else str(value).strip()


def as_time(value: Any) -> float | None:
    """ISO 8601, in UTC unless it says otherwise, or Unix time in seconds or a finer unit."""
    text = as_name(value, "time")
    if not text:
        return None
    try:
        if re.fullmatch(r"\d{9,19}(?:\.\d+)?", text):
            return next(float(text) / unit for unit in (1, 1e3, 1e6, 1e9) if float(text) / unit < 1e10)
        moment = datetime.fromisoformat(re.sub(r" ?(?:UTC|GMT)$", "Z", text))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError, StopIteration):
        raise BadItem(f"its time {shown(text)} is not one such as 2026-03-25T14:05:00Z") from None


def plausible(at: float | None) -> float:
    """A time that is missing, or from a clock that is plainly wrong, is taken to be now."""
    now = time.time()
    return at if at is not None and EARLIEST <= at <= now + 300 else now


def shown(value: object) -> str:
    """A sender's value, fit to stand in a reason that is stored."""
    return quoted(_mask(clean(str(value)[:400])), 40)
