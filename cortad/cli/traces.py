"""`cortad traces`: the conversations that cases have had."""

from datetime import datetime
from typing import IO

import click
from msgspec import Raw, json
from msgspec.structs import replace

from cortad.cli import improving
from cortad.cli.options import json_flag
from cortad.cli.output import json_errors, tell
from cortad.errors import CortadError
from cortad.improve import printing
from cortad.improve.audit import Audit
from cortad.improve.line import Line
from cortad.improve.records import TracePage, TraceQuery, trace_line
from cortad.schema.base import Record
from cortad.wording import counted

adapter_option = click.option("--adapter", default="", help="Only those with this version or digest, or with `none`.")
since_option = click.option(
    "--since",
    type=click.DateTime(),
    callback=lambda _context, _option, moment: moment and moment.astimezone(),
    help="Only conversations from this local time on.",
)


@click.group()
def command() -> None:
    """Export and audit the traces of `cortad eval` and `cortad improve`."""


@command.command()
@click.option("--include-held-out", "held_out", is_flag=True, help="Also validation, test, pinned and deleted cases.")
@improving.split_option
@adapter_option
@since_option
@click.option("--output", "-o", type=click.File("wb", lazy=True), default="-", help="Instead of standard output.")
@json_flag
def export(
    held_out: bool, splits: tuple[str, ...], adapter: str, since: datetime | None, output: IO[bytes], as_json: bool
) -> None:
    """Print one JSON line for each trace. Held-out cases are left out, so that the exam stays out of training data."""

    async def fetch(line: Line) -> TracePage:
        await _show_folder(line)
        query = TraceQuery(held_out=held_out, splits=list(splits), adapter=adapter, since=since)
        pages = [await line.call("export", query, TracePage)]
        while (after := pages[-1].next) is not None:
            pages.append(await line.call("export", replace(query, after=after), TracePage))
        return replace(pages[-1], traces=[trace for page in pages for trace in page.traces])

    with json_errors(as_json):
        found = improving.with_line(improving.site_here(), fetch)
    rows = [trace_line(trace) for trace in found.traces]
    whole = {"traces": [Raw(row.rstrip()) for row in rows], "left_out": found.left_out}
    output.writelines([json.encode(whole), b"\n"] if as_json else rows)
    why = "of other splits" if held_out else "of held-out or deleted cases"
    tell(f"Exported {counted(len(rows), 'trace')}, and left out {found.left_out:,} {why}.")


@command.command()
@adapter_option
@since_option
@json_flag
def audit(adapter: str, since: datetime | None, as_json: bool) -> None:
    """Show where a conversation's tokens go."""

    async def fetch(line: Line) -> Audit:
        await _show_folder(line)
        return await line.call("audit", TraceQuery(adapter=adapter, since=since), Audit)

    with json_errors(as_json):
        found = improving.with_line(improving.site_here(), fetch)
    improving.say(printing.of_audit(found), found, as_json)


improving.accept_connect_flags(command)


async def _show_folder(line: Line) -> None:
    """The site must know which cases are held out or deleted as of now."""
    board = line.store.board()
    if board.problem:
        raise CortadError(board.problem)
    await line.call("board", board, Record)
