"""The lines that users paste, run in their frameworks."""

import asyncio
import json
import shutil
import subprocess
import textwrap
import threading
from datetime import date
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from django.http import HttpResponse
from django.test import RequestFactory
from msgspec.structs import replace

from cortad import simulated
from cortad.program.syntax import parse
from cortad.schema.read import Endpoint
from field.snippets import snippet_for
from tests.field.production import EMOJI, talk
from tests.support.runs import read_of
from tests.support.site import until

MESSAGES = talk("", "Hi", EMOJI)["messages"]


def handler_of(framework, head, tail):
    """A function that is `head`, the pasted lines and `tail`."""
    snippet, scope = snippet_for(read_of(), framework), {"conversation_id": 7, "messages": MESSAGES}
    exec(f"{snippet.sender}\n{head}\n{textwrap.indent(snippet.handler, '    ')}\n    {tail}", scope)
    return scope["handle"]


def in_flask(headers, replied):
    from flask import Flask

    app = Flask("shop")
    head = "from flask import make_response, request\ndef handle():\n    response = make_response('Reply')"
    app.post("/")(handler_of("flask", head, "return response"))
    with app.test_client().post("/", headers=headers) as response:
        replied(response.text)


def in_django(headers, replied):
    handle = handler_of("django", "def handle(request, response):", "return response")
    response = handle(RequestFactory().post("/", headers=headers), HttpResponse("Reply"))
    replied(response.text)
    with patch("django.http.response.signals"):  # They would close the test's own database connection.
        response.close()


def in_fastapi(headers, replied):
    from fastapi import FastAPI

    app = FastAPI()
    head = "from fastapi import BackgroundTasks, Request\ndef handle(request: Request, background: BackgroundTasks):"
    app.post("/")(handler_of("fastapi", head, "return 'Reply'"))

    async def send(message):
        if message["type"] == "http.response.body":
            replied(json.loads(message["body"]))

    sent = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
    asyncio.run(app({"type": "http", "method": "POST", "path": "/", "query_string": b"", "headers": sent}, None, send))


def in_python(headers, replied):
    request = SimpleNamespace(headers={name.lower(): value for name, value in headers.items()})
    replied("Reply")
    handler_of("python", "def handle(request):", "return")(request)


def in_node(framework):
    def run(headers, replied, folder):
        """The host here freezes, by exiting, as soon as what it was asked to wait for is done."""
        if not shutil.which("node"):
            pytest.skip("Needs Node.")
        snippet = snippet_for(read_of(), framework)
        (folder / "node_modules/next").mkdir(parents=True, exist_ok=True)
        (folder / "node_modules/next/server").write_text("exports.after = (task) => globalThis.later.push(task);")
        (folder / "app.mjs").write_text(f"""
            const later = globalThis.later = [], context = {{ waitUntil: (sending) => later.push(() => sending) }};
            const headers = {json.dumps({name.lower(): value for name, value in headers.items()})};
            const req = {{ headers }}, request = {{ headers: new Headers(headers) }};
            const conversationId = 7, messages = {json.dumps(MESSAGES)};
            {snippet.sender}
            function handle() {{
                {snippet.handler}
                {"context.waitUntil(sending);" if framework == "express" else ""}
            }}
            handle();
            console.log("Reply");
            await Promise.all(later.map((task) => task()));
            process.exit(0);
        """)
        with subprocess.Popen(["node", "app.mjs"], cwd=folder, stdout=subprocess.PIPE, text=True) as node:
            replied(node.stdout.readline().strip())
        assert node.returncode == 0

    return run


