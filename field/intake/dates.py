"""Dates as spreadsheets write them. Whether 03/04 is in March is settled by the whole column, or not at all."""

import re
from calendar import month_abbr, month_name
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from field.intake.values import BadItem, as_time, shown

MAX_LENGTH = 64
"""Characters. The longest way to write a moment takes about forty."""

_NUMERIC = re.compile(r"(\d{1,2})([/.-])(\d{1,2})\2(\d{4}|\d\d)\b,?(.*)")
_SERIAL = re.compile(r"[3-6]\d{4}(?:[.,]\d+)?")
_SERIAL_START = datetime(1899, 12, 30, tzinfo=UTC)
_MONTHS = {names[number].lower(): number for names in (month_name, month_abbr) for number in range(1, 13)}
# Not `strptime`, whose cache holds five formats: trying more for each cell takes a millisecond.
_DAYS = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    r"(?P<day>\d\d?)[ -](?P<month>[a-z]+)[ -](?P<year>\d{4}|\d\d)",
    r"(?P<month>[a-z]+) (?P<day>\d\d?) (?P<year>\d{4})",
)
_CLOCK = (
    r" (?P<hour>\d\d?):(?P<minute>\d\d?)(?::(?P<second>\d\d?)(?P<fraction>\.\d+)?)?"
    r" ?(?P<half>[ap]m)? ?(?:utc|gmt)?(?P<zone>[+-][\d:]{4,5})?"
)
_SPELLINGS = [re.compile(f"{day}(?:{_CLOCK})?") for day in _DAYS]


def iso_dates(values: Collection[str]) -> dict[str, str | BadItem]:
    """Each value as `as_time` takes it, or why it cannot be."""
    parts = [match for value in values if (match := _NUMERIC.fullmatch(value))]
    day_first = any(int(match[1]) > 12 or match[2] == "." for match in parts)
    month_first = any(int(match[3]) > 12 for match in parts)
    return {value: _iso(value, None if day_first == month_first else day_first) for value in values}


def _iso(value: str, day_first: bool | None) -> str | BadItem:
    written = value
    if len(value) > MAX_LENGTH:
        return BadItem(f"its time {shown(value)} is too long to be one")
    if match := _NUMERIC.fullmatch(value):
        one, _, other, year, clock = match.groups()
        if day_first is None and int(one) != int(other):
            return BadItem(f"its date {shown(value)} may have the day or the month first; write it as 2026-03-25")
        day, month = (one, other) if day_first else (other, one)
        written = f"{_in_full(year)}-{month}-{day}{clock}"
    elif _SERIAL.fullmatch(value):
        return (_SERIAL_START + timedelta(days=float(value.replace(",", ".")))).isoformat()
    try:
        as_time(value)
    except BadItem as error:
        with suppress(ValueError):
            return _spelled(" ".join(written.replace(",", " ").lower().split())).isoformat()
        return error.with_traceback(None)
    return value


def _spelled(text: str) -> datetime:
    match = next(filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)), None)
    hour = int(match["hour"] or 0) if match else 0
    if match is None or (match["half"] and not 1 <= hour <= 12):
        raise ValueError(text)
    hour = hour % 12 + 12 * (match["half"] == "pm") if match["half"] else hour
    day = f"{_in_full(match['year'])}-{_MONTHS.get(match['month'], match['month']):0>2}-{match['day']:0>2}"
    clock = f"{hour:02}:{match['minute'] or 0:0>2}:{match['second'] or 0:0>2}{match['fraction'] or ''}"
    return datetime.fromisoformat(f"{day}T{clock}{match['zone'] or 'Z'}")


def _in_full(year: str) -> str:
    """Two digits stand for a year from 1969 to 2068, as in POSIX."""
    return year if len(year) == 4 else f"{19 if int(year) >= 69 else 20}{year}"
