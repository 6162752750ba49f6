"""Removes conversations' text when its time is up. What they counted for stays."""

from datetime import datetime, timedelta

from django.conf import settings
from django.utils import timezone

from field.allowance import set_state
from field.drafts import text_since
from field.limits import LINK_WINDOW
from field.models import Conversation, Import, Link, LoggedMessage, Span, Stream
from field.records import Thread
from field.streams import stream_locked
from field.threads import blanked, searchable

AT_A_TIME = 500
SPANS_AT_A_TIME = 20_000
"""In one step, so that a backlog never keeps ingest waiting for long. Spans are far cheaper than conversations."""

State = Conversation.State


def expire_some() -> bool:
    """One short step. Say whether it found anything to do."""
    now = timezone.now()
    cutoff = now - timedelta(days=settings.FIELD_RETENTION_DAYS)
    LoggedMessage.objects.filter(received__lt=max(cutoff, now - LINK_WINDOW)).delete()
    Import.objects.filter(created_at__lt=cutoff).delete()
    spans = Span.objects.filter(received__lt=cutoff.date()).values("pk")[:SPANS_AT_A_TIME]
    forgotten, _ = Span.objects.filter(pk__in=spans).delete()
    old = list(Conversation.objects.filter(text_since__lt=cutoff).values_list("stream", "pk")[:AT_A_TIME])
    for stream in Stream.objects.filter(pk__in={stream for stream, _ in old}).select_related("project"):
        with stream_locked(stream):
            rows = list(Conversation.objects.filter(pk__in=[id for of, id in old if of == stream.pk]))
            for row in rows:
                _expire(row, cutoff)
            gone = [row for row in rows if row.text_since is None]
            Link.objects.filter(conversation__in=gone).delete()
            set_state(stream, [row for row in gone if row.state in (State.NEW, State.DUE)], State.UNREADABLE)
    return bool(old or forgotten)


def _expire(row: Conversation, cutoff: datetime) -> None:
    """A thread that goes on for months loses its old exchanges' text and keeps its new ones'."""
    exchanges = [blanked(each) if each.received <= cutoff.timestamp() else each for each in row.thread.exchanges]
    row.thread = Thread(exchanges, {each.prompt: row.thread.prompts[each.prompt] for each in exchanges if each.prompt})
    row.words, row.text_since = searchable(exchanges), text_since(row.thread)
    row.outcome = row.outcome and row.outcome.of(row.thread)
    row.tail = row.tail if row.text_since else None
    row.save(update_fields=["thread", "words", "text_since", "outcome", "tail"])
