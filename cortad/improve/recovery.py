"""Finds the writes that a kill cut short, and takes them back. Every command begins with this.

A write marks its folder in one place under the home. So a command looks there once, whatever folder it is about, and
imports nothing more unless it finds a mark.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from cortad.home import home_path, write_private

MARKS = "writing"


def mark(folder: Path) -> None:
    write_private(_mark_of(folder), os.fsencode(folder))


def unmark(folder: Path) -> None:
    _mark_of(folder).unlink(missing_ok=True)


def recover_marked(tell: Callable[[str], None]) -> None:
    """A folder that cannot be put back now keeps its mark, and stops no command."""
    with suppress(OSError):  # A mark may go as its write ends, and `cortad read` needs no home that it can read.
        for path in (home_path() / MARKS).glob("*.folder"):
            if (folder := Path(os.fsdecode(path.read_bytes()))).is_dir():
                _recover(folder, tell)


def _recover(folder: Path, tell: Callable[[str], None]) -> None:
    from filelock import Timeout

    from cortad.client import Workspace
    from cortad.improve.writes import Writes

    writes = Writes(Workspace(folder))
    try:
        with writes.lock().acquire(blocking=False):
            receipt = writes.recover()
    except Timeout:
        return  # The write is still under way.
    except OSError as error:
        tell(f"A write to {folder} was cut short, and its files cannot be put back yet: {error.strerror}.")
        return
    if receipt:
        tell(f"The `{receipt.kind}` in {folder} was cut short, so its files were put back.")


def _mark_of(folder: Path) -> Path:
    return home_path() / MARKS / f"{sha256(os.fsencode(folder)).hexdigest()}.folder"
