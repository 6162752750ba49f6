import gzip
import json

import pytest
from django.db import OperationalError
from django.test import Client
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from accounts.rate_limits import RateLimit
from accounts.services import credential_revoke
from cortad import simulated
from cortad.schema.conversation import ToolCall
from field import api, ingest
from field.intake import bodies
from field.limits import MAX_BODY_BYTES, MAX_ITEM_CHARACTERS, MAX_NESTING
from tests.field.telemetry import (
    CONVENTIONS,
    REPAIR,
    Call,
    as_protobuf,
    assistant,
    calls_of,
    gen_ai,
    indexed,
    is_record,
    log_events,
    open_inference,
    request_of,
    span,
    span_events,
    textless,
    user,
    vercel_legacy,
)

SAID = [
    [
        ("Do you have a chain for my bike?", "We have three in stock."),
        ("Can you fit it today?", "Bring it in before five."),
    ]
]
PROTOBUF, JSON = "application/x-protobuf", "application/json"


def items_of(convention, calls=None):
    return [item for call in calls or calls_of(REPAIR) for item in convention(call)]


def hello(reply="Hello", **options):
    return gen_ai(Call([user("Hi"), assistant(reply)], **options))


@pytest.mark.parametrize("protobuf", [False, True])
@pytest.mark.parametrize("convention", CONVENTIONS)
def test_every_convention_gives_the_same_conversation_and_tokens(production, convention, protobuf):
    production.export(items_of(convention), protobuf=protobuf, **{"service.version": "2.1"})

    conversation = production.conversations.get()
    first = conversation.thread.exchanges[0]
    assert production.said() == SAID and len(conversation.thread.exchanges) == 2
    assert first.tool_calls == [ToolCall(name="check_stock", arguments='{"part":"chain"}', result='{"left":3}')]
    assert (first.ending, conversation.release) == ("complete", "2.1")
    assert list(conversation.thread.prompts.values()) == [REPAIR[0]["content"]]
    figures = production.tool()["data"]
    assert (figures["model_calls"], figures["tokens"]) == (3, {"input": 150, "cached": 30, "output": 21})
    assert not any("no text" in note for note in figures["notes"])


@pytest.mark.parametrize("convention", [gen_ai, log_events])
def test_items_sent_one_by_one_backwards_and_twice_count_once(production, convention):
    items = items_of(convention)
    for item in [*reversed(items), *items]:
        production.export([item])
    assert production.said() == SAID
    assert production.tool()["data"]["tokens"]["input"] == 150


def test_a_long_indexed_history_keeps_its_order(production):
    messages = [each for turn in range(12) for each in (user(f"Question {turn}"), assistant(f"Answer {turn}"))]
    production.export(indexed(Call(messages)))
    assert [each.reply for each in production.conversations.get().thread.exchanges] == [
        f"Answer {n}" for n in range(12)
    ]


@pytest.mark.parametrize(
    ("attributes", "setting"),
    [
        ({"gen_ai.operation.name": "chat"}, "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only"),
        ({"llm.request.type": "chat"}, "TRACELOOP_TRACE_CONTENT=true"),
        ({"openinference.span.kind": "LLM", "input.value": "__REDACTED__"}, "OPENINFERENCE_HIDE_INPUTS"),
        ({"ai.operationId": "ai.generateText.doGenerate"}, "recordInputs"),
    ],
)
def test_calls_with_no_text_get_the_setting_to_turn_on(production, attributes, setting):
    answer = production.export([span(Call([]), attributes)], protobuf=True)

    warning = ExportTraceServiceResponse.FromString(answer.content).partial_success
    assert setting in warning.error_message and warning.rejected_spans == 0
    assert setting in production.tool()["text"]
    assert not production.conversations


def test_calls_with_no_text_still_count_their_tokens(production):
    production.export(items_of(textless))
    assert production.tool()["data"]["tokens"] == {"input": 150, "cached": 30, "output": 21}


@pytest.mark.parametrize("convention", [open_inference, vercel_legacy])
def test_a_call_whose_answer_was_not_recorded_is_not_an_empty_reply(production, convention):
    (item, *_) = convention(Call([user("Hi"), assistant("Hello")]))
    item["attributes"] = [each for each in item["attributes"] if "Hello" not in str(each)]
    production.export([item])
    assert production.broken() == {}


def test_a_reply_that_was_recorded_as_empty_breaks(production):
    production.export(hello(""))
    assert production.broken() == {"rule:empty": 1}


def test_gzip_is_unpacked(production):
    path, request = request_of(hello())
    answer = production.client.post(path, gzip.compress(as_protobuf(request)), PROTOBUF, HTTP_CONTENT_ENCODING="gzip")
    assert (answer.status_code, answer["Content-Type"], answer.content) == (200, PROTOBUF, b"")
    assert production.said() == [[("Hi", "Hello")]]


