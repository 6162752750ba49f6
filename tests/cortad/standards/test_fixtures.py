"""Runs the small apps in fixtures/. Each is written as

    == standard: what it shows (frame)
    code for the top of the frame's file
    --
    code for its handler
    --- another/file.txt
    that file's text

A line that ends in a comment such as `# <- missed` must get that verdict, and no other line may get one. A verdict on
the route, whose line is the frame's, is written after the frame's name: `(flask, missed)`.
"""

import re
from pathlib import Path
from textwrap import indent
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cortad.program.following import follow
from cortad.program.sources import Sources
from cortad.standards.catalogue import STANDARDS
from cortad.standards.checks import CHECK_FAILED, CHECKS, check_standards

FRAMES = {
    "flask": (
        "app.py",
        "from flask import Flask, jsonify, request\nfrom openai import OpenAI\napp = Flask(__name__)\n"
        "client = OpenAI()\n{top}\n@app.post('/chat')  # {route}\ndef chat():\n{body}",
    ),
    "fastapi": (
        "app.py",
        "from fastapi import FastAPI\nfrom pydantic import BaseModel\napp = FastAPI()\n"
        "class Body(BaseModel):\n    message: str\n{top}\n"
        "@app.post('/chat')  # {route}\nasync def chat(body: Body):\n{body}",
    ),
    "express": (
        "app.js",
        "import express from 'express';\nimport OpenAI from 'openai';\nconst app = express();\n"
        "const client = new OpenAI();\n{top}\napp.post('/chat', async (req, res) => {{ // {route}\n{body}}});\n",
    ),
    "next": (
        "app/api/chat/route.ts",
        "import {{ generateText, streamText, tool }} from 'ai';\n{top}\n"
        "export async function POST(req: Request) {{ // {route}\n{body}}}\n",
    ),
    "bare": ("", ""),
}
# Calls that a fixture needs but is not about.
SHORTHAND = {
    "ASK_PY": "client.chat.completions.create(model='m', "
    "messages=[{'role': 'user', 'content': request.json['message']}])",
    "ASK_JS": "await client.chat.completions.create({ model: 'm', "
    "messages: [{ role: 'user', content: req.body.message }] })",
}


class Fixture(NamedTuple):
    standard: str
    title: str
    files: dict[str, str]

    def expected(self):
        lines = ((path, *each) for path, text in self.files.items() for each in enumerate(text.split("\n"), 1))
        return {(path, number, mark[1]) for path, number, line in lines if (mark := re.search(r"<- (\w+)", line))}


def parse(text):
    heading, _, rest = text.partition("\n")
    standard, title, frame, verdict = re.fullmatch(r"(\S+): (.*) \((\w+)(?:, (\w+))?\)", heading).groups()
    for short, long in SHORTHAND.items():
        rest = rest.replace(short, long)
    main, *others = re.split(r"(?m)^--- (.*)\n", rest)
    files = dict(zip(others[::2], others[1::2], strict=True))
    path, template = FRAMES[frame]
    if path:
        top, _, body = f"\n{main}".rpartition("\n--\n")
        route = f"<- {verdict}" if verdict else ""
        files[path] = template.format(top=top, body=indent(body.strip("\n") + "\n", "    "), route=route)
    return Fixture(standard, title, files)


FIXTURES = [
    parse(text)
    for file in sorted(Path(__file__).with_name("fixtures").glob("*.txt"))
    for text in re.split(r"(?m)^== ", file.read_text(encoding="utf-8"))[1:]
]


def program_of(folder, files, encode=str.encode):
    (folder / ".git").mkdir()
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        # A package.json has no comments.
        (folder / path).write_bytes(encode(re.sub(r" // <- \w+", "", text) if path.endswith(".json") else text))
    return follow(Sources(folder))


def standards_of(folder, files, encode=str.encode):
    program = program_of(folder, files, encode)
    assert program.calls, "the fixture calls no model"
    standards = check_standards(program)
    assert [each for each in standards if CHECK_FAILED in each.reason] == []
    return standards


def verdicts(standards, fixture):
    return {(each.path, each.line, each.verdict) for each in standards if each.id == fixture.standard}


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda each: f"{each.standard}: {each.title}")
def test_it_gives_the_marked_verdicts(fixture, tmp_path):
    standards = standards_of(tmp_path, fixture.files)

    assert verdicts(standards, fixture) == fixture.expected()
    assert all(bool(each.excerpt) == (each.decider == "model") for each in standards)


@pytest.mark.parametrize("name", STANDARDS)
def test_each_standard_has_its_fixtures(name):
    marked = {verdict for each in FIXTURES if each.standard == name for _, _, verdict in each.expected()}

    assert marked >= ({"unclear"} if STANDARDS[name].question else {"met", "missed"})


@pytest.mark.parametrize("fixture", {each.standard: each for each in FIXTURES}.values(), ids=lambda each: each.standard)
def test_a_bom_crlf_and_accents_move_no_verdict(fixture, tmp_path):
    def as_saved_on_windows(text):
        return re.sub(r"<- \w+", r"\g<0> é退款", text).replace("\n", "\r\n").encode("utf-8-sig")

    assert verdicts(standards_of(tmp_path, fixture.files, as_saved_on_windows), fixture) == fixture.expected()


def test_an_excerpt_and_a_reason_hold_no_secret(tmp_path):
    key = "sk-" + "proj-Ab3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    body = f"conversation = request.json['conversation_id']\nkey = '{key}'\nASK_PY\n"

    standards = standards_of(tmp_path, parse(f"provider-key: a key (flask)\n{body}").files)

    assert {each.verdict for each in standards if each.id == "provider-key"} == {"missed"}
    assert "[api key]" in next(each.excerpt for each in standards if each.id == "thread-ownership")
    assert key[8:] not in repr(standards)


def test_an_app_that_calls_no_model_has_no_standards(tmp_path):
    (tmp_path / "app.py").write_text("from flask import Flask\nfrom flask_cors import CORS\nCORS(Flask(__name__))\n")

    assert check_standards(follow(Sources(tmp_path))) == []


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.sampled_from(FIXTURES), st.data())
def test_no_syntax_error_trips_a_check(tmp_path_factory, fixture, data):
    path, text = data.draw(st.sampled_from(sorted(fixture.files.items())))
    start = data.draw(st.integers(len(text) // 3, len(text)))
    broken = text[:start] + text[start + data.draw(st.integers(1, 30)) :]

    standards = check_standards(program_of(tmp_path_factory.mktemp("app"), fixture.files | {path: broken}))

    assert [each for each in standards if CHECK_FAILED in each.reason] == []


def test_a_check_that_fails_says_so_and_spares_the_others(tmp_path, monkeypatch):
    monkeypatch.setitem(CHECKS, "auth", lambda subject: [][0])

    standards = check_standards(program_of(tmp_path, parse("auth: open (flask)\nASK_PY\n").files))

    by_id = {each.id: (each.verdict, each.reason) for each in standards}
    assert by_id["auth"] == ("unclear", f"{CHECK_FAILED} (IndexError)")
    assert by_id["timeout"][0] == "missed"
