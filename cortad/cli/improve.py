"""`cortad improve`: from failing cases to a better prompt, with undo."""

import sys
from typing import Any

import click
import msgspec

from cortad.cli import improving
from cortad.cli.connect import explain_launch
from cortad.cli.options import connect_flags, json_flag
from cortad.cli.output import json_errors, tell
from cortad.client import Site, Workspace
from cortad.client.asking import says_yes
from cortad.config import Options
from cortad.errors import CortadError
from cortad.improve import printing
from cortad.improve.cases import NO_CASES
from cortad.improve.line import Line
from cortad.improve.records import ALGORITHMS, DEFAULT_BUDGET, DEFAULT_ROUNDS, MAX_ROUNDS, Job, Standing, Switch
from cortad.improve.store import Store
from cortad.schema.base import Record

ACTIONS = {
    "diagnose": "Sort each failing case under one lever. Calls no model.",
    "propose": f"Have a model edit one lever a round, on a copy. The budget is {DEFAULT_BUDGET:,} unless given.",
    "tune": "Train an adapter. Deploys nothing.",
    "status": "Show the rounds and the waiting diff. This is the default.",
    "apply": "Write the waiting proposal to your files.",
    "discard": "Drop the waiting proposal.",
    "history": "List every change that Cortad has written, newest first.",
    "revert": "Undo the newest change that stands, or the one named by --id.",
    "stop": "Stop the project's running job, wherever it was started.",
}
NEEDS = {
    "id": ["revert"],
    "algorithm": ["tune"],
    "proposer": ["propose", "tune"],
    "rounds": ["propose", "tune"],
    "budget": ["propose", "try", "tune"],
}
"""The actions that an option goes with."""


def _action_flags(command: Any) -> Any:
    for name, text in reversed(ACTIONS.items()):
        command = click.option(f"--{name}", is_flag=True, help=text)(command)
    return command


@click.command()
@improving.project_argument
@_action_flags
@click.option(
    "--try", "patch", metavar="PATCH", help="Put your own diff through the same gates; - reads it from stdin."
)
@click.option("--schedule", type=click.Choice(["on", "off"]), help="Agree to, or end, the schedule in cortad.toml.")
@click.option("--id", help="The receipt to revert.")
@improving.budget_option
@click.option("--proposer", metavar="MODEL", help="The proposer's model, at the team's provider.")
@click.option(
    "--rounds", type=click.IntRange(1, MAX_ROUNDS), help=f"Edits to try at most; {DEFAULT_ROUNDS} unless given."
)
@click.option("--algorithm", type=click.Choice(ALGORITHMS), help="How --tune keeps a version; gate unless given.")
@connect_flags
@json_flag
def command(project: str, yes: bool, explain: bool, as_json: bool, **given: Any) -> None:
    """Improve this folder's app on its cases. Only --apply and --revert write to your files.

    --propose, --try and --tune exit 0 when they keep something, and 1 when they do not.
    """
    flags = {name: given.pop(name) for name in Options.__struct_fields__}
    if explain:
        explain_launch(Workspace.nearest(), Options(**flags))
        return
    action = _action(given)
    with json_errors(as_json):
        patch = improving.read_text(given["patch"]) if action == "try" else None
        site = improving.site_here(project)
        if action in ("diagnose", "status", "history", "stop"):
            improving.with_line(site, lambda line: _show(line, action, as_json))
            return
        if action == "schedule":
            _schedule(site, flags, on=given["schedule"] == "on", yes=yes, as_json=as_json)
            return
        options = improving.agreed_options(site, flags, yes=yes) if action in ("propose", "try", "tune") else None
        order = {name: given[name] for name in ("budget", "proposer", "rounds", "algorithm")}
        report = improving.job(site, options, kind=action, patch=patch, target=given["id"], **order)
    improving.conclude(report, printing.of_job(report), as_json)
    if report.state == "proposed" and not as_json:
        tell("Read the diff with `cortad improve --status`, then write it with `cortad improve --apply`.")
    sys.exit(0 if report.state in ("done", "proposed", "tuned") else 1)


def _action(given: dict[str, Any]) -> str:
    chosen = [name for name in (*ACTIONS, "schedule") if given[name]] + ["try"] * (given["patch"] is not None)
    if len(chosen) > 1:
        raise click.UsageError(f"--{chosen[0]} and --{chosen[1]} do not go together.")
    action = chosen[0] if chosen else "status"
    for option, actions in NEEDS.items():
        if given[option] is not None and action not in actions:
            raise click.UsageError(f"--{option} goes with --{' or --'.join(actions)}.")
    return action


async def _show(line: Line, action: str, as_json: bool) -> None:
    if action == "history":
        entries = line.store.writes.history.entries()
        improving.say(printing.of_history(entries), {"history": entries}, as_json)
        return
    if action == "stop":
        job = await line.call("stop", Record(), Job)
        improving.say([f"The `{job.order.kind}` job is stopping."], {"stopping": job.order.id}, as_json)
        return
    board = line.store.board()
    standing = await line.call("board", board, Standing)
    if action == "diagnose":
        if not board.cases:
            raise CortadError(board.problem or NO_CASES)
        improving.say(printing.of_diagnosis(standing.diagnosis, board), standing.diagnosis, as_json)
        return
    if (proposal := line.store.kept.proposal) and board.proposal:
        # The site is shown it with secrets masked, but the user must read what will be written.
        board = msgspec.structs.replace(board, proposal=msgspec.structs.replace(board.proposal, diff=proposal.diff))
    data = {
        **msgspec.structs.asdict(standing),
        "proposal": board.proposal,
        "deployed": board.deployed,
        "best": board.best,
    }
    improving.say([*filter(None, [board.problem]), *printing.of_status(standing, board)], data, as_json)


def _schedule(site: Site, flags: dict[str, Any], *, on: bool, yes: bool, as_json: bool) -> None:
    """Its consent is its own: a yes to one run is no yes to spending every night."""
    store = Store(site)
    if on:
        if (schedule := store.schedule()) is None:
            raise CortadError('cortad.toml has no schedule. Add one:\n[improve]\nevery = "24h"\nbudget = 500000')
        improving.agreed_options(site, flags, yes=yes)
        tell(f"While `cortad connect` runs here, Cortad will play your cases {schedule}.")
        tell("It will spend on your app's model key with nobody watching, and will never apply an edit.")
        if not yes and not says_yes("Go on?"):
            raise CortadError("The schedule stays off. To agree, answer yes or pass --yes.")
    store.keep(agreed=store.terms_of(store.schedule()) if on else "")

    async def switch(line: Line) -> Standing:
        await line.publish()
        return await line.call("schedule", Switch(on=on), Standing)

    standing = improving.with_line(site, switch)
    improving.say(printing.of_schedule(standing, store.board()), {"next_run": standing.next_run}, as_json)
