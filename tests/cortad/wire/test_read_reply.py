import asyncio
import json

import pytest
from aiohttp.test_utils import RawTestServer
from hypothesis import given, settings
from hypothesis import strategies as st

from cortad.app.browser import Browser, open_session
from cortad.app.pace import Pace
from cortad.wire import read_reply
from tests.support.replies import JSON, PLAIN, REPLIES, SENT, SSE, TEXT, USER, dribble, dump, each, lines, splits, sse


def read(body, content_type=JSON, **options):
    return read_reply(
        (body if isinstance(body, str) else dump(body)).encode(), content_type, **{"sent": SENT, **options}
    )


async def fetched(pieces, content_type):
    """What a trial's browser gets from an app that sends these pieces one by one."""
    async with (
        RawTestServer(lambda request: dribble(request, pieces, content_type)) as server,
        open_session() as session,
    ):
        return await Browser(session, server.make_url(""), Pace(1, None), 60).send("GET", "/", {}, {})


@pytest.mark.parametrize("name", REPLIES)
@settings(derandomize=True, max_examples=3, deadline=None)
@given(data=st.data())
def test_every_format_reads_the_same_wherever_its_bytes_split(name, data):
    content_type, text = REPLIES[name]
    response = asyncio.run(fetched(data.draw(splits(text.encode())), content_type))
    for expected in (None, TEXT, "What a side call said"):
        reply = read_reply(response.body, response.content_type, sent=SENT, expected=expected)
        assert (reply.text, reply.error) == (TEXT, "")


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        ({"error": "No key"}, JSON),
        ({"error": {"message": "No key"}, "reply": "Sorry"}, JSON),
        ({"success": False, "message": "No key"}, JSON),
        ({"data": {"status": "error", "detail": "No key"}}, JSON),
        ({"response": "Error: No key"}, JSON),
        (sse({"type": "text-delta", "delta": "It"}, {"type": "error", "errorText": "No key"}), SSE),
        (sse({"type": "RUN_STARTED"}, {"type": "RUN_ERROR", "message": "No key"}), SSE),
        (sse({"type": "response.failed", "response": {"error": {"message": "No key"}}}), SSE),
        (sse({"status": "error", "message": "No key"}), SSE),
        ("event: error\ndata: No key\n\n", SSE),
        ("data: It\n\ndata: [ERROR] No key\n\n", SSE),
        (lines({"delta": "It"}, {"error": "No key"}), JSON),
        ('0:"It"\n3:"No key"\n', PLAIN),
        ('<p class="error">No key</p>', "text/html"),
    ],
)
def test_an_error_under_status_200_is_an_error(body, content_type):
    assert read(body, content_type).error.endswith("No key")


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        ("", JSON),
        ({"reply": "", "message": "OK"}, JSON),
        ({"answer": None, "sources": ["a"]}, JSON),
        ({"id": 7, "status": "queued"}, JSON),
        ({"message": SENT}, JSON),
        ([{"role": "assistant", "content": "Welcome"}, USER], JSON),
        (sse({"type": "start-step"}, {"type": "reasoning-delta", "delta": "Hm"}), SSE),
        (SENT, PLAIN),
    ],
)
def test_an_empty_reply_is_empty(body, content_type):
    reply = read(body, content_type)
    assert (reply.text, reply.error) == ("", "")


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        ({"result": "success", "message": TEXT}, JSON),
        ({"response": "ok", "advice": TEXT}, JSON),
        ({"type": "tool_answer", "role": "customer", "reply": TEXT}, JSON),
        ({"reply": TEXT, "data": {"order": 7, "status": "failed"}}, JSON),
        (sse(*each(lambda chunk: {"t": chunk}), {"done": True}), SSE),
        (sse({"message": "Starting"}, *each(lambda chunk: ("token", {"v": chunk, "lang": "e"}))), SSE),
        (sse(*each(lambda chunk: {"token": chunk})) + "event: close\ndata: DONE\n\n", SSE),
        (sse(*each(lambda chunk: {"token": chunk}), {"done": True, "message": "Stream complete"}), SSE),
        (sse({"message": TEXT}, ("done", {"text": "Bye"})), SSE),
        (lines({"event": "accepted", "message": "Queued"}, *each(lambda chunk: {"value": chunk})), JSON),
        (
            lines(*each(lambda chunk: {"message": chunk}), {"note": "The stream has come to its end, and is closed"}),
            JSON,
        ),
    ],
)
def test_an_apps_own_keys_and_remarks_do_not_hide_its_reply(body, content_type):
    reply = read(body, content_type)
    assert (reply.text, reply.error) == (TEXT, "")


