"""Sorts an OTLP request into model calls, the conversation ids of traces, and messages from log records."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from msgspec import Struct

from cortad import simulated
from cortad.schema.base import key_of
from cortad.schema.conversation import Ending
from field.intake import conventions
from field.intake.conventions import Tokens
from field.intake.exchanges import thread_of
from field.intake.messages import Message, first, limit_count, limit_size, messages_of
from field.intake.otlp import Attributes, Entry, Signal
from field.intake.values import BadItem, Masker, as_name, parse_json, plausible
from field.limits import MAX_EXCHANGES
from field.records import Arrival

_EVENT_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_CHOICE = "gen_ai.choice"


class Origin(Struct, kw_only=True):
    """Where a span or a record belongs."""

    trace: str
    span: str
    at: float
    key: str
    label: str
    release: str
    endpoint: str


class Taken(Struct):
    """A span that matters: a model call, with or without its text, or one that names its trace's conversation."""

    origin: Origin
    id: str
    """The same when it is sent again."""
    tokens: Tokens | None = None
    arrival: Arrival | None = None


class Logged(Struct):
    origin: Origin
    order: tuple[int, int]
    """Its time, and its place in the request for clocks too coarse to tell records apart."""
    message: Message
    is_answer: bool
    ending: Ending | None

    @property
    def digest(self) -> str:
        return key_of(self.origin.span, str(self.order[0]), repr(self.message))


@dataclass
class Telemetry:
    spans: list[Taken] = field(default_factory=list)
    logged: list[Logged] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    text_setting: str = ""
    """Set when a model call had no text."""
    text_in_logs: bool = False


def telemetry_of(entries: Iterable[Callable[[], Entry]], signal: Signal) -> Telemetry:
    telemetry, mask = Telemetry(), Masker()
    for place, decode in enumerate(entries):
        try:
            entry = decode()
            if _is_simulated(entry):
                continue
            if signal == "traces":
                _take_span(entry, mask, telemetry)
            else:
                _take_record(entry, place, mask, telemetry)
        except BadItem as error:
            telemetry.refused.append(str(error))
    if signal == "logs":
        telemetry.text_in_logs = any(each.message.text for each in telemetry.logged) or bool(telemetry.spans)
    return telemetry


def logged_call(records: Sequence[Logged]) -> Taken | None:
    """The call that one span's records tell of, once its answer and something that it was given have come."""
    limit_count(records)
    limit_size(record.message for record in records if not record.is_answer)
    records = sorted(records, key=lambda record: record.order)
    given = [record.message for record in records if not record.is_answer]
    answer = next((record for record in records if record.is_answer), None)
    if answer is None or not any(message.text for message in given):
        return None
    id = f"{answer.origin.span}:{key_of(*sorted(record.digest for record in records))}"
    return Taken(answer.origin, id, arrival=_arrival(answer.origin, given, [answer.message], answer.ending))


def _is_simulated(entry: Entry) -> bool:
    return entry.trace.startswith(simulated.TRACE_PREFIX) or simulated.RESOURCE_ATTRIBUTE in entry.resource


def _take_span(entry: Entry, mask: Masker, telemetry: Telemetry) -> None:
    if conventions.is_model_call(entry.attributes):
        origin = _origin(entry, mask)
        arrival = _arrival(origin, *conventions.call_of(entry.attributes, mask)) or _from_events(entry, origin, mask)
        telemetry.spans.append(Taken(origin, entry.span, conventions.tokens_of(entry.attributes), arrival))
        if arrival is None:
            telemetry.text_setting = conventions.text_setting(entry)
    elif first(entry.attributes, *conventions.CONVERSATION_ID):
        telemetry.spans.append(Taken(_origin(entry, mask), entry.span))


def _take_record(entry: Entry, place: int, mask: Masker, telemetry: Telemetry) -> None:
    name = entry.name or str(entry.attributes.get("event.name"))
    if name in _EVENT_ROLES or name == _CHOICE:
        telemetry.logged += _logged(name, entry.body, _origin(entry, mask), (entry.nanoseconds, place), mask)
    elif "gen_ai.input.messages" in entry.attributes:
        origin = _origin(entry, mask)
        arrival = _arrival(origin, *conventions.call_of(entry.attributes, mask))
        telemetry.spans.append(Taken(origin, f"{entry.span}:log", arrival=arrival))


def _from_events(entry: Entry, origin: Origin, mask: Masker) -> Arrival | None:
    """Some instrumentations put the same records on the span, as its events."""
    limit_count(entry.events)
    records = [
        record
        for place, (name, attributes) in enumerate(entry.events)
        if name in _EVENT_ROLES or name == _CHOICE
        for record in _logged(name, attributes.get("gen_ai.event.content", attributes), origin, (0, place), mask)
    ]
    call = logged_call(records)
    return call.arrival if call else None


def _logged(name: str, body: object, origin: Origin, order: tuple[int, int], mask: Masker) -> list[Logged]:
    fields = parse_json(body) if isinstance(body, str) else body or {}
    if not isinstance(fields, dict):
        raise BadItem(f"the body of its {name} is not an object")
    if name == _CHOICE and fields.get("index"):
        return []
    given = fields.get("message", {}) if name == _CHOICE else fields
    role = _EVENT_ROLES.get(name, "assistant")
    messages = messages_of([{"content": given} if isinstance(given, str) else given], mask, role)
    ending = conventions.ending_of(fields.get("finish_reason"))
    return [Logged(origin, order, message, name == _CHOICE, ending) for message in messages]


def _origin(entry: Entry, mask: Masker) -> Origin:
    if len(entry.trace) != 32 or len(entry.span) != 16 or not entry.trace.strip("0"):
        raise BadItem("it has no trace id of 16 bytes and span id of 8")

    def named(attributes: Attributes, *names: str) -> str:
        return as_name(first(attributes, *names), names[0])

    key, label = mask.identity(named(entry.attributes, *conventions.CONVERSATION_ID))
    return Origin(
        trace=entry.trace,
        span=entry.span,
        at=plausible(entry.nanoseconds / 1e9),
        key=key,
        label=label,
        release=mask.label(named(entry.resource, *conventions.RELEASE)),
        endpoint=mask.label(named(entry.attributes, conventions.ENDPOINT)),
    )


def _arrival(origin: Origin, given: list[Message], answer: list[Message], ending: Ending | None) -> Arrival | None:
    if not given:
        return None
    # With no user message between them, the answer would otherwise run on from the reply before it.
    parted = [Message("user")] if given[-1].role == "assistant" and not given[-1].calls else []
    thread = thread_of(
        [*given, *parted, *answer], at=origin.at, release=origin.release, endpoint=origin.endpoint, tools_seen=True
    )
    if not thread.exchanges:
        return None
    del thread.exchanges[:-MAX_EXCHANGES]
    *history, own = thread.exchanges
    for exchange in history:
        exchange.background, exchange.prompt = True, None
    own.trace, own.span, own.ending = origin.trace, origin.span, ending
    return Arrival(thread=thread, key=origin.key, label=origin.label, trace=origin.trace)
