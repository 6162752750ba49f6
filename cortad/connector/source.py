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

READING_PACKAGES = ("program", "reader", "standards", "schema")


def read_source(folder: Path) -> Read:
    if load_config(folder).sources or is_earlier_copy(folder.resolve()):
        return read_app(folder)
    kept, stamp = home() / "reads" / key_of(str(folder.resolve())), _stamp(folder)
    with suppress(FileNotFoundError):
        kept_stamp, _, content = kept.read_bytes().partition(b"\n")
        if kept_stamp == stamp:
            return msgspec.json.decode(content, type=Read)
    read = read_app(folder)
    if _stamp(folder) == stamp:
        write_private(kept, stamp + b"\n" + msgspec.json.encode(read))
    return read


def _stamp(folder: Path) -> bytes:
    """Changes with the app's source, and with the code that reads it."""
    package = Path(cortad.__file__).parent
    code = [package / "masking.py", *(path for name in READING_PACKAGES for path in (package / name).rglob("*.py"))]
    return key_of(snapshot(folder), str(max(path.stat().st_ctime_ns for path in code))).encode()
