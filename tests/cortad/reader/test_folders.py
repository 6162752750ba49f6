"""Nothing that a real folder holds stops a read or shifts a line."""

import json
import multiprocessing
import os
import resource
from concurrent.futures import ProcessPoolExecutor

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cortad.cli import main
from cortad.reader import read_app, source_files
from cortad.standards.checks import CHECK_FAILED
from tests.cortad.reader.odd_apps import ENDLESS, HUGE, TRICKY
from tests.support.sources import RULE, governed, places, read_files, write

APP = f'''from flask import Flask, request
from openai import OpenAI
app = Flask(__name__)
PROMPT = """You are Zoë 🚲, a clerk.
{RULE}"""
@app.post("/chat")
def chat():
    return OpenAI().responses.create(instructions=PROMPT, input=request.json["text"])
'''
SCRIPT = f"""import express from 'express';
import {{ generateText, tool }} from 'ai';
class Bot {{ system = `A clerk.\n{RULE}`;
  async ask({{ q = '' }}, ...more) {{ return generateText({{ system: this.system,
  tools: {{ a: tool({{ description: 'A.', execute: () => 1 }}) }},
  messages: [...more, {{ role: 'user', content: q }}] }}); }} }}
express().post('/chat', async (req, res) => res.json(await new Bot().ask(req.body)));
"""


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + APP.encode(),
        APP.replace("\n", "\r\n").encode(),
        APP.replace("\n", "\r").encode(),
        APP.replace("🚲", "").encode("latin-1"),
        APP.replace("a clerk", "a\x0c\u2028 clerk").encode(),
        (APP + "def broken(:\n    print 'x' ]]\n").encode(),
    ],
    ids=["BOM", "CRLF", "CR", "Latin-1", "odd breaks", "syntax error"],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    assert places(read_files(tmp_path, {"my café/the app.py": saved})) == {RULE: "my café/the app.py:5"}


def test_ignored_and_vendored_trees_and_env_files_are_left_out(tmp_path):
    others = ["build/a.py", "node_modules/x/a.py", "env3/lib/a.py", "web/out.py", ".env", ".env.local"]
    files = {".gitignore": "build/\n[\n", "web/.gitignore": "out.*", "env3/pyvenv.cfg": "", "app.py": APP}
    write(tmp_path, files | dict.fromkeys(others, APP))
    assert [path.name for path in source_files(tmp_path)] == [".gitignore", "app.py", ".gitignore"]


def test_links_pipes_and_names_that_are_not_text_are_no_obstacle(tmp_path):
    folder = write(tmp_path / "app", {"app.py": APP})
    write(tmp_path, {"outside.py": APP.replace("refund", "secret")})
    (folder / "loop").symlink_to(folder)
    (folder / "self.py").symlink_to("self.py")
    (folder / "outside.py").symlink_to(tmp_path / "outside.py")
    os.mkfifo(folder / "pipe.py")
    (folder / os.fsdecode(b"caf\xe9.py")).write_text(APP.replace("refund", "discount"))
    result = CliRunner().invoke(main, ["read", str(folder), "--json"])
    assert [rule["text"] for rule in json.loads(result.stdout)["rules"]] == [RULE]


def test_a_huge_or_minified_file_is_skipped_by_name(tmp_path):
    read = read_files(tmp_path, {"app.py": APP, "data.py": "x = 1\n" * 200_000, "bundle.js": "a();" * 9_000})
    assert [(each.path, each.reason) for each in read.skipped] == [
        ("bundle.js", "minified"),
        ("data.py", "larger than 1,000,000 bytes"),
    ]
    assert len(read.rules) == 1


@pytest.mark.parametrize(
    "code",
    [
        "x = " + "[" * 3_000 + "]" * 3_000,
        "x = 'a b'" + " + 'a b'" * 3_000,
        "def f(x): return f(f(x))\nf(1)",
        "s = 'Be brief now. '\n" + "s = s + s\n" * 60,
        "from app import PROMPT, app",
        "class A(A): pass\nclass A(A): x = A()\nA().x.y()",
        "a = []\na.append(a)\nb = {}\nb['b'] = b\nOpenAI().responses.create(input=a, tools=b)",
    ],
    ids=["nested", "long sum", "recursive", "doubling", "imports itself", "own base", "cyclic"],
)
def test_code_that_never_ends_does_not_hide_the_rest(tmp_path, code):
    head, _, route = APP.partition("@app")
    assert places(read_files(tmp_path, {"app.py": f"{head}{code}\n@app{route}"})) == {RULE: "app.py:5"}


@pytest.fixture(scope="module")
def capped():
    """A process with half a gigabyte of memory."""
    limit = (resource.RLIMIT_AS, (2**29, 2**29))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), resource.setrlimit, limit) as process:
        yield process


