"""Turns a user's unified diff, or a proposer's replacements, into a change. Nothing is written.

`only` holds the names of the files that it may change.
"""

import heapq
import os
import posixpath
import re
from collections.abc import Container, Iterator, Sequence
from itertools import takewhile
from pathlib import Path, PurePosixPath

from unidiff.constants import RE_PATCH_FILE_PREFIX
from unidiff.errors import UnidiffParseError
from unidiff.patch import Hunk, PatchedFile, PatchSet

from cortad.improve.asks import Replacement
from cortad.improve.errors import InvalidEdit, OutOfBounds
from cortad.improve.files import Change, content_of, lines_of, locate, rewritten, text_of
from cortad.program.files import VENDORED_FOLDERS

NO_FILE = "/dev/null"
NOT_A_PATCH = "Give a unified diff, as `git diff` or `diff -u` writes it."
MAX_LINES = 10_000
"""Far more than anyone reviews. The time that a diff takes grows with its square."""
MAX_PATH_BYTES, MAX_NAME_BYTES = 1_024, 255
"""What file systems take."""

_PADDED_HEADER = re.compile(r"^((?:--- (?=.*\n\+\+\+ )|\+\+\+ (?=.*\n@@ )).*\S) +$", re.MULTILINE)


def from_replacements(folder: Path, replacements: Sequence[Replacement], only: Container[str]) -> Change:
    texts: dict[str, str] = {}
    for each in replacements:
        name = _name(folder, each.path, only)
        text = texts[name] if name in texts else text_of(content_of(folder, name))
        old = each.old.replace("\r\n", "\n")
        if not old or text.count(old) != 1:
            raise InvalidEdit(f"the text to replace is not in {name} exactly once")
        texts[name] = text.replace(old, each.new.replace("\r\n", "\n"))
    return _change(folder, dict(texts))


def from_patch(folder: Path, patch: str, only: Container[str]) -> Change:
    if patch.count("\n") > MAX_LINES:
        raise InvalidEdit(f"The patch has over {MAX_LINES:,} lines. Try it in parts.")
    try:
        files = PatchSet(lines_of(_PADDED_HEADER.sub(r"\1", patch.replace("\r\n", "\n")).removesuffix("\n") + "\n"))
    except (UnidiffParseError, ValueError) as error:
        raise InvalidEdit(f"The patch cannot be read: {str(error).strip()}. {NOT_A_PATCH}") from None
    if not files:
        raise InvalidEdit(f"The patch names no file. {NOT_A_PATCH}")
    texts: dict[str, str | None] = {}
    for file in files:
        if file.is_binary_file or not file or (file.is_rename and "rename from" in str(file.patch_info)):
            raise InvalidEdit(
                f"The patch renames {file.path}, or changes more than its text. Make that change yourself."
            )
        is_new = _is_absent(file.source_file, file.source_timestamp, file.is_added_file)
        is_removed = _is_absent(file.target_file, file.target_timestamp, file.is_removed_file)
        name = _name(folder, _meant(folder, file, only), only, new=is_new)
        content = content_of(folder, name)
        if (content is None) != is_new:
            raise InvalidEdit(
                f"The patch does not fit: {name} {'is missing' if content is None else 'already exists'}."
            )
        lines, shift = lines_of(texts.get(name) or text_of(content)), 0
        for hunk in file:
            shift = _apply(hunk, lines, shift, name)
        ended = [line if line.endswith("\n") else f"{line}\n" for line in lines[:-1]]
        texts[name] = None if is_removed else "".join(ended + lines[-1:])
    return _change(folder, texts)


def _is_absent(name: str, timestamp: str | None, is_empty: bool) -> bool:
    """`diff -N` gives a missing file its name, and dates it at the epoch."""
    return name == NO_FILE or (is_empty and (timestamp or "").startswith(("1970-01-01", "1969-12-31")))


