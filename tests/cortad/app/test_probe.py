"""Probing apps that refuse, crash or only ever fail."""

import shutil

import pytest
from msgspec.structs import replace

from cortad.app import App, AppFault
from cortad.config import Options
from cortad.schema.read import Read, RequestField, Tool
from tests.support.apps import RULE, TINY_READ, endpoint, install, rewrite
from tests.support.provider import Fail

SCRIPT = ["Where is my parcel?", "And when will it come?"]


async def heard_by(provider, folder, start, read):
    async with App(folder, Options(start=start)) as app:
        await app.start(read)
        transcript = await app.play(read.endpoints[0].label, SCRIPT, held_out=False)
    assert [turn.reply for turn in transcript.turns] == [f"Noted, with thanks: {text[::-1]}" for text in SCRIPT]
    return [text for role, text, _ in provider.asks[-1].turns if role == "user"]


async def test_django_is_given_a_csrf_token_and_its_session_cookie(tmp_path, provider):
    read = Read(endpoints=[endpoint("/chat/", RequestField(name="message", place="form"), framework="django")])
    start = "{python} shop_site.py runserver {port} --noreload"
    assert await heard_by(provider, install("shop_site.py", tmp_path, provider), start, read) == SCRIPT


@pytest.mark.skipif(not shutil.which("node"), reason="Needs Node.js.")
async def test_an_app_that_a_wrong_guess_crashes_is_started_again(tmp_path, provider):
    read = Read(endpoints=[endpoint("/chat", "messages", framework="express")])
    assert await heard_by(provider, install("brittle.mjs", tmp_path, provider), "node brittle.mjs", read) == SCRIPT


@pytest.mark.parametrize(
    ("answer", "cause", "remedy"),
    [
        ('self.answer(500, {"error": "OPENAI_API_KEY is not set"})', "500 Internal Server Error", "Set the variable"),
        ('self.answer(200, {"error": "no such table: chats"})', "(no such table: chats)", "Apply its database"),
        ('self.answer(200, {"reply": "Sorry, something went wrong."})', "(Sorry, something went wrong)", "Fix the"),
        ('self.answer(422, {"error": "Send a signed URL"})', "(Send a signed URL)", "Correct the request"),
        ("print('TypeError: no shop') or os._exit(1)", "crashed on a greeting at POST /chat (TypeError: no", "Fix"),
    ],
)
async def test_an_app_that_answers_only_errors_is_told_why(tiny, answer, cause, remedy):
    rewrite(tiny, 'print("heard", text)', f"return {answer}")
    rewrite(tiny, 'json.loads(body)["message"]', "body")
    async with App(tiny, Options()) as app:
        with pytest.raises(AppFault) as raised:
            await app.start(TINY_READ)
    fault = raised.value.fault
    assert (cause in fault.cause, fault.remedy.startswith(remedy), fault.fatal) == (True, True, True), fault


async def test_a_bad_key_is_named_after_one_call_though_the_app_hangs_up(tiny, provider):
    provider.script = lambda ask: Fail(401, "Incorrect API key provided", "invalid_api_key")
    async with App(tiny, Options()) as app:
        with pytest.raises(AppFault, match="refused your app's API key"):
            await app.start(TINY_READ)
    assert len(provider.asks) == 1


async def test_one_failure_by_chance_holds_nothing_back(tiny, provider):
    answers = iter([Fail(500)])
    provider.script = lambda ask: next(answers, "Here it is.")
    async with App(tiny, Options()) as app:
        assert (await app.start(TINY_READ))[0].endpoints[0].held_back == ""


async def test_an_endpoint_that_drops_the_users_words_is_not_played(tiny):
    rewrite(tiny, '"content": text}', '"content": text[:12]}')
    async with App(tiny, Options()) as app:
        with pytest.raises(AppFault, match="was seen to carry the user's words to the model"):
            await app.start(TINY_READ)


async def test_tools_that_act_hold_back_an_endpoint_whose_calls_go_round_the_tap(tiny, provider):
    rewrite(tiny, "os.environ['OPENAI_BASE_URL']", "Path('.env').read_text().strip().partition('=')[2]")
    read = Read(endpoints=[endpoint("/chat", "message", tools=["refund"])], tools=[Tool(name="refund")])
    async with App(tiny, Options()) as app:
        with pytest.raises(AppFault, match=r"go round Cortad's tap.*cannot keep refund from acting"):
            await app.start(read)
        assert (await app.play("POST /chat", ["Refund me"], held_out=False)).turns == []
    assert len(provider.asks) == 2, "the two greetings"


async def test_it_warns_when_the_prompt_holds_none_of_the_endpoints_rules(tiny):
    read = Read(rules=[replace(RULE, endpoints=["POST /chat"])], endpoints=TINY_READ.endpoints)
    async with App(tiny, Options()) as app:
        assert (await app.start(read))[0].warnings == []
        rewrite(tiny, RULE.text, "Be helpful.")
        assert (await app.start(read))[0].warnings[0].startswith("None of the rules of POST /chat was in the prompt")


async def test_it_warns_of_a_withheld_tool_that_the_source_did_not_show(tiny):
    rewrite(tiny, '"model": "shop-1"', '"tools": [{"type": "function", "function": {"name": "web_lookup"}}]')
    async with App(tiny, Options()) as app:
        assert "did not find in the source, and withholds: web_lookup." in (await app.start(TINY_READ))[0].warnings[0]


async def test_the_route_that_makes_a_thread_is_found_in_the_source(tiny):
    threads = """if self.path == "/start":
            return self.answer(201, {"thread_id": "made"})
        if json.loads(body).get("thread_id") != "made":
            return self.answer(404, {"error": "No such thread"})
        text = """
    rewrite(tiny, "text = ", threads)
    async with App(tiny, Options()) as app:
        await app.start(Read(endpoints=[endpoint("/chat", "message", "thread_id", file="tiny.py", framework="wsgi")]))
        assert (await app.play("POST /chat", ["abc"], held_out=False)).turns[0].reply.endswith("cba")


async def test_cortad_toml_gives_a_request_that_no_guess_would_find(tiny, provider):
    rewrite(tiny, '(body)["message"]', '(body)["a"]["b"]')
    with (tiny / "cortad.toml").open("a") as config:
        config.write('[endpoints."POST /chat"]\njson = { a = { b = "{message}" } }\nmax_turns = 1\n')
    async with App(tiny, Options()) as app:
        await app.start(TINY_READ)
        await app.play("POST /chat", SCRIPT, held_out=False, whole=True)
    assert [ask.user for ask in provider.asks[1:]] == SCRIPT
