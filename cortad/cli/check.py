"""`cortad check`: one command from source to findings."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

from cortad.cli.app_key import offer_app_key, use_app_key_flag
from cortad.cli.connect import ALREADY_HELD, WAITING, explain_launch, fetch_encoder, serving
from cortad.cli.following import beside_connector, follow, watch
from cortad.cli.options import connect_options, json_flag, trials_option
from cortad.cli.output import json_errors, show, tell
from cortad.cli.report_files import REPORTS, report_options, write_reports
from cortad.client import Answer, Site, Workspace, open_site
from cortad.client.asking import ask_at_terminal
from cortad.client.on_demand import call_with_app
from cortad.client.workspace import HELD
from cortad.config import Options
from cortad.connector import run_until_stopped
from cortad.connector.source import read_source
from cortad.errors import CortadError
from cortad.schema.tools import DEFAULT_BASELINE

EXIT_CODES = {"clean": 0, "findings": 1, "untested": 2}
UNTESTED: dict[str, Any] = {"findings": [], "outcome": "untested"}


@click.command()
@connect_options
@trials_option
@click.option(
    "--baseline",
    is_flag=False,
    flag_value=DEFAULT_BASELINE,
    metavar="[RUN|BRANCH]",
    help="Replay that run's trials, and fail only on what got worse. Alone, it means the default branch's last run.",
)
@click.option(
    "--skip-unchanged", is_flag=True, help="Play nothing if the read is that of the baseline or the last run."
)
@use_app_key_flag
@report_options
@json_flag
def command(
    code: str | None,
    yes: bool,
    explain: bool,
    trials: int | None,
    baseline: str | None,
    skip_unchanged: bool,
    use_app_key: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Connect this folder's app, run it, print the findings and stop.

    Exits 0 when the app is clean, 1 with findings, and 2 when it could not be tested.

    \b
    Examples:
      cortad check
      cortad check --start "npm run dev" --port 3000
      cortad check --yes --baseline --sarif cortad.sarif
    """
    reports: dict[str, Path] = {name: path for name in REPORTS if (path := flags.pop(name))}
    workspace, options = Workspace.here(), Options(**flags)
    with json_errors(as_json, **UNTESTED):
        if explain:
            explain_launch(workspace, options, as_json)
            return
        try:
            site = open_site(workspace, code)
            findings = _unchanged(site, baseline) if skip_unchanged else None
            if findings is None:
                run_id = _run(site, options, yes=yes, use_app_key=use_app_key, trials=trials, baseline=baseline)
                findings = all_findings(site, run_id)
        except CortadError as error:
            write_reports(reports, workspace, Answer(str(error), UNTESTED))
            raise
    show(findings, as_json)
    write_reports(reports, workspace, findings)
    for line in _advice(findings.data, wanted_baseline=bool(baseline)):
        tell(line)
    sys.exit(EXIT_CODES[findings.data["outcome"]])


def _run(
    site: Site, options: Options, *, yes: bool, use_app_key: bool, trials: int | None, baseline: str | None
) -> str:
    """Give the finished run's id."""
    arguments = {"trials": trials, "baseline": baseline}
    if site.workspace.is_locked(HELD):
        _require_same_app(options, site.workspace.recall().options)
        offer_app_key(site, options, take=use_app_key, may_ask=not yes, trials=trials)
        start = partial(call_with_app, site, "run", arguments, agree=partial(ask_at_terminal, yes=yes))
        # A run that was under way tests the source as it was then.
        while (started := start().data)["joined"]:
            tell(WAITING)
            run_until_stopped(watch(site, started["id"]))
        return str(run_until_stopped(watch(site, started["id"])).data["id"])
    with serving(site, options, yes=yes, trials=trials):
        offer_app_key(site, options, take=use_app_key, may_ask=not yes, trials=trials)
        fetch_encoder(site)
        return str(run_until_stopped(beside_connector(site, options, follow(site, "run", **arguments))).data["id"])


def _require_same_app(options: Options, held_with: dict[str, Any]) -> None:
    others = {flag for flag, value in held_with.items() if getattr(options, flag) not in (None, value)}
    if others - {"concurrency"}:
        raise CortadError(f"{ALREADY_HELD} Stop it to check with other flags, or leave them out.")
    if others:
        tell(f"{ALREADY_HELD} Its concurrency applies.")


def _unchanged(site: Site, baseline: str | None) -> Answer | None:
    """The earlier run's result, if it tested this same read in full."""
    last = site.tool("findings", baseline=baseline).data
    if last.get("shortfall") != "" or last["read"] != read_source(site.workspace.folder).digest:
        return None
    text, data = all_findings(site, last["run"])
    # That run may have had a baseline of its own, which excuses nothing here.
    if baseline:
        data |= {"outcome": "clean", "baseline": last["run"], "regressions": []}
    else:
        outcome = "findings" if data["findings"] or data["held_out_findings"] else "clean"
        data |= {"outcome": outcome, "baseline": None, "regressions": None}
    skipped = "Skipped, at no charge: the prompts, tools and endpoints are the same as in this earlier run."
    return Answer(f"{skipped}\n{text}", data | {"skipped": True})


def all_findings(site: Site, run_id: str) -> Answer:
    """Every page as one text, with the summary once and without the lines that ask for the next page."""
    first = site.tool("findings", id=run_id)
    pages = first.data.get("pages", 1)
    if pages == 1:
        return first
    later = [site.tool("findings", id=run_id, page=page).text.partition("\n\n")[2] for page in range(2, pages + 1)]
    return Answer("\n\n".join(text.rpartition("\n")[0] for text in [first.text, *later]), first.data)


def _advice(result: dict[str, Any], *, wanted_baseline: bool) -> list[str]:
    if result["outcome"] == "untested":
        if why := result.get("shortfall"):
            return [f"Nothing {'got worse' if result['baseline'] else 'was found'}, but {why}, so this is not a pass."]
        return ["Cortad could not test your app."]
    lines = []
    if wanted_baseline and not result["baseline"]:
        lines.append("The default branch has no run to compare with yet, so every finding counts.")
    if result["findings"]:
        lines.append(
            f"Fix one finding, then run `cortad verify {result['findings'][0]['id']}`. `cortad lab` shows more."
        )
    elif result["held_out_findings"]:
        lines.append("A rule broke only in the trials kept back from you. More trials (--trials) may show it to you.")
    return lines
