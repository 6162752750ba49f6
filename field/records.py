"""A production conversation as it arrives, as it is stored, and what reading it came to. Times are Unix seconds."""

from collections.abc import Iterator
from datetime import UTC, date, datetime

from msgspec import Struct
from msgspec.structs import replace

from cortad.schema.base import key_of
from cortad.schema.conversation import Ending, ToolCall
from cortad.schema.suite import Reading

DISTINCT_REPLY = 120
"""Characters from which a reply tells its exchange from others by itself."""
BETWEEN_MESSAGES = "\n\n"
"""Joins the messages of one reply."""


def day_of(at: float) -> date:
    return datetime.fromtimestamp(at, UTC).date()


def fingerprint_of(user: str, reply: str) -> str:
    """Finds an exchange again in a later call's history.

    Apps often wrap the newest user message in retrieved text and keep the bare one, so a long reply stands alone.
    """
    reply = reply.strip()
    return key_of(reply) if len(reply) >= DISTINCT_REPLY else key_of(user.strip(), reply)


class Exchange(Struct, kw_only=True, omit_defaults=True):
    """What a user said and what the app answered, masked."""

    user: str = ""
    reply: str | None = None
    """None while no reply has come."""
    tool_calls: list[ToolCall] | None = None
    """None when the sender did not show whether any tool was called."""
    fingerprint: str = ""
    follows: str = ""
    """The fingerprint of the exchange before it, in the history that it came with."""
    at: float = 0.0
    place: int = 0
    """Orders the exchanges that share a time."""
    received: float = 0.0
    background: bool = False
    """Only known from a later call's history. It may be an example in the prompt, so it is not read or counted."""
    blank: bool = False
    """Its text is gone. It stays so that the same reply is not taken for a new one."""
    prompt: str | None = None
    """A key of `Thread.prompts`; None when the sender did not show the prompt."""
    ending: Ending | None = None
    endpoint: str = ""
    release: str = ""
    trace: str = ""
    span: str = ""

    @property
    def id(self) -> str:
        """What its readings are filed under."""
        return f"{self.span or f'{self.at:.6f}/{self.place}'}:{self.follows}:{self.fingerprint}"

    @property
    def errand(self) -> str:
        """What the model calls that lead to one reply share, a round of tools each. Empty with no tool."""
        return key_of(self.follows, self.user, self.tool_calls[0].name) if self.span and self.tool_calls else ""

    @property
    def readable(self) -> bool:
        return self.reply is not None and not self.background and not self.blank


class Thread(Struct, omit_defaults=True):
    """Exchanges in order. A system prompt is kept once, however many of them it was given to."""

    exchanges: list[Exchange] = []
    prompts: dict[str, str] = {}


class Arrival(Struct, kw_only=True):
    """One thing that a sender said: a posted conversation, or a model call with its history as background."""

    thread: Thread
    key: str = ""
    """A digest of the sender's own id for the conversation, when it gave one."""
    label: str = ""
    """That id, masked."""
    trace: str = ""


class Verdicts(Struct, kw_only=True, omit_defaults=True):
    """One reply's readings. Rules are given by their row's id."""

    day: date
    release: str = ""
    endpoint: str = ""
    aside: bool = False
    """The call was not one that answers a user: it made a title, say."""
    held: list[int] = []
    unsure: list[int] = []
    broke: dict[int, Reading] = {}

    def each(self) -> Iterator[tuple[int, str]]:
        for verdict in ("held", "broke", "unsure"):
            yield from ((rule, verdict) for rule in getattr(self, verdict))

    def wordless(self) -> "Verdicts":
        broke = {rule: replace(reading, quote="", log=[], error="") for rule, reading in self.broke.items()}
        return replace(self, broke=broke)


class Outcome(Struct, kw_only=True, omit_defaults=True):
    """What reading a conversation came to. Its counts outlast the conversation's text."""

    replies: dict[str, Verdicts] = {}
    """By the exchange's id."""
    signals: dict[str, bool] = {}
    """One that could not be decided is left out."""

    def of(self, thread: Thread) -> "Outcome":
        """With only the thread's replies, and with no words from those whose text is gone."""
        replies = {}
        for exchange in thread.exchanges:
            if verdicts := self.replies.get(exchange.id):
                replies[exchange.id] = verdicts.wordless() if exchange.blank else verdicts
        return Outcome(replies=replies, signals=self.signals)
