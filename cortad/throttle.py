"""How many requests run at once: halved when the other side pushes back, and regained slowly."""

import asyncio
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from time import monotonic


class Throttle:
    def __init__(self, most: int) -> None:
        self._most = most
        self._limit = float(most)
        self._running = 0
        self._resume_at = 0.0
        self._line = asyncio.Lock()
        self._freed = asyncio.Event()

    @property
    def pause(self) -> float:
        """Seconds until the next request may start."""
        return max(0.0, self._resume_at - monotonic())

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        """Room for one request, first come first served."""
        # Only the first in line watches for room, or each finished call would wake every waiting one.
        async with self._line:
            while (pause := self.pause) or self._running >= int(self._limit):
                self._freed.clear()
                await (asyncio.sleep(pause) if pause else self._freed.wait())
            self._running += 1
        try:
            yield
        finally:
            self._running -= 1
            self._freed.set()

    def slow_down(self, pause: float) -> None:
        """Start no call for `pause` seconds. The refusals of one burst halve the limit only once."""
        if not self.pause:
            self._limit = max(1.0, self._limit / 2)
        self._resume_at = max(self._resume_at, monotonic() + pause)

    def speed_up(self) -> None:
        self._limit = min(self._most, self._limit + 1 / self._limit)


def wait_asked_in(headers: Mapping[str, str]) -> float | None:
    """The seconds that a refusal asks for, if it names any."""
    value = headers.get("Retry-After", "")
    for number, per_second in ((headers.get("Retry-After-Ms", ""), 1000), (value, 1)):
        if re.fullmatch(r"\d+(?:\.\d+)?", number):
            return float(number) / per_second
    try:
        return max(0.0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
    except (TypeError, ValueError):
        return None
