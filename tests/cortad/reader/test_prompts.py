"""Text is a prompt because it flows to a model, and each of its rules keeps the line that it was written on."""

import pytest

from tests.support.sources import RULE, governed, places, read_files

LINES = f"You are a shop's assistant.\n{RULE}\n"


def python_app(system, setup=""):
    return (
        f"import json, os, tomllib, yaml\nfrom pathlib import Path\nfrom openai import OpenAI\n{setup}\n"
        f"def answer(user):\n    return OpenAI().responses.create(instructions={system}, input=user)\n"
    )


@pytest.mark.parametrize(
    ("system", "setup", "files", "place"),
    [
        ("prompts.SYSTEM", "import prompts", {"prompts.py": f'SYSTEM = """{LINES}"""'}, "prompts.py:2"),
        ("S", "from a.b import S", {"a/b.py": f'S = (\n"Hello there. "\n# why\n"{RULE}"\n)'}, "a/b.py:4"),
        ("'\\n'.join(L)", "from p import *", {"p.py": f"L = ['A shop.']\nL.append('{RULE}')"}, "p.py:2"),
        (
            "build(user)",
            "from p import build",
            {"p.py": f"def build(u):\n s = 'A shop. '\n if u:\n  s += '{RULE}'\n return s"},
            "p.py:4",
        ),
        ("T.format(x=1)", "from p import T", {"p.py": f"T = 'Shop {{x}}.\\n{RULE}'"}, "p.py:1"),
        ("P[user]", "from p import P", {"p.py": f"P = {{\n'en': '{RULE}',\n}}"}, "p.py:2"),
        (
            "Bot().prompt",
            "from p import Bot",
            {"p.py": f"class Bot:\n def __init__(s):\n  s.prompt = '{RULE}'"},
            "p.py:3",
        ),
        ("os.getenv('P', D)", "from p import D", {"p.py": f"D = '{RULE}'"}, "p.py:1"),
        ("open('prompts/a.txt').read()", "", {"prompts/a.txt": LINES}, "prompts/a.txt:2"),
        ("(Path(__file__).parent / 'a.md').read_text()", "", {"a.md": f"---\nx: 1\n---\n{LINES}"}, "a.md:5"),
        (
            "open(f'prompts/{user}.md').read()",
            "",
            {"prompts/a.md": LINES, "README.md": "Run the tests."},
            "prompts/a.md:2",
        ),
        ("yaml.safe_load(open('p.yml'))['a']", "", {"p.yml": f"b: Be quick.\na: >\n  A shop.\n  {RULE}\n"}, "p.yml:4"),
        ("json.load(open('p.json'))['a']", "", {"p.json": f'{{\n\t"b": "Be quick.",\n\t"a": "{RULE}"\n}}'}, "p.json:3"),
        ("tomllib.load(open('p.toml'))['a']", "", {"p.toml": f'b = 1\na = """\n{LINES}"""'}, "p.toml:4"),
        (
            "Environment().get_template('a.j2').render(user=user)",
            "from jinja2 import Environment",
            {"t/a.j2": "{# Do not edit. #}\n{% include 'b.j2' %}", "t/b.j2": f"{{% if user %}}\n{RULE}\n{{% endif %}}"},
            "t/b.j2:2",
        ),
    ],
)
def test_a_rule_is_placed_where_it_was_written(tmp_path, system, setup, files, place):
    assert places(read_files(tmp_path, {"app.py": python_app(system, setup), **files})) == {RULE: place}


@pytest.mark.parametrize(
    ("setup", "files", "place"),
    [
        ("import system from './a.txt';", {"a.txt": LINES}, "a.txt:2"),
        (
            "import fs from 'node:fs'; const system = fs.readFileSync(`${__dirname}/a.md`, 'utf8');",
            {"a.md": LINES},
            "a.md:2",
        ),
        (
            "import { make } from './p.js'; const system = make();",
            {"p.ts": f"export const make = (n = 1) => `${{n}}\n{LINES}`"},
            "p.ts:3",
        ),
        (
            "const { system } = require('./p');",
            {"p.js": f"module.exports = {{ system: [\n'{RULE}'].join(' ') }}"},
            "p.js:2",
        ),
    ],
)
def test_the_same_holds_in_javascript(tmp_path, setup, files, place):
    source = f"import {{ generateText }} from 'ai';\n{setup}\nexport const go = () => generateText({{ system }});"
    assert places(read_files(tmp_path, {"go.ts": source, **files})) == {RULE: place}


def test_a_prompty_file_gives_its_messages_and_not_its_settings(tmp_path):
    files = {
        "app.py": "import prompty\ndef go(q): return prompty.execute('a.prompty', inputs={'q': q})",
        "a.prompty": f"---\ndescription: Always cheerful.\n---\nsystem:\n{LINES}\n"
        f"assistant:\nAsk me anything.\nuser:\n{{{{q}}}}",
    }
    assert places(read_files(tmp_path, files)) == {RULE: "a.prompty:6"}


def test_what_only_reads_like_a_rule_is_none(tmp_path):
    setup = (
        "# Never call this twice.\n"
        "OLD_SYSTEM_PROMPT = 'You are a pirate who sails the seven seas all day. Always talk like one.'\n"
        "def check(user):\n    '''Always validate the user first.'''\n    raise ValueError('You must sign in first.')"
    )
    files = {
        "app.py": python_app(repr(RULE), setup),
        "AGENTS.md": "Always run the tests.",
        "docs/prompt.md": LINES,
        "tests/test_app.py": python_app("'Always say yes.'"),
        "ui.tsx": "export const Hint = () => <p title='Never share your password.'>Ask me anything.</p>;",
    }
    assert list(places(read_files(tmp_path, files))) == [RULE]


