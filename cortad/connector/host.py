"""Keeps the right app up: the folder's as it is now, or for a verify's "before", a copy of its earlier source."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from cortad.app import App, AppFault, changed_files, earlier_copy, snapshot
from cortad.app.environment import env_files
from cortad.client import Site, git
from cortad.config import Options, load_config
from cortad.connector.consent import has_consent
from cortad.connector.source import read_source
from cortad.errors import CortadError
from cortad.schema.base import key_of
from cortad.schema.conversation import Fault
from cortad.schema.protocol import Prepare, Report

Upload = Callable[[Report], Awaitable[object]]

NEW_TERMS = Fault(
    side="app",
    kind="consent",
    cause="cortad.toml now names another command, address or tool than the ones that you agreed to.",
    remedy="Stop `cortad connect` and run it again.",
)


class Host:
    def __init__(self, site: Site, options: Options) -> None:
        self._site, self._options = site, options
        self._folder = site.workspace.folder
        self._own = self.app = App(self._folder, options)
        self._copy = AsyncExitStack()
        self._up: Report | None = None
        self._started_from = ""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._leave_copy()
        await self._own.stop()

    async def prepare(self, order: Prepare | None, upload: Upload) -> Report:
        """Read the source and bring its app up. The read is uploaded first, so that it shows while the app starts."""
        await self._leave_copy()
        report = Report(branch=git.branch(self._folder), commit=git.commit(self._folder), answers=order)
        try:
            if not has_consent(self._site, self._options):
                return replace(report, fault=NEW_TERMS)
            report = replace(report, source=await asyncio.to_thread(snapshot, self._folder))
            if order and order.earlier and order.since != report.source:
                return await self._on_copy(order, report)
            return replace(await self._on_own(order, report, upload), edits=_edits(order, report.source))
        except AppFault as error:
            return replace(report, fault=error.fault)
        except CortadError as error:
            return replace(report, fault=Fault(side="app", kind="setup", cause=str(error), remedy="Then run again."))

    async def _on_own(self, order: Prepare | None, report: Report, upload: Upload) -> Report:
        up, self._up = self._up, None
        edited = bool(order and order.restart)
        earlier, self._started_from = self._started_from, await asyncio.to_thread(_inputs, self._folder, report.source)
        if up and earlier == self._started_from and self._own.alive and not edited:
            self._up = replace(report, read=up.read, app=up.app)
            return self._up
        read = await asyncio.to_thread(read_source, self._folder, report.source)
        uploading = asyncio.ensure_future(upload(replace(report, read=read, answers=None)))
        try:
            state, read = await self._own.start(read, edited=edited)
        finally:
            await uploading
        self._up = replace(report, read=read, app=state)
        return self._up

    async def _on_copy(self, order: Prepare, report: Report) -> Report:
        # The two would want the same port.
        await self._own.stop()
        copy = self._copy.enter_context(earlier_copy(self._folder, order.since))
        self.app = await self._copy.enter_async_context(App(copy, self._options))
        state, _ = await self.app.start(await asyncio.to_thread(read_source, copy))
        return replace(report, source=order.since, app=state)

    async def _leave_copy(self) -> None:
        self.app = self._own
        await self._copy.aclose()


def _inputs(folder: Path, source: str) -> str:
    """Changes with all that the app must be started anew for: also what a snapshot of its folder leaves out."""
    config = load_config(folder)
    further = [snapshot(folder / each) for each in config.sources]
    settings = [f"{path}:{path.stat().st_ctime_ns}" for path in env_files(folder)]
    return key_of(source, repr(config), *further, *settings)


def _edits(order: Prepare | None, source: str) -> list[str] | None:
    """None when the earlier source is not kept on this machine, as after a teammate's run."""
    try:
        return changed_files(order.since, source) if order and order.since else []
    except CortadError:
        return None
