"""`cortad connect`, and the steps that `check` shares with it."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click
import msgspec
from filelock import Timeout

from cortad.app import plan_launch
from cortad.cli.app_key import offer_app_key, use_app_key_flag
from cortad.cli.options import connect_options
from cortad.cli.output import show, tell
from cortad.client import Answer, Site, Workspace, open_site
from cortad.client.workspace import HELD, SERVING
from cortad.config import Options
from cortad.connector import Connector, obtain_consent, run_until_stopped
from cortad.connector.source import read_source
from cortad.errors import CortadError
from cortad.schema.protocol import Report
from cortad.wording import counted, one_line

ALREADY_HELD = "`cortad connect` is already running in this folder."
WAITING = "Waiting for the run that is under way in this folder."


@click.command()
@connect_options
@use_app_key_flag
def command(code: str | None, yes: bool, explain: bool, use_app_key: bool, **flags: Any) -> None:
    """Hold this folder's app connected, until Ctrl-C.

    CODE comes from a shared site's Lab. With neither it nor CORTAD_SERVER, a private site on this machine is used.

    \b
    Examples:
      cortad connect
      CORTAD_SERVER=https://cortad.example.com cortad connect CODE
      cortad connect --url https://staging.example.com
    """
    workspace, options = Workspace.here(), Options(**flags)
    if explain:
        explain_launch(workspace, options)
        return
    try:
        held = workspace.lock(HELD).acquire(timeout=1)
    except Timeout:
        raise CortadError(f"{ALREADY_HELD} Use that one, or stop it first.") from None
    with held:
        site = open_site(workspace, code, remember=True)
        with serving(site, options, yes=yes):
            offer_app_key(site, options, take=use_app_key, may_ask=not yes)
            fetch_encoder(site)
            tell(f"Connected to {site.url}. Reading the source and starting your app.")
            try:
                run_until_stopped(_hold(site, options))
            except KeyboardInterrupt:
                tell("Disconnected.")


async def _hold(site: Site, options: Options) -> None:
    from cortad.improve.listening import take_jobs

    jobs = asyncio.create_task(take_jobs(site, options, tell))
    try:
        await Connector(site, options, _say).serve(start_app=True)
    finally:
        jobs.cancel()
        await asyncio.wait([jobs])


def explain_launch(workspace: Workspace, options: Options, as_json: bool = False) -> None:
    lines = [one_line(line) for line in plan_launch(workspace.folder, read_source(workspace.folder), options).explain()]
    show(Answer("\n".join(lines), {"explain": lines}), as_json)


@contextmanager
def serving(site: Site, options: Options, *, yes: bool, trials: int | None = None) -> Iterator[None]:
    """With the user's consent, be this folder's one connector."""
    obtain_consent(site, options, yes=yes, trials=trials)
    if site.workspace.is_locked(SERVING):
        tell(WAITING)
    with site.workspace.lock(SERVING):
        site.workspace.remember(options=msgspec.structs.asdict(options))
        yield


def fetch_encoder(site: Site) -> None:
    """With no model, the local classifiers need their encoder. Fetching it here lets the user see the progress."""
    if site.local and not os.environ.get("CORTAD_MODEL"):
        from cortad.classify.encoder import ensure_encoder

        ensure_encoder(progress=True)


def _say(report: Report) -> None:
    if report.fault:
        tell(one_line(f"Your app did not come up. {report.fault.cause} {report.fault.remedy}"))
    elif report.app and report.read and report.answers is None:
        read = f"{counted(len(report.read.rules), 'rule')} and {counted(len(report.read.endpoints), 'endpoint')}"
        tell(f"Your app answered on {report.app.address}. Cortad read {read}.")
        tell("In another terminal, call `cortad status` or `cortad run`. Ctrl-C disconnects.")
    elif report.app:
        tell(f"Playing trials against your app on {report.app.address}.")
