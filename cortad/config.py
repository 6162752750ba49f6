"""What the user says about their app: connect's flags, and the optional `cortad.toml`."""

import os
import re
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from cortad.errors import CortadError

FILE_NAME = "cortad.toml"
MAX_FILE_BYTES = 1_000_000  # Far more than anyone types, and parsed in a moment.
MAX_DEPTH = 32  # Of tables and lists. No request nests so far, and the parser's memory grows with the square of it.

_DEEP_KEY = re.compile(rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{MAX_DEPTH}}}""")

Port = Annotated[int, Meta(ge=1, le=65535)]
Route = Annotated[str, Meta(pattern=r"^$|^(GET|POST|PUT|PATCH) /\S*$")]


class Table(msgspec.Struct, kw_only=True, frozen=True, forbid_unknown_fields=True):
    """A part of `cortad.toml`. A key that it does not know is a mistake, never ignored."""


class Options(msgspec.Struct, frozen=True):
    """Connect's flags. Each one wins over the same key in `cortad.toml`."""

    start: str | None = None
    port: int | None = None
    url: str | None = None
    concurrency: int | None = None


class Account(Table, kw_only=True, frozen=True):
    """A test account. Trials take the accounts in turn."""

    headers: dict[str, str] = {}
    env: dict[str, str] = {}
    """Given to the login command."""
    user: str | int = ""
    """Sent wherever a request names its user."""


class Override(Table, kw_only=True, frozen=True):
    """Corrections to one endpoint's request, laid over what was detected."""

    json: dict[str, Any] = {}
    form: dict[str, Any] = {}
    query: dict[str, Any] = {}
    path: dict[str, str | int] = {}
    headers: dict[str, str] = {}
    create: Route = ""
    """The route that makes a thread, before a trial's first message."""
    fetch: Route = ""
    """The route that gives the reply, where the endpoint itself answers with none."""
    max_turns: Annotated[int, Meta(ge=1, le=5)] | None = None
    skip: bool = False


class Config(Table, kw_only=True, frozen=True):
    start: str = ""
    port: Port | None = None
    url: str = ""
    restart: str = ""
    reset: str = ""
    login: str = ""
    headers: dict[str, str] = {}
    accounts: list[Account] = []
    facts: list[str] = []
    sources: list[str] = []
    """More source folders, relative to the app's."""
    allow_tools: list[str] = []
    endpoints: dict[Route, Override] = {}
    concurrency: Annotated[int, Meta(ge=1, le=256)] | None = None
    requests_per_minute: Annotated[float, Meta(gt=0)] | None = None
    start_timeout: Annotated[float, Meta(gt=0)] = 90
    reply_timeout: Annotated[float, Meta(gt=0)] = 120
    note: str = ""
    improve: dict[str, Any] = {}
    """The settings of `cortad improve`, which checks them itself."""


def load_config(folder: Path) -> Config:
    """The folder's `cortad.toml`, or the defaults. A mistake in it raises CortadError, with its place."""
    path = folder / FILE_NAME
    if not path.is_file():
        return Config()
    if path.stat().st_size > MAX_FILE_BYTES:
        raise CortadError(f"{FILE_NAME} is larger than {MAX_FILE_BYTES:,} bytes. Shorten it.")
    try:
        text = path.read_text(encoding="utf-8-sig")
        config = msgspec.convert(_parsed(text), Config, strict=False)
    except UnicodeDecodeError:
        raise CortadError(f"{FILE_NAME} is not UTF-8 text. Save it as UTF-8.") from None
    except msgspec.ValidationError as error:
        raise CortadError(_mistake(str(error), text)) from None
    except RecursionError:
        raise CortadError(f"{FILE_NAME} nests more than {MAX_DEPTH} levels deep. Flatten it.") from None
    except (OSError, ValueError) as error:
        raise CortadError(f"{FILE_NAME} cannot be read: {error}.") from None
    for source in config.sources:
        if not os.path.isdir(folder / source):  # noqa: PTH112 (pathlib raises on a name that is too long)
            raise CortadError(f"{_place('sources', text)}: `sources` names {source}, which is not a folder.")
    tables: list[Config | Account | Override] = [config, *config.accounts, *config.endpoints.values()]
    for name in (name for table in tables for name in table.headers):
        # TOML takes every key below a table's heading for the table's own.
        if name in Config.__struct_fields__:
            raise CortadError(
                f"{_place(name, text)}: `{name}` stands under [headers]. Move it above the first [table]."
            )
        if not re.fullmatch(r"[\w.-]+", name, re.ASCII):
            raise CortadError(f"{_place(name, text)}: `{name}` is no header name.")
    return config


def _parsed(text: str) -> Any:
    """The tables, with dates as text. Raises RecursionError for more than MAX_DEPTH levels."""
    if _DEEP_KEY.search(text):
        raise RecursionError
    tables = tomllib.loads(text)
    level: list[Any] = [tables]
    for _ in range(MAX_DEPTH):
        holders = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        if not (level := [item for holder in holders for item in holder]):
            return msgspec.to_builtins(tables)
    raise RecursionError


def _mistake(complaint: str, text: str) -> str:
    problem, _, location = complaint.partition(" - at ")
    path = location.rpartition("$")[2].strip(".`")
    if unknown := re.search(r"unknown field `(.*)`", problem):
        key = unknown[1]
        table = Override if path.startswith("endpoints") else Account if path else Config
        if table is not Config and key in Config.__struct_fields__:
            advice = "Move it above the first [table]."
        elif close := get_close_matches(key, table.__struct_fields__, n=1):
            advice = f"Did you mean `{close[0]}`?"
        else:
            advice = f"The keys here are {', '.join(table.__struct_fields__)}."
        return f"{_place(key, text)}: unknown key `{key}`. {advice}"
    key = re.findall(r"[a-z_]+", path)[-1]
    if "regex" in problem:
        problem = 'Expected a method and a path, such as "POST /chat"'
    return f"{_place(key, text)}: `{path}` is wrong. {problem.replace(' | null', '')}."


def _place(key: str, text: str) -> str:
    found = re.search(rf"^[ \t\[\"']*{re.escape(key)}\b", text, re.MULTILINE)
    line = text.count("\n", 0, found.start()) + 1 if found else None
    return f"{FILE_NAME}:{line}" if line else FILE_NAME
