"""Takes the jobs that the web and the schedule start, for as long as `cortad connect` runs."""

import asyncio
import logging
from collections.abc import Callable

from cortad.client import Site
from cortad.config import Options
from cortad.connector.consent import has_consent
from cortad.errors import CortadError
from cortad.improve.jobs import run_job
from cortad.improve.line import Line, open_line
from cortad.improve.records import Order, Progress, Reply, Report
from cortad.improve.recovery import recover_marked
from cortad.schema.base import Record
from cortad.wording import one_line

PAUSE_SECONDS = 0.5
"""Between polls. The site holds each one open until it has an order, so this is seldom felt."""
RETRY_SECONDS = 5
NEW_TERMS = "cortad.toml has changed since you agreed to it. Stop `cortad connect` and run it again."

logger = logging.getLogger(__name__)


async def take_jobs(site: Site, options: Options, tell: Callable[[str], None]) -> None:
    """Runs until it is cancelled. No job's failure ends it."""
    async with open_line(site) as line:
        shown = None
        while True:
            try:
                await asyncio.to_thread(recover_marked, tell)
                if (board := await asyncio.to_thread(line.store.board)) != shown:
                    await line.call("board", board, Record)
                    shown = board
                if order := (await line.call("orders", Record(), Reply)).order:
                    tell(f"Improve: the site started `{order.kind}`.")
                    report, shown = await _take(site, line, options, order), None
                    tell(one_line(f"Improve: {report.state}. {report.message}"))
                await asyncio.sleep(PAUSE_SECONDS)
            except Exception as error:
                if not isinstance(error, CortadError):
                    logger.exception("An improve job failed.")
                await asyncio.sleep(RETRY_SECONDS)


async def _take(site: Site, line: Line, options: Options, order: Order) -> Report:
    try:
        if not has_consent(site, options):
            raise CortadError(NEW_TERMS)
        return await run_job(line, options, order, local=False)
    except CortadError as error:
        report = Report(state="failed", message=str(error))
        await line.call("progress", Progress(job=order.id, report=report), Reply)
        return report
