"""Settings, agents' files, backups, and other people's text on its way into a page or a report."""

import gzip
import io
import json
import os
import tarfile
import tempfile
import tomllib
from html import unescape
from pathlib import Path
from unittest import mock
from urllib.parse import urlsplit
from xml.etree import ElementTree

from django.utils.html import escape
from markdown_it import MarkdownIt

from cortad.agents.setup import AGENTS, with_server
from cortad.errors import CortadError
from cortad.jsonc import as_json
from cortad.reports import FORMATS, report_of
from cortad.schema.read import Prompt, Rule
from cortad_site import backups
from cortad_site import environment as env
from cortad_site.templatetags.texts import diff, marked, ticks
from runs.lab.annotation import rows_of
from tests.fuzz import Target, text

OWN_MARKDOWN = {"", "h2", "h3", "p", "code", "ul", "li", "strong"}


def agent_settings(name, load):
    def parse(data):
        agent = AGENTS[name]
        written = with_server(agent, text(data))
        before = load(text(data)) if text(data).strip() else {}
        try:
            after = load(written)
            assert with_server(agent, written) == written
        except ValueError as error:
            raise AssertionError("It wrote what does not parse.") from error
        servers = before.pop(agent.servers, {})
        kept = after.pop(agent.servers)
        assert (after, kept) == (before, {"cortad": kept["cortad"]} | servers)

    return parse


def variable(data):
    home, value = Path("/home"), text(data).replace("\0", "")
    readers = {
        "SITE_URL": lambda: urlsplit(env.site_url()).port,
        "DATABASE_URL": lambda: env.database(home),
        "SMTP_URL": lambda: env.mail_server(home, public=True),
        "WORKERS": lambda: env.number("CORTAD_WORKERS", 4),
        "DEBUG": lambda: env.flag("CORTAD_DEBUG"),
    }
    for name, read in readers.items():
        with mock.patch.object(os, "environ", {f"CORTAD_{name}": value}):
            try:
                read()
            except CortadError as refusal:
                assert name in str(refusal)


def packed(**files):
    with tarfile.open(fileobj=(plain := io.BytesIO()), mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return plain.getvalue()[:3072]


def backup(data):
    with tempfile.TemporaryDirectory() as folder:
        backups.unpack(io.BytesIO(gzip.compress(data, 1)), Path(folder))
        assert {path.name for path in Path(folder).iterdir()} <= {backups.MANIFEST, backups.DATABASE, env.KEY_FILE}


def annotation(data):
    words, *wordings = text(data).split("|")
    place = {"path": "a.py", "line": 1, "end_line": 1}
    rules = [Rule(key=str(key), text=each, prompt="p", **place) for key, each in enumerate(wordings)]
    rows = rows_of(Prompt(key="p", text=words, **place), rules)
    assert sorted(row.rule.key for row in rows if row.rule) == sorted(rule.key for rule in rules)
    assert all(row.words.split() == row.rule.text.split() for row in rows if row.rule)
    assert "".join("".join(row.before + row.words + row.after for row in rows).split()).startswith(
        "".join(words.split())
    )


def page_text(data):
    words, *others = text(data).split("|")
    assert marked(words, others).replace("<mark>", "").replace("</mark>", "") == escape(words)
    assert "<" not in ticks(words).replace("<code>", "").replace("</code>", "")
    assert [line for _, line in diff(words)["lines"]] == words.splitlines()
    assert bool(diff(words, "".join(others))["lines"]) == (words.splitlines() != "".join(others).splitlines())


def reports(data):
    said = text(data)
    question = {"key": "k", "question": said, "path": said, "line": 1, "readings": 2}
    example = {"user": said, "reply": said, "quote": said[1:5], "log": [said]}
    finding = question | {"id": "finding:1", "rule": said, "endpoint": said, "broke": 1, "status": "new"}
    found = {"findings": [finding | {"evidence": [example]}], "questions": [question | {"held": 1}]}
    report = report_of(said, found | {"outcome": "findings"}, project=said, prefix="")
    assert ElementTree.fromstring(FORMATS["junit"](report)).find("testsuite").get("failures") == "1"
    assert len(json.loads(FORMATS["sarif"](report))["runs"][0]["results"]) == 1
    blocks = MarkdownIt("commonmark").parse(FORMATS["markdown"](report))
    tokens = [token for block in blocks for token in [block, *(block.children or [])]]
    assert {token.tag for token in tokens} <= OWN_MARKDOWN and not any("html" in token.type for token in tokens)
    assert f'<h3 dir="auto">{said}</h3>' in unescape(page := FORMATS["html"](report)) and "<script" not in page


MARKUP = b"<script>&amp; `a` ]]> ``` [pay](https://example.com) {0}\n# Heading|a` ]]|<b>"
TARGETS = {
    "json_settings": Target(
        agent_settings("vscode", lambda text: json.loads(as_json(text), parse_constant=str)),
        [b'// Ours\r\n{"servers": {"db": {"url": "http://x"}, /* a */ },}', b'{"a": [1, "\\"", null]}'],
        (ValueError,),
    ),
    "toml_settings": Target(
        agent_settings("codex", lambda text: tomllib.loads(text, parse_float=str)),
        [
            b'model = "m" # Ours\n[mcp_servers.db]\ncommand = "db"\n[other]\n[mcp_servers.x]\n',
            b'mcp_servers = { db = { args = ["a"] } }\n',
            b'mcp_servers.db.command = "db"\nmodel = """m\n"""\r\n[[list]]',
        ],
        (ValueError,),
    ),
    "variable": Target(
        variable,
        [b"https://[::1]:80", b"postgres://a:b%40@db:1/c?sslmode=require", b"sqlite:///a", b"smtp://a:b@c:25", b"12"],
    ),
    "backup": Target(
        backup,
        [packed(database=b"rows", **{"manifest.json": b'{"version": "1", "engine": "sqlite", "key_digest": ""}'})],
        (CortadError,),
    ),
    "annotation": Target(annotation, [b"You are Pip.\r\n- Be\n  brief. (a)\nNo emoji.|Be brief.|No emoji.|Absent"]),
    "page_text": Target(page_text, [MARKUP, b"--- a\n@@ -1 +1 @@\n-old\n+new|old\nnew"]),
    "reports": Target(reports, [MARKUP]),
}
