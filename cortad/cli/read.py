"""`cortad read`: the read alone, offline and with no account."""

from collections.abc import Iterator
from pathlib import Path

import click
import msgspec

from cortad.cli.options import json_flag
from cortad.errors import CortadError
from cortad.read_lines import rule_line, rules_heading, standard_line, standards_heading
from cortad.reader import read_app
from cortad.schema.read import Read
from cortad.wording import named, one_line


@click.command("read")
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path(path_type=Path))
@json_flag
def command(folder: Path, as_json: bool) -> None:
    """Read the rules, endpoints and engineering standards from the source in DIR. Nothing runs or is sent."""
    try:
        read = read_app(folder)
    except CortadError as error:
        if as_json:
            click.echo(msgspec.json.encode({"error": str(error)}))
        raise
    click.echo(msgspec.json.encode(read).decode() if as_json else "\n".join(map(one_line, _lines(read))))


def _lines(read: Read) -> Iterator[str]:
    yield rules_heading(read.rules)
    yield from map(rule_line, read.rules)
    if read.endpoints and not read.rules:
        yield "  A prompt that is not in the source is read when the app runs, by `cortad check`."
    yield named("Endpoints", [endpoint.label for endpoint in read.endpoints], len(read.endpoints))
    yield from (f"  {sentence}" for sentence in read.unplayed)
    if tools := [f"{tool.name} ({'may act' if tool.acts else 'looks up'})" for tool in read.tools]:
        yield named("Tools", tools, len(tools))
    yield standards_heading(read.standards)
    yield from (standard_line(standard) for standard in read.standards if standard.verdict == "missed")
    if unclear := sum(standard.verdict == "unclear" for standard in read.standards):
        yield f"  and {unclear:,} unclear, which --json lists"
    yield from (f"Skipped {each.path}: {each.reason}." for each in read.skipped)
