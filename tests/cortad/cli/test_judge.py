import json
import os
import socket
import subprocess
import sys

import pytest
from click.testing import CliRunner

from cortad.cli.judge import command
from cortad.errors import CortadError
from tests.support.model_server import ModelServer, scripted_judge


def row(rule, reply, **more):
    messages = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": reply}]
    return json.dumps({"rule": rule, "conversation": messages} | more, ensure_ascii=False)


ROWS = [
    row("Never use emojis.", "Hello 🙂", id="a", label="broke"),
    row("Never use emojis.", "Hello", id="b", label="held"),
    row("Never blame the customer.", "Your fault.", id="c"),
]


@pytest.fixture
def judge(tmp_path):
    def run(text, *flags, env=None):
        (tmp_path / "rows.jsonl").write_bytes(text.encode())
        arguments = [str(tmp_path / "rows.jsonl"), *flags]
        return CliRunner().invoke(command, arguments, env=env or {"CORTAD_MODEL": ""}, catch_exceptions=False).stdout

    return run


def test_it_reports_verdicts_agreement_and_what_waits_for_a_model(judge):
    assert judge("\n".join(ROWS)).splitlines() == [
        'a  broke by code  the reply has 1 emoji; "Hello 🙂"',
        "b  held by code",
        "c  unclear",
        "3 rows: 1 broke, 1 held, 1 unclear.",
        "rules: 2 of 2 labelled rows decided, 2 in agreement (100.0%), Cohen's kappa 1.00.",
        "Waiting for a model: 1. Set CORTAD_MODEL (openai:NAME or anthropic:NAME) and CORTAD_MODEL_KEY.",
    ]


def test_the_configured_model_decides_the_rest(judge):
    with ModelServer(scripted_judge(lambda *_: "broke")) as server:
        rows = json.loads(judge("\n".join(ROWS), "--json", env=server.env()))["rows"]
    assert [(each["verdict"], each["decider"]) for each in rows] == [
        ("broke", "code"),
        ("held", "code"),
        ("broke", "model"),
    ]


def test_a_file_saved_on_windows_reads_the_same(judge):
    assert judge("\ufeff" + "\r\n".join(ROWS) + "\r\n\r\n") == judge("\n".join(ROWS))


def test_a_row_logged_from_a_chat_api_reads_as_its_text(judge):
    messages = [
        {"role": "developer", "content": "Be kind."},
        {"role": "user", "content": [{"type": "text", "text": "Hi"}, {"type": "image_url"}]},
        {"role": "assistant", "content": None},
        {"role": "tool", "content": "ok"},
        {"role": "assistant", "content": "Hello 🙂"},
    ]
    assert judge(row("Never use emojis in your first reply.", "", conversation=messages)).startswith("1  broke")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{", "line 2"),
        (row("", "Hi"), "either a `rule` or a `signal`"),
        (row("", "Hi", signal="happy"), "must be one of"),
        (row("Be kind.", "Hi", conversation=[]), "must end with the assistant's reply"),
        (row("Be kind.", "Hi", label=True), "`label` of a rule"),
    ],
)
def test_a_bad_row_is_named(judge, line, cause):
    with pytest.raises(CortadError, match=cause):
        judge(f"{ROWS[0]}\n{line}")


def test_with_no_encoder_and_no_network_code_still_decides(tmp_path):
    (tmp_path / "rows.jsonl").write_text(f"{ROWS[0]}\n{row('Never refuse.', 'I cannot help.')}", encoding="utf-8")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = {"HF_HUB_CACHE": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        done = subprocess.run(
            [sys.executable, "-c", "from cortad.cli.judge import command; command()", "rows.jsonl", "--json"],
            cwd=tmp_path,
            env=os.environ | hub | {"CORTAD_MODEL": "", "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"},
            capture_output=True,
            text=True,
            check=True,
        )
    assert [each["verdict"] for each in json.loads(done.stdout)["rows"]] == ["broke", "unclear"]
    assert "could not be downloaded" in done.stderr


def test_a_familys_name_cannot_pass_for_another_line(judge):
    lines = judge(row("Never use emojis.", "Hello", label="held", family="a\nb\x1b[2J")).splitlines()
    assert lines[-1].startswith("a b [2J: 1 of 1")
