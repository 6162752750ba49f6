"""What the engine and the site say to each other."""

from datetime import datetime
from typing import Annotated, Literal, get_args
from uuid import UUID

from msgspec import Meta, json, to_builtins

from cortad.improve.cases import MAX_CASES, Case, Name, Split
from cortad.improve.schedule import MAX_BUDGET, Schedule
from cortad.schema.base import Record
from cortad.schema.conversation import Turn

NO_ADAPTER = "none"
DEFAULT_BUDGET = 400_000
"""About a baseline, three rounds and the final test, for twenty short cases."""
DEFAULT_ROUNDS = 6
MAX_ROUNDS = 100
"""More would fit no budget, and every heartbeat carries them all."""
MAX_PATCH_LENGTH = 1_000_000
"""Characters: a patch of the most lines, at a hundred each."""

Result = Literal["passed", "failed", "error"]
EditLever = Literal["tool_surface", "tool_description", "prompt", "limits"]
Lever = Literal[EditLever, "adapter", "case"]
Algorithm = Literal["gate", "continual", "pareto", "compress"]
ALGORITHMS: tuple[Algorithm, ...] = get_args(Algorithm)
Kind = Literal["eval", "propose", "try", "tune", "scheduled", "apply", "discard", "revert", "deploy", "remove", "merge"]
State = Literal[
    "queued", "running", "done", "proposed", "tuned", "no_change", "budget", "waiting_review", "stopped", "failed"
]


class Miss(Record, kw_only=True, frozen=True):
    """A gate that a turn did not pass."""

    turn: int
    gate: str
    wanted: str = ""
    why: str
    decided: bool = True
    """False when the gate could not be observed or judged, which is no failure."""


class Trace(Record, kw_only=True, frozen=True):
    """One whole conversation of one case."""

    case: Name
    digest: Name
    split: Split
    adapter: Name = NO_ADAPTER
    """The digest of the adapter that it ran with."""
    source: Annotated[str, Meta(max_length=64)] = ""
    candidate: bool = False
    """It ran with an edit or an adapter that was not in the app's own files."""
    turns: list[Turn] = []
    misses: list[Miss] = []
    tools: list[str] = []
    """The tools that the app offers its model."""

    @property
    def result(self) -> Result:
        return "failed" if any(miss.decided for miss in self.misses) else "error" if self.misses else "passed"

    @property
    def tokens(self) -> int:
        return sum(turn.usage.weighted for turn in self.turns)


def trace_line(trace: Trace) -> bytes:
    """One line of an export."""
    return json.encode({**to_builtins(trace), "result": trace.result, "tokens": trace.tokens}) + b"\n"


class Traces(Record, kw_only=True, frozen=True):
    job: UUID
    batch: UUID
    """The same when a call is repeated."""
    traces: Annotated[list[Trace], Meta(max_length=MAX_CASES)]


class CaseResult(Record, kw_only=True, frozen=True):
    id: str
    split: Split
    result: Result
    tokens: int = 0
    misses: list[Miss] = []


class Score(Record, kw_only=True, frozen=True):
    passed: int
    played: int
    tokens: int
    """Weighted, for a conversation on average."""


class Round(Record, kw_only=True, frozen=True):
    number: int
    lever: str
    summary: str
    verdict: Literal["kept", "rejected", "invalid", "suggestion"]
    reason: str
    diff: str = ""
    score: Score | None = None
    """On train and validation."""
    version: str = ""


class FinalTest(Record, kw_only=True, frozen=True):
    before: Score
    after: Score


class Report(Record, kw_only=True, frozen=True):
    """How a job stands. Its `state` is `running` until it has ended."""

    state: State = "queued"
    message: str = ""
    spent: int = 0
    adapter: str = NO_ADAPTER
    cases: Annotated[list[CaseResult], Meta(max_length=MAX_CASES)] = []
    baseline: Score | None = None
    rounds: list[Round] = []
    test: FinalTest | None = None
    test_skipped: bool = False
    contradictions: list[str] = []
    notes: list[str] = []

    @property
    def ended(self) -> bool:
        return self.state not in ("queued", "running")


