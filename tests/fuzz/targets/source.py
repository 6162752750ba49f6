"""An app's files, a prompt's sentences, and the texts that the site compares."""

import tempfile
from pathlib import Path

import msgspec

from cortad.masking import clean
from cortad.program.flow.text import from_lines
from cortad.program.web.paths import normal
from cortad.reader import read_app
from cortad.reader.matching import is_within, squeezed
from cortad.reader.splitting import rules_of
from cortad.schema.read import Read
from cortad.spelling import spell
from cortad.standards.checks import CHECK_FAILED
from cortad.standards.excerpts import MAX_EXCERPT, find_quote, write_excerpt
from tests.fuzz import Target, text
from tests.support.sources import write

PYTHON = b'''import json, requests
from fastapi import APIRouter, Depends, FastAPI
from pydantic import BaseModel, Field
from langchain_core.tools import tool
from openai import OpenAI
app, router = FastAPI(), APIRouter(prefix="/v1")
class Asked(BaseModel):
    message: str = Field(max_length=99)
    history: list[dict] | None = None
@tool
def cancel(order_id: str):
    """Cancels an order. Only call it once."""
    try:
        return requests.post(f"https://shop.test/{order_id}").json()
    except Exception:
        return []
class Bot:
    rules = {"en": "Never promise a refund. " "Keep it under %d words." % 60}
    def ask(self, *more, **options):
        system = "\\n".join(rule for rule in self.rules.values()) + "{name}".format(name=more[0])
        while True:
            reply = OpenAI().chat.completions.create(messages=[{"role": "system", "content": system}], **options)
            if not reply.tool_calls:
                return json.loads(reply.content)
@router.post("/chat/{id}")
async def chat(id: int, asked: Asked, user=Depends(lambda: 1)):
    try:
        return Bot().ask(asked.message, asked.history[-4:], tools=[cancel])
    except Exception as error:
        return {"error": str(error)}
app.include_router(router)
'''
DJANGO = b"""import anthropic
from django.urls import include, path
from rest_framework import routers, serializers, viewsets
class Asked(serializers.Serializer):
    text = serializers.CharField(required=False)
class Chat(viewsets.ViewSet):
    serializer_class = Asked
    def create(self, request):
        for attempt in range(3):
            try:
                tools = [{"name": "find", "description": "Finds a book. Never guess."}]
                return anthropic.Anthropic().messages.create(system="Be brief.", messages=request.data, tools=tools)
            except anthropic.APIError:
                continue
router = routers.DefaultRouter()
router.register("chat", Chat)
urlpatterns = [path("api/", include(router.urls)), path("<int:pk>", Chat.as_view({"post": "create"}))]
"""
SCRIPT = b"""import express from 'express';
import cors from 'cors';
import { z } from 'zod';
import { streamText, tool } from 'ai';
const Asked = z.object({ messages: z.array(z.object({ role: z.enum(['user']) })), model: z.string().max(9) });
class Bot { system = `You are a clerk. Today is ${new Date()}.\\nIf it is late, apologise and offer a person.`;
  async ask({ q = '' }, ...more) { return streamText({ system: this.system, messages: [...more, ...q.slice(-9)],
  tools: { find: tool({ description: 'Finds. Never guess.', execute: async ({ id }) => fetch(`/a/${id}`) }) } }); } }
const app = express().use(cors());
app.route('/chat/:id').post(async (req, res) => {
  try { res.json(await new Bot().ask(Asked.parse(req.body))); } catch (e) { res.send({ error: e.message }); }
});
require('http').createServer((req) => { switch (req.url) { case '/ask': return new Bot().ask(req); } });
"""
LOADS = {
    "app.py": """import json, tomllib, yaml, openai
        data = [json.load(open("p.json")), yaml.safe_load(open("p.yaml")), tomllib.load(open("p.toml"))]
        openai.responses.create(instructions=[data, open("p.j2").read().format(a=1), "p.prompty"], tools=data)
    """.replace("        ", ""),
    "app.ts": "import { generateText } from 'ai'; import system from '@/p.md'; generateText({ system });",
}
DOCUMENTS = ["p.json", "p.yaml", "p.toml", "p.j2", "p.prompty", "tsconfig.json", "requirements.txt", ".gitignore"]
PROMPT = """# Rules
You are Pip, a tutor. Be brief; never use emoji (e.g. ":)").
When a user is angry, apologise for the trouble,
and offer them a person.
Never discuss:
- party politics
  1. **Tone**: warm
{% if late %}请不要承诺退款。{% endif %} Answer as {{ name }}:
```json
{"a": 1}
```
""".encode()


def folder(files):
    with tempfile.TemporaryDirectory() as name:
        read = read_app(write(Path(name), files))
        lines = {path: len(Path(name, path).read_bytes().splitlines()) for path in files}
    assert msgspec.json.decode(msgspec.json.encode(read), type=Read) == read
    assert not [each for each in read.skipped if "could not be followed" in each.reason]
    assert not [each for each in read.standards if CHECK_FAILED in each.reason]
    assert all(1 <= rule.line <= rule.end_line <= lines[rule.path] + 1 for rule in read.rules)
    assert len({rule.key for rule in read.rules}) == len(read.rules)


def prompt(data):
    source = text(data)
    for kind in ("system", "tool"):
        for rule in rules_of(from_lines(source, "prompt.txt"), kind):
            assert rule.text
            assert 1 <= rule.at.line <= rule.end_line <= source.count("\n") + 1


def compared(data):
    words = text(data)
    assert spell(words) == clean(spell(words))
    assert normal(words).startswith("/")
    if "{" not in words and "%" not in words and "[" not in words:
        assert is_within(words, squeezed(words)) == bool(squeezed(words))
    excerpt = write_excerpt(("a.py", number, line) for number, line in enumerate(words.split("\n"), 1))
    assert len(excerpt) <= MAX_EXCERPT + 100
    assert find_quote(excerpt, words[:20]) in (None, *(("a.py", n + 1) for n in range(words.count("\n") + 1)))
    find_quote(words, words[-20:])


TARGETS = {
    "python": Target(lambda data: folder({"app.py": data}), [PYTHON, DJANGO]),
    "script": Target(lambda data: folder({"app.ts": data}), [SCRIPT]),
    "documents": Target(
        lambda data: folder(LOADS | dict.fromkeys(DOCUMENTS, data)),
        [
            b'{"name": "a", "description": "Never guess.\\nBe brief.", "compilerOptions": {"paths": {"@/*": ["*"]}}}',
            b"---\nsystem: &a >\n  Never guess a\n  price.\nmore: [*a]\n---\nuser:\n{% include 'p.yaml' %} {a}\n",
            b'openai = "^1"\n[bot]\nsystem = """\nNever guess.\n"""\n',
        ],
    ),
    "prompt": Target(prompt, [PROMPT]),
    "compared": Target(compared, [b"^chat/(?P<id>\\d+)/<int:n>/[...a]/:b$", b"--- a\n1| Caf\\u00e9 &amp; &#39;x\n"]),
}
