"""The tools as commands. Each prints what the site's tool of the same name answers."""

from functools import partial
from typing import get_args

import click

from cortad.cli.options import json_flag, trials_option, yes_flag
from cortad.cli.output import json_errors, show
from cortad.client import Workspace, open_site
from cortad.client.asking import ask_at_terminal
from cortad.client.on_demand import call_with_app
from cortad.schema.protocol import MAX_HOLD_SECONDS
from cortad.schema.tools import MAX_DAYS, Section

page_option = click.option("--page", type=click.IntRange(min=1), help="The page of a long list.")


def _call(name: str, as_json: bool, **arguments: object) -> None:
    with json_errors(as_json):
        show(open_site(Workspace.nearest()).tool(name, **arguments), as_json)


def _call_with_app(name: str, as_json: bool, yes: bool, **arguments: object) -> None:
    with json_errors(as_json):
        agree = partial(ask_at_terminal, yes=yes)
        show(call_with_app(open_site(Workspace.nearest()), name, arguments, agree=agree), as_json)


@click.command()
@click.option("--show", "section", type=click.Choice(get_args(Section)), help="One section of the read, in full.")
@page_option
@json_flag
def status(section: str | None, page: int | None, as_json: bool) -> None:
    """Show the plan, the app, what Cortad read and the latest run."""
    _call("status", as_json, show=section, page=page)


@click.command()
@trials_option
@yes_flag
@json_flag
def run(trials: int | None, yes: bool, as_json: bool) -> None:
    """Start a run. This folder's app is connected for it if nothing holds it."""
    _call_with_app("run", as_json, yes, trials=trials)


@click.command("run_status")
@click.argument("id", required=False)
@click.option(
    "--wait", type=click.FloatRange(0, MAX_HOLD_SECONDS), metavar="SECONDS", help="Wait less than 45 seconds."
)
@json_flag
def run_status(id: str | None, wait: float | None, as_json: bool) -> None:
    """Wait up to 45 seconds for a run or a verify to finish, by default the latest, and show where it stands."""
    _call("run_status", as_json, id=id, wait=wait)


@click.command()
@page_option
@json_flag
def findings(page: int | None, as_json: bool) -> None:
    """List the latest run's findings at their lines, worst first."""
    _call("findings", as_json, page=page)


@click.command()
@click.argument("id")
@yes_flag
@json_flag
def verify(id: str, yes: bool, as_json: bool) -> None:
    """Restart the app, and test on visible and held-out trials whether your edits fixed finding ID."""
    _call_with_app("verify", as_json, yes, id=id)


@click.command()
@click.argument("id")
@click.argument("why", nargs=-1, required=True)
@json_flag
def dispute(id: str, why: tuple[str, ...], as_json: bool) -> None:
    """Tell the project's owner WHY finding ID is wrong. No rate changes."""
    _call("dispute", as_json, id=id, why=" ".join(why))


@click.command("field_connect")
@json_flag
def field_connect(as_json: bool) -> None:
    """Say how to send production replies to Cortad, with the lines for this app's framework."""
    _call("field_connect", as_json)


@click.command()
@click.option("--days", type=click.IntRange(1, MAX_DAYS), help="How many days to look back.  [default: 30]")
@json_flag
def field(days: int | None, as_json: bool) -> None:
    """Show how the same rules hold in production."""
    _call("field", as_json, days=days)
