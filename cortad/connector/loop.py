"""Polls the site for orders, plays the trials among them, and posts the transcripts in batches."""

import asyncio
import signal
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import msgspec

from cortad.app import AppFault
from cortad.client import Site, SiteError, git
from cortad.config import Options
from cortad.connector.host import Host
from cortad.connector.uplink import Uplink
from cortad.schema import protocol
from cortad.schema.base import Record
from cortad.schema.conversation import Fault, Transcript, Turn

HEARTBEAT_SECONDS = 10
BATCH = 128
BATCH_BYTES = 8 * 2**20
"""A quarter of what the site takes. Only long replies with many tool calls come near it."""
LINGER_SECONDS = 0.4
"""How long a transcript waits for others to be posted with, while more are on their way."""

Result = TypeVar("Result")


class Connector:
    """`say` is told of each report on the app. `connected` is set once the site knows this connector."""

    def __init__(self, site: Site, options: Options, say: Callable[[protocol.Report], None] = lambda _: None) -> None:
        self.connected = asyncio.Event()
        self._site, self._say = site, say
        self._uplink, self._host = Uplink(site), Host(site, options)
        self._holding: dict[int, asyncio.Task[None]] = {}
        self._played: list[protocol.Played] = []
        self._has_played, self._batch_full, self._ready = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._busy = False

    async def serve(self, *, start_app: bool, idle_exit: float | None = None) -> None:
        """Run until cancelled, or until there has been no work for `idle_exit` seconds.

        Without `start_app`, the app is not started until a run needs it. With it, an app that fails raises `AppFault`.
        """
        workspace = self._site.workspace
        branches = {"branch": git.branch(workspace.folder), "default_branch": git.default_branch(workspace.folder)}
        async with self._uplink, self._host:
            await self._uplink.open(protocol.Hello(workspace=workspace.recall().id, **branches))
            self.connected.set()
            try:
                async with asyncio.TaskGroup() as self._tasks:
                    posting = self._tasks.create_task(self._post_forever())
                    if start_app:
                        self._begin_preparing(None)
                    await self._poll_until_idle(idle_exit)
                    posting.cancel()
            except BaseException as error:
                with suppress(SiteError, TimeoutError):
                    await asyncio.wait_for(self._uplink.call("leave", protocol.Leave(), protocol.Left, patience=0), 3)
                raise (error.exceptions[0] if isinstance(error, ExceptionGroup) else error) from None

    async def _poll_until_idle(self, idle_exit: float | None) -> None:
        last_work = time.monotonic()
        while True:
            if not self._wants_orders:
                self._ready.clear()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._ready.wait(), HEARTBEAT_SECONDS)
            # A held poll is asked again with the same body, so only one that stays true while it waits may wait.
            poll = protocol.Poll(
                room=protocol.MAX_LEASE - len(self._holding),
                holding=list(self._holding),
                busy=self._busy,
                wait=min(HEARTBEAT_SECONDS, idle_exit or HEARTBEAT_SECONDS) if self._wants_orders else 0,
            )
            orders = await self._uplink.call("orders", poll, protocol.Orders)
            self._follow(orders, room=poll.room)
            if self._busy or poll.holding or self._holding:
                last_work = time.monotonic()
            elif idle_exit and time.monotonic() - last_work >= idle_exit and await self._leave_if_idle():
                return

    async def _leave_if_idle(self) -> bool:
        return (await self._uplink.call("leave", protocol.Leave(only_if_idle=True), protocol.Left)).left

    @property
    def _wants_orders(self) -> bool:
        return not self._busy and 2 * len(self._holding) <= protocol.MAX_LEASE

    def _follow(self, orders: protocol.Orders, room: int) -> None:
        for trial_id in orders.drop:
            if task := self._holding.pop(trial_id, None):
                task.cancel()
        if orders.prepare and not self._busy:
            self._begin_preparing(orders.prepare)
        for trial in orders.trials[:room]:
            if trial.id not in self._holding:
                self._holding[trial.id] = self._tasks.create_task(self._play(trial))

    def _begin_preparing(self, order: protocol.Prepare | None) -> None:
        self._busy = True
        self._tasks.create_task(self._prepare(order))

    async def _prepare(self, order: protocol.Prepare | None) -> None:
        upload = partial(self._uplink.call, "report", reply=Record)
        report = await self._host.prepare(order, upload)
        await upload(report)
        if report.fault and order is None:
            raise AppFault(report.fault)
        self._say(report)
        self._busy = False
        self._ready.set()

    async def _play(self, trial: protocol.TrialOrder) -> None:
        react = partial(self._react, trial) if trial.reacts else None
        try:
            transcript = await self._host.app.play(trial.endpoint, trial.messages, held_out=trial.held_out, react=react)
        except Exception as error:
            # Only the error's kind is given: its message may hold a held-out trial's words.
            cause = f"The connector failed while playing a trial ({type(error).__name__})."
            transcript = Transcript(fault=Fault(side="cortad", kind="connector", cause=cause, remedy="Run again."))
        self._played.append(protocol.Played(trial=trial.id, transcript=transcript))
        self._note_played()

    def _note_played(self) -> None:
        if self._played:
            self._has_played.set()
            if len(self._played) >= min(BATCH, len(self._holding)):
                self._batch_full.set()

    async def _react(self, trial: protocol.TrialOrder, turns: list[Turn]) -> str | None:
        if len(turns) >= len(trial.messages):
            return None
        planned = trial.messages[len(turns)]
        so_far = protocol.SoFar(trial=trial.id, turns=[Turn(user=turn.user, reply=turn.reply) for turn in turns])
        try:
            return (await self._uplink.call("next", so_far, protocol.NextMessage, patience=0)).text or planned
        except SiteError:
            return planned

    async def _post_forever(self) -> None:
        while True:
            await self._has_played.wait()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._batch_full.wait(), LINGER_SECONDS)
            batch = _next_batch(self._played)
            self._played = self._played[len(batch) :]
            self._has_played.clear()
            self._batch_full.clear()
            await self._uplink.call("transcripts", protocol.Batch(played=batch), Record)
            for played in batch:
                self._holding.pop(played.trial, None)
            self._note_played()
            if self._wants_orders:
                self._ready.set()


def _next_batch(played: list[protocol.Played]) -> list[protocol.Played]:
    batch = played[:BATCH]
    while len(batch) > 1 and len(msgspec.json.encode(batch)) > BATCH_BYTES:
        batch = batch[: len(batch) // 2]
    return batch


def run_until_stopped(work: Coroutine[Any, Any, Result]) -> Result:
    """Run `work`. Ctrl-C, a closed terminal and SIGTERM all let it clean up, and then raise `KeyboardInterrupt`."""

    async def main() -> Result:
        task = asyncio.current_task()
        assert task is not None
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN:
                asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        return await work

    try:
        return asyncio.run(main())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
