"""Decodes OTLP requests. Protobuf and JSON, spans and log records, all come out as the same `Entry`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from cortad.errors import CortadError
from field.intake.bodies import limit_items
from field.intake.protobuf import limit_objects
from field.intake.values import TOO_DEEP, BadItem, parse_json
from field.limits import MAX_NESTING

Signal = Literal["traces", "logs"]
Attributes = dict[str, Any]

_JSON_PATHS = {"traces": ("resourceSpans", "scopeSpans", "spans"), "logs": ("resourceLogs", "scopeLogs", "logRecords")}
_MISSHAPEN = (AttributeError, LookupError, TypeError, ValueError, OverflowError)
"""What walking a body raises where it does not have OTLP's shape."""


@dataclass(slots=True)
class Entry:
    """A span, a log record or a span's event."""

    trace: str
    span: str
    name: str
    nanoseconds: int
    attributes: Attributes
    resource: Attributes
    scope: str
    body: Any = None
    events: Sequence[tuple[str, Attributes]] = ()


def entries_of(body: bytes, signal: Signal, *, is_json: bool) -> list[Callable[[], Entry]]:
    """A decoder for each span or record, so that one which raises `BadItem` leaves the others whole."""
    try:
        entries = []
        for entry in _from_json(parse_json(body or b"{}"), signal) if is_json else _from_protobuf(body, signal):
            entries.append(entry)
            limit_items(len(entries))
        return entries
    except BadItem as error:
        raise CortadError(f"The body cannot be read: {error}.") from None
    except (DecodeError, *_MISSHAPEN):
        raise CortadError(f"The body is not an OTLP request of {signal}, in the form that its type names.") from None


def _from_protobuf(body: bytes, signal: Signal) -> Iterator[Callable[[], Entry]]:
    limit_objects(body, (ExportTraceServiceRequest if signal == "traces" else ExportLogsServiceRequest).DESCRIPTOR)
    if signal == "traces":
        for traced in ExportTraceServiceRequest.FromString(body).resource_spans:
            resource = _pairs(traced.resource.attributes)
            for spans in traced.scope_spans:
                yield from (partial(_span, span, resource, spans.scope.name) for span in spans.spans)
    else:
        for logged in ExportLogsServiceRequest.FromString(body).resource_logs:
            resource = _pairs(logged.resource.attributes)
            for logs in logged.scope_logs:
                yield from (partial(_record, record, resource, logs.scope.name) for record in logs.log_records)


def _span(span: Span, resource: Attributes, scope: str) -> Entry:
    events = [(event.name, _pairs(event.attributes)) for event in span.events]
    trace, id, at = span.trace_id.hex(), span.span_id.hex(), span.end_time_unix_nano
    return Entry(trace, id, span.name, at, _pairs(span.attributes), resource, scope, events=events)


def _record(record: LogRecord, resource: Attributes, scope: str) -> Entry:
    trace, span = record.trace_id.hex(), record.span_id.hex()
    at = record.time_unix_nano or record.observed_time_unix_nano
    return Entry(trace, span, record.event_name, at, _pairs(record.attributes), resource, scope, _value(record.body, 0))


def _pairs(pairs: Iterable[KeyValue], depth: int = 0) -> Attributes:
    return {pair.key: (value := pair.value).string_value or _value(value, depth) for pair in pairs}


def _value(value: AnyValue, depth: int) -> Any:
    if depth > MAX_NESTING:
        raise BadItem(TOO_DEEP)
    kind = value.WhichOneof("value")
    if kind == "array_value":
        return [_value(each, depth + 1) for each in value.array_value.values]
    if kind == "kvlist_value":
        return _pairs(value.kvlist_value.values, depth + 1)
    return getattr(value, kind) if kind and kind != "bytes_value" else None


def _from_json(request: Any, signal: Signal) -> Iterator[Callable[[], Entry]]:
    resources, scopes, items = _JSON_PATHS[signal]
    if request and resources not in request:
        raise BadItem(f"it has no `{resources}`")
    for group in request.get(resources) or ():
        resource = _json_pairs((group.get("resource") or {}).get("attributes"))
        for scoped in group.get(scopes) or ():
            scope = str((scoped.get("scope") or {}).get("name", ""))
            yield from (partial(_json_entry, item, resource, scope) for item in scoped.get(items) or ())


def _json_entry(item: Any, resource: Attributes, scope: str) -> Entry:
    try:
        times = (int(item.get(name) or 0) for name in ("endTimeUnixNano", "timeUnixNano", "observedTimeUnixNano"))
        return Entry(
            trace=bytes.fromhex(item.get("traceId") or "").hex(),
            span=bytes.fromhex(item.get("spanId") or "").hex(),
            name=str(item.get("eventName") or item.get("name") or ""),
            nanoseconds=next(filter(None, times), 0) % 2**64,
            attributes=_json_pairs(item.get("attributes")),
            resource=resource,
            scope=scope,
            body=_json_value(item.get("body"), 0),
            events=[(str(each.get("name")), _json_pairs(each.get("attributes"))) for each in item.get("events") or ()],
        )
    except _MISSHAPEN:
        raise BadItem("it is not OTLP's JSON, in which ids are hex and attributes are {key, value} pairs") from None


def _json_pairs(pairs: Any, depth: int = 0) -> Attributes:
    return {str(pair["key"]): _json_value(pair.get("value"), depth) for pair in pairs or ()}


def _json_value(value: Any, depth: int) -> Any:
    if depth > MAX_NESTING:
        raise BadItem(TOO_DEEP)
    for kind, inner in (value or {}).items():
        match kind:
            case "stringValue" | "boolValue" | "doubleValue":
                return inner
            case "intValue":
                return int(inner)
            case "arrayValue":
                return [_json_value(each, depth + 1) for each in inner.get("values") or ()]
            case "kvlistValue":
                return _json_pairs(inner.get("values"), depth + 1)
    return None
