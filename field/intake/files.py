"""Past conversations in a file: JSON lines, one JSON document, or CSV."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from charset_normalizer import from_bytes

from cortad.errors import CortadError
from cortad.limits import MAX_IMPORT_BYTES
from cortad.schema.base import key_of
from field.intake.bodies import TooLarge
from field.intake.posted import EXAMPLE, arrival_of
from field.intake.tables import Refusal, Row, columns_of, conversations_of, csv_rows
from field.intake.values import BadItem, Masker, parse_json
from field.limits import MAX_IMPORT_LINES, MAX_IMPORT_ROWS
from field.records import Arrival

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
"""What editors and spreadsheets save in."""
_NO_CONVERSATION = f"it is not a conversation such as {EXAMPLE}"


def read_file(content: bytes) -> tuple[list[tuple[int, Arrival]], list[Refusal]]:
    """The masked conversations and the reasons for refusing the rest, each with its line."""
    text = _text_of(content)
    opening = next((line.strip() for line in text.split("\n") if _has_data(line)), "{")
    found = list(islice(_json_rows(text) if opening[0] in "[{" else csv_rows(text), MAX_IMPORT_ROWS + 1))
    if len(found) > MAX_IMPORT_ROWS:
        raise TooLarge(f"The file has over {MAX_IMPORT_ROWS:,} rows (MAX_IMPORT_ROWS). Import it in parts.")
    if not found:
        raise CortadError("The file is empty, or has only a header.")
    refused = [each for each in found if not isinstance(each, Row)]
    arrivals, mask, copies = [], Masker(), Counter[str]()
    for line, given in conversations_of([row for row in found if isinstance(row, Row)]):
        if isinstance(given, str):
            refused.append((line, given))
            continue
        try:
            arrivals.append((line, arrival_of(given | {"id": given["id"] or _id_for(given, copies)}, mask)))
        except BadItem as error:
            refused.append((line, str(error)))
    return sorted(arrivals, key=lambda pair: pair[0]), sorted(refused)


def _text_of(content: bytes) -> str:
    if len(content) > MAX_IMPORT_BYTES:
        raise TooLarge(f"The file is over {MAX_IMPORT_BYTES >> 20} MiB (MAX_IMPORT_BYTES). Import it in parts.")
    decoded = from_bytes(content, cp_isolation=ENCODINGS, threshold=1.0, preemptive_behaviour=False).best()
    if decoded is None or content.startswith(b"PK\x03\x04"):
        raise CortadError("The file is not text that Cortad can read. Save it as CSV UTF-8, or as JSON lines.")
    text = str(decoded).replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > MAX_IMPORT_LINES:
        raise TooLarge(f"The file has over {MAX_IMPORT_LINES:,} lines (MAX_IMPORT_LINES). Import it in parts.")
    return text


def _has_data(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith(("#", "//", "```"))


def _id_for(given: dict[str, Any], copies: Counter[str]) -> str:
    """The same when the file is imported again, and different for two users who said the same."""
    digest = key_of(str(given["messages"]), str(given["at"]))
    copies[digest] += 1
    return f"imported-{digest}-{copies[digest]}"


def _json_rows(text: str) -> Iterator[Row | Refusal]:
    for line, value in _json_values(text):
        columns = columns_of(list(value)) if isinstance(value, dict) else None
        if columns:
            values = list(value.values())
            yield Row(line, {column: values[index] for column, index in columns.items()})
        else:
            yield line, str(value) if isinstance(value, BadItem) else _NO_CONVERSATION


def _json_values(text: str) -> Iterator[tuple[int, Any]]:
    """In a file that is one document, a conversation's place in the list stands for its line."""
    with suppress(BadItem):
        whole = parse_json(text)
        listed = whole.get("conversations", [whole]) if isinstance(whole, dict) else whole
        if isinstance(listed, list):
            yield from enumerate(listed, 1)
            return
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if _has_data(line):
                yield number, parse_json(line.strip().removesuffix(","))
        except BadItem as error:
            yield number, error