def test_a_models_json_stays_json():
    answer = {"answer": "No", "error": "card declined"}
    for body in (answer, {"result": answer, "id": 1}, {"reply": json.dumps(answer)}):
        reply = read(body, expected=json.dumps(answer, indent=2))
        assert (json.loads(reply.text), reply.error) == (answer, "")
    assert json.loads(read({"mood": "sad", "score": 2}).text) == {"mood": "sad", "score": 2}


def test_what_the_model_said_only_settles_doubts():
    assert read({"reply": "I cannot say.", "draft": "Secret"}, expected="Secret").text == "I cannot say."
    assert read({"data": [{"text": "A source"}], "message": "Hail!"}, expected="Hail!").text == "Hail!"
    assert read(sse(("result", {"text": "Ha"}), ("result", {"text": "il!"})), SSE, expected="Hail!").text == "Hail!"
    assert read({"npc": "Hail!", "mood": "calm"}, expected="Hail!").text == "Hail!"
    assert read({"reply": "TypeError: a bad type."}, expected="TypeError: a bad type.").error == ""
    assert read({"reply": "Hi"}, sent="Hi", expected="Hi").text == "Hi"
    assert read(sse({"token": "1"}, {"token": "12"}), SSE, expected="112").text == "112"


def test_the_rest_of_a_page_is_no_part_of_the_reply():
    page = "<h1>Shop</h1><form><ol><li>It&#39;s <b>late</b></li></ol></form><footer>Terms</footer>"
    assert read(page, "text/html", expected="1. It's **late**").text == "1. It's **late**"
    assert read("<p>I cannot say.</p>", "text/html", expected="Secret").text == "I cannot say."


def test_tokens_that_look_like_something_else_are_text():
    assert read("data: 4\n\ndata: 2\n\ndata:  is \n\ndata: true\n\ndata: [1]\n\n", SSE).text == "42 is true[1]"
    assert read(sse({"token": "ha"}, {"token": "ha"}), SSE).text == "haha"
    assert read(sse({"token": "yes"}, {"token": ", sure"}), SSE, sent="yes").text == "yes, sure"
    assert read("data: is the plural of datum.", PLAIN).text == "data: is the plural of datum."


@pytest.mark.parametrize("name", ["ag-ui", "chatkit", "vercel-data", "custom-sse"])
def test_a_stream_hands_back_its_thread(name):
    assert read(*reversed(REPLIES[name])).ids["thread_id"] == "t1"


def test_it_surfaces_ids():
    assert read({"id": 7, "conversationId": "c", "session": {"id": "s"}}).ids == {
        "id": "7",
        "conversation_id": "c",
        "session_id": "s",
    }
    assert read(*reversed(REPLIES["responses-stream"])).ids["response_id"] == "resp_1"


def test_it_decodes_and_cleans_text():
    assert read_reply("café".encode("latin-1"), "text/plain; charset=ISO-8859-1", sent="").text == "café"
    assert read('\ufeff{"reply": "a\\u0000b"}').text == "ab"
    assert read('data: {"token": "\\ud83d"}\n\ndata: {"token": "\\ude00"}\n\n', SSE).text == "😀"
    assert read("[" * 100_000).error.startswith("The reply cannot be read")


KEYS = st.sampled_from(["type", "role", "content", "messages", "error", "id", "messageId", "data", "choices", "status"])
LEAVES = st.none() | st.booleans() | st.integers() | st.sampled_from(["", "user", "ai", "text-delta", "updates", SENT])
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4))


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.lists(VALUES, min_size=1, max_size=3))
def test_any_json_gives_a_reply(values):
    for body, content_type in ((dump(values[0]), JSON), (sse(*values), SSE), (lines(*values), PLAIN)):
        reply = read(body, content_type)
        assert reply.format


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        ("é", "text/plain; charset=idna"),
        ("é", "text/plain; charset=no-such"),
        ("<p><![x[", "text/html"),
        (f"<p>&#{'9' * 5000};", "text/html"),
    ],
    ids=["a codec of names", "no codec", "a marked section", "a huge character"],
)
def test_a_body_that_cannot_be_read_is_an_error_and_not_a_crash(body, content_type):
    assert read(body, content_type).error.startswith("The reply cannot be read")


def test_text_after_the_last_tag_is_kept():
    assert read("<p>Ask in our Q&A", "text/html").text == "Ask in our Q&A"
