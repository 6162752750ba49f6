"""`cortad eval`: plays the folder's cases, and makes new ones."""

import sys
from pathlib import Path
from typing import Any

import click
import msgspec

from cortad.cli import improving
from cortad.cli.connect import explain_launch
from cortad.cli.options import connect_flags, json_flag
from cortad.cli.output import json_errors
from cortad.client import Workspace
from cortad.config import Options
from cortad.errors import CortadError
from cortad.improve import printing
from cortad.improve.cases import FOLDER, SUFFIX, case_file, load_cases, select
from cortad.improve.files import locate
from cortad.improve.records import Cases, Source
from cortad.schema.base import key_of
from cortad.wording import counted

MAX_BASELINE_BYTES = 64 * 2**20
"""Room for the most cases that there can be, each with 30 KB of misses."""


class _Earlier(msgspec.Struct):
    id: str
    result: str


class _Baseline(msgspec.Struct):
    cases: list[_Earlier]


@click.group(invoke_without_command=True)
@click.option("--tag", "tags", multiple=True, help="Only the cases with this tag.")
@improving.split_option
@click.option("--baseline", metavar="FILE", help="An earlier `eval --json`, to say which cases got better or worse.")
@click.option("--adapter", metavar="VERSION", help="Play with this adapter or text file, or with `none`.")
@improving.budget_option
@connect_flags
@json_flag
def command(
    tags: tuple[str, ...],
    splits: tuple[str, ...],
    baseline: str | None,
    adapter: str | None,
    budget: int | None,
    yes: bool,
    explain: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Play the cases in evals/**/*.eval.json against this folder's app.

    Exits 0 when all pass, 1 when any fails, and 2 when none fails but some could not be decided.
    """
    if click.get_current_context().invoked_subcommand:
        return
    if explain:
        explain_launch(Workspace.nearest(), Options(**flags))
        return
    with json_errors(as_json, cases=[]):
        select(load_cases(Workspace.nearest().folder), tags=tags, splits=splits)
        before = _results_in(baseline) if baseline else None
        site, chosen = improving.site_here(), improving.adapter_named(adapter) if adapter else {}
        options = improving.agreed_options(site, flags, yes=yes)
        report = improving.job(site, options, kind="eval", tags=tags, splits=splits, budget=budget, **chosen)
    moved = {} if before is None else printing.moves(before, report.cases)
    improving.conclude(report, printing.of_eval(report, moved) if report.state != "failed" else [], as_json, **moved)
    results = {case.result for case in report.cases}
    sys.exit(1 if "failed" in results else 0 if results == {"passed"} and report.state == "done" else 2)


@command.group()
def case() -> None:
    """Make cases."""


@case.command("from")
@click.argument("id")
@json_flag
def case_from(id: str, as_json: bool) -> None:
    """Write cases under evals/ from ID: a trial, a production conversation, a finding, or `findings` for all."""
    with json_errors(as_json):
        site = improving.site_here()
        folder = site.workspace.folder
        known = {each.id for each in load_cases(folder)}
        made = improving.with_line(site, lambda line: line.call("cases", Source(id=id), Cases)).cases
        new = [each for each in made if each.id not in known]
        if not new:
            raise CortadError(f"{FOLDER}/ already holds {'that case' if len(made) == 1 else 'those cases'}.")
        name = f"{FOLDER}/{'findings' if len(made) > 1 else 'case'}-{key_of(*(each.id for each in new))[:8]}{SUFFIX}"
        _create(locate(folder, name), case_file(new))
    data = {"path": name, "cases": [{"id": each.id, "split": each.side} for each in new]}
    improving.say(
        [f"Wrote {counted(len(new), 'case')} to {name}. Check its gates, then run `cortad eval`."], data, as_json
    )


improving.accept_connect_flags(case)


def _create(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(exist_ok=True)
        with path.open("xb") as file:
            file.write(content)
    except OSError as error:
        raise CortadError(f"{path.name} cannot be written: {error.strerror}.") from None


def _results_in(name: str) -> dict[str, str]:
    try:
        earlier = msgspec.json.decode(improving.read_text(name, MAX_BASELINE_BYTES), type=_Baseline)
    except (msgspec.DecodeError, RecursionError) as error:
        raise CortadError(f"{name} is not the output of `cortad eval --json`: {error}.") from None
    return {each.id: each.result for each in earlier.cases}
