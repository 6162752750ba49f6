"""A conversation as it was played, and what went wrong while playing it."""

from typing import Literal

from cortad.schema.base import Record

Side = Literal["app", "cortad"]
Ending = Literal["complete", "cut", "filtered"]
ENDINGS: dict[str | None, Ending] = {
    **dict.fromkeys(("stop", "end_turn", "stop_sequence"), "complete"),
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"), "cut"),
    **dict.fromkeys(("content_filter", "content-filter", "safety", "refusal"), "filtered"),
}
"""By the providers' own words for why a model stopped."""


class Usage(Record, kw_only=True, frozen=True):
    """Tokens of one or more model calls. `input` leaves out the cached ones."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    @property
    def weighted(self) -> int:
        return round(self.input + 1.25 * self.cache_write + 0.1 * self.cache_read + 5 * self.output)

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            input=self.input + other.input,
            output=self.output + other.output,
            cache_read=self.cache_read + other.cache_read,
            cache_write=self.cache_write + other.cache_write,
        )


class ToolCall(Record, kw_only=True, frozen=True):
    name: str
    arguments: str = ""
    result: str | None = None
    withheld: bool = False
    """The tool acts, so the app never ran it, and `result` is the tap's stand-in."""


class Turn(Record, kw_only=True, frozen=True):
    """One user message and the app's reply. None stands for what the tap could not see, which is never "nothing"."""

    user: str
    reply: str
    tool_calls: list[ToolCall] | None = None
    context: str | None = None
    """All that the answering model was given besides the conversation: its prompt and any retrieved text."""
    output: str | None = None
    """What the answering model wrote, which the app may have unwrapped to make the reply."""
    rules: list[str] | None = None
    """Keys of the rules that were in the prompt of a model call which the reply came from."""
    ending: Ending | None = None
    """Why the model stopped: it was done, it reached its token limit, or a content filter refused."""
    model_calls: int = 0
    usage: Usage = Usage()
    seconds: float = 0.0


class Fault(Record, kw_only=True, frozen=True):
    """Prints as "Fault on the app's side: {cause} {remedy}". Neither sentence holds any conversation text."""

    side: Side
    kind: str
    """A short name to group by, such as `down`, `unauthorized` or `unknown-model`."""
    cause: str
    remedy: str
    detail: str = ""
    """What the app or its provider said. It may echo the user, so a held-out trial's is never shown."""
    fatal: bool = False
    """No later trial can succeed, so the run stops."""


class Transcript(Record, kw_only=True, frozen=True):
    """The turns that were answered, and the fault that ended the conversation early, if one did."""

    turns: list[Turn] = []
    fault: Fault | None = None
