"""The one table of tools. The CLI, the API, its OpenAPI description and both MCP transports are made from it."""

from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta

from cortad.errors import CortadError
from cortad.limits import MAX_TRIALS
from cortad.schema.protocol import MAX_HOLD_SECONDS, Name

MAX_WHY = 2_000
MAX_DAYS = 3_650
DEFAULT_BASELINE = "default"

Section = Literal["rules", "standards", "journeys", "endpoints", "trials"]


class Arguments(msgspec.Struct, kw_only=True, frozen=True, forbid_unknown_fields=True):
    id: Name | int | None = None
    why: Annotated[str, Meta(max_length=MAX_WHY)] | None = None
    show: Section | None = None
    page: Annotated[int, Meta(ge=1)] | None = None
    trials: Annotated[int, Meta(ge=1, le=MAX_TRIALS)] | None = None
    baseline: Name | None = None
    days: Annotated[int, Meta(ge=1, le=MAX_DAYS)] | None = None
    wait: Annotated[float, Meta(ge=0, le=MAX_HOLD_SECONDS)] = MAX_HOLD_SECONDS
    workspace: Name = ""
    """The caller's folder. With none, it is the one that they have connected."""
    branch: Name | None = None

    @property
    def named(self) -> str:
        return "" if self.id is None else str(self.id)


class Tool(NamedTuple):
    summary: str
    takes: dict[str, str] = {}
    """What each of its arguments is, by name."""
    required: tuple[str, ...] = ()
    plays: bool = False
    """It needs the app, and spends the plan's quota and the user's provider key."""
    writes: bool = False

    def input_schema(self) -> dict[str, Any]:
        types = msgspec.json.schema(Arguments)["$defs"]["Arguments"]["properties"]
        properties = {
            name: types[name].get("anyOf", [types[name]])[0] | {"description": text}
            for name, text in self.takes.items()
        }
        return {"type": "object", "properties": properties, "required": list(self.required)}


_PAGE = "The page of a long list, from 1."
_FINDING = "A finding's id, such as finding:1."

TOOLS = {
    "status": Tool(
        "Show the plan, the app, what Cortad read from the source and the latest run. Call this first.",
        {"show": "One section of the read, in full.", "page": _PAGE},
    ),
    "run": Tool(
        "Start a run: simulated users talk to the app, and each reply is checked against the rules in its prompts.",
        {
            "trials": "Trials in the sweep. Leave it out for about 55.",
            "baseline": "Replay a run's trials and report what got worse: its id, a branch, or `default`.",
        },
        plays=True,
        writes=True,
    ),
    "run_status": Tool(
        "Wait up to 45 seconds for a run or a verify to finish, and show where it stands.",
        {"id": "The run or verify. Leave it out for the latest.", "wait": "Seconds to wait, at the most."},
    ),
    "findings": Tool(
        "List the broken rules at their files and lines, worst first, each with a reply that broke it.",
        {
            "id": "The run. Leave it out for the latest.",
            "baseline": "In place of an id: a branch, or `default`, for its last whole run.",
            "page": _PAGE,
        },
    ),
    "verify": Tool(
        "After an edit, restart the app and test on visible and held-out trials whether one finding is really fixed.",
        {"id": _FINDING},
        required=("id",),
        plays=True,
        writes=True,
    ),
    "dispute": Tool(
        "Tell the project's owner that a finding is wrong. No rate changes.",
        {"id": _FINDING, "why": "Why it is wrong, in a sentence or two."},
        required=("id", "why"),
        writes=True,
    ),
    "field_connect": Tool("Say how to send production replies to Cortad, with the lines for this app's framework."),
    "field": Tool(
        "Show how the same rules hold in production.", {"days": "How many days to look back. Leave it out for 30."}
    ),
}


class NoSuchTool(CortadError):
    status = 404


def tool_named(name: str) -> str:
    if name not in TOOLS:
        raise NoSuchTool(f"There is no such tool. The tools are {', '.join(TOOLS)}.")
    return name
