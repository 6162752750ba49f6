"""Inputs too large, too deep or built to make a pattern backtrack. `tests/test_outsize.py` runs it."""

import asyncio
import json

import pytest

from cortad.app import AppFault, faults
from cortad.app.complaints import MAX_FIELDS
from cortad.app.openapi import Api
from cortad.errors import CortadError
from cortad.judge import compile_rule, judge_conversations
from cortad.judge.checks import MAX_CHECKED
from cortad.judge.questions import MAX_RULE_TEXT
from cortad.masking import mask_secrets
from cortad.schema.conversation import Turn
from cortad.wire import read_reply
from tests.fuzz.targets import words as parse
from tests.support.limited import run_limited
from tests.support.replies import JSON, PLAIN, SENT, SSE, sse
from tests.support.tapping import tapped

MEMORY_BYTES = 2**30
CPU_SECONDS = 90
"""Ten times what all the cases take. It ends one that would go on for ever."""


def nest(opening, closing, levels, inside="1"):
    return opening * levels + inside + closing * levels


def read(body, content_type):
    return read_reply(body.encode(), content_type, sent=SENT)


def replies():
    assert read(": " * 5000, PLAIN).text == ": " * 5000
    for opening in ('{"result": {"result": ', '{"result": {"data": ', '{"result": {"own": '):
        assert read(nest(opening, "}}", 40, '{"id": 1}'), JSON).text == ""
    assert read(sse(*[{"token": "ab"}, {"message": "x"}] * 20_000), SSE).text == "ab" * 20_000
    assert len(read(json.dumps({f"k{n}": {"id": n} for n in range(50_000)}), JSON).ids) == 50_000
    assert read("<div class='bot'>x" * 30_000, "text/html").text.count("x") == 30_000
    assert read("<p>Hello</p>" + "<a " * 100_000, "text/html").text == "Hello"
    assert "over 1,000,000 characters" in read("<p>x</p>" * 200_000, "text/html").error
    assert "over 500,000 lines" in read("data:a\n\n" * 2_000_000, SSE).error
    assert "cannot be read" in read(nest("[", "]", 100_000), JSON).error


def masks():
    call = "token=" * 200_000 + "("
    assert mask_secrets(call) == call
    assert mask_secrets("-----BEGIN PRIVATE KEY-----" * 40_000) == "[private key]" * 40_000


def model_calls():
    deep = nest('{"tools": ', "}", 5000).encode()
    for request, answer in ((deep, b"{}"), (b"{}", deep)):
        status, body, _ = asyncio.run(tapped("/threads/t/runs", request, answer))
        assert (status, b"nested too deeply" in body) == (502, True)
    status, _, seen = asyncio.run(tapped("/responses", json.dumps({"input": SENT}).encode(), b"data: " + b"x" * 2**26))
    assert (status, seen.calls[0].fault.detail) == (502, "Its answer is over 64 MB.")


def rules():
    for unit in ("only ", "{", '"a" or ', "reveal ", "'a "):
        parse.rule((unit * 100_000)[:MAX_RULE_TEXT].encode())
        [question] = compile_rule(unit * 100_000)
        assert (question.decider, question.rule_text) == ("model", (unit * 100_000).strip())


def judged_replies():
    for start, unit in (("```", " "), ("x", "\n"), ("", "1,"), ("", "A'"), ("", "$5 "), ("KESTREL-0417 x", ". ")):
        text = (start + unit * MAX_CHECKED)[: MAX_CHECKED - 1] + "x"
        parse.judged_reply(parse.joined(text, start + unit * 100))
    turn = Turn(user="Hi", reply="x" * 10**6)
    [[reading]] = asyncio.run(judge_conversations([(compile_rule("Never use emojis."), [turn])], None))
    assert (reading.verdict, reading.log) == ("unclear", ["the reply or its message is over 50,000 characters long"])


def configs():
    for text in (
        "a." * 400_000 + "b = 1",
        '"a" . ' * 150_000 + "b = 1",
        *(f"a = {nest('[', ']', n)}" for n in (40, 9999)),
    ):
        with pytest.raises(CortadError, match="nests more than 32 levels"):
            parse.config(text.encode())


def what_the_app_says():
    loop = {"$ref": "#/s"}
    for schema in (
        {"properties": dict.fromkeys(map(str, range(500)), loop)},
        {"properties": {"a": loop}, "items": loop},
    ):
        operation = {"requestBody": {"content": {"application/json": {"schema": loop}}}}
        fields = Api(json.dumps({"s": schema, "paths": {"/chat": {"post": operation}}}).encode()).fields("POST /chat")
        assert 0 < len(fields) <= MAX_FIELDS
        parse.requests(fields)
    for levels in (300, 900, 5000):
        deep = nest('{"a": ', "}", levels, '["is required"]').encode()
        for name in ("openapi", "complaint", "source"):
            parse.TARGETS[name].parse(deep)
        with pytest.raises(AppFault):
            parse.login(deep)
    parse.TARGETS["complaint"].parse(" ".join(f"missing f{n}" for n in range(100_000)).encode())
    for unit in ("\n", "app", "config("):
        parse.source((unit * 900_000)[:900_000].encode() + b"override")
    parse.app_output(b'"GET /' * 10_000)
    faults.explained(faults.error_reply("POST /chat", "relation " * 10**6).fault, "")


if __name__ == "__main__":
    cases = (replies, masks, model_calls, rules, judged_replies, configs, what_the_app_says)
    run_limited(*cases, memory_bytes=MEMORY_BYTES, cpu_seconds=CPU_SECONDS)
