import json
import tomllib

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from cortad.agents.setup import AGENTS, set_up, with_server
from cortad.errors import CortadError
from cortad.jsonc import with_member

plain = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_it_sets_up_every_agent_once_and_writes_no_token(tmp_path, monkeypatch):
    monkeypatch.setenv("CORTAD_TOKEN", "ctd_secret")

    assert all(set_up(tmp_path, AGENTS).values())
    written = contents(tmp_path)

    assert not any(set_up(tmp_path, AGENTS).values())
    assert contents(tmp_path) == written
    assert not any(b"ctd_secret" in content for content in written.values())
    entries = [
        json.loads(written[tmp_path / ".mcp.json"])["mcpServers"],
        json.loads(written[tmp_path / ".cursor/mcp.json"])["mcpServers"],
        json.loads(written[tmp_path / ".vscode/mcp.json"])["servers"],
        tomllib.loads(written[tmp_path / ".codex/config.toml"].decode())["mcp_servers"],
    ]
    assert [each["cortad"]["args"][-1] for each in entries] == ["mcp"] * 4
    for skills in (".claude", ".agents", ".github"):
        assert (
            yaml.safe_load(written[tmp_path / skills / "skills/cortad/SKILL.md"].split(b"---")[1])["name"] == "cortad"
        )


def test_it_keeps_comments_other_servers_and_line_endings(tmp_path):
    editor = '// Ours\r\n{\r\n  "servers": {\r\n    "db": {"url": "http://x"}, // the staging one\r\n  },\r\n}\r\n'
    codex = '# Ours\nmodel = "m"\n\n[mcp_servers.db]\ncommand = "db" # the staging one\n'
    for name, text in {".vscode/mcp.json": editor, ".codex/config.toml": codex}.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_bytes(text.encode("utf-8-sig"))

    set_up(tmp_path, ["vscode", "codex"])

    after = (tmp_path / ".vscode/mcp.json").read_bytes().decode()
    assert set(editor.split("\r\n")) < set(after.split("\r\n"))
    assert after.count("\n") == after.count("\r\n")
    assert (tmp_path / ".codex/config.toml").read_text().startswith(codex)


@pytest.mark.parametrize(
    "broken",
    [
        '{"mcpServers": ',
        "[]",
        '{"mcpServers": []}',
        "// nothing",
        "{mcpServers: {}}",
        "{a}",
        "{} /*",
        "{}" + " " * 2**18,
    ],
    ids=lambda text: text[:20],
)
def test_a_file_that_it_cannot_understand_stops_it_before_any_write(tmp_path, broken):
    (tmp_path / ".cursor").mkdir()
    (tmp_path / ".cursor/mcp.json").write_text(broken)
    before = contents(tmp_path)

    with pytest.raises(CortadError, match=r"\.cursor/mcp\.json cannot be used"):
        set_up(tmp_path, AGENTS)

    assert contents(tmp_path) == before


def test_it_writes_through_no_link_that_leads_out_of_the_folder(tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/.mcp.json").symlink_to(tmp_path / "profile")

    with pytest.raises(CortadError, match="outside this folder"):
        set_up(tmp_path / "app", ["claude"])

    assert contents(tmp_path) == {}


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.dictionaries(st.text("abc"), plain),
    st.none() | st.dictionaries(st.text("abc"), plain),
    st.sampled_from([None, 2]),
)
def test_adding_a_member_changes_nothing_else(settings, servers, indent):
    before = settings if servers is None else settings | {"servers": servers}

    after = json.loads(with_member(json.dumps(before, indent=indent), ["servers", "cortad"], {"args": ["mcp"]}))

    assert after == before | {"servers": (servers or {}) | {"cortad": {"args": ["mcp"]}}}


def test_a_toml_file_keeps_its_windows_line_ends(tmp_path):
    settings = tmp_path / AGENTS["codex"].settings
    settings.parent.mkdir()
    settings.write_bytes(b'model = "gpt-5"\r\n')

    set_up(tmp_path, ["codex"])

    assert settings.read_bytes().count(b"\n") == settings.read_bytes().count(b"\r\n") > 1


@pytest.mark.parametrize("servers", ['mcp_servers.db.command = "db"', 'mcp_servers = { db = { command = "db" } }'])
def test_a_toml_setting_stays_where_it_was_however_the_servers_are_written(servers):
    after = tomllib.loads(with_server(AGENTS["codex"], f'{servers}\nmodel = "m"'))

    assert (after["model"], list(after["mcp_servers"])) == ("m", ["db", "cortad"])
