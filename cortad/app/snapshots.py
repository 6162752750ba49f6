"""Keeps the source as it was at each run, to name the edits since and to run the earlier app again."""

import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

import msgspec
from filelock import FileLock

from cortad.app.environment import project_folders
from cortad.errors import CortadError
from cortad.home import home, write_private
from cortad.played import Journal
from cortad.program.files import folder_files
from cortad.schema.base import key_of

KEPT_SNAPSHOTS = 200
"""For the whole home. Files are shared between snapshots, so each costs little more than its edits."""
MAX_KEPT_BYTES = 2_000_000
"""A larger file is data, not source. A copy takes it as it is today."""
ABANDONED_SECONDS = 7 * 24 * 3600
"""No job runs so long, so a copy this old was left by one that was killed."""
SETTLED_NANOSECONDS = 2_000_000_000
"""A file changed more lately than this may change again without a new timestamp."""

# What an app writes while it runs is no edit.
_RUNTIME_FILE = re.compile(r"\.(log|db|sqlite3?|pid|pyc|tsbuildinfo)(-wal|-shm|-journal)?$")
# A copy rebuilds these, or it would run the edited code.
_NEVER_SHARED = {".git", "__pycache__", ".next", ".nuxt", ".svelte-kit", ".turbo", ".output"}

Manifest = dict[str, tuple[str, bool]]
"""Each path's content digest, and whether it is executable."""


def snapshot(folder: Path) -> str:
    """Keep the folder's source, and give its digest. Env files and ignored files are never kept.

    A file that the app has written stays as the last snapshot had it, if that had it at all.
    """
    folder = folder.resolve()
    store = _store()
    index = store / "index" / key_of(str(folder))
    latest = store / "latest" / index.name
    with FileLock(store / "lock"):
        known = msgspec.json.decode(index.read_bytes(), type=dict[str, str]) if index.exists() else {}
        (store / "blobs").mkdir(mode=0o700, exist_ok=True)
        blobs = {entry.name for entry in os.scandir(store / "blobs")}
        files = folder_files(folder)
        written = Journal(folder).written(files)
        manifest = {name: kept for name, kept in _last_manifest(latest).items() if folder / name in written}
        stamps: dict[str, str] = {}
        for path, status in _kept_files(folder, (path for path in files if path not in written)):
            stamp = f"{status.st_ino}:{status.st_ctime_ns}:{status.st_size}"
            if (blob := known.get(stamp, "")) not in blobs:
                content = path.read_bytes()
                if (blob := sha256(content).hexdigest()) not in blobs:
                    write_private(store / "blobs" / blob, content)
            if time.time_ns() - status.st_ctime_ns > SETTLED_NANOSECONDS:
                stamps[stamp] = blob
            manifest[path.relative_to(folder).as_posix()] = blob, bool(status.st_mode & 0o100)
        listing = msgspec.json.encode(manifest, order="sorted")
        digest = sha256(listing).hexdigest()
        write_private(store / "manifests" / digest, listing)
        if not is_earlier_copy(folder):
            write_private(index, msgspec.json.encode(stamps))
            write_private(latest, digest.encode())
        _prune(store)
    return digest


def changed_files(earlier: str, later: str) -> list[str]:
    """The paths that were edited, added or removed between two snapshots. CortadError if either is gone."""
    before, after = _manifest(earlier), _manifest(later)
    return sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path))


@contextmanager
def earlier_copy(folder: Path, digest: str) -> Iterator[Path]:
    """A runnable copy of a snapshot, removed afterwards. It shares the folder's env files and dependencies."""
    folder = folder.resolve()
    root = project_folders(folder)[-1]
    manifest = _manifest(digest)
    _sweep_copies()
    with tempfile.TemporaryDirectory(dir=_copies()) as scratch:
        # In a monorepo the copy sits where the app does, so that it finds what lies above and beside it.
        twin = Path(scratch) / root.name
        copy = twin / folder.relative_to(root)
        copy.mkdir(parents=True)
        for name, (blob, executable) in manifest.items():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(_store() / "blobs" / blob, copy / name)
            (copy / name).chmod(0o700 if executable else 0o600)
        files = folder_files(folder)
        # The copy writes its own chats, not through a link to the user's.
        for path in Journal(folder).written(files):
            (copy / path.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
        sources = {path for path, _ in _kept_files(folder, files)}
        _share(root, twin, sources | {parent for path in sources for parent in path.parents}, folder)
        (twin / ".git").mkdir()  # Marks how far up to look for env files and virtualenvs.
        try:
            yield copy
        finally:
            Journal(copy).discard()


def is_earlier_copy(folder: Path) -> bool:
    return folder.is_relative_to(_copies())


def _share(original: Path, copy: Path, sources: set[Path], folder: Path) -> None:
    """Give the copy all that is not source. Loose data files are copied, so that it cannot write to the user's."""
    for entry in original.iterdir():
        target = copy / entry.name
        if entry.name in _NEVER_SHARED or (home().is_relative_to(entry) and not folder.is_relative_to(entry)):
            continue
        if target.is_dir():
            if entry.is_dir():
                _share(entry, target, sources, folder)
        elif entry not in sources and not target.exists():
            if entry.is_file() and entry.is_relative_to(folder) and "env" not in entry.name.split("."):
                shutil.copy(entry, target)
            else:
                target.symlink_to(entry)


def _kept_files(folder: Path, files: Iterable[Path]) -> Iterator[tuple[Path, os.stat_result]]:
    own = home()
    for path in files:
        if _RUNTIME_FILE.search(path.name) or (own.is_relative_to(folder) and path.is_relative_to(own)):
            continue
        with suppress(FileNotFoundError):
            if (status := path.stat()).st_size <= MAX_KEPT_BYTES and os.access(path, os.R_OK):
                yield path, status


def _manifest(digest: str) -> Manifest:
    path = _store() / "manifests" / digest
    if not re.fullmatch(r"[0-9a-f]{64}", digest) or not path.is_file():
        raise CortadError("The earlier source is no longer kept on this machine. Run again, then verify a new edit.")
    return msgspec.json.decode(path.read_bytes(), type=Manifest)


def _last_manifest(latest: Path) -> Manifest:
    with suppress(FileNotFoundError, CortadError):
        return _manifest(latest.read_text())
    return {}


def _prune(store: Path) -> None:
    """Once a tenth too many have gathered, keep the newest snapshots and only their files."""
    manifests = sorted((store / "manifests").iterdir(), key=lambda path: path.stat().st_mtime_ns, reverse=True)
    if len(manifests) <= KEPT_SNAPSHOTS * 1.1:
        return
    for path in manifests[KEPT_SNAPSHOTS:]:
        path.unlink()
    needed = {blob for path in manifests[:KEPT_SNAPSHOTS] for blob, _ in _manifest(path.name).values()}
    for path in (store / "blobs").iterdir():
        if path.name not in needed:
            path.unlink()


def _sweep_copies() -> None:
    for copy in _copies().iterdir():
        with suppress(FileNotFoundError):
            if time.time() - copy.stat().st_mtime > ABANDONED_SECONDS:
                shutil.rmtree(copy, ignore_errors=True)


def _store() -> Path:
    store = home() / "snapshots"
    store.mkdir(exist_ok=True)
    return store


def _copies() -> Path:
    copies = _store() / "copies"
    copies.mkdir(exist_ok=True)
    return copies
