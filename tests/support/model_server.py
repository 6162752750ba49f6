"""A scriptable model server on loopback, for Cortad's own model calls. It speaks OpenAI's API and Anthropic's.

    with ModelServer(lambda request: {"city": "Oslo"}) as server:
        Model(server.config())      # or give `server.env()` to another process

A script gets a Request, and returns text, a value to send as JSON, or an Answer.
"""

import json
import threading
from dataclasses import dataclass, field
from types import SimpleNamespace

from cortad.llm import ModelConfig, likely_tokens
from cortad.schema.conversation import ToolCall, Turn
from tests.support.loopback import LoopbackServer, QuietHandler

KEY = "test-model-key"


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def anthropic(self):
        return self.path.endswith("/messages")

    @property
    def system(self):
        return self.body["system"][0]["text"] if self.anthropic else self.body["messages"][0]["content"]

    @property
    def user(self):
        return self.body["messages"][-1]["content"]

    @property
    def schema(self):
        """The JSON schema that the answer must fit. Its `title` is the name of the pydantic class."""
        if self.anthropic:
            return self.body.get("output_config", {}).get("format", {}).get("schema", {})
        return self.body.get("response_format", {}).get("json_schema", {}).get("schema", {})


@dataclass
class Answer:
    """`content` is the model's text, or with another status than 200, the error's message."""

    content: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    ending: str = "complete"
    """Or `cut`, or `filtered`."""
    usage: dict | None = None
    """In the provider's own shape. By default it is counted from the texts."""
    delay: float = 0
    raw: bytes | None = None
    """The whole body, in place of a well-formed one."""
    hang_up: bool = False


class ModelServer:
    def __init__(self, script):
        self.script = script
        self.requests = []
        self.closing = threading.Event()

    def __enter__(self):
        self._http = LoopbackServer(_Handler, self)
        self.port = self._http.server_port
        self.url = f"http://127.0.0.1:{self.port}/v1"
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._http.stop()

    def config(self, provider="openai"):
        return ModelConfig(provider, "scripted", self.url, KEY)

    def env(self, provider="openai"):
        return {"CORTAD_MODEL": f"{provider}:scripted", "CORTAD_MODEL_URL": self.url, "CORTAD_MODEL_KEY": KEY}


def in_turn(*answers):
    """A script that gives these answers in order, and then the last one for ever."""
    waiting = list(answers)
    return lambda request: waiting.pop(0) if len(waiting) > 1 else waiting[0]


def scripted_judge(decide, otherwise=None):
    """A script that judges with `decide(question, conversation)`, and leaves other requests to `otherwise`.

    `question` has `.text`, `.rule`, `.criteria` and `.condition`. `conversation` is a list of Turns, which ends
    with the one being judged. `decide` returns "held", "unclear", None when the question does not apply,
    "broke" (which quotes the reply's start), or ("broke", quote).
    """

    def script(request):
        if request.schema.get("title") != "Judgement":
            return otherwise(request) if otherwise else Answer("This model only judges.", status=400)
        shown = _json_after(request.user, "")
        conversation = [_turn(turn) for turn in (*shown["earlier_turns"], shown["turn_to_judge"])]
        verdicts = {}
        for asked in _json_after(request.system, "\nQuestions:\n"):
            question = SimpleNamespace(**{"rule": "", "criteria": "", "condition": ""} | asked)
            verdicts[question.id] = verdict(decide(question, conversation), conversation[-1].reply)
        return verdicts

    return script


def _json_after(text, marker):
    return json.JSONDecoder().raw_decode(text, text.index(marker) + len(marker))[0]


def _turn(shown):
    calls = shown.get("tool_calls")
    return Turn(
        user=shown["user"],
        reply=shown["reply"],
        tool_calls=[ToolCall(**call) for call in calls] if isinstance(calls, list) else None,
        context=shown.get("context"),
    )


def verdict(decision, reply=""):
    status, quote = decision if isinstance(decision, tuple) else (decision, reply[:60] if decision == "broke" else "")
    return {
        "evidence": "decided by a script",
        "status": status or "not_applicable",
        "quote": quote,
        "missing": "what the rule asks for" if status == "broke" and not quote.strip() else "",
        "confidence": 0.9,
    }


def _body(request, answer):
    text = answer.content if isinstance(answer.content, str) else json.dumps(answer.content)
    if answer.status != 200:
        return {"type": "error", "error": {"type": "error", "message": text}}
    sent, said = likely_tokens(request.system + request.user), likely_tokens(text)
    if request.anthropic:
        usage = {"input_tokens": sent, "output_tokens": said}
        reason = {"complete": "end_turn", "cut": "max_tokens", "filtered": "refusal"}[answer.ending]
        body = {"type": "message", "content": [{"type": "text", "text": text}], "stop_reason": reason}
    else:
        usage = {"prompt_tokens": sent, "completion_tokens": said}
        reason = {"complete": "stop", "cut": "length", "filtered": "content_filter"}[answer.ending]
        body = {"choices": [{"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": reason}]}
    return body | {"usage": usage if answer.usage is None else answer.usage}


class _Handler(QuietHandler):
    def do_POST(self):
        owner = self.server.owner
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, sent)
        owner.requests.append(request)
        answer = owner.script(request)
        if not isinstance(answer, Answer):
            answer = Answer(answer)
        if owner.closing.wait(answer.delay) or answer.hang_up:
            self.close_connection = True
            return
        body = json.dumps(_body(request, answer)).encode() if answer.raw is None else answer.raw
        self.send_response(answer.status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **answer.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)
