"""The app's files as text to edit, and the way back to bytes that keeps their encoding and line endings."""

import codecs
import difflib
import re
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

from cortad.improve.errors import InvalidEdit
from cortad.program.files import source_files

Change = dict[str, bytes | None]
"""New contents by path. None removes the file."""

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def own_files(folder: Path) -> set[str]:
    """Neither vendored nor ignored, and no env file."""
    return {path.relative_to(folder).as_posix() for path in source_files(folder)}


def locate(folder: Path, name: str) -> Path:
    """The file that a write to `name` would change. InvalidEdit unless that is in the folder, and not git's."""
    try:
        path = (folder / name).resolve()
        is_file = path.is_file() or not path.exists()
    except (OSError, ValueError, RuntimeError):
        raise InvalidEdit(f"{name!r} is not a file's name") from None
    if not path.is_relative_to(folder.resolve()) or ".git" in path.relative_to(folder.resolve()).parts:
        raise InvalidEdit(f"{name} is outside the app's folder")
    if not is_file:
        raise InvalidEdit(f"{name} is not a file")
    return path


def content_of(folder: Path, name: str) -> bytes | None:
    path = locate(folder, name)
    return path.read_bytes() if path.exists() else None


def digest_of(content: bytes | None) -> str | None:
    return None if content is None else sha256(content).hexdigest()


def text_of(content: bytes | None) -> str:
    """With `\\n` for line ends."""
    mark, encoding = _encoding(content or b"")
    return (content or b"").removeprefix(mark).decode(encoding).replace("\r\n", "\n")


def lines_of(text: str) -> list[str]:
    """Unlike `splitlines`, this takes no form feed or other separator for a line's end."""
    return _LINE.findall(text)


def rewritten(content: bytes | None, text: str) -> bytes:
    """`text` in the encoding of `content`. A line that stays keeps its ending, and a new one takes its neighbour's."""
    mark, encoding = _encoding(content or b"")
    old = (content or b"").removeprefix(mark).decode(encoding)
    try:
        return mark + (_with_endings_of(old, text) if "\r\n" in old else text).encode(encoding)
    except UnicodeEncodeError as error:
        raise InvalidEdit(f"the file's encoding cannot hold {error.object[error.start]!r}") from None


def _with_endings_of(old: str, text: str) -> str:
    kept, wanted, lines = lines_of(old), lines_of(text), []
    matcher = difflib.SequenceMatcher(None, lines_of(old.replace("\r\n", "\n")), wanted)
    for tag, start, end, new_start, new_end in matcher.get_opcodes():
        # Only the last line can have no ending.
        beside = next(line for line in reversed(kept[max(0, start - 2) : start + 1]) if line.endswith("\n"))
        ending = "\r\n" if beside.endswith("\r\n") else "\n"
        lines += kept[start:end] if tag == "equal" else [new.replace("\n", ending) for new in wanted[new_start:new_end]]
    return "".join(lines)


def diff_of(before: Mapping[str, bytes | None], after: Mapping[str, bytes | None]) -> str:
    lines = (
        line
        for name in sorted(after)
        for line in difflib.unified_diff(
            lines_of(text_of(before[name])),
            lines_of(text_of(after[name])),
            "/dev/null" if before[name] is None else f"a/{name}",
            "/dev/null" if after[name] is None else f"b/{name}",
        )
    )
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def _encoding(content: bytes) -> tuple[bytes, str]:
    """Latin-1 stands for any other encoding, since it gives every byte back as it was."""
    mark = next((mark for mark in _MARKS if content.startswith(mark)), b"")
    try:
        content.decode(_MARKS.get(mark, "utf-8"))
    except UnicodeDecodeError:
        return b"", "latin-1"
    return mark, _MARKS.get(mark, "utf-8")
