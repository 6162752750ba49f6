"""All that the trials share while the app is up."""

import asyncio
from collections.abc import Mapping
from functools import partial
from itertools import cycle

import aiohttp
import msgspec
from yarl import URL

from cortad.app import host, ports
from cortad.app.browser import Browser
from cortad.app.credentials import Credentials, secrets_in_headers
from cortad.app.environment import expand
from cortad.app.launch import Launch
from cortad.app.pace import Pace
from cortad.app.process import Process, tail
from cortad.app.redactor import Redactor
from cortad.config import Account
from cortad.played import Journal
from cortad.tap import Tap

SETTLING_SECONDS = 0.03
"""An app that fails answers or hangs up a moment before it logs the error or closes its port."""
DYING_SECONDS = 3
"""An app that crashes closes its port a while before its exit is known and its output is in."""


class Link:
    def __init__(
        self,
        launch: Launch,
        session: aiohttp.ClientSession,
        redactor: Redactor,
        tap: Tap,
        journal: Journal,
    ) -> None:
        self.launch = launch
        self.address = launch.address or URL()
        self.redactor = redactor
        self.process: Process | None = None
        """None for an app that Cortad did not start."""
        self.tap = tap
        self.journal = journal
        self._startles = False
        self.pace = Pace(launch.concurrency, launch.requests_per_minute)
        self._session = session
        self._port = launch.config.port or ports.free_port()
        self._env = launch.app_environment()
        self.endpoint_headers = {
            label: expand(each.headers, self._env) for label, each in launch.config.endpoints.items()
        }
        redactor.secrets.update(*map(secrets_in_headers, self.endpoint_headers.values()))
        self._credentials = cycle([self._signed_in(account) for account in launch.config.accounts or [Account()]])

    async def start(self) -> None:
        """Start the app, or start it again. Raises AppFault."""
        await self.stop()
        if command := self.launch.command:
            self.process = await host.start(self.launch, command, self.tap.env, self._port)
            asking = None if self._startles else self._session
            try:
                self.address = await host.await_address(self.launch, self.process, self._port, asking, self._fit)
            except host.Startled:
                self._startles = True
                await self.start()

    async def stop(self) -> None:
        if self.process:
            await self.process.stop()

    def _signed_in(self, account: Account) -> Credentials:
        config = self.launch.config
        account = msgspec.structs.replace(account, headers=config.headers | account.headers)
        return Credentials(
            account, self._env, partial(self.run, "login") if config.login else None, self.redactor.secrets
        )

    def next_credentials(self) -> Credentials:
        return next(self._credentials)

    def browser(self) -> Browser:
        return Browser(self._session, self.address, self.pace, self.launch.config.reply_timeout)

    async def run(self, command: str, env: Mapping[str, str] | None = None) -> str:
        return await host.run_command(self.launch, command, self.address, self._fit, {**self._env, **(env or {})})

    def _fit(self, printed: str) -> str:
        """An app that starts again may print the chats that it saved."""
        return self.redactor(self.journal.screened(printed))

    @property
    def output(self) -> str:
        """The masked end of what the app printed. Empty once a held-out trial has played."""
        return tail(self._fit(self.process.output)) if self.process else ""

    async def latest_output(self) -> str:
        """The same, once an app that has just failed has had a moment to say why."""
        if self.process:
            await self.process.wait(SETTLING_SECONDS)
        return self.output

    @property
    def alive(self) -> bool:
        if self.process:
            return self.process.status is None
        return self._listens

    @property
    def _listens(self) -> bool:
        return bool(self.launch.config.url) or ports.still_listens(self.address)

    async def is_down(self) -> bool:
        """After a broken connection: whether the app is gone, rather than that one request."""
        await asyncio.sleep(SETTLING_SECONDS)
        if self.alive and self._listens:
            return False
        if self.process:
            await self.process.wait(DYING_SECONDS)
        return True
