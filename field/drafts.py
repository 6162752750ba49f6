"""The conversations that one batch of arrivals may touch: loaded together, changed in memory, saved together."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from django.db.models import F

from accounts import bulk
from field.models import Conversation, Link, Span, Stream
from field.records import Outcome, Thread
from field.rollups import Changes
from field.threads import ends_of, gaps_of, searchable, thread_add

SPARE_CANDIDATES = 4
"""Loaded for a fingerprint beyond those that the batch can use up, since some will turn out not to fit."""

_ADMITTED = (Conversation.State.DUE, Conversation.State.READ, Conversation.State.UNREADABLE)
_WRITTEN = ("key", "label", "tail", "state", "version", "last_at", "text_since", "release", "journey", "outcome")


@dataclass(eq=False, slots=True)
class Draft:
    row: Conversation
    changed: bool = False
    merged_into: "Draft | None" = None
    ends: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)

    @property
    def current(self) -> "Draft":
        draft = self
        while draft.merged_into:
            draft = draft.merged_into
        return draft

    def has(self, fingerprint: str) -> bool:
        return any(exchange.fingerprint == fingerprint for exchange in self.row.thread.exchanges)


class Drafts:
    """Use it under the stream's lock."""

    def __init__(self, stream: Stream, changes: Changes) -> None:
        self._stream, self._changes = stream, changes
        self._all: list[Draft] = []
        self.by_id: dict[int, Draft] = {}
        self.by_key: dict[str, Draft] = {}
        # Dicts stand for ordered sets, oldest first.
        self.by_end: dict[str, dict[Draft, None]] = defaultdict(dict)
        self.by_gap: dict[str, dict[Draft, None]] = defaultdict(dict)
        self.begun = 0

    def load(self, *, ids: set[int], keys: set[str], ends: Counter[str], gaps: Counter[str], since: datetime) -> None:
        # The sum keeps the planner off the indexes that start with the stream.
        conversations = Conversation.objects.alias(of=F("stream") + 0).filter(of=self._stream.pk)
        recent = Link.objects.filter(stream=self._stream, conversation__last_at__gte=since)
        links = recent.values_list("conversation", "fingerprint")
        tails = conversations.filter(tail__in=ends, last_at__gte=since).values_list("pk", "tail")
        ids = ids | _newest([*tails, *links.filter(is_gap=False, fingerprint__in=ends)], ends)
        ids |= _newest(links.filter(is_gap=True, fingerprint__in=gaps), gaps)
        ids |= set(conversations.filter(key__in=keys).values_list("pk", flat=True))
        for row in sorted(Conversation.objects.defer("words").in_bulk(ids).values(), key=lambda row: row.last_at):
            self._changes.remove(row)
            self.by_id[row.pk] = self._keep(Draft(row))

    def begin(self, thread: Thread) -> Draft:
        self.begun += 1
        return self._keep(Draft(Conversation(stream_id=self._stream.pk, thread=thread), changed=True))

    def grow(self, draft: Draft, arriving: Thread) -> None:
        if thread_add(draft.row.thread, arriving):
            draft.changed = True
            self._index(draft)

    def name(self, draft: Draft, key: str | None, label: str) -> None:
        draft.row.key, draft.row.label, draft.changed = key, label, True
        self._index(draft)

    def merge(self, drafts: Iterable[Draft]) -> Draft:
        """Parts of one conversation that came apart. The one with a key, or else the first stored, takes the rest."""
        kept, *parts = sorted(set(drafts), key=lambda draft: (not draft.row.key, not draft.row.pk, draft.row.pk or 0))
        for part in parts:
            part.merged_into, kept.changed = kept, True
            self.begun -= 1
            self._index(part)
            self.grow(kept, part.row.thread)
            if part.row.state in _ADMITTED:
                kept.row.state = Conversation.State.DUE
            if read := part.row.outcome:
                own = kept.row.outcome or Outcome(signals=read.signals)
                kept.row.outcome = Outcome(replies=read.replies | own.replies, signals=own.signals)
                kept.row.journey = kept.row.journey or part.row.journey
        return kept

    def save(self) -> bool:
        """Say whether any conversation changed."""
        live = [draft for draft in self._all if not draft.merged_into]
        changed = [draft for draft in live if draft.changed]
        for draft in changed:
            _bring_up_to_date(draft)
        for draft in live:
            self._changes.add(draft.row)
        stored = [draft.row for draft in changed if draft.row.pk]
        Link.objects.filter(conversation__in=[row.pk for row in stored]).delete()
        # Stored rows go first, since one may have given up its key to a new one.
        bulk.update(Conversation, stored, [*_WRITTEN, "words", "thread"])
        bulk.create(Conversation, [draft.row for draft in changed if not draft.row.pk])
        links = (
            (self._stream.pk, draft.row.pk, fingerprint, is_gap)
            for draft in changed
            for is_gap, fingerprints in ((False, draft.ends[:-1]), (True, draft.gaps))
            for fingerprint in fingerprints
        )
        bulk.insert(Link, ("stream_id", "conversation_id", "fingerprint", "is_gap"), links)
        gone = [draft for draft in self.by_id.values() if draft.merged_into]
        for draft in gone:
            Span.objects.filter(conversation=draft.row).update(conversation=draft.current.row)
        Conversation.objects.filter(pk__in=[draft.row.pk for draft in gone]).only("pk").delete()
        return bool(changed)

    def _keep(self, draft: Draft) -> Draft:
        self._all.append(draft)
        self._index(draft)
        return draft

    def _index(self, draft: Draft) -> None:
        if draft.row.key:
            self.by_key[draft.row.key] = draft
        thread = Thread() if draft.row.key or draft.merged_into else draft.row.thread
        ends = [each.fingerprint for each in ends_of(thread)]
        gaps = [*(each.fingerprint for each in gaps_of(thread)), *filter(None, (e.errand for e in thread.exchanges))]
        for index, old, new in ((self.by_end, draft.ends, ends), (self.by_gap, draft.gaps, gaps)):
            for fingerprint in old:
                index[fingerprint].pop(draft, None)
            for fingerprint in new:
                index[fingerprint][draft] = None
        draft.ends, draft.gaps = ends, gaps


def _newest(found: Iterable[tuple[int, str | None]], wanted: Counter[str]) -> set[int]:
    """A greeting that thousands of conversations share brings only as many of them as could be needed."""
    ids: dict[str, list[int]] = defaultdict(list)
    for id, fingerprint in found:
        ids[str(fingerprint)].append(id)
    return {id for key, each in ids.items() for id in sorted(each)[-wanted[key] - SPARE_CANDIDATES :]}


def _bring_up_to_date(draft: Draft) -> None:
    row = draft.row
    exchanges = row.thread.exchanges
    row.version += 1
    row.tail = draft.ends[-1] if draft.ends else None
    row.last_at, row.release = datetime.fromtimestamp(exchanges[-1].at, UTC), exchanges[-1].release
    row.words, row.text_since = searchable(exchanges), text_since(row.thread)
    if row.state in _ADMITTED:
        row.state = Conversation.State.DUE


def text_since(thread: Thread) -> datetime | None:
    oldest = min((exchange.received for exchange in thread.exchanges if not exchange.blank), default=None)
    return None if oldest is None else datetime.fromtimestamp(oldest, UTC)
