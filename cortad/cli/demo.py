"""`cortad demo`: the whole story on the bundled app, through the same calls as any other app."""

import asyncio
import os
from contextlib import suppress
from typing import Any

import click
from filelock import FileLock, Timeout

from cortad.cli.check import all_findings
from cortad.cli.connect import serving
from cortad.cli.following import beside_connector, call, follow
from cortad.cli.lab import open_lab
from cortad.cli.output import show, tell
from cortad.client import Site, Workspace, open_site
from cortad.client.locate import LOCAL
from cortad.config import Options
from cortad.connector import run_until_stopped
from cortad.demo import Edit, fresh_copy, patch_for, real_fix, stand_in
from cortad.demo.stand_in import environment_for
from cortad.errors import CortadError
from cortad.home import home

KEEP_ALIVE_SECONDS = 60


@click.command()
@click.option("--exit", "then_exit", is_flag=True, help="Stop at the end, instead of keeping the Lab open.")
def command(then_exit: bool) -> None:
    """Test the bundled tutoring app, then verify a real fix and a patch that only games the trials.

    It needs no key, account or service, and works on a copy under CORTAD_HOME.
    """
    try:
        only_demo = FileLock(home() / "demo.lock").acquire(blocking=False)
    except Timeout:
        raise CortadError("The demo is already running. Stop it first, or give this one another CORTAD_HOME.") from None
    with only_demo, stand_in() as model_url:
        folder = home() / "demo" / "tutor-app"
        fresh_copy(folder, model_url)
        _use_nothing_of_the_users(model_url)
        site, options = _site_with_no_model(Workspace(folder)), Options()
        _heading("1. Connect the tutoring app, read it and run it")
        with serving(site, options, yes=True):
            run_until_stopped(beside_connector(site, options, _story(site)))
        click.echo()
        open_lab(site, in_browser=not then_exit)
        if not then_exit:
            tell(f"The app is in {folder}, and its results are in {home()}. Ctrl-C ends the demo.")
            with suppress(KeyboardInterrupt):
                run_until_stopped(_keep_site_up(site))


def _use_nothing_of_the_users(model_url: str) -> None:
    """Neither their site, their plan nor their keys."""
    for name in ("CORTAD_TOKEN", "CORTAD_MODEL", "CORTAD_MODEL_URL", "CORTAD_MODEL_KEY"):
        os.environ.pop(name, None)
    os.environ |= {"CORTAD_SERVER": LOCAL, **environment_for(model_url)}


def _site_with_no_model(workspace: Workspace) -> Site:
    """The private site, or one of the demo's own where that keeps a key of the user's, which a run would spend."""
    site = open_site(workspace)
    if site.tool("status").data["model"] == "none":
        return site
    os.environ.pop("CORTAD_DATABASE_URL", None)
    os.environ["CORTAD_HOME"] = str(workspace.folder.with_name("home"))
    return open_site(workspace)


async def _story(site: Site) -> None:
    run = await follow(site, "run")
    show(await call(site, "status"), as_json=False)
    _heading("2. The findings, at their lines")
    findings = await asyncio.to_thread(all_findings, site, run.data["id"])
    show(findings, as_json=False)
    by_kind = {finding["kind"]: finding["id"] for finding in findings.data["findings"]}
    if not {"language", "length"} <= by_kind.keys():
        raise CortadError("The run did not find what the demo goes on to fix. Its result is above.")

    folder = site.workspace.folder
    await _verify(site, "3. A real fix", by_kind["language"], real_fix(folder))
    patch = patch_for(folder, await _visible_messages(site))
    await _verify(site, "4. A patch aimed at the visible trials", by_kind["length"], patch)
    patch.undo()
    click.echo("\nThe patch is taken out again. The real fix stays.")


async def _verify(site: Site, title: str, finding: str, edit: Edit) -> None:
    _heading(title)
    click.echo(f"{edit.summary}\n")
    show(await follow(site, "verify", id=finding), as_json=False)


async def _visible_messages(site: Site) -> list[str]:
    """All that a coding agent could learn of the trials."""
    pages: list[dict[str, Any]] = []
    while not pages or len(pages) < pages[0]["pages"]:
        pages.append((await call(site, "status", show="trials", page=len(pages) + 1)).data)
    return [message for page in pages for trial in page["trials"] for message in trial["messages"]]


async def _keep_site_up(site: Site) -> None:
    """The local site stops when it is idle."""
    while True:
        await asyncio.sleep(KEEP_ALIVE_SECONDS)
        await call(site, "status")


def _heading(title: str) -> None:
    click.secho(f"\n{title}\n", bold=True)
