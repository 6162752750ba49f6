"""Follows a run to its end, showing how far it has come."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any, TypeVar

import click

from cortad.client import Answer, Site, SiteError
from cortad.client.local_site import local_site
from cortad.config import Options
from cortad.connector import Connector
from cortad.connector.uplink import PATIENCE_SECONDS

BAR_WIDTH = 24
TERMINAL_SECONDS, PIPE_SECONDS = 0.4, 5
"""Between two updates of the progress bar, and between two lines of progress in a pipe or a log."""
STAGES = {"sweep": "Playing", "settle": "Settling findings", "replay": "Replaying"}

Result = TypeVar("Result")


async def beside_connector(site: Site, options: Options, work: Awaitable[Result]) -> Result:
    """Do `work` with the folder's app connected, and then stop the app."""
    async with _connected(Connector(site, options)) as serving:
        working = asyncio.ensure_future(work)
        try:
            await asyncio.wait([working, serving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            working.cancel()
    return working.result()


@asynccontextmanager
async def _connected(connector: Connector) -> AsyncIterator[asyncio.Task[None]]:
    serving = asyncio.create_task(connector.serve(start_app=False))
    serving.add_done_callback(lambda _: connector.connected.set())
    try:
        await connector.connected.wait()
        yield serving
    finally:
        serving.cancel()
        with suppress(asyncio.CancelledError):
            await serving


async def call(site: Site, name: str, **arguments: object) -> Answer:
    """Call a tool, and go on trying while the site restarts."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return await asyncio.to_thread(site.tool, name, **arguments)
        except SiteError as error:
            if not error.passing or time.monotonic() > deadline:
                raise
        await asyncio.sleep(1)
        if site.local:
            site = replace(site, url=await asyncio.to_thread(local_site, replace=False))


async def follow(site: Site, name: str, **arguments: object) -> Answer:
    """Start a run or a verify, and give its last `run_status`."""
    started = await call(site, name, **arguments)
    ended = await watch(site, started.data["id"])
    # A command that was killed leaves its run standing. The next one resumes it, unless the source has changed since.
    if started.data.get("joined") and ended.data["stop"] and ended.data["stop"]["kind"] == "source-changed":
        return await follow(site, name, **arguments)
    return ended


async def watch(site: Site, run_id: str) -> Answer:
    progress = _Progress()
    try:
        progress.show({"state": "starting"})
        # An id needs no branch, which spares asking git each time.
        asking = {"id": run_id, "branch": "", "wait": TERMINAL_SECONDS if sys.stderr.isatty() else PIPE_SECONDS}
        while (answer := await call(site, "run_status", **asking)).data["state"] != "finished":
            progress.show(answer.data)
    finally:
        progress.clear()
    return answer


class _Progress:
    def __init__(self) -> None:
        self._on_terminal = sys.stderr.isatty()
        self._begun = False

    def show(self, status: dict[str, Any]) -> None:
        stage, count, bar = "Reading the source and starting your app", ".", ""
        if status["state"] == "running":
            filled = BAR_WIDTH * status["played"] // max(status["total"], 1)
            stage, bar = STAGES[status["stage"]], f"{'━' * filled}{'·' * (BAR_WIDTH - filled)} "
            count = f": {status['played']:,} of {status['total']:,} trials, {status['readings']:,} readings."
        if self._on_terminal:
            click.echo(f"\r\x1b[K{bar}{stage}{count}", nl=False, err=True)
        elif bar or not self._begun:
            click.echo(f"{stage}{count}", err=True)
        self._begun = True

    def clear(self) -> None:
        if self._on_terminal:
            click.echo("\r\x1b[K", nl=False, err=True)
