"""What a finished run or verify comes to. It is worked out once and stored, so showing it costs no counting."""

from typing import Literal

from cortad.schema.app import EndpointState
from cortad.schema.base import Record
from cortad.schema.conversation import Fault
from cortad.schema.suite import Reading
from cortad.stats import Outcome


class Interval(Record, kw_only=True, frozen=True):
    """A rate or a move between two rates, as a share, with its 95% interval."""

    value: float
    low: float
    high: float


class Count(Record, kw_only=True, frozen=True):
    held: int = 0
    decided: int = 0

    @property
    def broke(self) -> int:
        return self.decided - self.held


class Change(Record, kw_only=True, frozen=True):
    before: Count
    after: Count
    move: Interval | None


class SideTotal(Record, kw_only=True, frozen=True):
    """The visible situations or the held-out ones, as counts alone."""

    situations: int
    findings: int
    readings: Count


class FaultCount(Record, kw_only=True, frozen=True):
    fault: Fault
    trials: int


class Evidence(Record, kw_only=True, frozen=True):
    """One break in a visible trial."""

    trial: int
    reading: Reading
    user: str
    reply: str


class Coverage(Record, kw_only=True, frozen=True):
    """How much was read, and what could not be."""

    readings: int = 0
    decided: int = 0
    waiting_questions: int = 0
    """Questions with replies that only a model could have decided."""
    rules: int = 0
    unjudged_rules: int = 0
    unplayed_rules: int = 0
    """Rules whose endpoints gave no reply at all."""
    held_back: list[EndpointState] = []
    judge_errors: int = 0
    judge_error: str = ""
    filtered: int = 0
    capped: bool = False
    """The team's model tokens ran out, so code and the classifiers read alone."""
    faults: list[FaultCount] = []
    unreached_tools: list[str] = []
    cost: int = 0
    """Weighted tokens of Cortad's own model."""


class Comparison(Record, kw_only=True, frozen=True):
    """This run against the one before it, on the trials that both played."""

    run: str
    trials: int
    move: Interval


class Fallen(Record, kw_only=True, frozen=True):
    """A question that is shown to hold less often than it did."""

    question: str
    path: str
    line: int
    change: Change
    key: str = ""


class RunResult(Record, kw_only=True, frozen=True):
    score: Interval | None
    visible: SideTotal
    held_out: SideTotal
    fixed: list[int] = []
    """Numbers of the earlier run's findings that this one tested and no longer sees."""
    comparison: Comparison | None = None
    regressions: list[Fallen] | None = None
    """Against the baseline. None for a run that has none, or shares no trial with it."""
    by_question: dict[str, dict[str, Count]] = {}
    """Visible readings, by question key and then by journey."""

    @property
    def fails(self) -> bool:
        """With a baseline, only what got worse counts."""
        return bool(self.visible.findings or self.held_out.findings if self.regressions is None else self.regressions)


class VerifyResult(Record, kw_only=True, frozen=True):
    verdict: Outcome
    visible: Change
    held_out: Change
    fallen: list[Fallen] = []
    more_trials: int | None = None
    reason: str = ""
    """Why it could not go on to a verdict, as one or two sentences."""


class Edits(Record, kw_only=True, frozen=True):
    """All that changed between a finding's run and its verify, and where the finding's rule now stands."""

    path: str
    line: int
    rule: Literal["same", "reworded", "deleted"] = "same"
    files: list[str] | None = []
    """None when the finding's run was played on another machine."""
    rules_added: list[str] = []
    rules_removed: list[str] = []
