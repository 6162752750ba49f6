"""What the loop keeps on the user's machine. What is written to their files comes from here, not from the site."""

from collections.abc import Mapping

import msgspec

from cortad.client import Site
from cortad.config import load_config
from cortad.errors import CortadError
from cortad.home import write_private
from cortad.improve import adapters
from cortad.improve.cases import load_cases
from cortad.improve.files import Change, diff_of, digest_of
from cortad.improve.fingerprint import fingerprint
from cortad.improve.receipts import changed_files
from cortad.improve.records import Adapter, Board, CaseEntry, ProposalEntry
from cortad.improve.schedule import Schedule, schedule_of
from cortad.improve.writes import Writes
from cortad.masking import mask_secrets
from cortad.schema.base import Record, key_of
from cortad.wording import listed

SHOWN = 100
"""The newest receipts and versions that the site is told of."""


class Proposal(Record, kw_only=True, frozen=True):
    summary: str
    diff: str
    before: dict[str, str | None]
    """The digests of the files that it was tested against."""
    change: Change
    is_patch: bool = False
    """It is the user's own patch, which they still have if another takes its place."""

    @property
    def id(self) -> str:
        return key_of(self.diff)


class Kept(Record, kw_only=True, frozen=True):
    proposal: Proposal | None = None
    versions: list[Adapter] = []
    best: str = ""
    agreed: str = ""
    """A digest of the site and the schedule that the user said yes to."""


class Store:
    def __init__(self, site: Site) -> None:
        self.folder = site.workspace.folder
        self._site = site
        self._root = site.workspace.file("improve")
        self.writes = Writes(site.workspace)

    @property
    def kept(self) -> Kept:
        path = self._root / "kept.json"
        return msgspec.json.decode(path.read_bytes(), type=Kept) if path.exists() else Kept()

    def keep(self, **changes: object) -> None:
        with self._site.workspace.lock("memory"):
            write_private(self._root / "kept.json", msgspec.json.encode(msgspec.structs.replace(self.kept, **changes)))

    def propose(self, summary: str, before: Mapping[str, bytes | None], change: Change, *, is_patch: bool) -> None:
        change = {name: content for name, content in change.items() if content != before[name]}
        digests = {name: digest_of(before[name]) for name in change}
        diff = diff_of(before, change)
        self.keep(proposal=Proposal(summary=summary, diff=diff, before=digests, change=change, is_patch=is_patch))

    def next_version(self) -> str:
        return f"v{len(self.kept.versions) + 1:04}"

    def version(self, name: str) -> Adapter:
        kept = self.kept
        wanted = kept.best if name == "best" else name
        if found := next((each for each in kept.versions if wanted in (each.version, each.digest)), None):
            return found
        known = listed([each.version for each in kept.versions]) or "none yet; `cortad improve --tune` makes them"
        raise CortadError(f"There is no adapter {name!r}. The versions are: {known}.")

    def schedule(self) -> Schedule | None:
        return schedule_of(load_config(self.folder).improve)

    def terms_of(self, schedule: Schedule | None) -> str:
        return key_of("local" if self._site.local else self._site.url, str(schedule))

    def board(self) -> Board:
        kept = self.kept
        board = Board(
            source=fingerprint(self.folder),
            proposal=self._entry(kept.proposal) if kept.proposal else None,
            versions=kept.versions[-SHOWN:],
            best=kept.best,
            history=self.writes.history.entries(SHOWN),
        )
        try:
            schedule = self.schedule()
            return msgspec.structs.replace(
                board,
                cases=self._cases(),
                deployed=adapters.deployed(self.folder),
                schedule=schedule,
                agreed=schedule is not None and kept.agreed == self.terms_of(schedule),
            )
        except CortadError as error:
            return msgspec.structs.replace(board, problem=str(error))

    def _entry(self, proposal: Proposal) -> ProposalEntry:
        stale = changed_files(self.folder, proposal.before)
        return ProposalEntry(id=proposal.id, diff=mask_secrets(proposal.diff), stale=stale)

    def _cases(self) -> list[CaseEntry]:
        return [
            CaseEntry(
                id=case.id,
                digest=case.digest,
                split=case.side,
                tags=case.tags,
                calls=[name for step in case.turns for name in step.expect.called],
            )
            for case in load_cases(self.folder)
        ]
