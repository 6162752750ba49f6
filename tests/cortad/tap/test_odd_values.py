"""A server that only imitates a provider may put anything where its protocol has a name or a count."""

import json

import pytest

from cortad.schema.conversation import Usage
from tests.support.tapping import CALLS, encoded, tapped

CHAT, GEMINI = "/chat/completions", "/models/m:generateContent"


async def call(path, old="", new="", *, in_request=False):
    request, answer = (json.dumps(each) for each in CALLS[path][:2])
    assert old in (request if in_request else answer)
    request, answer = (request.replace(old, new), answer) if in_request else (request, answer.replace(old, new))
    return await tapped(path, request.encode(), answer.encode())


@pytest.mark.parametrize("path", list(CALLS)[:5])
@pytest.mark.parametrize("streamed", [False, True])
async def test_every_dialect_withholds_the_call_that_acts(path, streamed):
    request, *answers = CALLS[path]
    status, body, seen = await tapped(path, json.dumps(request).encode(), encoded(path, answers[streamed]))
    assert (status, b"look" in body) == (200, True)
    assert [(each.name, each.withheld) for each in seen.calls[0].tool_calls] == [("refund", True), ("look", False)]


@pytest.mark.parametrize("count", ["null", '"7"', "-1", "Infinity", "1e30", "[7]"])
async def test_an_impossible_count_is_zero_and_costs_the_app_no_answer(count):
    status, _, seen = await call(CHAT, '"completion_tokens": 7', f'"completion_tokens": {count}')
    assert (status, seen.calls[0].usage) == (200, Usage(input=60, cache_read=40))


@pytest.mark.parametrize("name", ["null", "7", '["refund"]'])
async def test_a_call_whose_name_is_no_text_is_the_providers_fault_and_reaches_no_app(name):
    status, body, seen = await call(CHAT, '"refund"', name)
    assert (status, b"look" in body, seen.calls[0].fault.kind) == (502, False, "provider-error")


@pytest.mark.parametrize(("old", "new"), [('"a"', "[1]"), ('"Pays."', "7"), ('"refund"', '"\\ud800"')])
async def test_odd_values_in_a_request_are_recorded_as_text(old, new):
    status, _, seen = await call(CHAT, old, new, in_request=True)
    assert (status, seen.calls[0].output) == (200, "On it")
    assert "".join(seen.calls[0].tools_barred).isprintable()


async def test_geminis_call_is_withheld_in_either_spelling():
    _, body, _ = await call(GEMINI, "functionCall", "function_call")
    assert (b"refund" in body, b"look" in body) == (False, True)
