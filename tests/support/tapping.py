"""One request through a real tap, to a provider that answers with given bytes, in each dialect."""

import json

import aiohttp
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from cortad.tap import Tap
from tests.support.provider_formats import FORMATS, Say
from tests.support.replies import SENT, USER, lines, sse

_SAY = Say("On it", [("refund", {"order": 7}), ("look", {})])
_TOOLS = [{"name": "refund", "description": "Pays.", "parameters": {"properties": {"order": {}}}}, {"name": "look"}]
_CHAT = {"model": "m", "max_tokens": 9, "messages": [USER, {"role": "tool", "tool_call_id": "a", "content": "Late"}]}
_FUNCTIONS = {**_CHAT, "tools": [{"type": "function", "function": tool} for tool in _TOOLS]}
_GEMINI_PARTS = [{"text": _SAY.text}, *({"functionCall": {"name": name, "args": args}} for name, args in _SAY.calls)]
_GEMINI = {"candidates": [{"content": {"parts": _GEMINI_PARTS}}], "usageMetadata": {"promptTokenCount": 3}}
_OLLAMA_CALLS = [{"function": {"name": name, "arguments": args}} for name, args in _SAY.calls]
_OLLAMA = {"message": {"content": _SAY.text, "tool_calls": _OLLAMA_CALLS}, "done": True, "eval_count": 3}


def _answers(api):
    body = FORMATS[api].body("m", _SAY, 1)
    return body, list(FORMATS[api].events(body, {}))


CALLS = {
    "/chat/completions": (_FUNCTIONS, *_answers("chat")),
    "/responses": ({"input": [USER], "tools": _TOOLS, "previous_response_id": "r"}, *_answers("responses")),
    "/messages": ({**_CHAT, "system": "Be brief.", "tools": _TOOLS}, *_answers("messages")),
    "/models/m:generateContent": (
        {"contents": [{"role": "user", "parts": [{"text": SENT}]}], "tools": [{"functionDeclarations": _TOOLS}]},
        _GEMINI,
        [_GEMINI],
    ),
    "/api/chat": (_FUNCTIONS, _OLLAMA, [{"message": {"content": "So"}}, _OLLAMA]),
    "/threads/t/runs": (
        {"tools": _TOOLS[1:]},
        {"name": "look", "arguments": "{}"},
        [{"name": "look", "arguments": ""}],
    ),
}
"""By its path, a request, and an answer that calls `refund` and `look`: whole, and as events."""


def encoded(path, answer):
    """A whole answer, or a list of events as that path streams them."""
    if not isinstance(answer, list):
        return json.dumps(answer).encode()
    return (lines(*answer) if path == "/api/chat" else sse(*answer)).encode()


async def tapped(path, request, answer, meter=None):
    """The status and the body that the app gets, and what the tap saw. Only `look` may run."""

    async def provide(incoming):
        await incoming.read()
        is_stream = answer.startswith(b"data") or answer.endswith(b"\n")
        return web.Response(body=answer, content_type="text/event-stream" if is_stream else "application/json")

    async with RawTestServer(provide) as provider:
        env = {"OPENAI_BASE_URL": str(provider.make_url("/v1"))}
        async with (
            Tap(env, may_run=lambda name: name == "look", meter=meter) as tap,
            tap.turn(SENT) as seen,
            aiohttp.request("POST", tap.env["OPENAI_BASE_URL"] + path, data=request) as response,
        ):
            return response.status, await response.read(), seen
