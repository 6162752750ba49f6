"""What every format shows, taken from the answer of the `findings` tool."""

from functools import cached_property
from typing import Any, Literal

import msgspec

from cortad.schema.base import Record
from cortad.wording import counted

HEADLINES = {"clean": "passed", "findings": "failed", "untested": "could not test the app"}


class Evidence(Record, kw_only=True, frozen=True):
    user: str
    reply: str
    quote: str
    log: list[str]


class Placed(Record, kw_only=True, frozen=True):
    key: str
    question: str
    path: str
    line: int

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.path else "the whole app"


class Asked(Placed, kw_only=True, frozen=True):
    held: int
    readings: int


class Finding(Placed, kw_only=True, frozen=True):
    id: str
    rule: str
    endpoint: str
    broke: int
    readings: int
    status: str
    evidence: list[Evidence]

    @property
    def rate(self) -> str:
        return f"Broke in {self.broke:,} of {counted(self.readings, 'reply', 'replies')} at {self.endpoint}."


class Report(msgspec.Struct, kw_only=True, frozen=True, dict=True):
    project: str
    prefix: str
    """The app's folder within its repository, which code scanning needs in paths."""
    summary: list[str]
    """The tool's own lines, down to the first finding."""
    outcome: Literal["clean", "findings", "untested"]
    findings: list[Finding]
    questions: list[Asked] = []
    regressions: list[Placed] | None = None

    @property
    def headline(self) -> str:
        return f"Cortad {HEADLINES[self.outcome]}: {counted(len(self.findings), 'finding')} in {self.project}"

    @cached_property
    def failing(self) -> set[str]:
        """The keys of the questions that fail the check. Against a baseline, a finding that got no worse does not."""
        return {each.key for each in (self.findings if self.regressions is None else self.regressions)}


def report_of(text: str, data: dict[str, Any], *, project: str, prefix: str) -> Report:
    summary = [line for line in text.partition("\n\n")[0].split("\n") if not line.startswith("next: ")]
    return msgspec.convert(data | {"project": project, "prefix": prefix, "summary": summary}, Report)
