"""The user's app, from the outside: bring it up, and play conversations against it."""

import asyncio
import time
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Self

from cortad import reader
from cortad.app import attached, faults
from cortad.app.browser import open_session
from cortad.app.faults import AppFault
from cortad.app.launch import Launch, already_up, plan_launch
from cortad.app.link import Link
from cortad.app.probe import Route
from cortad.app.redactor import Redactor
from cortad.app.survey import Survey
from cortad.app.trials import Player, React
from cortad.config import Config, Options
from cortad.errors import CortadError
from cortad.played import Journal
from cortad.program.files import folder_files
from cortad.schema.app import AppState
from cortad.schema.conversation import Transcript
from cortad.schema.read import Read
from cortad.tap import Meter


class App:
    """Use with `async with`. No process that it starts outlives it, even if this one is killed."""

    def __init__(self, folder: Path, options: Options, meter: Meter | None = None) -> None:
        self._folder = folder.resolve()
        self._options = options
        self._meter = meter
        self._running = AsyncExitStack()
        self._redactor = Redactor()
        self._player: Player | None = None
        self._routes: dict[str, Route] = {}
        self._config = Config()
        self._live_edit: float | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.stop()

    @property
    def alive(self) -> bool:
        return self._player is not None and self._player.link.alive

    async def stop(self) -> None:
        """End the app if Cortad started it. A later `start` brings it back."""
        self._player = None
        await self._running.aclose()

    async def start(self, read: Read, *, edited: bool = False) -> tuple[AppState, Read]:
        """(Re)start the app and probe it. The Read gains the rules seen only at the tap. Raises AppFault.

        `edited` says that an edit is to be tested, so an app that Cortad did not start must be shown to run it.
        """
        await self.stop()
        try:
            journal = Journal(self._folder)
            await asyncio.to_thread(lambda: journal.settle(folder_files(self._folder)))
            link = await self._bring_up(read, journal)
            survey = Survey(link, [] if link.process else await self._catch_up(link, edited=edited))
            config = link.launch.config
            if config.reset:
                await link.run("reset")
            await self._greet(survey)
        except BaseException as error:
            await self.stop()
            if isinstance(error, CortadError) and not isinstance(error, AppFault):
                raise faults.app_fault("config", str(error), "Then run again.", fatal=True) from None
            raise
        self._routes, self._config = survey.routes, config
        for exchange in survey.confirmed:
            prompt = self._redactor(
                journal.screened(exchange.answering[-1].system, [each.text for each in read.prompts])
            )
            read = await asyncio.to_thread(reader.read_sent, self._folder, prompt, endpoint=exchange.label, known=read)
        self._player = Player(survey, read.rules)
        return survey.state(), read

    async def play(
        self, endpoint: str, messages: list[str], *, held_out: bool, react: React | None = None, whole: bool = False
    ) -> Transcript:
        """One trial. The app's faults come back in the transcript. Call it as often at once as you like.

        With `react`, only the first message is sent as given. It gives each later one, or None to end. With `whole`,
        every message is sent, however few turns the endpoint was found to keep.
        """
        if self._player is None:
            return Transcript(fault=faults.down().fault)
        return await self._player.play(endpoint, messages, held_out=held_out, react=react, whole=whole)

    async def _greet(self, survey: Survey) -> None:
        """Probe the endpoints, and note which files that makes the app write."""
        launch, journal, began = survey.link.launch, survey.link.journal, time.time()
        try:
            await survey.run(self._routes if launch.config == self._config else {})
        finally:
            files = await asyncio.to_thread(folder_files, self._folder)
            journal.note_greeted(files, began, prompts=[prompt.path for prompt in launch.read.prompts])

    async def _bring_up(self, read: Read, journal: Journal) -> Link:
        if not read.endpoints:
            raise faults.no_endpoints(read)
        launch = await asyncio.to_thread(plan_launch, self._folder, read, self._options)
        try:
            return await self._connect(launch, journal)
        except AppFault as error:
            # The user's own copy of the app holds the port that it insists on.
            if error.fault.kind == "port-taken" and (up := already_up(self._folder, read, launch.config)):
                return await self._connect(up, journal)
            raise

    async def _connect(self, launch: Launch, journal: Journal) -> Link:
        self._redactor.secrets |= launch.secrets()
        session = await self._running.enter_async_context(open_session())
        tap = await self._running.enter_async_context(launch.tap(self._meter))
        link = Link(launch, session, self._redactor, tap, journal)
        self._running.push_async_callback(link.stop)
        await link.start()
        return link

    async def _catch_up(self, link: Link, *, edited: bool) -> list[str]:
        """Make an edit live in an app that Cortad did not start, or else give the warning that it may not be."""
        launch, warnings = link.launch, []
        latest = await asyncio.to_thread(attached.last_edit, launch)
        if edited or self._live_edit not in (None, latest):
            await attached.make_edit_live(launch, link.address, latest, self._redactor)
        elif await asyncio.to_thread(attached.runs_source_of, launch, link.address, latest) is False:
            warnings.append("Your app was started before its source last changed, so it may be running older code.")
        self._live_edit = latest
        return warnings
