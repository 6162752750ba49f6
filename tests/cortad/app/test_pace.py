import asyncio
from itertools import count

from cortad.app.pace import MAX_WAIT_SECONDS, Pace


async def most_at_once(pace, turns):
    inside, most = set(), 0

    async def turn(number):
        nonlocal most
        async with pace.slot():
            inside.add(number)
            most = max(most, len(inside))
            await asyncio.sleep(0.01)
            inside.remove(number)

    await asyncio.gather(*map(turn, range(turns)))
    return most


async def test_a_burst_of_refusals_halves_the_concurrency_once_and_successes_bring_it_back():
    pace = Pace(8, None)
    assert await most_at_once(pace, 20) == 8

    assert [pace.ease_off() for _ in range(8)] == [True] * 8
    assert await most_at_once(pace, 20) == 4

    for _ in range(40):
        pace.succeeded()
    assert await most_at_once(pace, 20) == 8


async def test_no_turn_goes_before_the_time_that_was_asked_for():
    pace = Pace(8, None)
    pace.ease_off(60)
    waiting = asyncio.create_task(most_at_once(pace, 1))
    assert (await asyncio.wait([waiting], timeout=0.7))[1] == {waiting}
    waiting.cancel()


def test_a_limit_that_outlasts_a_minute_is_given_up(monkeypatch):
    pace = Pace(8, None)
    monkeypatch.setattr("cortad.throttle.monotonic", count(step=60).__next__)
    assert [pace.ease_off(31) for _ in range(3)] == [True, True, False]


def test_a_wait_past_the_limit_is_given_up():
    assert not Pace(8, None).ease_off(MAX_WAIT_SECONDS + 1)
