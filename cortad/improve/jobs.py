"""Runs one job under the project's lock, the same way whether it was asked for here, on the web or by the schedule."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from filelock import Timeout

from cortad.client import SiteError
from cortad.config import Options
from cortad.errors import CortadError
from cortad.improve import changes, evaluating
from cortad.improve.budget import Budget
from cortad.improve.errors import Refused
from cortad.improve.line import Line
from cortad.improve.records import DEFAULT_BUDGET, Kind, Order, Progress, Reply, Report
from cortad.improve.work import Work
from cortad.llm.errors import OverBudget

HEARTBEAT_SECONDS = 1
"""Also how soon a stop takes effect."""
PARTING_SECONDS = 5
"""For the last report. Someone who has pressed Ctrl-C will not wait longer for a site that is down."""


KINDS: dict[Kind, Callable[[Work], Awaitable[None]]] = {
    "eval": evaluating.evaluate,
    "propose": evaluating.propose,
    "try": evaluating.try_patch,
    "tune": evaluating.tune,
    "scheduled": evaluating.scheduled,
    "apply": changes.apply,
    "discard": changes.discard,
    "revert": changes.revert,
    "deploy": changes.deploy,
    "remove": changes.remove,
    "merge": changes.merge,
}


async def run_job(
    line: Line, options: Options, order: Order, *, local: bool, show: Callable[[Report], None] = lambda _: None
) -> Report:
    """The ended job's report, in which a failure is the state `failed`. Raises only if the job could not begin."""
    try:
        held = line.store.writes.lock().acquire(timeout=0.5)
    except Timeout:
        raise Refused("improve_running", "A job is running in this folder. Wait, or `cortad improve --stop`.") from None
    with held:
        line.store.writes.recover()
        work = Work(line, options, order, Budget(_cap(line, order)), local, show)
        await line.publish()
        await line.call("start", order, Reply)
        try:
            await _work_until_stopped(work)
        finally:
            if not work.report.ended:
                work.end("stopped", "It was stopped. Whatever it had kept is in `cortad improve --status`.")
            # If this does not arrive, the site frees the lock when the heartbeats have ceased.
            with suppress(SiteError):
                await line.publish(PARTING_SECONDS)
                await line.call("progress", Progress(job=order.id, report=work.report), Reply, PARTING_SECONDS)
    return work.report


def _cap(line: Line, order: Order) -> int | None:
    """A schedule's budget is the one that was agreed to here, whatever the site says."""
    if order.kind == "scheduled" and (schedule := line.store.board().schedule):
        return schedule.budget
    return order.budget or (None if order.kind == "eval" else DEFAULT_BUDGET)


async def _work_until_stopped(work: Work) -> None:
    working = asyncio.ensure_future(KINDS[work.order.kind](work))
    beating = asyncio.ensure_future(_beat_until_stopped(work))
    try:
        done, _ = await asyncio.wait([working, beating], return_when=asyncio.FIRST_COMPLETED)
        (working if working in done else beating).result()
    except OverBudget as error:
        work.end("budget", f"{error} Raise the budget.")
    except CortadError as error:
        work.end("failed", str(error))
    except Exception as error:
        work.end("failed", f"Cortad failed ({type(error).__name__}).")
        raise
    finally:
        working.cancel()
        beating.cancel()
        await asyncio.wait([working, beating])


async def _beat_until_stopped(work: Work) -> None:
    while True:
        await asyncio.sleep(HEARTBEAT_SECONDS)
        work.update()
        if not work.report.ended:
            progress = Progress(job=work.order.id, report=work.report)
            if (await work.line.call("progress", progress, Reply)).stop:
                return
