"""Takes a batch of a stream's conversations through reading, whatever happens to them or to the worker meanwhile."""

from collections.abc import Sequence
from contextlib import ExitStack

from django.db.models import QuerySet
from django.utils import timezone

from accounts import bulk
from field.allowance import ADMITTED_AT_A_TIME, admit, can_resume, set_state
from field.judging import Judged, judge
from field.models import Break, Conversation, Stream
from field.records import Outcome
from field.rollups import Changes
from field.rulebook import Rulebook, main_revision, rules_store
from field.streams import has_task, queue_reading, stream_locked
from runs.leases import MAX_ATTEMPTS, leased, unleased

BATCH = 100
"""About a second of a worker's time with no model, so that other teams' tasks are never far behind."""
LANES = 2
"""Workers that read one stream at once. The rest stay free for runs and for other teams."""

State = Conversation.State


def read_batch(stream: Stream) -> None:
    """Read the newest conversations that are due, so that a backlog never delays today's."""
    revision = main_revision(stream.project)
    if revision is None:
        return
    rulebook = Rulebook(stream.project, revision)
    with ExitStack() as lease:
        with stream_locked(stream) as current:
            more = admit(current) == ADMITTED_AT_A_TIME
            ids = _next_ids(current)
            if more or len(ids) == BATCH:
                queue_reading(current)
            if not ids:
                return
            mine = lease.enter_context(leased(Conversation.objects.filter(pk__in=ids), BATCH))
        conversations = list(mine.defer("words"))
        questions = rulebook.questions
        with stream_locked(stream) as current:
            rule_ids = rules_store(current, questions)
        judged = judge(stream.project.team, conversations, rulebook, rule_ids)
        with stream_locked(stream) as current:
            _record(current, mine, conversations, judged)
            if _has_work(current):
                queue_reading(current)


def revive(stream: Stream) -> None:
    """Take up what a dead worker dropped, or what a larger plan now allows."""
    if not has_task(stream) and _has_work(stream) and stream.project.revisions.exists():
        queue_reading(stream)


def _has_work(stream: Stream) -> bool:
    # In an index's order, since for `exists` PostgreSQL scans the table when other streams have many that wait.
    free = stream.conversations.filter(unleased()).order_by("-last_at").values("pk")
    return any(free.filter(state=state).first() for state in (State.NEW, State.DUE)) or can_resume(stream)


def _next_ids(stream: Stream) -> list[int]:
    due = stream.conversations.filter(state=State.DUE).order_by("-last_at")
    newest = list(due.values_list("pk", "attempts", "lease", "leased_until")[: (LANES + 1) * BATCH])
    now = timezone.now()
    if len({lease for _, _, lease, until in newest if until and until >= now}) >= LANES:
        return []
    free = [(id, attempts) for id, attempts, _, until in newest if until is None or until < now]
    if spent := [id for id, attempts in free if attempts >= MAX_ATTEMPTS]:
        set_state(stream, list(Conversation.objects.filter(pk__in=spent).defer("words", "thread")), State.UNREADABLE)
    # A conversation's last try is by itself, so that one which breaks the reader takes no others with it.
    last_tries = [id for id, attempts in free if attempts == MAX_ATTEMPTS - 1]
    return last_tries[:1] or [id for id, attempts in free if attempts < MAX_ATTEMPTS][:BATCH]


def _record(stream: Stream, mine: QuerySet[Conversation], read: Sequence[Conversation], judged: list[Judged]) -> None:
    """Each conversation is taken as it is now, since it may have grown, been merged or been deleted."""
    results = {conversation.pk: (conversation.version, each) for conversation, each in zip(read, judged, strict=True)}
    rows = list(mine.defer("words"))
    changes = Changes(stream)
    for row in rows:
        version, result = results[row.pk]
        changes.remove(row)
        replies = (row.outcome.replies if row.outcome else {}) | result.outcome.replies
        row.outcome = Outcome(replies=replies, signals=result.outcome.signals).of(row.thread)
        row.journey = result.journey
        row.state = State.READ if row.version == version else State.DUE
        row.attempts, row.lease, row.leased_until = 0, None, None
        changes.add(row)
    bulk.update(Conversation, rows, ("outcome", "journey", "state", "attempts", "lease", "leased_until"))
    changes.save()
    Break.objects.filter(conversation__in=rows).delete()
    bulk.insert(Break, ("rule_id", "conversation_id"), ((rule, row.pk) for row in rows for rule in row.broken_rules))
