"""What every kind of job works with: its order, its budget, its report so far, and the site's models."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

import msgspec

from cortad.config import Options
from cortad.improve.asks import Answer, Ask, Need
from cortad.improve.budget import Budget
from cortad.improve.line import Line
from cortad.improve.records import Order, Report, State
from cortad.improve.store import Store
from cortad.llm.errors import OverBudget

FIRST_POLL_SECONDS = 0.05
LONGEST_POLL_SECONDS = 1.0


@dataclass
class Work:
    line: Line
    options: Options
    order: Order
    budget: Budget
    local: bool
    """The order was typed on this machine. One from the site may change nothing but prompt text and limits."""
    show: Callable[[Report], None]
    report: Report = field(default_factory=lambda: Report(state="running"))

    @property
    def store(self) -> Store:
        return self.line.store

    @property
    def folder(self) -> Path:
        return self.store.folder

    def update(self, **changes: object) -> None:
        self.report = msgspec.structs.replace(self.report, spent=self.budget.spent, **changes)
        self.show(self.report)

    def note(self, line: str) -> None:
        if line not in self.report.notes:
            self.update(notes=[*self.report.notes, line])

    def end(self, state: State, message: str) -> None:
        self.update(state=state, message=message)

    async def ask(self, need: Need) -> Answer:
        """The site may spend all that is left, and reserves from that for each call. Raises OverBudget."""
        ask = Ask(id=uuid4(), job=self.order.id, need=need, cap=self.budget.left)
        async with self.budget.reserve(ask.cap or 0) as bill:
            bill.cost, pause = 0, FIRST_POLL_SECONDS
            while not (answer := await self.line.call("ask", ask, Answer)).ready:
                await asyncio.sleep(pause)
                pause = min(1.5 * pause, LONGEST_POLL_SECONDS)
            bill.cost = answer.spent
            if answer.over_budget:
                raise OverBudget(answer.error)
        return answer
