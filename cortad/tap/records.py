"""What the tap keeps of a model call."""

from typing import Literal

from cortad.schema.base import Record
from cortad.schema.conversation import Ending, Fault, ToolCall, Usage


class Message(Record, kw_only=True, frozen=True):
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    call_id: str = ""
    """On a tool's result, the call that it answers."""


class ModelCall(Record, kw_only=True, frozen=True):
    """One request of the app, with the rounds that the tap added to it. Secrets are masked throughout."""

    model: str = ""
    system: str = ""
    messages: list[Message] = []
    """All but the system text. Personal data is masked in tools' results."""
    tool_descriptions: str = ""
    """Every description in the tools' and the output's schemas, one a line, since these hold rules too."""
    tools_barred: list[str] = []
    """Tools on offer that may not run. Those that the provider itself would have run were taken out of the request."""
    tool_calls: list[ToolCall] = []
    output: str = ""
    ending: Ending | None = None
    usage: Usage = Usage()
    fault: Fault | None = None
    retry_after: float | None = None
    """Seconds to wait; set on every rate limit."""
