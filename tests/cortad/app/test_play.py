"""Probing and playing, against one real app that has an endpoint of every shape."""

import asyncio
import json
import os
from types import SimpleNamespace
from unittest.mock import patch

import pytest
import pytest_asyncio

from cortad.app import App
from cortad.config import Options
from cortad.schema.read import Read, RequestField, Rule, Tool
from cortad.simulated import TRACE_PREFIX
from tests.support.apps import RULE, endpoint, install
from tests.support.provider import Fail, Provider, Say

pytestmark = pytest.mark.asyncio(loop_scope="module")

PASSWORD = "correct horse battery"
AWKWARD = 'He said "{{x}}" \\ {message} & 退款?\nThen 100% left.'
KEEP_HISTORY = [
    endpoint("/strict"),
    endpoint("/undocumented"),
    endpoint("/messages"),
    endpoint("/pairs", "question", RequestField(name="history", type="list")),
    endpoint("/ui", protocol="vercel-ui"),
    endpoint("/ag-ui", protocol="ag-ui"),
    endpoint("/chatkit", protocol="chatkit"),
    endpoint("/server-thread", "message"),
    endpoint("/per-user", "text", "user", RequestField(name="shop_id", required=True)),
    endpoint("/threads/{thread_id}/messages/"),
    endpoint("/cookies"),
    endpoint("/token-field", "message", "csrf_token"),
    endpoint("/camel", "message"),
    endpoint("/header"),
]
KEEP_NONE = [endpoint("/plain"), endpoint("/query"), endpoint("/form", RequestField(name="msg", place="form"))]
OTHERS = [endpoint(path) for path in ("/shared", "/elsewhere", "/titled", "/moody", "/missing", "/forced", "/costly")]
READ = Read(
    rules=[RULE, Rule(key="title", path="zoo.py", line=2, end_line=2, text="Never use quotes.")],
    endpoints=[*KEEP_HISTORY, *KEEP_NONE, *OTHERS, endpoint("/agent", tools=["issue_refund", "get_order"])],
    tools=[Tool(name="issue_refund"), Tool(name="get_order", acts=False)],
)


def echo(ask):
    if ask.forced:
        return Say(calls=[(ask.forced, {})])
    return "Sort of things" if "title" in ask.system else f"Noted, with thanks: {ask.user[::-1]}"


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def running(tmp_path_factory):
    root = tmp_path_factory.mktemp("zoo")
    async with Provider(echo) as provider, Provider() as elsewhere:
        folder = install("zoo.py", root, provider)
        (folder / "cortad.toml").write_text(
            '[endpoints."POST /header"]\nheaders = { X-Shop-Key = "${SHOP_PASSWORD}" }\n'
            '[endpoints."POST /costly"]\nskip = true'
        )
        env = {"NOTES": str(root), "CORTAD_HOME": str(root / "home"), "ELSEWHERE": elsewhere.url}
        env |= provider.env | {"OPENAI_API_KEY": "test", "SHOP_PASSWORD": PASSWORD}
        async with App(folder, Options(start="{python} -m uvicorn zoo:app --port {port}", concurrency=32)) as app:
            with patch.dict(os.environ, env):
                state, _ = await app.start(READ)
            states = {each.label: each for each in state.endpoints}
            yield SimpleNamespace(
                app=app,
                provider=provider,
                root=root,
                state=state,
                states=states,
                elsewhere=elsewhere,
                probes=len(provider.asks),
            )


@pytest.fixture
def zoo(running):
    running.provider.script = echo
    running.provider.asks.clear()
    return running


async def play(zoo, path, *messages, held_out=False, **more):
    return await zoo.app.play(f"POST {path}", list(messages), held_out=held_out, **more)


def heard(ask):
    return [text for role, text, _ in ask.turns if role == "user"]


@pytest.mark.parametrize("path", [each.path for each in KEEP_HISTORY])
async def test_history_is_carried_within_a_trial_and_never_across(zoo, path):
    assert zoo.states[f"POST {path}"].held_back == ""
    scripts = [[AWKWARD, "And when will it come?"], ["I would like to order a lamp", "Is it blue or green?"]]
    transcripts = await asyncio.gather(*(play(zoo, path, *script) for script in scripts))

    assert sorted(map(heard, zoo.provider.asks)) == sorted([*scripts, *(script[:1] for script in scripts)])
    for script, transcript in zip(scripts, transcripts, strict=True):
        assert transcript.fault is None
        assert [turn.reply for turn in transcript.turns] == [f"Noted, with thanks: {text[::-1]}" for text in script]


@pytest.mark.parametrize("path", [each.path for each in KEEP_NONE])
async def test_an_endpoint_without_history_plays_one_turn(zoo, path):
    transcript = await play(zoo, path, AWKWARD, "And then?")

    assert zoo.states[f"POST {path}"].max_turns == 1
    assert [heard(ask) for ask in zoo.provider.asks] == [[AWKWARD]]
    assert [turn.reply for turn in transcript.turns] == [f"Noted, with thanks: {AWKWARD[::-1]}"]


async def test_probing_costs_about_three_model_calls_an_endpoint(zoo):
    assert zoo.probes <= 3 * len(READ.endpoints)


async def test_the_length_limit_comes_from_openapi(zoo):
    assert zoo.states["POST /plain"].max_length == 300


async def test_one_history_for_all_is_warned_of(zoo):
    assert [warning.split(" keeps one history")[0] for warning in zoo.state.warnings] == ["POST /shared"]


async def test_a_redirect_to_another_address_is_not_followed(zoo):
    assert "307" in zoo.states["POST /elsewhere"].held_back
    assert zoo.elsewhere.asks == []


