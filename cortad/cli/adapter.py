"""`cortad adapter`: looks at, deploys, removes and merges the text that tuning adds to a prompt."""

from typing import Any

import click

from cortad.cli import improving
from cortad.cli.options import json_flag
from cortad.cli.output import json_errors
from cortad.improve import adapters, printing
from cortad.improve.records import NO_ADAPTER
from cortad.improve.store import Store
from cortad.wording import quoted


@click.group()
def command() -> None:
    """Manage adapters. Name one by its version, such as v0003, as `best`, or by a text file of your own."""


@command.command("list")
@json_flag
def list_versions(as_json: bool) -> None:
    """List the versions that tuning has kept."""
    with json_errors(as_json):
        store = Store(improving.site_here())
        kept, deployed = store.kept, adapters.deployed(store.folder)
    shown = [f"{each.version}  {each.digest}  {quoted(each.text, 70)}" for each in kept.versions]
    shown.append(
        f"Deployed: {deployed.version if deployed else NO_ADAPTER}. Waiting for review: {kept.best or 'none'}."
    )
    improving.say(shown, {"versions": kept.versions, "deployed": deployed, "best": kept.best}, as_json)


@command.command()
@click.argument("old")
@click.argument("new", required=False)
@json_flag
def diff(old: str, new: str | None, as_json: bool) -> None:
    """Show what changes from OLD to NEW, either of which may be `none` or `deployed`. One alone is NEW."""
    with json_errors(as_json):
        store = Store(improving.site_here())
        text = adapters.text_diff(*(_text_of(store, name) for name in ((old, new) if new else ("deployed", old))))
    improving.say([text.removesuffix("\n") or "They are the same."], {"diff": text}, as_json)


@command.command()
@click.argument("version")
@json_flag
def deploy(version: str, as_json: bool) -> None:
    """Add VERSION to the end of the app's prompts, in its own files, in place of any other adapter."""
    with json_errors(as_json):
        named = improving.adapter_named(version)
    _change("", as_json, kind="deploy", **named)


@command.command()
@improving.project_argument
@json_flag
def remove(project: str, as_json: bool) -> None:
    """Take the deployed adapter out of the app's files. Its version is kept."""
    _change(project, as_json, kind="remove")


@command.command()
@improving.project_argument
@click.option("--force", is_flag=True, help="Merge it even if it contradicts the prompt.")
@json_flag
def merge(project: str, force: bool, as_json: bool) -> None:
    """Make the deployed adapter part of the prompt, after reporting any contradictions with it."""
    _change(project, as_json, kind="merge", force=force)


improving.accept_connect_flags(command)


def _change(project: str, as_json: bool, **order: Any) -> None:
    with json_errors(as_json):
        report = improving.job(improving.site_here(project), **order)
    improving.conclude(report, printing.of_job(report), as_json)


def _text_of(store: Store, name: str) -> str:
    if name == "deployed":
        return deployed.text if (deployed := adapters.deployed(store.folder)) else ""
    return "" if name == NO_ADAPTER else improving.adapter_named(name).get("patch") or store.version(name).text
