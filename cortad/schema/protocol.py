"""What the connector and the site say to each other. The connector dials out; the site only ever answers."""

from typing import Annotated
from uuid import UUID

from msgspec import Meta

from cortad.schema.app import AppState
from cortad.schema.base import Record
from cortad.schema.conversation import Fault, Transcript, Turn
from cortad.schema.read import Read

MAX_TURNS = 5
MAX_LEASE = 512
"""Trials that a connector holds at once: room to keep the largest concurrency busy between two polls."""
MAX_HOLD_SECONDS = 45
"""Coding agents give a tool call 60 seconds."""

Name = Annotated[str, Meta(max_length=255)]
TrialId = Annotated[int, Meta(ge=1, le=2**63 - 1)]
Digest = Annotated[str, Meta(pattern=r"^[0-9a-f]{0,64}$")]


class Hello(Record, kw_only=True, frozen=True):
    workspace: Annotated[str, Meta(min_length=1, max_length=64)]
    """Names one folder on one machine."""
    branch: Name = ""
    default_branch: Name = ""


class Welcome(Record, kw_only=True, frozen=True):
    session: UUID


class Prepare(Record, kw_only=True, frozen=True):
    """An order to read the source again and bring the app up for a run."""

    run: UUID
    restart: bool = False
    since: Digest = ""
    """An earlier source to list the edits against."""
    earlier: bool = False
    """Bring up a copy of that earlier source instead."""


class Report(Record, kw_only=True, frozen=True):
    """The source as it stands, and how its app came up. With neither `app` nor `fault`, the app is starting."""

    branch: Name = ""
    commit: Name = ""
    source: Digest = ""
    read: Read | None = None
    app: AppState | None = None
    fault: Fault | None = None
    answers: Prepare | None = None
    edits: list[str] | None = []
    """The files that changed since the source in the order. None when that source is not kept on this machine."""


class Poll(Record, kw_only=True, frozen=True):
    """A request for orders, and the connector's heartbeat."""

    room: Annotated[int, Meta(ge=0, le=MAX_LEASE)]
    holding: Annotated[list[TrialId], Meta(max_length=MAX_LEASE)] = []
    """The trials that it has and has not yet posted. Any other leased to it was lost on the way."""
    busy: bool = False
    """It is bringing the app up, and takes no order until that is done."""
    wait: Annotated[float, Meta(ge=0, le=MAX_HOLD_SECONDS)] = 0


class TrialOrder(Record, kw_only=True, frozen=True):
    id: int
    endpoint: str
    messages: Annotated[list[str], Meta(min_length=1, max_length=MAX_TURNS)]
    held_out: bool
    reacts: bool = False
    """The site writes each later message, once it has seen the app's reply."""


class Orders(Record, kw_only=True, frozen=True):
    prepare: Prepare | None = None
    trials: Annotated[list[TrialOrder], Meta(max_length=MAX_LEASE)] = []
    drop: list[int] = []
    """Trials that are no longer wanted."""


class Played(Record, kw_only=True, frozen=True):
    trial: TrialId
    transcript: Transcript

    def __post_init__(self) -> None:
        if len(self.transcript.turns) > MAX_TURNS:
            raise ValueError(f"A trial has at most {MAX_TURNS} turns")


class Batch(Record, kw_only=True, frozen=True):
    played: Annotated[list[Played], Meta(max_length=MAX_LEASE)]


class SoFar(Record, kw_only=True, frozen=True):
    """A conversation that waits for its simulated user's next message."""

    trial: TrialId
    turns: Annotated[list[Turn], Meta(min_length=1, max_length=MAX_TURNS - 1)]


class NextMessage(Record, kw_only=True, frozen=True):
    text: str


class Leave(Record, kw_only=True, frozen=True):
    only_if_idle: bool = False


class Left(Record, kw_only=True, frozen=True):
    left: bool
