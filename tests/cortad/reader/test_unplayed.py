"""A user whose chat is no endpoint is told why, and what to do."""

import pytest
from click.testing import CliRunner

from cortad.app.faults import no_endpoints
from cortad.cli import main
from tests.support.sources import RULE, labels, read_files, write

ASK_PY = f"""from openai import OpenAI
def ask(text, rule="{RULE}"):
    return OpenAI().responses.create(instructions=rule, input=text)
"""
ASK_TS = f"""import {{ generateText }} from 'ai';
export const ask = (prompt) => generateText({{ system: '{RULE}', prompt }});
"""
FASTAPI = "from fastapi import FastAPI\nfrom bot import ask\napp = FastAPI()\n"
QUEUED = {
    "bot.py": ASK_PY,
    "app.py": f"""{FASTAPI}
@app.post("/signup")
def signup(name: str): ...
@app.post("/chat")
def chat(text: str):
    return queue.send_task("answer", text).get()
""",
}
CHANNELS = {
    "fastapi": ("a WebSocket handler", "app.py:5", f"{FASTAPI}@app.websocket('/ws')\nasync def talk(ws):\n  ask(ws)"),
    "channels": (
        "a WebSocket handler",
        "app.py:3",
        "from bot import ask\nclass Chat(AsyncWebsocketConsumer):\n  def receive(self, text):\n    ask(text)",
    ),
    "socket.io": (
        "a WebSocket handler",
        "app.ts:3",
        "import { ask } from './bot';\nexport function listen(io) {\n"
        "  io.on('connection', (socket) => socket.on('chat', (text) => ask(text)));\n}",
    ),
    "nest": (
        "a WebSocket handler",
        "app.ts:4",
        "import { ask } from './bot';\nclass Gateway {\n  @SubscribeMessage('chat')\n  talk(text) { ask(text); }\n}",
    ),
    "strawberry": (
        "a GraphQL resolver",
        "app.py:5",
        "import strawberry\nfrom bot import ask\nclass M:\n  @strawberry.mutation\n  def talk(self, t):\n    ask(t)",
    ),
    "apollo": (
        "a GraphQL resolver",
        "app.ts:2",
        "import { ask } from './bot';\nexport const resolvers = { Mutation: { talk: (_, { text }) => ask(text) } };",
    ),
    "next": (
        "a server action",
        "app.ts:3",
        "// Chat.\n'use server';import { ask } from './bot';\nexport async function talk(text) { return ask(text); }",
    ),
}


@pytest.mark.parametrize(("channel", "place", "code"), CHANNELS.values(), ids=CHANNELS)
def test_a_way_in_that_cannot_be_played_is_named_at_its_line(tmp_path, channel, place, code):
    bot = {"bot.py": ASK_PY} if ".py" in place else {"bot.ts": ASK_TS}
    read = read_files(tmp_path, bot | {place.partition(":")[0]: code})
    assert (read.endpoints, [rule.text for rule in read.rules]) == ([], [RULE])
    [sentence] = read.unplayed
    assert sentence.startswith(f"The model is called from {channel} at {place}. Cortad plays only HTTP routes")


@pytest.mark.parametrize(("call", "told"), [("ask(ws)", 0), ("ask(ws, 'Always answer in French.')", 1)])
def test_beside_an_endpoint_a_websocket_is_named_only_for_a_prompt_of_its_own(tmp_path, call, told):
    code = f"{FASTAPI}@app.post('/chat')\ndef chat(text): ask(text)\n@app.websocket('/ws')\ndef talk(ws): {call}"
    read = read_files(tmp_path, {"bot.py": ASK_PY, "app.py": code})
    assert (labels(read), len(read.unplayed)) == (["POST /chat"], told)


@pytest.mark.parametrize(
    ("files", "start"),
    [
        ({"notes.txt": ""}, "There is no Python, JavaScript or TypeScript here. Run Cortad in"),
        ({"app.py": "print(1)"}, "No call to a model was found in this source. Run Cortad in"),
        ({"main.go": "", "page.js": ""}, "Much of this app is in Go,"),
        (
            {"app.py": f"{ASK_PY}import streamlit as st\nask(st.chat_input())"},
            "The model is called at app.py:3, in a Streamlit page.",
        ),
    ],
)
def test_the_command_and_a_run_both_say_why_there_is_no_endpoint(tmp_path, files, start):
    lines = CliRunner().invoke(main, ["read", str(write(tmp_path, files))]).stdout.splitlines()
    assert lines[lines.index("Endpoints (0): none.") + 1].startswith(f"  {start}")
    assert no_endpoints(read_files(tmp_path, files)).fault.remedy.startswith(start)


def test_a_route_behind_a_queue_is_suggested_and_can_be_named(tmp_path):
    [sentence] = read_files(tmp_path, QUEUED).unplayed
    assert "called at bot.py:3, and no route could be followed to it" in sentence
    assert "It may be POST /chat." in sentence
    read = read_files(tmp_path, {"cortad.toml": '[endpoints."POST /chat"]'})
    [endpoint] = read.endpoints
    assert (endpoint.label, endpoint.file, endpoint.line, read.unplayed) == ("POST /chat", "app.py", 7, [])
    assert [field.name for field in endpoint.fields] == ["text"]


@pytest.mark.parametrize(
    ("files", "settings", "expected"),
    [
        ({"bot.py": ASK_PY}, '[endpoints."POST /unseen"]', ["POST /unseen"]),
        (QUEUED, '[endpoints."POST /chat"]\nskip = true', []),
        ({"app.py": "print(1)"}, '[endpoints."POST /chat"]', []),
        (
            {"bot.py": ASK_PY, "app.py": f"{FASTAPI}@app.post('/chat')\ndef chat(text): ask(text)"},
            '[endpoints."POST /chat"]\n[endpoints."POST /chta"]',
            ["POST /chat"],
        ),
    ],
    ids=["unseen route", "skipped", "no model call", "misspelt"],
)
def test_which_named_routes_become_endpoints(tmp_path, files, settings, expected):
    assert labels(read_files(tmp_path, files | {"cortad.toml": settings})) == expected


def test_a_named_route_is_taken_to_have_every_tool_of_the_app(tmp_path):
    files = {"bot.py": ASK_PY.replace("input=text", "tools=[{'name': 'refund'}]")}
    read = read_files(tmp_path, QUEUED | files | {"cortad.toml": '[endpoints."POST /chat"]'})
    assert [endpoint.tools for endpoint in read.endpoints] == [["refund"]]
