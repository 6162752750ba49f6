"""The endpoints that production sends to. They are plain views, since DRF does not see a chunked body."""

import logging
from collections import Counter
from collections.abc import Callable
from functools import wraps
from math import ceil
from threading import BoundedSemaphore

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message
from google.rpc.status_pb2 import Status  # type: ignore[import-untyped]
from msgspec import to_builtins
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2 as logs
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as traces

from accounts.authentication import bearer_secret
from accounts.models import IngestKey
from accounts.rate_limits import RateLimit
from cortad import simulated
from cortad.errors import CortadError
from cortad.wording import counted
from field.allowance import StorageFull, ledger
from field.ingest import conversations_store, telemetry_store
from field.intake.bodies import Unsupported, body_of, limit_items
from field.intake.otlp import Signal, entries_of
from field.intake.posted import EXAMPLE, arrival_of
from field.intake.telemetry import telemetry_of
from field.intake.values import BadItem, Masker, parse_json
from field.limits import REQUESTS_AT_ONCE, REQUESTS_IN_TEN_SECONDS, WAIT_FOR_TURN_SECONDS
from field.models import Stream
from field.schema import Receipt, RefusedItem
from field.streams import stream_of

PROTOBUF, JSON = "application/x-protobuf", "application/json"
REQUESTS = RateLimit("ingest", limit=REQUESTS_IN_TEN_SECONDS, seconds=10)
TURNS = BoundedSemaphore(REQUESTS_AT_ONCE)
REASONS_SHOWN = 3

logger = logging.getLogger(__name__)

View = Callable[..., HttpResponse]
Refuse = Callable[[HttpRequest, str], HttpResponse]


class Refusal(CortadError):
    def __init__(self, status: int, text: str, headers: dict[str, str]) -> None:
        super().__init__(text)
        self.status, self.headers = status, headers


def _later(status: int, why: str, seconds: float = 1) -> Refusal:
    return Refusal(status, f"{why} Send it again: nothing is counted twice.", {"Retry-After": str(ceil(seconds))})


def _ingesting(refuse: Refuse) -> Callable[[View], View]:
    """Pass the view the key's stream. Whatever fails on our side is a 503, since exporters drop what gets a 500."""

    def decorate(view: View) -> View:
        @csrf_exempt
        @require_POST
        @wraps(view)
        def guarded(request: HttpRequest, **arguments: object) -> HttpResponse:
            try:
                return _in_turn(lambda: view(request, _stream(request), **arguments))
            except CortadError as error:
                refusal = error
            except Exception:
                logger.exception("Could not store what production sent")
                refusal = _later(503, "Cortad could not store this.", 2)
            response = refuse(request, str(refusal))
            response.status_code = refusal.status
            for name, value in refusal.headers.items() if isinstance(refusal, Refusal) else ():
                response[name] = value
            return response

        return guarded

    return decorate


def _in_turn(work: Callable[[], HttpResponse]) -> HttpResponse:
    if not TURNS.acquire(timeout=WAIT_FOR_TURN_SECONDS):
        raise _later(503, "Cortad is taking in all that it can (REQUESTS_AT_ONCE).")
    try:
        return work()
    finally:
        TURNS.release()


def _stream(request: HttpRequest) -> Stream:
    key = IngestKey.use(bearer_secret(request))
    if key is None:
        text = (
            "Send `Authorization: Bearer $CORTAD_INGEST_KEY` with a live ingest key. An owner makes one at /lab#field."
        )
        raise Refusal(401, text, {"WWW-Authenticate": "Bearer"})
    if not REQUESTS.allow(key.project_id):
        why = f"A project may send {REQUESTS.limit:,} requests in ten seconds (REQUESTS_IN_TEN_SECONDS)."
        raise _later(429, why, REQUESTS.wait())
    return stream_of(key.project)


def _in_kind(request: HttpRequest, message: Message) -> HttpResponse:
    if request.content_type == PROTOBUF:
        return HttpResponse(message.SerializeToString(), content_type=PROTOBUF)
    return JsonResponse(MessageToDict(message))


@_ingesting(lambda request, text: _in_kind(request, Status(message=text)))
def otlp(request: HttpRequest, stream: Stream, signal: Signal) -> HttpResponse:
    if request.content_type not in (PROTOBUF, JSON):
        raise Unsupported(f"Send OTLP over HTTP as {PROTOBUF} or {JSON}.")
    entries = entries_of(body_of(request), signal, is_json=request.content_type == JSON)
    refused, setting = telemetry_store(stream, telemetry_of([] if _is_simulated(request) else entries, signal))
    notes = [f"{count:,} refused: {reason}." for reason, count in Counter(refused).most_common(REASONS_SHOWN)]
    notes += [f"Model calls came with no text, so they cannot be read: {setting}."] if setting else []
    note = " ".join(notes)
    if signal == "traces":
        of_spans = traces.ExportTracePartialSuccess(rejected_spans=len(refused), error_message=note)
        return _in_kind(request, traces.ExportTraceServiceResponse(partial_success=of_spans if note else None))
    of_logs = logs.ExportLogsPartialSuccess(rejected_log_records=len(refused), error_message=note)
    return _in_kind(request, logs.ExportLogsServiceResponse(partial_success=of_logs if note else None))


@_ingesting(lambda request, text: JsonResponse({"text": text, "data": {}}))
def conversations(request: HttpRequest, stream: Stream) -> HttpResponse:
    posted = [] if _is_simulated(request) else _posted(request)
    arrivals, refused, mask = {}, {}, Masker()
    for index, given in enumerate(posted):
        try:
            arrivals[index] = arrival_of(given, mask)
        except BadItem as error:
            refused[index] = str(error)
    indexes = list(arrivals)
    past_cap = conversations_store(stream, list(arrivals.values()))
    refused |= {indexes[place]: reason for place, reason in past_cap.items()}
    accepted = len(posted) - len(refused)
    text = f"Stored {counted(accepted, 'conversation')}."
    if refused:
        text += f" Refused {len(refused):,}; the first because {refused[min(refused)]}."
    items = [RefusedItem(index=index, reason=refused[index]) for index in sorted(refused)]
    data = to_builtins(Receipt(accepted=accepted, refused=items))
    if past_cap and not accepted:
        # An ingest key can only send, so it is not shown the project's part of the ledger.
        full = StorageFull(stream.project.team, len(past_cap))
        return JsonResponse({"text": ledger(full, None), "data": full.data | data}, status=402)
    return JsonResponse({"text": text, "data": data}, status=200 if accepted or not refused else 400)


def _posted(request: HttpRequest) -> list[object]:
    try:
        body = parse_json(body_of(request))
    except BadItem as error:
        raise CortadError(f"The body cannot be read: {error}.") from None
    posted = body.get("conversations") if isinstance(body, dict) else None
    if not isinstance(posted, list):
        raise CortadError(f'The body must look like {{"conversations": [{EXAMPLE}]}}.')
    limit_items(len(posted))
    return posted


def _is_simulated(request: HttpRequest) -> bool:
    return simulated.HEADER in request.headers
