"""What the engine asks of a model, by way of the site, which holds the key and the quota."""

from typing import Annotated
from uuid import UUID

from msgspec import Meta

from cortad.improve.cases import MAX_CASES
from cortad.improve.records import EditLever
from cortad.schema.base import Record
from cortad.schema.conversation import Turn


class Example(Record, kw_only=True, frozen=True):
    """A train case as it was played. It has no id, since the proposer has no use for one."""

    conversation: list[dict[str, str]]
    missed: list[str]
    likely_lever: str
    tokens: int


class Excerpt(Record, kw_only=True, frozen=True):
    path: str
    text: str


class Attempt(Record, kw_only=True, frozen=True):
    """An earlier round. All that is told of how it went is whether it was kept."""

    lever: str
    summary: str
    kept: bool


class ForEdit(Record, kw_only=True, frozen=True, tag="edit"):
    source: list[Excerpt]
    examples: list[Example]
    earlier: list[Attempt]


class ForAdapter(Record, kw_only=True, frozen=True, tag="adapter"):
    prompt: str
    adapter: str
    shorten: bool
    examples: list[Example]
    earlier: list[Attempt]


class ForContradictions(Record, kw_only=True, frozen=True, tag="contradictions"):
    prompt: str
    adapter: str


class Rubric(Record, kw_only=True, frozen=True):
    """To be judged on the last of the turns."""

    text: str
    turns: Annotated[list[Turn], Meta(min_length=1)]


class ForVerdicts(Record, kw_only=True, frozen=True, tag="verdicts"):
    rubrics: Annotated[list[Rubric], Meta(max_length=MAX_CASES)]


Need = ForEdit | ForAdapter | ForContradictions | ForVerdicts


class Ask(Record, kw_only=True, frozen=True):
    id: UUID
    """The same when a call is repeated, so that it is paid for once."""
    job: UUID
    need: Need
    cap: Annotated[int, Meta(ge=0)] | None
    """Weighted tokens that the engine has set aside for it."""


class Replacement(Record, kw_only=True, frozen=True):
    path: str
    old: str
    new: str


class Verdict(Record, kw_only=True, frozen=True):
    passed: bool | None
    why: str = ""


class Answer(Record, kw_only=True, frozen=True):
    ready: bool = True
    spent: int = 0
    error: str = ""
    over_budget: bool = False
    no_model: bool = False
    lever: EditLever = "prompt"
    summary: str = ""
    edits: list[Replacement] = []
    adapter: str = ""
    contradictions: list[str] = []
    verdicts: list[Verdict] = []
