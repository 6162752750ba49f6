"""A folder's history of writes as the home keeps it: under the folder's lock, and marked while one is unfinished."""

from filelock import FileLock

from cortad.client import Workspace
from cortad.improve import recovery
from cortad.improve.files import Change
from cortad.improve.receipts import Check, History, Receipt


class Writes:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.history = History(workspace.folder, workspace.file("improve"))

    def lock(self) -> FileLock:
        """Held for as long as a job runs in this folder, and let go by the system if its process dies."""
        return self._workspace.lock("improve")

    def write(self, kind: str, summary: str, change: Change, check: Check, undoing: Receipt | None = None) -> Receipt:
        recovery.mark(self._workspace.folder)
        try:
            return self.history.write(kind, summary, change, check, undoing)
        finally:
            self.recover()

    def recover(self) -> Receipt | None:
        receipt = self.history.recover()
        recovery.unmark(self._workspace.folder)
        return receipt