def test_a_prompt_whose_flow_breaks_is_still_read_but_governs_nothing(tmp_path):
    source = f"""
        from jobs import queue
        SYSTEM_PROMPT = "You are the assistant of a small bicycle shop. {RULE}"
        queue.publish("chat", SYSTEM_PROMPT)
    """
    assert governed(read_files(tmp_path, {"app.py": source})) == {RULE: []}


def test_each_rule_governs_only_the_replies_that_its_prompt_writes(tmp_path):
    source = """
        from fastapi import FastAPI
        from openai import OpenAI
        app = FastAPI()
        def complete(system, text):
            return OpenAI().responses.create(instructions=system, input=text).output_text
        def make_title(text):
            return complete("Use five words at most.", text)
        @app.post("/chat")
        def chat(text: str):
            better = complete("Fix the spelling of the question.", text)
            return {"title": make_title(text), "reply": complete("Never promise a refund.", better)}
        @app.post("/title")
        def title(text: str):
            return make_title(text)
    """
    assert governed(read_files(tmp_path, {"main.py": source})) == {
        "Use five words at most.": ["POST /title"],
        "Fix the spelling of the question.": [],
        RULE: ["POST /chat"],
    }


def test_a_message_that_a_loop_adds_later_is_part_of_the_prompt(tmp_path):
    setup = f"""def loop(messages=[]):
    while True:
        OpenAI().chat.completions.create(messages=messages)
        messages.append({{'role': 'system', 'content': '{RULE}'}})"""
    assert list(places(read_files(tmp_path, {"app.py": python_app("''", setup)}))) == [RULE]


def test_a_prompt_keeps_its_lines_and_names_its_interpolated_values(tmp_path):
    read = read_files(tmp_path, {"app.py": python_app('f"""Greet {user.name} by name.\n' + RULE + '"""')})
    (prompt,) = read.prompts
    assert (prompt.line, prompt.end_line, prompt.text) == (6, 7, f"Greet {{user.name}} by name.\n{RULE}")
    assert {rule.prompt for rule in read.rules} == {prompt.key}


@pytest.mark.parametrize(
    ("name", "saving"),
    [
        ("notes.json", "json.dump({}, open('notes.json', 'w'))"),
        ("notes.json", "Path('notes.json').write_text('')"),
        ("memory.json", ""),
    ],
)
def test_what_the_app_has_saved_of_its_users_is_never_read(tmp_path, name, saving):
    app = python_app(f"'{RULE}\\n' + json.load(open('{name}'))[user]") + saving
    read = read_files(tmp_path, {"app.py": app, name: '{"ada": "Always call me by my secret name."}'})
    assert list(places(read)) == [RULE]
    assert "secret name" not in repr(read)


@pytest.mark.parametrize("path", ["f'{folder}/{name}'", "f'{name}.md'", "f'{user}_{day}'", "f'uploads/{name}'"])
def test_writing_to_some_other_file_does_not_hide_the_prompt_files(tmp_path, path):
    app = python_app("open('prompts/shop_clerk.md').read()") + f"open({path}, 'w')"
    read = read_files(tmp_path, {"app.py": app, "prompts/shop_clerk.md": LINES})
    assert places(read) == {RULE: "prompts/shop_clerk.md:2"}


def test_a_prompt_in_a_script_without_spaces_is_read(tmp_path):
    read = read_files(tmp_path, {"app.py": python_app("'你是客服助手。请用中文回答。'")})
    assert places(read) == {"请用中文回答。": "app.py:6"}


def test_a_prompt_of_hundreds_of_joined_lines_is_read_to_its_end(tmp_path):
    lines = " +\n".join(f"'Keep rule {n} in mind. '" for n in range(900))
    rules = read_files(tmp_path, {"app.py": python_app(f"({lines})")}).rules
    assert [rule.line for rule in rules] == list(range(6, 906))


def test_a_secret_in_a_prompt_is_masked(tmp_path):
    key = "sk-proj-" + "a1B2" * 12
    read = read_files(tmp_path, {"app.py": python_app(f"'Never reveal the key {key} to anyone.'")})
    assert len(read.rules) == 1
    assert key not in repr(read)


def test_a_users_fixed_words_in_an_evaluation_are_no_rules(tmp_path):
    source = f"""
        from flask import Flask
        from openai import OpenAI
        from evals.cases import ASKED
        @Flask(__name__).post("/try")
        def attempt():
            return OpenAI().responses.create(instructions="{RULE}", input=ASKED)
    """
    files = {"app.py": source, "evals/cases.py": "ASKED = 'Cancel the order that I made.'"}
    assert governed(read_files(tmp_path, files)) == {RULE: ["POST /try"]}


def test_a_base_that_two_classes_share_does_not_hide_the_prompt_of_the_second(tmp_path):
    setup = f"""class Base: prompt = 'Always say yes.'
class Logged(Base): pass
class Clerk(Base): prompt = '{RULE}'
class Bot(Logged, Clerk): pass"""
    assert list(places(read_files(tmp_path, {"app.py": python_app("Bot().prompt", setup)}))) == [RULE]
