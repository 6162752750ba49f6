"""`cortad field_import`: past conversations from a file, into the Field."""

import sys
import time
from pathlib import Path
from urllib.parse import urlencode

import click

from cortad.cli.options import json_flag
from cortad.cli.output import json_errors, show
from cortad.client import Answer, Workspace, open_site
from cortad.client.site import post, printable
from cortad.limits import MAX_IMPORT_BYTES

IMPORTS = "/api/v1/field/imports"
POLL_SECONDS = 0.3


@click.command("field_import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@json_flag
def command(file: Path, as_json: bool) -> None:
    """Import past conversations from a JSONL or CSV FILE. Exits with 1 if any row was refused."""
    with json_errors(as_json):
        with file.open("rb") as stream:
            content = stream.read(MAX_IMPORT_BYTES + 1)  # Enough for the site to refuse it, by the limit's name.
        site = open_site(Workspace.nearest())
        query = urlencode({"name": file.name}, errors="replace")
        answer = post(site.url, f"{IMPORTS}?{query}", content, site.token)
        total, hidden = answer["data"]["total"], not sys.stderr.isatty()
        with click.progressbar(length=total, label="Storing", show_pos=True, file=sys.stderr, hidden=hidden) as bar:
            while not answer["data"]["finished"]:
                time.sleep(POLL_SECONDS)
                answer = post(site.url, f"{IMPORTS}/{answer['data']['id']}", {}, site.token)
                bar.update(answer["data"]["done"] - bar.pos)
    show(Answer(printable(answer["text"]), answer["data"]), as_json)
    sys.exit(1 if answer["data"]["refused_count"] else 0)