class Order(Record, kw_only=True, frozen=True):
    """What a job is to do."""

    id: UUID
    kind: Kind
    budget: Annotated[int, Meta(ge=1, le=MAX_BUDGET)] | None = None
    rounds: Annotated[int, Meta(ge=1, le=MAX_ROUNDS)] = DEFAULT_ROUNDS
    proposer: Annotated[str, Meta(max_length=200)] = ""
    algorithm: Algorithm = "gate"
    tags: list[str] = []
    splits: list[str] = []
    target: Annotated[str, Meta(max_length=200)] = ""
    """The proposal, the receipt or the adapter's version that it is about."""
    patch: Annotated[str, Meta(max_length=MAX_PATCH_LENGTH)] = ""
    force: bool = False


class Job(Record, kw_only=True, frozen=True):
    order: Order
    report: Report
    started: datetime


class Progress(Record, kw_only=True, frozen=True):
    """A job's heartbeat."""

    job: UUID
    report: Report


class Reply(Record, kw_only=True, frozen=True):
    stop: bool = False
    order: Order | None = None


class CaseEntry(Record, kw_only=True, frozen=True):
    id: Name
    digest: str
    split: Split
    tags: list[str] = []
    calls: list[str] = []
    """The tools that it expects to be called."""


class ProposalEntry(Record, kw_only=True, frozen=True):
    id: str
    diff: str
    stale: list[str] = []
    """Its files that have changed since it was tested."""


class Adapter(Record, kw_only=True, frozen=True):
    version: str
    digest: str
    text: str


class ReceiptEntry(Record, kw_only=True, frozen=True):
    id: str
    kind: str
    at: datetime
    summary: str
    files: list[str]
    reverted: bool = False


class Board(Record, kw_only=True, frozen=True):
    """What the site is shown of a folder. The folder's own copy is the one that counts."""

    source: str = ""
    cases: Annotated[list[CaseEntry], Meta(max_length=MAX_CASES)] = []
    problem: str = ""
    """Why the cases or the schedule could not be read."""
    proposal: ProposalEntry | None = None
    deployed: Adapter | None = None
    versions: list[Adapter] = []
    best: str = ""
    """The version that tuning last found best, until it is deployed or discarded."""
    history: list[ReceiptEntry] = []
    schedule: Schedule | None = None
    agreed: bool = False
    """The user has agreed to this schedule on their own machine."""

    @property
    def adapter(self) -> str:
        return self.deployed.digest if self.deployed else NO_ADAPTER

    @property
    def awaits_review(self) -> bool:
        return self.proposal is not None and not self.proposal.stale


class Failure(Record, kw_only=True, frozen=True):
    case: str
    split: Split
    lever: Lever
    why: str
    stale: bool = False
    """The source has changed since."""


class Diagnosis(Record, kw_only=True, frozen=True):
    counted: int = 0
    passed: int = 0
    failures: list[Failure] = []
    warnings: list[str] = []


class Standing(Record, kw_only=True, frozen=True):
    """What the site knows of a folder."""

    diagnosis: Diagnosis
    tuning_lock: str = ""
    """Why tuning is locked; empty when it is not."""
    running: Job | None = None
    latest: Job | None = None
    """The latest job that tried edits or adapters."""
    scheduled: Job | None = None
    next_run: datetime | None = None


class Switch(Record, kw_only=True, frozen=True):
    on: bool


class TraceQuery(Record, kw_only=True, frozen=True):
    held_out: bool = False
    splits: list[str] = []
    adapter: str = ""
    since: datetime | None = None
    after: Annotated[int, Meta(ge=0, lt=2**62)] = 0


class TracePage(Record, kw_only=True, frozen=True):
    traces: list[Trace]
    next: int | None
    left_out: int
    """Counted on the last page."""


class Source(Record, kw_only=True, frozen=True):
    """A trial, a finding, `findings` or a production conversation, to make cases from."""

    id: Annotated[str, Meta(max_length=255)]


class Cases(Record, kw_only=True, frozen=True):
    cases: list[Case]
