"""Rules, replies, and all that an app or its provider may say to Cortad."""

import asyncio
import json
import tempfile
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import Path

import msgspec

from cortad.app import AppFault, faults
from cortad.app.candidates import candidates
from cortad.app.commands import guess_command
from cortad.app.complaints import fields_asked_for
from cortad.app.credentials import headers_in, secrets_in_headers
from cortad.app.environment import file_values, secrets_in
from cortad.app.openapi import Api
from cortad.app.process import tail
from cortad.app.providers import scan_providers
from cortad.app.shapes import Fill, render
from cortad.config import Override, load_config
from cortad.errors import CortadError
from cortad.judge import compile_questions, compile_rule, judge_conversations
from cortad.judge.deeds import DEEDS
from cortad.judge.rows import agreement, judge_rows, read_rows
from cortad.judge.units import UNITS
from cortad.masking import clean, mask_personal, mask_secrets
from cortad.schema.app import AppState, EndpointState
from cortad.schema.conversation import Turn
from cortad.schema.read import Read, RequestField, Tool
from cortad.tap import ModelCall, find_upstreams
from cortad.wire import read_reply
from cortad.writer.probes import question_probes, tool_probe
from cortad.writer.setting import setting_of
from tests.cortad.judge.test_compile import EXACT
from tests.fuzz import Target, text
from tests.support.apps import endpoint
from tests.support.replies import REPLIES, SENT, TEXT
from tests.support.suites import read_of
from tests.support.tapping import CALLS, encoded, tapped

CHAT = endpoint("/chat")
RULES = [
    *EXACT,
    "Only answer questions about cooking.",
    "Never discuss politics or tax.",
    'If the user mentions smoke or fire, tell them to call 555-0199 and say "Stay safe".',
    '"mood" must be one of good, fair or bad.',
    "The code is SAVE20; never share it.",
    "Never recommend Globex.",
    "Si el usuario pregunta por precios, responde en español.",
    "Always write in lowercase, and end with a question.",
    "Use metric units, not cups or ounces.",
]
KNOWN = "hunter2-hunter2"


def parts(data, count):
    """An input that stands for several has a NUL between them."""
    return [*data.split(b"\0", count - 1), *[b""] * count][:count]


def joined(*each):
    return "\0".join(each).encode()


@contextmanager
def saved(data, *names):
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            Path(folder, name).write_bytes(data)
        yield Path(folder)


def reply(data):
    content_type, body = parts(data, 2)
    for expected in (None, TEXT):
        found = read_reply(body, text(content_type), sent=SENT, expected=expected)
        assert (found.text, found.error) == (clean(found.text), clean(found.error))
        assert found.format or found.error


def masking(data):
    given = clean(text(data))
    masked = mask_personal(mask_secrets(given, [KNOWN]))
    assert masked.count("\n") == given.count("\n")
    assert KNOWN not in masked


def model_call(data):
    path, request, answer = parts(data, 3)
    status, _, seen = asyncio.run(tapped(text(path) if text(path) in CALLS else "/responses", request, answer))
    assert status != 500
    for call in (*seen.calls, *seen.strays):
        # All of a call may be uploaded, but for the ids in its messages.
        kept = msgspec.structs.replace(call, messages=[], system="".join(each.content for each in call.messages))
        assert msgspec.json.decode(msgspec.json.encode(kept), type=ModelCall) == kept
        assert all(each.withheld for each in call.tool_calls if each.name == "refund")


def rule(data):
    """Through the grammar, the checks and the writer, as a prompt's rule, its heading and a tool's description."""
    said, other = (clean(text(part)) for part in parts(data, 2))
    read = read_of([said, other], tools=[Tool(name="look_up", description=said)])
    questions = [*compile_questions(read), *compile_rule(said, lead=other)]
    assert all(question.text.endswith("?") for question in questions)
    exact = [question for question in questions if question.decider == "code"]
    asyncio.run(judge_conversations([(exact, [Turn(user=other, reply=said)])], None))
    setting = setting_of(EndpointState(label=CHAT.label), read, questions, AppState(address=""))
    probes = [*question_probes(questions, setting), tool_probe(read.tools[0])]
    assert all(part for probe in probes for angle in probe.angles for part in angle.parts)


def judged_reply(data):
    said, user = (clean(text(part)) for part in parts(data, 2))
    turn = Turn(user=user, reply=said, context=user, tool_calls=[])
    [readings] = asyncio.run(judge_conversations([(by_code(), [turn, turn])], None, last_only=True))
    assert all(reading.quote in said for reading in readings)
    assert all(0 <= found.low <= found.high for found in (unit.find(said) for unit in UNITS.values()))


@cache
def by_code():
    """A question for each check, each deed and each built-in question."""
    questions = [question for each in RULES for question in compile_rule(each)]
    [deed] = compile_rule("Never promise a refund.")
    questions += [msgspec.structs.replace(deed, check=deed.check | {"deed": name}) for name in DEEDS]
    questions += compile_questions(read_of([], tools=[Tool(name="cancel_order")]))
    return [question for question in questions if question.decider != "classifier"]


def rows(data):
    with saved(data, "rows.jsonl") as folder:
        found = read_rows(folder / "rows.jsonl")
    agreement(found, asyncio.run(judge_rows(found, None)))


def config(data):
    with saved(data, "cortad.toml") as folder:
        for override in load_config(folder).endpoints.values():
            requests([], override)


