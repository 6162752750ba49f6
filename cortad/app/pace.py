"""Limits how hard the app is pressed, and eases off when it or its provider says that it is too much."""

import asyncio
import time

from cortad.throttle import Throttle

MAX_WAIT_SECONDS = 300
"""With no success for this long, the limit is a quota and not a burst."""
ENOUGH_WAIT_SECONDS = 61
"""A limit by the minute has let up by then, so a refusal after such a wait is a quota too."""
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 30


class Pace:
    def __init__(self, concurrency: int, requests_per_minute: float | None) -> None:
        self._throttle = Throttle(concurrency)
        self.slot = self._throttle.slot
        self._gap = 60 / requests_per_minute if requests_per_minute else 0
        self._next_request = 0.0
        self._waited = 0.0

    async def spacing(self) -> None:
        """Waits until the rate cap lets one more request go."""
        now = time.monotonic()
        turn = max(now, self._next_request)
        self._next_request = turn + self._gap
        if turn > now:
            await asyncio.sleep(turn - now)

    def succeeded(self) -> None:
        self._throttle.speed_up()
        self._waited = 0

    def ease_off(self, retry_after: float = 0) -> bool:
        """Halve the concurrency and pause every trial. False when waiting is of no more use."""
        pause, paused = retry_after, self._throttle.pause
        # The requests of one burst are all refused together, and count as one refusal.
        if not paused:
            if self._waited >= ENOUGH_WAIT_SECONDS:
                return False
            pause = max(pause, min(max(self._waited, FIRST_PAUSE_SECONDS), LONGEST_PAUSE_SECONDS))
        waited = self._waited + max(0, pause - paused)
        if waited > MAX_WAIT_SECONDS:
            return False
        self._throttle.slow_down(pause)
        self._waited = waited
        return True
