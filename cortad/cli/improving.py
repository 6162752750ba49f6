"""What `cortad eval`, `improve`, `adapter` and `traces` share."""

import json
import sys
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

import click
import msgspec

from cortad.cli.options import connect_flags
from cortad.cli.output import tell
from cortad.client import Site, Workspace, open_site
from cortad.config import Options
from cortad.connector import obtain_consent, run_until_stopped
from cortad.errors import CortadError
from cortad.improve.cases import SPLITS, load_cases
from cortad.improve.files import text_of
from cortad.improve.jobs import run_job
from cortad.improve.line import Line, open_line
from cortad.improve.records import MAX_PATCH_LENGTH, Order, Report
from cortad.improve.schedule import MAX_BUDGET
from cortad.wording import one_line

Result = TypeVar("Result")

project_argument = click.argument("project", required=False, default="")
split_option = click.option("--split", "splits", multiple=True, type=click.Choice(SPLITS), help="Only this split.")
budget_option = click.option("--budget", type=click.IntRange(1, MAX_BUDGET), help="A hard cap, in weighted tokens.")


def accept_connect_flags(command: click.Command) -> None:
    """For a command that starts no app, and those under it, so that a script can give the whole loop the same flags."""
    for flag in connect_flags(click.Command(None)).params:
        if isinstance(flag, click.Option) and flag.name != "explain":
            flag.hidden, flag.expose_value = True, False
            command.params.append(flag)
    for inner in command.commands.values() if isinstance(command, click.Group) else ():
        accept_connect_flags(inner)


def site_here(project: str = "") -> Site:
    """`project` is only checked against what the case files say, since a folder holds one project."""
    workspace = Workspace.nearest()
    if project:
        load_cases(workspace.folder, project)
    return open_site(workspace)


def with_line(site: Site, act: Callable[[Line], Awaitable[Result]]) -> Result:
    async def run() -> Result:
        async with open_line(site) as line:
            return await act(line)

    return run_until_stopped(run())


def agreed_options(site: Site, flags: dict[str, Any], *, yes: bool) -> Options:
    """Connect's flags, or with none given, those that the folder was last connected with."""
    given = {name: value for name, value in flags.items() if value is not None}
    remembered = site.workspace.recall().options
    options = Options(**(given if given.keys() - {"concurrency"} else remembered | given))
    obtain_consent(site, options, yes=yes)
    site.workspace.remember(options=msgspec.structs.asdict(options))
    return options


def job(site: Site, options: Options | None = None, **order: Any) -> Report:
    """Run a job in this process, telling its stages on standard error."""
    told = {""}

    def show(report: Report) -> None:
        if not report.ended and report.message not in told:
            told.add(report.message)
            tell(report.message)

    try:
        wanted = msgspec.convert({"id": str(uuid4()), **{k: v for k, v in order.items() if v is not None}}, Order)
    except msgspec.ValidationError as error:
        raise CortadError(f"An argument is wrong: {error}.") from None
    return with_line(site, lambda line: run_job(line, options or Options(), wanted, local=True, show=show))


def say(lines: Iterable[str], data: object, as_json: bool) -> None:
    """Cases and replies are other people's text, and may hold no escapes for the terminal."""
    if as_json:
        click.echo(json.dumps(msgspec.to_builtins(data)))
        return
    for line in "\n".join(lines).split("\n"):
        click.echo("\t".join(map(one_line, line.split("\t"))))


def conclude(report: Report, lines: Iterable[str], as_json: bool, **more: object) -> None:
    """Print a job's report. One that failed exits 2, with its reason on standard error."""
    failure = {"error": report.message} if report.state == "failed" else {}
    if as_json or (lines := list(lines)):
        say(lines, {**msgspec.to_builtins(report), **more, **failure}, as_json)
    if failure:
        tell(one_line(report.message))
        sys.exit(2)


def read_text(name: str, most: int = MAX_PATCH_LENGTH) -> str:
    """A file that the user names, or standard input for `-`."""
    try:
        with click.open_file(name, "rb") as stream:
            content = stream.read(most + 1)
    except OSError as error:
        raise CortadError(f"{name} cannot be read: {error.strerror}.") from None
    if len(content) > most:
        raise CortadError(f"{name} is larger than {most:,} bytes.")
    return text_of(content)


def adapter_named(name: str) -> dict[str, str]:
    """A stored version, or a text file of the user's own, as the fields of an order."""
    return {"target": Path(name).name, "patch": read_text(name)} if Path(name).is_file() else {"target": name}