def deep(levels):
    return json.loads("[" * levels + "1" + "]" * levels)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (
            {"attributes": span(Call([]), {"gen_ai.input.messages": '[{"role": "user", "par'})["attributes"]},
            "not valid JSON",
        ),
        ({"attributes": span(Call([]), {"other": deep(MAX_NESTING + 1)})["attributes"]}, "MAX_NESTING"),
        ({"attributes": "none"}, "not OTLP's JSON"),
        ({"traceId": "q6Nq0w=="}, "ids are hex"),
        ({"spanId": ""}, "no trace id"),
    ],
)
def test_one_bad_span_does_not_sink_its_batch(production, change, reason):
    answer = production.export([hello("Lost")[0] | change, *hello()]).json()["partialSuccess"]
    assert answer["rejectedSpans"] == "1" and reason in answer["errorMessage"]
    assert production.said() == [[("Hi", "Hello")]]


def test_nul_and_lone_surrogates_are_stored(production):
    production.export(hello("a\0b \ud83d c", extra={"session.id": "s\0\ud83d"}), **{"service.version": "1\0\ud83d"})
    assert production.said() == [[("Hi", "ab \ufffd c")]]
    assert production.figures()["read"] == 1


@pytest.mark.parametrize(
    ("body", "content_type", "encoding", "status", "cause"),
    [
        (b"\xff\xff", PROTOBUF, "", 400, "not an OTLP request"),
        (b'{"resourceSpans": 3}', JSON, "", 400, "not an OTLP request"),
        (b'{"spans": []}', JSON, "", 400, "resourceSpans"),
        (b"[" * 100_000, JSON, "", 400, "MAX_NESTING"),
        (b"plain", PROTOBUF, "gzip", 400, "not the gzip"),
        (gzip.compress(b"{}")[:-6], JSON, "gzip", 400, "cut short"),
        (gzip.compress(b" " * (MAX_BODY_BYTES + 1), 1), JSON, "gzip", 413, "MAX_BODY_BYTES"),
        (b"{}", JSON, "br", 415, "gzip"),
        (b"{}", "text/plain", "", 415, PROTOBUF),
    ],
    ids=range(9),
)
def test_a_bad_body_is_refused_in_kind_with_its_cause(production, body, content_type, encoding, status, cause):
    answer = production.client.post("/v1/traces", body, content_type, HTTP_CONTENT_ENCODING=encoding)
    message = Status.FromString(answer.content).message if content_type == PROTOBUF else answer.json()["message"]
    assert answer.status_code == status and cause in message


def test_too_many_items_are_refused(production, monkeypatch):
    monkeypatch.setattr(bodies, "MAX_ITEMS", 1)
    answer = production.client.post(*request_of([*hello(), *hello()]), JSON)
    assert answer.status_code == 413 and "MAX_ITEMS" in answer.json()["message"]


def test_only_a_live_ingest_key_sends_and_it_reads_nothing(production, owner):
    def status(secret, path="/v1/traces"):
        return Client(headers={"Authorization": f"Bearer {secret}"}).post(path, {}, JSON).status_code

    assert (status(production.secret), status(owner.secret), status("")) == (200, 401, 401)
    assert status(production.secret, "/api/v1/tools/field") == 401
    credential_revoke(credential=production.key, actor=owner.user)
    assert status(production.secret) == 401


def test_past_the_rate_it_says_when_to_come_back(production, monkeypatch):
    monkeypatch.setattr(api, "REQUESTS", RateLimit("test", limit=1, seconds=10**9))
    production.export(hello())
    answer = production.client.post(*request_of(hello()), JSON)
    assert answer.status_code == 429 and int(answer["Retry-After"]) > 0


def test_under_overload_it_says_when_to_come_back(production, monkeypatch):
    monkeypatch.setattr(api, "TURNS", api.BoundedSemaphore(0))
    monkeypatch.setattr(api, "WAIT_FOR_TURN_SECONDS", 0)
    answer = production.client.post(*request_of(hello()), JSON)
    assert (answer.status_code, answer["Retry-After"]) == (503, "1")


def test_a_failure_to_commit_is_a_status_that_exporters_retry(production, monkeypatch):
    def fail(stream):
        raise OperationalError("database is locked")

    spans = hello()
    with monkeypatch.context() as patch:
        patch.setattr(ingest, "queue_reading", fail)
        answer = production.client.post(*request_of(spans), JSON)
    assert answer.status_code == 503 and answer["Retry-After"] and not production.conversations
    production.export(spans)
    assert production.tool()["data"]["conversations"] == 1


def test_simulated_traffic_is_left_out(production):
    production.export(hello(trace=simulated.TRACE_PREFIX.ljust(32, "1")))
    production.export(hello(), **{simulated.RESOURCE_ATTRIBUTE: "true"})
    production.client.post(*request_of(hello()), JSON, headers={simulated.HEADER: "1"})
    assert not production.conversations
    assert production.tool()["text"].startswith("Production is not connected.")


@pytest.mark.parametrize("convention", [span_events, log_events])
def test_a_call_told_a_message_at_a_time_has_the_same_limits(production, convention):
    long = [user(letter * (MAX_ITEM_CHARACTERS // 2 + 1)) for letter in "ab"]
    items = [each for each in convention(Call([*long, assistant("Hello")])) if is_record(each) or each["events"]]
    assert "MAX_ITEM_CHARACTERS" in production.export(items).json()["partialSuccess"]["errorMessage"]
    assert not production.conversations
