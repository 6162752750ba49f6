"""Conversations in a CSV file: a row for each message, for each exchange, or for each conversation."""

import csv
import re
from collections.abc import Iterator, Sequence
from io import StringIO
from itertools import islice
from typing import Any, NamedTuple

from cortad.errors import CortadError
from cortad.limits import MAX_IMPORT_BYTES
from field.intake.dates import iso_dates
from field.intake.messages import ROLES
from field.intake.values import BadItem, shown
from field.limits import MAX_COLUMNS, MAX_LABEL

HEADER_WITHIN = 20
"""Rows, which leaves room for a report's title and notes above it."""

_HEADINGS = {
    "id": "conversationid conversation sessionid session threadid thread chatid chat id",
    "role": "role speaker sender author from",
    "content": "content message text body",
    "user": "user usermessage question prompt input query human customer",
    "assistant": "assistant assistantmessage answer reply response output completion bot ai",
    "system": "system systemprompt",
    "messages": "messages transcript",
    "at": "at timestamp time createdat datetime date",
    "release": "release version",
    "endpoint": "endpoint",
}
_LAYOUTS = ({"role", "content"}, {"messages"}, {"user", "assistant"})
_NOT_A_LETTER = re.compile(r"[\W_]+")
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)
_NO_HEADER = (
    "The file is neither JSON lines nor a CSV file whose header Cortad knows. Name the columns `id,role,content`"
    " for a row a message, `id,user,assistant` for a row an exchange, or `id,messages`."
)

csv.field_size_limit(MAX_IMPORT_BYTES)


Refusal = tuple[int, str]
"""A line, and why it was not taken."""


class Row(NamedTuple):
    line: int
    cells: dict[str, Any]


def columns_of(headings: Sequence[str]) -> dict[str, int] | None:
    """Where each known column is, when together they make one of the layouts."""
    if len(headings) > MAX_COLUMNS:
        return None
    plain = [_plain(heading) for heading in headings]
    found = {
        column: plain.index(name)
        for column, names in _HEADINGS.items()
        for name in reversed(names.split())
        if name in plain
    }
    layout = next((layout for layout in _LAYOUTS if layout <= found.keys()), None)
    others = set[str]().union(*_LAYOUTS) - (layout or set())
    return {column: index for column, index in found.items() if column not in others} if layout else None


def _plain(heading: str) -> str:
    return _NOT_A_LETTER.sub("", heading[:MAX_LABEL]).casefold()


def csv_rows(text: str) -> Iterator[Row | Refusal]:
    """The delimiter is the one under which a known header appears."""
    for delimiter in ",;\t|":
        rows = _numbered(text, delimiter)
        for _, header in islice(rows, HEADER_WITHIN):
            if columns := columns_of(header):
                return _body(rows, header, columns)
    raise CortadError(_NO_HEADER)


def _numbered(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader, line = csv.reader(StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True), 1
    for cells in reader:
        if "".join(cells).strip():
            yield line, cells
        line = reader.line_num + 1


def _body(rows: Iterator[tuple[int, list[str]]], header: list[str], columns: dict[str, int]) -> Iterator[Row | Refusal]:
    names = {index: _plain(header[index]) for index in columns.values()}
    for line, cells in rows:
        if "".join(cells[len(header) :]).strip():
            yield line, "it has more cells than the header; put quotes around text that holds the delimiter"
        # Files that were joined repeat their header.
        elif not all(index < len(cells) and _plain(cells[index]) == name for index, name in names.items()):
            yield Row(line, {column: cells[index].strip() for column, index in columns.items() if index < len(cells)})


def conversations_of(rows: Sequence[Row]) -> Iterator[tuple[int, dict[str, Any] | str]]:
    """Rows with one id are one conversation, in the file's order. A blank id goes on from the row above.

    A row that is refused gives its reason instead.
    """
    dates = iso_dates({at for row in rows if isinstance(at := row.cells.get("at"), str)})
    grouped: dict[str, tuple[int, dict[str, Any]]] = {}
    id = ""
    for line, cells in rows:
        try:
            messages = _messages(cells)
            if isinstance(at := cells.get("at"), str) and isinstance(at := dates[at], BadItem):
                raise at.with_traceback(None)
            id = _id(cells, id)
        except BadItem as error:
            yield line, str(error)
            continue
        fields = {"id": id, "at": at, "release": cells.get("release"), "endpoint": cells.get("endpoint")}
        if "messages" in cells or not id:
            yield line, fields | {"messages": messages}
        else:
            _, conversation = grouped.setdefault(id, (line, {"messages": []}))
            conversation |= {name: value for name, value in fields.items() if value}
            conversation["messages"] += messages
    yield from grouped.values()


def _id(cells: dict[str, Any], above: str) -> str:
    id = "" if cells.get("id") is None else str(cells["id"])
    if _ROUNDED_NUMBER.fullmatch(id):
        raise BadItem(f"a spreadsheet has rounded its id to {shown(id)}; format that column as text")
    if id or "role" not in cells:
        return id
    if not above:
        raise BadItem("it has no `id`, which says what conversation a message is in")
    return above


def _messages(cells: dict[str, Any]) -> Any:
    if cells.get("messages"):
        return cells["messages"]
    if "role" in cells:
        if str(cells["role"]).lower() not in ROLES:
            raise BadItem(f"its role is {shown(cells['role'])}, and not system, user, assistant or tool")
        return [{"role": cells["role"], "content": cells.get("content")}]
    if not cells.get("user") and not cells.get("assistant"):
        raise BadItem("it holds no message")
    return [{"role": role, "content": cells[role]} for role in ("system", "user", "assistant") if cells.get(role)]