@pytest.fixture(params=["flask", "django", "fastapi", "python", "next", "express", "node"])
def reply(request, tmp_path, receiver, settings, monkeypatch):
    """Serve a request on a serverless host. Gives the reply, and how many posts had reached Cortad before it."""
    settings.SITE_URL = receiver.url
    monkeypatch.setenv("CORTAD_INGEST_KEY", "the-key")
    monkeypatch.setenv("VERCEL", "1")
    python = {"flask": in_flask, "django": in_django, "fastapi": in_fastapi, "python": in_python}.get(request.param)

    def serve(**headers):
        seen = []

        def replied(text):
            seen.append((text, len(receiver.requests)))
            receiver.open.set()

        receiver.open.clear()
        python(headers, replied) if python else in_node(request.param)(headers, replied, tmp_path)
        return seen[0]

    return serve


def test_the_lines_send_after_the_reply_and_never_break_it(reply, receiver, production):
    assert reply(**{simulated.HEADER: "1"}) == ("Reply", 0) and not receiver.requests

    receiver.statuses = [503]
    assert reply() == ("Reply", 0)
    ((headers, body),) = receiver.requests
    assert headers["Authorization"] == "Bearer the-key"
    production.post(*json.loads(body)["conversations"])
    assert production.broken() == {"rule:no-emoji": 1}


def test_on_a_server_no_worker_waits_for_a_site_that_hangs(receiver, settings, monkeypatch):
    settings.SITE_URL = receiver.url
    monkeypatch.setenv("CORTAD_INGEST_KEY", "the-key")
    receiver.open.clear()
    before = set(threading.enumerate())
    in_flask({}, lambda text: None)
    assert any(thread.name.endswith("(send)") for thread in set(threading.enumerate()) - before)
    receiver.open.set()
    assert until(lambda: receiver.requests)


@pytest.mark.parametrize(
    ("framework", "file", "title"),
    [
        ("flask", "app.py", "Flask"),
        ("nextjs", "route.ts", "Next.js"),
        ("nextjs", "src/pages/api/chat.ts", "Express"),
        ("hono", "a.js", "JavaScript"),
        ("", "a.py", "Python"),
    ],
)
def test_the_tool_gives_the_lines_for_the_framework_that_was_read(production, framework, file, title):
    endpoint = Endpoint(method="POST", path="/chat", file=file, line=4, framework=framework)
    production.has_rules(replace(read_of(), endpoints=[Endpoint(method="GET", path="/other"), endpoint]))
    text = production.tool("field_connect")["text"]
    assert text.startswith("Production is not connected.\n") and "production needs a server that it can reach" in text
    assert f"The lines for {title}, whose reply is sent at {file}:4:" in text and '"POST /chat"' in text


@pytest.mark.parametrize("framework", ["next", "express", "node"])
@pytest.mark.parametrize(("file", "typed"), [("route.ts", True), ("route.js", False)])
def test_only_typescript_gets_the_types_that_its_strict_build_asks_for(framework, file, typed):
    read = replace(read_of(), endpoints=[Endpoint(method="POST", path="/chat", file=file)])
    code = snippet_for(read, framework).code
    assert ("(headers: object, conversationId: unknown, messages: unknown)" in code) == typed
    assert not parse(code, file[-3:]).has_error


def test_a_message_may_hold_objects_and_times(receiver, settings, monkeypatch):
    settings.SITE_URL = receiver.url
    monkeypatch.setenv("CORTAD_INGEST_KEY", "the-key")
    scope = {}
    exec(snippet_for(None, "python").sender, scope)
    scope["send_to_cortad"]({}, 7, [SimpleNamespace(role="user", content="Hi", at=date(2026, 3, 25))])
    ((_, body),) = until(lambda: receiver.requests)
    assert json.loads(body)["conversations"][0]["messages"] == [{"role": "user", "content": "Hi", "at": "2026-03-25"}]


def test_a_public_site_gives_the_three_steps_straight_away(production, settings):
    settings.SITE_URL = "https://cortad.example.com"
    lines = production.tool("field_connect")["text"].splitlines()
    assert lines[1].startswith("1. The owner creates the key at https://cortad.example.com/lab#field; it is shown once")
