"""Exporting and deleting a team, which take every app's help."""

from collections.abc import Iterator
from io import BufferedWriter
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

import msgspec
from django.db.models import QuerySet

import accounts.export
import field.export
import improve.traces
import runs.export
from accounts.audit import audit
from accounts.models import Team, User
from billing.checkout import customer_delete

PROJECT_FILES = {
    "project": accounts.export.export_project,
    "lab": runs.export.export_project,
    "field": field.export.export_project,
    "improve": improve.traces.export_project,
}
ROWS_AT_ONCE = 200
"""A row may be a whole conversation."""


def team_export(*, team: Team, actor: User, into: IO[bytes]) -> None:
    """Write a zip of JSON files: one for the team, and one for each app's part of each project."""
    audit(team, actor, "exported the team's data")
    with ZipFile(into, "w", ZIP_DEFLATED) as archive:
        _add(archive, "team.json", accounts.export.export_team(team))
        for project in team.projects.all():
            for name, export in PROJECT_FILES.items():
                _add(archive, f"projects/{project.pk}/{name}.json", export(project))


def team_delete(*, team: Team) -> None:
    """Delete the team and all that it holds, but for the bare amounts in the usage ledger.

    Its subscription is ended first. If Stripe cannot be reached, the team stays.
    """
    customer_delete(team)
    team.delete()


def _add(archive: ZipFile, name: str, data: object) -> None:
    with archive.open(name, "w", force_zip64=True) as member, BufferedWriter(member) as file:
        file.writelines(_json_pieces(data))


def _json_pieces(data: object) -> Iterator[bytes]:
    """A query or a generator is written as a list, a row to a line, so that no table is ever in memory whole."""
    if isinstance(data, QuerySet | Iterator):
        yield b"["
        for index, row in enumerate(data.iterator(ROWS_AT_ONCE) if isinstance(data, QuerySet) else data):
            yield b",\n" if index else b"\n"
            yield from [msgspec.json.encode(row)] if isinstance(data, QuerySet) else _json_pieces(row)
        yield b"]"
    elif isinstance(data, dict):
        yield b"{"
        for index, (key, value) in enumerate(data.items()):
            yield (b",\n" if index else b"\n") + msgspec.json.encode(key) + b": "
            yield from _json_pieces(value)
        yield b"}"
    else:
        yield msgspec.json.encode(data)
