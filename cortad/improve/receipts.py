"""Every write to the user's files: all of a change or none of it, with a receipt that can undo it.

The receipt is written first, as a journal. Renaming it into the history is the one step that commits the change, so a
journal that is still there belongs to a change that never finished, and `recover` takes it back.
"""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from cortad.errors import CortadError
from cortad.improve.errors import InvalidEdit, Refused
from cortad.improve.files import Change, content_of, digest_of, locate
from cortad.improve.records import ReceiptEntry
from cortad.schema.base import Record
from cortad.wording import listed

_DRAFT = ".cortad-draft"

Check = Callable[[], str]
"""Says what is wrong with the folder as it now is, or nothing."""


class FileChange(Record, kw_only=True, frozen=True):
    path: str
    before: str | None
    after: str | None
    """SHA-256 digests. None where there is no file."""
    content: bytes | None
    """As it was before."""
    mode: int | None


class Receipt(Record, kw_only=True, frozen=True):
    id: str
    kind: str
    at: datetime
    summary: str
    files: list[FileChange]
    folders: list[str] = []
    """Those that it made, innermost first."""
    reverts: str = ""


class History:
    """Only the holder of the folder's lock may write, or recover."""

    def __init__(self, folder: Path, store: Path) -> None:
        self._folder = folder.resolve()
        self._kept, self._journal = store / "history", store / "journal.json"

    def receipts(self, most: int | None = None) -> list[Receipt]:
        """Newest first."""
        paths = (self._kept / f"r{number:04}.json" for number in sorted(self._numbers(), reverse=True)[:most])
        return [msgspec.json.decode(path.read_bytes(), type=Receipt) for path in paths]

    def entries(self, most: int | None = None) -> list[ReceiptEntry]:
        receipts = self.receipts(most)
        reverted = {receipt.reverts for receipt in receipts}
        return [
            ReceiptEntry(
                id=each.id,
                kind=each.kind,
                at=each.at,
                summary=each.summary,
                files=[file.path for file in each.files],
                reverted=each.id in reverted,
            )
            for each in receipts
        ]

    def write(self, kind: str, summary: str, change: Change, check: Check, undoing: Receipt | None = None) -> Receipt:
        """Raises Refused, named `KIND_failed` or `KIND_invalid`, with every file as it was."""
        receipt = self._receipt(kind, summary, change, undoing)
        modes = {file.path: file.mode for file in undoing.files} if undoing else {}
        try:
            self._kept.mkdir(mode=0o700, parents=True, exist_ok=True)
            _put(self._journal, msgspec.json.encode(receipt), 0o600)
            for file in receipt.files:
                mode = modes.get(file.path) if file.mode is None else file.mode
                _put(locate(self._folder, file.path), change[file.path], mode)
            if problem := check():
                raise Refused(f"{kind}_invalid", f"{problem} Every file was put back.")
            self._journal.replace(self._kept / f"{receipt.id}.json")
        except OSError as error:
            self.recover()
            cause = f"{Path(error.filename or '').name.removesuffix(_DRAFT).lstrip('.')}: {error.strerror}"
            raise Refused(f"{kind}_failed", f"A write failed ({cause}). Every file was put back.") from None
        except (Exception, KeyboardInterrupt):
            self.recover()
            raise
        if undoing:
            self._remove_folders(undoing)
        return receipt

    def to_revert(self, id: str) -> Receipt:
        """The receipt with this id, or the newest that stands. Refuses if any of its files has changed since."""
        receipts = self.receipts()
        reverted = {receipt.reverts for receipt in receipts}
        standing = [each for each in receipts if each.id not in reverted and not each.reverts]
        receipt = next((each for each in standing if id in ("", each.id)), None)
        if receipt is None and not id:
            raise CortadError("There is no change to revert.")
        if receipt is None:
            raise CortadError(f"There is no change {id!r} left to revert. See `cortad improve --history`.")
        if changed := changed_files(self._folder, {file.path: file.after for file in receipt.files}):
            raise Refused(
                "revert_conflict",
                f"{listed(changed)} changed after {receipt.id}, so nothing was written."
                " Revert the newer change first, or edit the file yourself.",
            )
        return receipt

    def recover(self) -> Receipt | None:
        """Take back a change that was cut short. A file that someone has edited since is theirs, and is left."""
        if not self._journal.exists():
            return None
        receipt = msgspec.json.decode(self._journal.read_bytes(), type=Receipt)
        for file in receipt.files:
            try:
                path = locate(self._folder, file.path)
            except InvalidEdit:
                continue  # Someone has put a folder or a link in its place.
            with suppress(OSError):
                _draft(path).unlink()
            if digest_of(content_of(self._folder, file.path)) == file.after:
                _put(path, file.content, file.mode)
        self._remove_folders(receipt)
        self._journal.unlink()
        return receipt

    def _numbers(self) -> list[int]:
        return [int(path.stem[1:]) for path in self._kept.glob("r*.json") if path.stem[1:].isdecimal()]

    def _receipt(self, kind: str, summary: str, change: Change, undoing: Receipt | None) -> Receipt:
        files, folders = [], set()
        for name, new in change.items():
            path, content = locate(self._folder, name), content_of(self._folder, name)
            mode = None if content is None else path.stat().st_mode & 0o7777
            files.append(
                FileChange(path=name, before=digest_of(content), after=digest_of(new), content=content, mode=mode)
            )
            folders |= {str(parent.relative_to(self._folder)) for parent in path.parents if not parent.exists()}
        return Receipt(
            id=f"r{1 + max(self._numbers(), default=0):04}",
            kind=kind,
            at=datetime.now(UTC),
            summary=summary,
            files=files,
            folders=sorted(folders, reverse=True),
            reverts=undoing.id if undoing else "",
        )

    def _remove_folders(self, receipt: Receipt) -> None:
        for name in receipt.folders:
            with suppress(OSError):
                (self._folder / name).rmdir()


def changed_files(folder: Path, digests: Mapping[str, str | None]) -> list[str]:
    return [name for name, digest in digests.items() if digest_of(content_of(folder, name)) != digest]


def _draft(path: Path) -> Path:
    """Its name is fixed, so that one left by a kill can be found."""
    return path.with_name(f".{path.name}{_DRAFT}")


def _put(path: Path, content: bytes | None, mode: int | None) -> None:
    """Replace or remove a file in one step."""
    if content is None:
        path.unlink(missing_ok=True)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    _draft(path).unlink(missing_ok=True)
    with _draft(path).open("xb") as draft:
        # Root, as in a container, would otherwise take the user's file away from them.
        with suppress(OSError):
            os.fchown(draft.fileno(), path.stat().st_uid, path.stat().st_gid)
        if mode is not None:
            os.fchmod(draft.fileno(), mode)
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
    _draft(path).replace(path)