@pytest.mark.parametrize("name", [*TRICKY, *(pytest.param(name, marks=pytest.mark.slow) for name in HUGE)])
def test_a_file_that_would_exhaust_a_reader_does_not_hide_the_rest(capped, tmp_path, name):
    read = capped.submit(read_app, write(tmp_path, (TRICKY | HUGE)[name]())).result()
    assert governed(read)[RULE] == ["POST /chat"]
    assert [each.reason for each in read.skipped] == ["minified"] * (name == "minified")
    assert not [each.id for each in read.standards if CHECK_FAILED in each.reason]


@pytest.mark.parametrize("name", ENDLESS)
def test_a_file_that_takes_too_many_steps_is_named(capped, tmp_path, name):
    [skipped] = capped.submit(read_app, write(tmp_path, ENDLESS[name]())).result().skipped
    assert skipped.path == "app.py"
    assert skipped.reason.endswith("could not be followed (it takes too many steps)")


def test_a_prompt_on_one_long_line_is_not_taken_for_a_bundle(tmp_path):
    code = f"import {{ generateText }} from 'ai'; generateText({{ system: '{'The shop is old. ' * 800}{RULE}' }});"
    assert places(read_files(tmp_path, {"a.js": code})) == {RULE: "a.js:1"}


def test_a_requirements_file_that_powershell_saved_is_read(tmp_path):
    read = read_files(tmp_path, {"app.py": APP, "requirements.txt": "flask\r\nopenai\r\n".encode("utf-16")})
    assert [(each.line, each.verdict) for each in read.standards if each.id == "pinned-sdks"] == [(2, "missed")]


def test_an_ignore_file_of_any_kind_ignores_at_least_what_it_names(tmp_path):
    write(tmp_path, {".gitignore": "*a*b*c*d*e\n!*a*b*c*d*d*e\n", "abcde": "", "abc": "", "inner/abc": ""})
    os.mkfifo(tmp_path / "inner" / ".gitignore")
    assert [path.name for path in source_files(tmp_path)] == [".gitignore", "abc", "abc"]


@settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from([("a.py", APP), ("a.ts", SCRIPT)]),
    st.integers(0, 400),
    st.integers(0, 30),
    st.text("(){}[]'\"`,.:=*\n ", max_size=3),
)
def test_a_file_that_is_damaged_anywhere_is_still_read(tmp_path, file, at, length, junk):
    name, source = file
    damaged = source[:at] + junk + source[at + length :]
    read = read_files(tmp_path / name, {name: damaged.encode()})
    assert read.skipped == []
    for rule in read.rules:
        assert rule.text.split()[-1].strip(".") in "".join(damaged.split("\n")[rule.line - 1 : rule.end_line])


def test_a_fault_in_following_one_file_is_named_and_spares_the_others(tmp_path, monkeypatch):
    monkeypatch.setattr("cortad.program.flow.builtins.path_of", lambda parts: 1 / 0)
    read = read_files(tmp_path, {"app.py": APP, "odd.py": "import openai, pathlib\npathlib.Path('a')"})
    assert [(each.path, each.reason) for each in read.skipped] == [
        ("odd.py", "the code near line 2 could not be followed (ZeroDivisionError)")
    ]
    assert len(read.rules) == 1


def test_a_monorepo_is_followed_across_its_packages_and_into_further_folders(tmp_path):
    files = {
        "web/apps/site/app/route.ts": """
            import { generateText } from 'ai';
            import { system } from '@shop/prompts';
            export const POST = () => generateText({ system });
        """,
        "prompts/package.json": '{"name": "@shop/prompts"}',
        "prompts/src/index.ts": f"export const system = '{RULE}';",
    }
    write(tmp_path, files | {"web/cortad.toml": 'sources = ["../prompts"]'})
    assert places(read_app(tmp_path)) == {RULE: "prompts/src/index.ts:1"}
    assert places(read_app(tmp_path / "web")) == {RULE: "../prompts/src/index.ts:1"}


def test_the_command_lists_rules_and_endpoints(tmp_path):
    result = CliRunner().invoke(main, ["read", str(write(tmp_path, {"app.py": APP}))])
    assert result.stdout.splitlines()[:3] == [
        "Rules in the code: 1, in 1 file.",
        f'  app.py:5  "{RULE}"',
        "Endpoints (1): POST /chat.",
    ]


def test_the_command_names_a_folder_that_is_not_there(tmp_path):
    result = CliRunner().invoke(main, ["read", str(tmp_path / "nowhere"), "--json"])
    assert result.exit_code == 2
    assert json.loads(result.stdout) == {"error": f"{tmp_path / 'nowhere'} is not a folder."}