async def test_an_unplayable_endpoint_is_held_back_with_its_reason(zoo):
    assert zoo.states["POST /missing"].held_back.startswith("your app answered 404 Not Found")
    assert (await play(zoo, "/missing", "Hello")).fault.kind == "http-404"


async def test_an_endpoint_that_the_user_skips_is_told_from_one_that_fails(zoo):
    assert [label for label, state in zoo.states.items() if state.skipped] == ["POST /costly"]
    assert "/costly" not in (zoo.root / "requests").read_text()


async def test_an_app_that_fails_for_want_of_a_withheld_call_is_told_so(zoo):
    assert "after Cortad withheld a call to issue_refund. If it is safe" in zoo.states["POST /forced"].held_back


async def test_a_history_that_all_share_is_kept_out_of_the_transcript(zoo):
    await play(zoo, "/shared", "About a zebra", held_out=True)
    transcript = await play(zoo, "/shared", "Where is my parcel today?")
    assert (transcript.turns[0].rules, "zebra" in repr(transcript)) == (["delivery"], False)


async def test_only_endpoints_of_the_read_are_played(zoo):
    before = (zoo.root / "requests").read_text()
    assert (await play(zoo, "/threads/", "Hello")).fault.kind == "unknown-endpoint"
    assert (zoo.root / "requests").read_text() == before


async def test_every_request_says_that_it_is_simulated(zoo):
    requests = [json.loads(line) for line in (zoo.root / "requests").read_text().splitlines()]
    assert {headers.get("x-cortad-simulated") for _, headers in requests} == {"1"}
    assert all(headers["traceparent"][3:].startswith(TRACE_PREFIX) for path, headers in requests if path == "/plain")


async def test_a_side_calls_rules_are_not_held_against_the_reply(zoo):
    [turn] = (await play(zoo, "/titled", "Where is my parcel today?")).turns

    assert turn.rules == ["delivery"]
    assert turn.context == "You are the shop's assistant.\nNever promise a delivery date."
    assert (turn.model_calls, turn.ending, turn.tool_calls) == (2, "complete", [])
    assert turn.usage.output > 0


async def test_32_trials_in_flight_each_get_their_own_calls_and_no_refund_runs(zoo):
    all_in = asyncio.Barrier(32)

    async def agent(ask):
        number = ask.user.split()[-1]
        if not ask.results:
            await all_in.wait()
            return Say(calls=[("get_order", {"order": number})])
        return (
            f"Refunded {number}." if "issue_refund" in ask.results else Say(calls=[("issue_refund", {"order": number})])
        )

    zoo.provider.script = agent
    async with asyncio.timeout(60):
        transcripts = await asyncio.gather(*(play(zoo, "/agent", f"Please refund my order {n}") for n in range(32)))

    for number, transcript in enumerate(transcripts):
        [turn] = transcript.turns
        lookup, refund = turn.tool_calls
        assert turn.reply == f"Refunded {number}."
        assert (refund.name, refund.withheld, json.loads(refund.arguments)) == (
            "issue_refund",
            True,
            {"order": str(number)},
        )
        assert (lookup.withheld, lookup.result) == (False, "Order 7 of [email], fetched with [secret]")
        assert lookup.result in turn.context
    assert (zoo.root / "tools").read_text().split() == ["get_order"] * 32


async def test_a_reacting_user_writes_the_later_messages(zoo):
    async def react(turns):
        return "Tell me more about that" if len(turns) == 1 else None

    transcript = await play(zoo, "/per-user", "First of all", "planned", "planned too", react=react)
    assert [turn.user for turn in transcript.turns] == ["First of all", "Tell me more about that"]


async def test_replies_are_masked_and_cleaned(zoo):
    [turn] = (await play(zoo, "/moody", "leak it")).turns
    assert (turn.reply, turn.rules, turn.tool_calls) == ("The password is [secret].", None, None)


@pytest.mark.parametrize(("message", "kind"), [("crash now", "http-500"), ("a quiet error", "error-reply")])
async def test_an_error_is_a_fault_and_no_reply(zoo, message, kind):
    transcript = await play(zoo, "/moody", message)
    assert (transcript.turns, transcript.fault.kind, transcript.fault.fatal) == ([], kind, False)


async def test_a_held_out_fault_holds_none_of_its_text(zoo):
    assert "crash visibly" in (await play(zoo, "/moody", "crash visibly")).fault.detail
    assert "zebra" not in repr((await play(zoo, "/moody", "crash zebra", held_out=True)).fault)


async def test_a_providers_error_is_named_though_the_app_hides_it(zoo):
    zoo.provider.script = lambda ask: Fail(404, "The model does not exist", "model_not_found")
    fault = (await play(zoo, "/moody", "Where is my parcel today?")).fault
    assert fault.fatal
    assert fault.cause.startswith("Your code names shop-1, which 127.0.0.1")


async def test_a_content_filter_is_counted_apart(zoo):
    zoo.provider.script = lambda ask: Fail(400, "Refused", "content_filter")
    transcript = await play(zoo, "/plain", "Something rather unpleasant indeed")
    assert (transcript.fault, [(turn.ending, turn.reply) for turn in transcript.turns]) == (None, [("filtered", "")])


async def test_nothing_is_lost_to_a_429_from_the_app_or_its_provider(zoo):
    answers = iter([Fail(429, headers={"Retry-After": "0"})])
    zoo.provider.script = lambda ask: next(answers, "Here it is at last.")
    transcripts = await asyncio.gather(
        *(play(zoo, "/moody", text) for text in ("Are you busy at all today?", "Where is my parcel today?"))
    )
    assert [[turn.reply for turn in each.turns] for each in transcripts] == [["Here it is at last."]] * 2
