"""Stores what arrives. When one of these functions returns, it is committed, assembled and counted."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from typing import TypeVar

import msgspec
from django.utils import timezone

from accounts import bulk
from field.allowance import StorageFull, refusal_note, room_for, stored_note
from field.assembly import Assembly, Full
from field.drafts import Draft, Drafts
from field.intake.telemetry import Logged, Taken, Telemetry, logged_call
from field.intake.values import BadItem
from field.models import LoggedMessage, Span, Stream
from field.records import Arrival, day_of
from field.rollups import Changes
from field.streams import queue_reading, stream_locked

AT_A_TIME = 1_000
"""Items in one transaction, which bounds how long others wait for the lock. Storing any of them twice is harmless."""

Item = TypeVar("Item")
_LOGGED = msgspec.msgpack.Decoder(Logged)


@dataclass
class _Batch:
    stream: Stream
    assembly: Assembly
    changes: Changes
    spans: list[tuple[Taken, Draft | None]]


def conversations_store(stream: Stream, arrivals: Sequence[Arrival]) -> dict[int, str]:
    """Gives the reason for each one that was refused, by its index."""
    refused = {}
    for part in _parts(list(enumerate(arrivals))):
        with _batch(stream) as batch:
            batch.assembly.load([arrival for _, arrival in part], traced=(), keys=())
            for index, arrival in part:
                try:
                    batch.assembly.place(arrival)
                except Full:
                    refused[index] = stored_note(stream.project.team)
    return refused


def telemetry_store(stream: Stream, telemetry: Telemetry) -> tuple[list[str], str]:
    """Gives a reason for each span or record that was refused, and the setting to turn on if calls had no text."""
    refused = list(telemetry.refused)
    for records in _parts(telemetry.logged):
        with _batch(stream) as batch:
            calls, too_large = _logged_calls(stream, records)
            refused += too_large + _place_spans(batch, calls)
    # Spans that name a conversation go first, so that its calls need no other link.
    for spans in _parts(sorted(telemetry.spans, key=lambda span: (span.arrival is not None, span.origin.at))):
        with _batch(stream) as batch:
            refused += _place_spans(batch, spans)
    if telemetry.text_in_logs and not stream.sends_logs:
        Stream.objects.filter(pk=stream.pk).update(sends_logs=True, textless_at=None)
    if not telemetry.text_setting or stream.sends_logs:
        return refused, ""
    Stream.objects.filter(pk=stream.pk).update(textless_at=timezone.now(), text_setting=telemetry.text_setting)
    return refused, telemetry.text_setting


def _parts(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    return (items[start : start + AT_A_TIME] for start in range(0, len(items), AT_A_TIME))


@contextmanager
def _batch(stream: Stream) -> Iterator[_Batch]:
    with stream_locked(stream) as current:
        changes = Changes(current)
        drafts = Drafts(current, changes)
        batch = _Batch(current, Assembly(drafts, room_for(current)), changes, [])
        yield batch
        changed = drafts.save()
        changes.save()
        now = timezone.now()
        _spans_store(batch, now.date())
        current.received_at, current.stored = now, max(0, current.stored + drafts.begun)
        current.save(update_fields=["received_at", "period_start", "stored"])
        if turned_away := batch.assembly.turned_away:
            refusal_note(current, StorageFull(current.project.team, turned_away))
        if changed:
            queue_reading(current)


def _spans_store(batch: _Batch, today: date) -> None:
    stream, day = batch.stream.pk, today.isoformat()
    rows = (
        (stream, span.origin.trace, span.id, home and home.current.row.pk, span.origin.key, span.origin.label, day)
        for span, home in batch.spans
    )
    bulk.insert(Span, ("stream_id", "trace", "span", "conversation_id", "key", "label", "received"), rows)


def _place_spans(batch: _Batch, spans: Sequence[Taken]) -> list[str]:
    known = batch.stream.spans.filter(trace__in={span.origin.trace for span in spans})
    rows = list(known.values_list("trace", "span", "conversation", "key", "label"))
    seen = {(trace, span) for trace, span, *_ in rows}
    new = {id: span for span in spans if (id := (span.origin.trace, span.id)) not in seen}.values()
    names = {trace: (key, label) for trace, _, _, key, label in rows if key}
    names |= {span.origin.trace: (span.origin.key, span.origin.label) for span in new if span.origin.key}
    arrivals = [span.arrival for span in new if span.arrival]
    for arrival in arrivals:
        if not arrival.key and arrival.trace in names:
            arrival.key, arrival.label = names[arrival.trace]
    traced = [(trace, conversation) for trace, _, conversation, *_ in rows if conversation]
    batch.assembly.load(arrivals, traced, keys=(key for key, _ in names.values()))
    refused = []
    for span in new:
        origin = span.origin
        if origin.key and not span.arrival:
            batch.assembly.name_trace(origin.trace, origin.key, origin.label)
        try:
            batch.spans.append((span, batch.assembly.place(span.arrival) if span.arrival else None))
        except Full:
            refused.append(stored_note(batch.stream.project.team))
        else:
            if span.tokens:
                batch.changes.add_call(day_of(origin.at), origin.release, span.tokens)
    return refused


def _logged_calls(stream: Stream, records: Sequence[Logged]) -> tuple[list[Taken], list[str]]:
    """Keep the records. Gives the calls that they and the earlier ones of their spans now tell of, and the refusals."""
    now = timezone.now()
    rows = ((stream.pk, record.origin.trace, record.digest, msgspec.msgpack.encode(record), now) for record in records)
    bulk.insert(LoggedMessage, ("stream_id", "trace", "digest", "message", "received"), rows, "ON CONFLICT DO NOTHING")
    wanted = {(record.origin.trace, record.origin.span) for record in records}
    stored = LoggedMessage.objects.filter(stream=stream, trace__in={trace for trace, _ in wanted})
    by_span: dict[tuple[str, str], list[Logged]] = defaultdict(list)
    for record in map(_LOGGED.decode, stored.values_list("message", flat=True)):
        by_span[record.origin.trace, record.origin.span].append(record)
    calls, refused = [], []
    for span in wanted:
        try:
            calls.append(logged_call(by_span[span]))
        except BadItem as error:
            refused.append(str(error))
    return sorted(filter(None, calls), key=lambda call: call.origin.at), refused
