"""Adds Cortad's server and skill to coding agents' settings in a folder, and keeps all else that they hold."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Collection
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from cortad.errors import CortadError
from cortad.jsonc import with_member

NAME = "cortad"
MAX_FILE_BYTES = 256 * 2**10
"""Hundreds of times a usual settings file, and still quick to parse."""


class Agent(NamedTuple):
    settings: str
    servers: str
    """The key that its servers are under."""
    skills: str
    extra: dict[str, str] = {}


AGENTS = {
    "claude": Agent(".mcp.json", "mcpServers", ".claude/skills"),
    "cursor": Agent(".cursor/mcp.json", "mcpServers", ".agents/skills"),
    "codex": Agent(".codex/config.toml", "mcp_servers", ".agents/skills"),
    "vscode": Agent(".vscode/mcp.json", "servers", ".github/skills", {"type": "stdio"}),
}


def set_up(folder: Path, names: Collection[str]) -> dict[str, bool]:
    """Say of each file whether it was changed. If any cannot be understood, none is."""
    skill = files(__package__).joinpath("SKILL.md").read_text(encoding="utf-8")
    edits: dict[str, Callable[[str], str]] = {}
    for agent in (AGENTS[name] for name in names):
        edits[agent.settings] = partial(with_server, agent)
        edits[f"{agent.skills}/{NAME}/SKILL.md"] = lambda kept: kept or skill
    drafts = {name: _draft(folder, name, edit) for name, edit in edits.items()}
    for name, content in drafts.items():
        if content is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    return {name: content is not None for name, content in drafts.items()}


def with_server(agent: Agent, text: str) -> str:
    """The text of the agent's settings with Cortad's server in it. Raises `ValueError`."""
    entry = agent.extra | _command()
    try:
        if agent.settings.endswith(".toml"):
            return _with_toml_entry(text, agent.servers, entry)
        return with_member(text if text.strip() else "{}", [agent.servers, NAME], entry)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except TOMLKitError as error:
        raise ValueError(str(error)) from None


def _with_toml_entry(text: str, table: str, entry: dict[str, Any]) -> str:
    document = tomlkit.parse(text)
    servers = document.get(table, {})
    if not isinstance(servers, dict):
        raise ValueError(f"`{table}` is not a table")
    if NAME in servers:
        return text
    if isinstance(servers, InlineTable):
        servers[NAME] = entry
        written = document.as_string()
    else:
        # At the end, since tomlkit puts it beside a dotted key, where it takes in the settings that follow.
        written = (f"{text}\n" if text else "") + tomlkit.dumps({table: {NAME: entry}})
    return re.sub(r"\r?\n", "\r\n", written) if "\r\n" in text else written


def _draft(folder: Path, name: str, edit: Callable[[str], str]) -> bytes | None:
    """What the file is to hold, or None if it holds that already."""
    try:
        before = _text_of(folder, name)
        after = edit(before)
        if after != before and not Path(os.path.realpath(folder / name)).is_relative_to(folder.resolve()):
            raise ValueError("it is a link to somewhere outside this folder")
    except (OSError, ValueError) as error:
        raise CortadError(f"{name} cannot be used: {error}. Mend it and run this again. No file was changed.") from None
    return None if after == before else after.encode()


def _text_of(folder: Path, name: str) -> str:
    try:
        with (folder / name).open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        return ""
    if len(content) > MAX_FILE_BYTES:
        raise ValueError(f"it is over {MAX_FILE_BYTES >> 10} KiB")
    return content.decode("utf-8-sig")


def _command() -> dict[str, Any]:
    """By name where an editor will find it too, so that teammates can share the file. A virtualenv's it will not."""
    found = shutil.which(NAME)
    if found and not Path(found).is_relative_to(sys.prefix) and Path(found).resolve().is_relative_to(sys.prefix):
        return {"command": NAME, "args": ["mcp"]}
    return {"command": sys.executable, "args": ["-P", "-m", NAME, "mcp"]}
