"""A disposable copy of the app, which runs one version of its source at a time, on the job's budget."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from cortad.app import App, AppFault, earlier_copy, plan_launch, snapshot
from cortad.app.faults import no_endpoints
from cortad.connector.source import read_source
from cortad.errors import CortadError
from cortad.improve import adapters
from cortad.improve.cases import Case, load_cases
from cortad.improve.exam import Exam
from cortad.improve.files import Change, content_of, locate
from cortad.improve.fingerprint import fingerprint
from cortad.improve.records import NO_ADAPTER, Trace
from cortad.improve.sent import Sent
from cortad.improve.work import Work
from cortad.schema.app import AppState, EndpointState
from cortad.schema.conversation import Fault, Transcript
from cortad.schema.read import Read
from cortad.tap import Charge
from cortad.wording import listed


@dataclass(eq=False)
class Variant:
    """One version of the app's source, and what has been seen of it."""

    change: Change = field(default_factory=dict)
    """From the source in the user's folder."""
    adapter: str = NO_ADAPTER
    read: Read | None = None
    latest: dict[str, Trace] = field(default_factory=dict)
    sent: Sent = field(default_factory=Sent)


class Stage:
    """With `as_is`, nothing will be edited, so an app that Cortad cannot start is played where it runs."""

    def __init__(self, work: Work, *, as_is: bool = False) -> None:
        self.work = work
        self.original: Change = {}
        """What the files that a variant changes held in the user's folder."""
        self._as_is = as_is
        self._state: AppState | None = None

    async def __aenter__(self) -> Self:
        folder, options = self.work.folder, self.work.options
        adapter, read = adapters.deployed(folder), await asyncio.to_thread(read_source, folder)
        if not read.endpoints:
            raise no_endpoints(read)
        self.base = self.shown = Variant(adapter=adapter.digest if adapter else NO_ADAPTER, read=read)
        self.source = await asyncio.to_thread(fingerprint, folder)
        launch = await asyncio.to_thread(plan_launch, folder, read, options)
        self.secrets, self.exam = launch.secrets(), Exam(load_cases(folder))
        if launch.config.url and not self._as_is:
            raise CortadError("An edit is tried on a copy of the app, which a staging address is not. Give --start.")
        async with AsyncExitStack() as stack:
            if launch.command or not self._as_is:
                folder = stack.enter_context(earlier_copy(folder, await asyncio.to_thread(snapshot, folder)))
            self.folder: Path = folder
            self._app = await stack.enter_async_context(App(folder, options, meter=self._meter))
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    async def show(self, variant: Variant) -> Read:
        """Make the copy's files the variant's."""
        if variant is not self.shown:
            await self._app.stop()
            self._state = None
            self.original |= {name: content_of(self.folder, name) for name in variant.change.keys() - self.original}
            for name in self.shown.change.keys() | variant.change.keys():
                self._write(name, variant.change.get(name, self.original[name]))
            self.shown = variant
        if variant.read is None:
            variant.read = await asyncio.to_thread(read_source, self.folder)
        return variant.read

    async def start(self, variant: Variant) -> None:
        """Raises AppFault, or OverBudget when the calls that find the app's request shape cannot be paid for."""
        read = await self.show(variant)
        self.work.budget.refusal = None
        if self._state and self._app.alive:
            return
        try:
            self._state, _ = await self._app.start(read)
        except AppFault as error:
            raise self.work.budget.refusal or error from None
        if refusal := self.work.budget.refusal:
            self._state = None
            raise refusal

    async def converse(self, case: Case) -> Transcript:
        """One conversation with the variant that was last started."""
        try:
            endpoint = self._endpoint_for(case)
        except CortadError as error:
            return Transcript(fault=Fault(side="app", kind="case", cause=str(error), remedy="Correct the case."))
        if not endpoint.tapped:
            self.work.note(
                f"The model calls of {endpoint.label} bypass Cortad's tap: no budget counts or caps them, and gates"
                " on tools and tokens cannot be observed."
            )
        return await self._app.play(endpoint.label, [step.send for step in case.turns], held_out=False, whole=True)

    def _endpoint_for(self, case: Case) -> EndpointState:
        """With none named, it is the one that most of the app's rules govern."""
        assert self._state and self.shown.read
        rules, wanted = self.shown.read.rules, " ".join(case.endpoint.lower().split())
        named = [
            each for each in self._state.endpoints if wanted in ("", each.label.lower(), each.label.lower().split()[-1])
        ]
        if not named:
            known = listed([each.label for each in self._state.endpoints])
            raise CortadError(f"The app has no endpoint {case.endpoint}. It has {known}.")
        found = max(named, key=lambda each: (not each.held_back, sum(each.label in rule.endpoints for rule in rules)))
        if len(named) > 1:
            self.work.note(f"Cases that name no `endpoint` are played at {found.label}.")
        if found.max_length and any(len(step.send) > found.max_length for step in case.turns):
            raise CortadError(f"{found.label} takes no message over {found.max_length:,} characters.")
        return found

    def _write(self, name: str, content: bytes | None) -> None:
        # `locate` refuses a path that leads through one of the copy's links into the user's own folder.
        path = locate(self.folder, name)
        if content is None:
            path.unlink(missing_ok=True)
            return
        is_new, own = not path.exists(), self.work.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        if is_new and own.exists():
            path.chmod(own.stat().st_mode | 0o600)

    @asynccontextmanager
    async def _meter(self, charge: Charge) -> AsyncIterator[None]:
        async with self.work.budget.reserve(charge.most.weighted) as bill:
            self.shown.sent.add(charge.request)
            try:
                yield
            finally:
                if charge.usage is not None:
                    bill.cost = charge.usage.weighted