def _meant(folder: Path, file: PatchedFile, only: Container[str]) -> str:
    """The app's file. `diff -u` names two copies of it, of which either, or neither, is in the app's folder."""
    given = [_unquoted(name) for name in (file.source_file, file.target_file) if name != NO_FILE]
    for path in map(os.fsencode, given):
        if len(path) > MAX_PATH_BYTES or max(map(len, path.split(b"/"))) > MAX_NAME_BYTES:
            raise InvalidEdit("The patch names a file by a path that is too long to be one.")
    bare = [RE_PATCH_FILE_PREFIX.sub("", name) for name in given]
    sides = [
        next((name for name in (_within(folder, each) for each in (short, full, f"/{short}")) if name in only), "")
        for short, full in zip(bare, given, strict=True)
    ]
    shared = takewhile(lambda pair: pair[0] == pair[-1], zip(*(name.split("/")[::-1] for name in bare), strict=False))
    common = _within(folder, "/".join([pair[0] for pair in shared][::-1]) or bare[0])
    own = [name for name in sides if name]
    if len(own) == 2 and own[0].startswith(own[1]):
        return own[1]  # The first is its backup, such as app.py.orig.
    return common if not own or (len(own) == 2 and common in only) else own[0]


def _unquoted(name: str) -> str:
    """Git writes a name that is not plain ASCII in quotes, with its bytes escaped."""
    if not name.startswith('"'):
        return name
    return (
        name.strip('"')
        .encode()
        .decode("unicode_escape", "replace")
        .encode("latin-1", "replace")
        .decode(errors="replace")
    )


def _within(folder: Path, name: str) -> str:
    """`git diff` names a file from the repository's root, which may lie above the app's folder."""
    if (path := Path(os.path.normpath(folder / name))).is_relative_to(folder):
        name = path.relative_to(folder).as_posix()
    parts = PurePosixPath(name).parts
    for depth in range(len(parts) - 1, 0, -1):
        if parts[:depth] == folder.parts[-depth:] and not (folder / name).exists():
            return "/".join(parts[depth:]) if not (folder / parts[0]).exists() else name
    return name


def _apply(hunk: Hunk, lines: list[str], shift: int, name: str) -> int:
    """Apply it where it fits nearest to its stated line. Gives how far later lines have moved."""
    old = [_bare(line.value) for line in hunk.source_lines()]
    stated = hunk.source_start - bool(old) + shift
    starts = _outward(stated, len(lines) - len(old))
    start = next((at for at in starts if all(_bare(lines[at + n]) == each for n, each in enumerate(old))), None)
    if start is None:
        raise InvalidEdit(f"The patch does not fit {name} at line {hunk.source_start}. Is it already applied?")
    kept, new = iter(lines[start : start + len(old)]), list[str]()
    for line, following in zip(hunk, [*hunk[1:], None], strict=True):
        text = next(kept) if line.is_context or line.is_removed else line.value.removeprefix("\ufeff")
        if line.is_context or line.is_added:
            new.append(text.removesuffix("\n") if following is not None and following.line_type == "\\" else text)
    lines[start : start + len(old)] = new
    return shift + start - stated + len(new) - len(old)


def _outward(middle: int, last: int) -> Iterator[int]:
    """From 0 to `last`, the nearest to `middle` first."""
    split = max(0, min(middle, last) + 1)
    yield from heapq.merge(reversed(range(split)), range(split, last + 1), key=lambda each: abs(each - middle))


def _bare(line: str) -> str:
    """Editors and mail trim the ends of lines, and git shows a file's byte order mark."""
    return line.removeprefix("\ufeff").rstrip()


def _name(folder: Path, name: str, only: Container[str], *, new: bool = False) -> str:
    """No other file is even read, or the reason for a refusal could tell the site what an env file holds."""
    is_new = new and VENDORED_FOLDERS.isdisjoint(name.split("/"))
    if posixpath.normpath(name) not in only and not is_new:
        raise OutOfBounds(f"{name} is not the app's own source: it is missing, vendored or ignored")
    return locate(folder, name).relative_to(folder.resolve()).as_posix()


def _change(folder: Path, texts: dict[str, str | None]) -> Change:
    change: Change = {}
    for name, text in texts.items():
        content = content_of(folder, name)
        if (new := None if text is None else rewritten(content, text)) != content:
            change[name] = new
    if not change:
        raise InvalidEdit("the edit changes nothing")
    return change