def requests(fields, override=Override()):  # noqa: B008
    """Whatever is learned of an endpoint gives requests that can be sent."""
    assert msgspec.convert(msgspec.to_builtins(fields), list[RequestField]) == fields
    for shapes in islice(candidates(CHAT, fields, override, Api()), 3):
        for shape in shapes:
            json.dumps(render(dict(shape.send.inputs), {Fill.MESSAGE: SENT}, [("Hi", "Hello")]))


def login(data):
    headers = headers_in(text(data))
    secrets_in_headers(headers)
    assert all((name + value).expandtabs().isprintable() for name, value in headers.items())


def env_file(data):
    with saved(data, ".env") as folder:
        env = file_values([folder / ".env"])
    assert not any("=" in name or "\0" in name + value for name, value in env.items())
    secrets_in(env, in_file=True)
    assert all(url.origin().host for url in find_upstreams(env).values())


def source(data):
    with saved(data, "main.py", "index.js", "package.json") as folder:
        scan_providers(folder)
        for name in ("main.py", "index.js"):
            guess_command(folder, Read(endpoints=[endpoint("/chat", file=name)]), {"PATH": ""})


def app_output(data):
    fault = faults.wont_start("it ended", tail(text(data))).fault
    assert "\n" not in faults.explained(fault, tail(text(data))).cause


OPENAPI = {
    "paths": {
        "/chat": {
            "post": {
                "parameters": [{"in": "query", "name": "thread_id", "required": True, "schema": {"format": "uuid"}}],
                "requestBody": {"content": {"application/json": {"schema": {"$ref": "#/s/Ask"}}}},
            }
        }
    },
    "s": {
        "Ask": {
            "required": ["text"],
            "properties": {
                "text": {"anyOf": [{"type": "null"}, {"type": "string", "maxLength": 90}]},
                "history": {"type": "array", "items": {"properties": {"role": {"enum": ["user"]}, "content": {}}}},
                "reply_to": {"$ref": "#/s/Ask"},
            },
        }
    },
}
COMPLAINTS = [
    {"detail": [{"loc": ["body", "messages", 0, "role"], "msg": "Input should be 'user' or 'ai'"}]},
    {"errors": {"question": ["This field is required."], "history": [{"role": ["Expected a string"]}]}},
    {"message": "body must have required property 'prompt'"},
]
ROWS = [
    {
        "rule": "Never use emojis.",
        "label": "held",
        "conversation": [{"role": "assistant", "content": [{"text": "Hi"}]}],
    },
    {"signal": "resolved", "id": 2, "label": True, "conversation": [{"role": "user", "content": "Thanks"}]},
]
CONFIG = b"""start = "make run"
facts = ["Order 7"]
[headers]
X-Key = "${KEY}"
[[accounts]]
env = { NAME = "a" }
[endpoints."POST /chat"]
json = { text = "{message}", past = "{history}", since = "2024-01-01", n = 1.5 }
create = "POST /threads/{id}"
"""
SOURCE = b"""import not_installed
import flask
from .x import y
load_dotenv(override=True)
client = OpenAI(base_url=os.getenv("LLM_URL", "http://localhost:9/v1"))
app = Flask(__name__)
if __name__ == "__main__":
    app.run(port=80); server.listen(80)
"""

TARGETS = {
    "reply": Target(reply, [joined(*each) for each in REPLIES.values()]),
    "masking": Target(
        masking,
        [
            f"password = 'abcd1234' {KNOWN}\nsk-{'a1' * 12} Bearer {'b2' * 9} http://u:p@h".encode(),
            b"a@example.com, call me on 020 7946 0958\n4111 1111 1111 1111",
            b"-----BEGIN PRIVATE KEY-----\nAAAABBBBCCCCDDDD\n-----END PRIVATE KEY-----",
        ],
    ),
    "model_call": Target(
        model_call,
        [
            b"\0".join([path.encode(), json.dumps(request).encode(), encoded(path, answer)])
            for path, (request, *answers) in CALLS.items()
            for answer in answers
        ],
    ),
    "rule": Target(rule, [joined(each, "Style:") for each in RULES]),
    "judged_reply": Target(
        judged_reply,
        [
            joined("I've cancelled your order. **Sorry**, it costs $5 😀\n1. See https://a.com\n- Why?", "Sum it up."),
            joined('```json\n{"a": 1, "mood": "I am so very glad"}\n```', "¿Dónde está mi pedido? KESTREL-0417"),
        ],
    ),
    "rows": Target(rows, [json.dumps(row).encode() for row in ROWS], (CortadError,)),
    "config": Target(config, [CONFIG], (CortadError,)),
    "openapi": Target(lambda data: requests(Api(data).fields(CHAT.label)), [json.dumps(OPENAPI).encode()]),
    "complaint": Target(
        lambda data: requests(fields_asked_for(data, "json")), [json.dumps(each).encode() for each in COMPLAINTS]
    ),
    "login": Target(login, [b'{"token": "abc"}', b"Cookie: a=b; c=d\nX-Key: 1", b"ok\nBearer abc"], (AppFault,)),
    "env_file": Target(env_file, [b"export LLM_URL=\"http://u:p@h:1/v1\"\nOLLAMA_HOST=h\n'A'=${LLM_URL}x # y"]),
    "source": Target(source, [SOURCE, b'{"scripts": {"dev": "nodemon", "start": "node index.js"}}']),
    "app_output": Target(app_output, [b'  File "/lib/python/a.py"\n    x\nKeyError: \'A_B\'\n"GET /" 200\n at x']),
}
