"""The app's read. The last one of each folder is kept, since most commands find the source as they left it."""

from contextlib import suppress
from pathlib import Path

import msgspec

import cortad
from cortad.app import snapshot
from cortad.app.snapshots import is_earlier_copy
from cortad.config import load_config
from cortad.home import home, write_private
from cortad.reader import read_app
from cortad.schema.base import key_of
from cortad.schema.read import Read


def read_source(folder: Path, source: str = "") -> Read:
    """`source` is the digest of a snapshot that was just taken, if one was."""
    if load_config(folder).sources or is_earlier_copy(folder.resolve()):
        return read_app(folder)
    kept, stamp = home() / "reads" / key_of(str(folder.resolve())), _stamp(folder, source or snapshot(folder))
    with suppress(FileNotFoundError):
        kept_stamp, _, content = kept.read_bytes().partition(b"\n")
        if kept_stamp == stamp:
            return msgspec.json.decode(content, type=Read)
    read = read_app(folder)
    if _stamp(folder, snapshot(folder)) == stamp:
        write_private(kept, stamp + b"\n" + msgspec.json.encode(read))
    return read


def _stamp(folder: Path, source: str) -> bytes:
    """Changes with the app's source, with a cortad.toml that git ignores, and with Cortad's own code."""
    installed = max(path.stat().st_ctime_ns for path in Path(cortad.__file__).parent.rglob("*.py"))
    return key_of(source, repr(load_config(folder)), str(installed)).encode()
