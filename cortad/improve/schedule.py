"""The `[improve]` table of `cortad.toml`: when the loop runs by itself."""

import re
from datetime import UTC, datetime, time, timedelta
from typing import Annotated, Any
from zoneinfo import ZoneInfo, available_timezones

import msgspec
from msgspec import Meta

from cortad.errors import CortadError
from cortad.wording import counted, one_line

MAX_BUDGET = 10**10
"""Weighted tokens. Past this, a budget is a slip of the keyboard."""
DAY = timedelta(days=1)
_EVERY = re.compile(r"([1-9][0-9]{0,3})([hd])")


class Schedule(msgspec.Struct, kw_only=True, frozen=True, forbid_unknown_fields=True):
    budget: Annotated[int, Meta(ge=1, le=MAX_BUDGET)]
    every: str = "24h"
    at: str = ""
    timezone: Annotated[str, Meta(max_length=64)] = "UTC"
    min_failing: Annotated[int, Meta(ge=1)] = 1

    def __post_init__(self) -> None:
        if not _EVERY.fullmatch(self.every):
            raise ValueError('`every` must be hours or days, such as "24h" or "7d"')
        if self.at and not re.fullmatch(r"([01]?[0-9]|2[0-3]):[0-5][0-9]", self.at):
            raise ValueError('`at` must be a time of day, such as "03:00"')
        if self.at and self.interval % DAY:
            raise ValueError("with `at`, `every` must be whole days")
        try:
            ZoneInfo(self.timezone)
        except (LookupError, ValueError, OSError, TypeError):
            example = next((name for name in available_timezones() if name.lower() == self.timezone.lower()), "")
            raise ValueError(f'`timezone` must be a name such as "{example or "Asia/Ho_Chi_Minh"}"') from None

    @property
    def interval(self) -> timedelta:
        return int(self.every[:-1]) * (DAY if self.every.endswith("d") else timedelta(hours=1))

    def first_after(self, moment: datetime) -> datetime:
        """The first run of a schedule that is switched on at this moment."""
        return self._at_or_after(moment, days=0) if self.at else moment + self.interval

    def next_after(self, moment: datetime) -> datetime:
        """The run after one that began at this moment. Runs that were missed are not made up for."""
        return self._at_or_after(moment, days=self.interval.days - 1) if self.at else moment + self.interval

    def _at_or_after(self, moment: datetime, days: int) -> datetime:
        zone = ZoneInfo(self.timezone)
        day, clock = moment.astimezone(zone).date(), time.fromisoformat(self.at.zfill(5))
        if datetime.combine(day, clock, zone).astimezone(UTC) <= moment:
            day += DAY
        return datetime.combine(day + days * DAY, clock, zone).astimezone(UTC)

    def __str__(self) -> str:
        when = f"every {self.every}{f' at {self.at} {self.timezone}' if self.at else ''}"
        failing = counted(self.min_failing, "failing case")
        return f"{when}, on at most {self.budget:,} weighted tokens, proposing from {failing} up"


def schedule_of(table: dict[str, Any]) -> Schedule | None:
    try:
        return msgspec.convert(table, Schedule) if table else None
    except msgspec.ValidationError as error:
        raise CortadError(one_line(f"cortad.toml, under [improve]: {error}.")) from None
