"""An index that batches look things up in starts with the digest, and not with the stream. PostgreSQL takes a stream
that has grown since its last statistics to be small, and would walk all of its rows for every batch.
"""

from typing import Any

from django.db import models

from accounts.models import Project
from field.limits import MAX_LABEL
from field.records import Arrival, Outcome, Thread
from runs.fields import record_field
from runs.models import Leased

HAS_JOURNEY = models.Q(journey__gt="")
"""Keeps new conversations out of an index, so that ingest does not pay for it. A query must repeat it to use that."""


class Stream(models.Model):
    """A project's production traffic. Its row is locked for every change to the conversations and their rollups."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="stream")
    received_at = models.DateTimeField(null=True)
    queued_at = models.DateTimeField(null=True, help_text="Set while a task to read it waits in the queue.")
    textless_at = models.DateTimeField(null=True, help_text="When model calls last came with no text.")
    text_setting = models.TextField(blank=True, help_text="What would have made those calls carry their text.")
    sends_logs = models.BooleanField(default=False, help_text="Its text comes in log records, and not in spans.")
    period_start = models.DateTimeField(null=True)
    stored = models.PositiveBigIntegerField(default=0, help_text="Conversations begun in that period.")
    stopped_at_limit = models.PositiveBigIntegerField(null=True, help_text="The quota that left some unread.")


class Rule(models.Model):
    """A question as the Field names it. It is kept after the source has lost it, for the sake of its counts."""

    stream = models.ForeignKey(Stream, models.CASCADE, related_name="rules", db_index=False)
    question = models.CharField(max_length=64)
    name = models.TextField(help_text="Such as `language`. A rule that was reworded usually keeps its name.")
    text = models.TextField()
    path = models.TextField(blank=True)
    line = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["stream", "question"], name="one_rule_a_question")]

    @property
    def label(self) -> str:
        return f"rule:{self.name}"

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.path else ""


class Conversation(Leased):
    class State(models.TextChoices):
        NEW = "new", "Waiting to be read"
        DUE = "due", "Being read"
        READ = "read", "Read"
        OVER_QUOTA = "over_quota", "Not read: past the plan's quota"
        UNREADABLE = "unreadable", "Not read"

    stream = models.ForeignKey(Stream, models.CASCADE, related_name="conversations", db_index=False)
    key = models.CharField(max_length=16, null=True, help_text="A digest of the sender's id for it.")
    label = models.CharField(max_length=MAX_LABEL, blank=True)
    tail = models.CharField(max_length=16, null=True, help_text="With no key, its last reply's fingerprint.")
    state = models.CharField(max_length=10, choices=State, default=State.NEW)
    version = models.PositiveIntegerField(default=0, help_text="Rises whenever its exchanges change.")
    last_at = models.DateTimeField(help_text="The time of its last exchange, which decides the day that it counts in.")
    text_since = models.DateTimeField(null=True, help_text="When the oldest text that it still holds was received.")
    release = models.CharField(max_length=MAX_LABEL, blank=True)
    journey = models.TextField(blank=True)
    outcome: Outcome | None = record_field(Outcome, null=True)
    words = models.TextField(blank=True, help_text="What was said, folded for searching.")
    thread: Thread = record_field(Thread)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "stream"], name="one_conversation_a_key")]
        indexes = [
            models.Index(fields=["stream", "last_at"], name="conversation_by_time"),
            models.Index(fields=["stream", "state", "last_at"], name="conversation_by_state"),
            models.Index(
                fields=["stream", "journey", "last_at"], condition=HAS_JOURNEY, name="conversation_by_journey"
            ),
            models.Index(fields=["tail", "last_at"], name="conversation_by_tail"),
            models.Index(fields=["text_since"], name="conversation_by_text_age"),
        ]

    @property
    def broken_rules(self) -> set[int]:
        replies = self.outcome.replies.values() if self.outcome else ()
        return {rule for verdicts in replies for rule in verdicts.broke}


class Break(models.Model):
    """Finds the conversations in which a rule broke."""

    rule = models.ForeignKey(Rule, models.CASCADE, related_name="breaks", db_index=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="breaks")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["rule", "conversation"], name="one_break_a_conversation")]


class Link(models.Model):
    """A fingerprint, besides its tail, by which a call may find a conversation that has no key."""

    stream = models.ForeignKey(Stream, models.CASCADE, related_name="+", db_index=False)
    fingerprint = models.CharField(max_length=16)
    is_gap = models.BooleanField(help_text="It is background or an errand, whose calls may yet come; or an end.")
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="+")

    class Meta:
        indexes = [models.Index(fields=["fingerprint", "stream"], name="link_by_fingerprint")]


class Span(models.Model):
    """A span that was taken, so that it is not taken again. It outlives a deleted conversation for that reason."""

    stream = models.ForeignKey(Stream, models.CASCADE, related_name="spans", db_index=False)
    trace = models.CharField(max_length=32)
    span = models.CharField(max_length=40, help_text="Its id; for a call told in log records, a digest of them too.")
    conversation = models.ForeignKey(Conversation, models.SET_NULL, null=True, related_name="spans")
    key = models.CharField(max_length=16, blank=True, help_text="The conversation's key, if this span named it.")
    label = models.CharField(max_length=MAX_LABEL, blank=True)
    received = models.DateField(db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trace", "stream", "span"], name="one_row_a_span")]


class LoggedMessage(models.Model):
    """One message of a call, from a log record. The rest of the call may come in other requests."""

    stream = models.ForeignKey(Stream, models.CASCADE, related_name="+", db_index=False)
    trace = models.CharField(max_length=32)
    digest = models.CharField(max_length=16)
    message = models.BinaryField()
    received = models.DateTimeField(db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trace", "stream", "digest"], name="one_row_a_log_record")]


def _count() -> Any:
    return models.BigIntegerField(db_default=0)


class JourneyDay(models.Model):
    """A day's totals. Tokens, and conversations that were not read, stand under the empty journey."""

    stream = models.ForeignKey(Stream, models.CASCADE, related_name="journey_days", db_index=False)
    day = models.DateField()
    journey = models.TextField()
    release = models.CharField(max_length=MAX_LABEL)

    conversations = _count()
    read = _count()
    over_quota = _count()
    unreadable = _count()
    held = _count()
    broke = _count()
    unsure = _count()
    resolved_yes = _count()
    resolved_no = _count()
    frustrated_yes = _count()
    frustrated_no = _count()
    asked_for_human_yes = _count()
    asked_for_human_no = _count()
    unanswered_yes = _count()
    unanswered_no = _count()
    model_calls = _count()
    input_tokens = _count()
    cached_tokens = _count()
    output_tokens = _count()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["stream", "day", "journey", "release"], name="one_journey_day")]


class RuleDay(models.Model):
    stream = models.ForeignKey(Stream, models.CASCADE, related_name="rule_days", db_index=False)
    day = models.DateField()
    rule = models.ForeignKey(Rule, models.CASCADE, related_name="days")
    release = models.CharField(max_length=MAX_LABEL)

    held = _count()
    broke = _count()
    unsure = _count()
    # Replies in one conversation stand or fall together, so intervals and alerts count conversations.
    decided_in = _count()
    broke_in = _count()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["stream", "day", "rule", "release"], name="one_rule_day")]


class Import(models.Model):
    stream = models.ForeignKey(Stream, models.CASCADE, related_name="imports")
    name = models.CharField(max_length=MAX_LABEL)
    total = models.PositiveIntegerField(help_text="Conversations found in the file.")
    done = models.PositiveIntegerField(default=0)
    stored = models.PositiveIntegerField(default=0)
    refused_count = models.PositiveIntegerField(default=0)
    refused: list[tuple[int, str]] = record_field(list[tuple[int, str]], help_text="The first lines, with reasons.")
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def finished(self) -> bool:
        return self.done == self.total


class ImportBatch(models.Model):
    """Masked conversations that wait to be stored, each with its line in the file."""

    of = models.ForeignKey(Import, models.CASCADE, related_name="batches")
    arrivals: list[tuple[int, Arrival]] = record_field(list[tuple[int, Arrival]])


class AlertRoute(models.Model):
    """Where a project's alerts go. With no row, they are mailed to the team's owners."""

    stream = models.OneToOneField(Stream, models.CASCADE, related_name="alert_route")
    email = models.BooleanField(default=True)
    webhook = models.TextField(blank=True, help_text="Encrypted, since such a URL is often a credential.")
    secret = models.TextField(blank=True, help_text="Encrypted.")


class Alert(models.Model):
    """A rule broke in more of the conversations since a day than in those before it."""

    stream = models.ForeignKey(Stream, models.CASCADE, related_name="alerts")
    rule = models.ForeignKey(Rule, models.CASCADE, related_name="alerts")
    since = models.DateField()
    broke = models.PositiveBigIntegerField()
    decided = models.PositiveBigIntegerField()
    broke_before = models.PositiveBigIntegerField()
    decided_before = models.PositiveBigIntegerField()
    to_mail = models.BooleanField()
    to_post = models.BooleanField()
    attempts = models.PositiveSmallIntegerField(default=0)
    error = models.TextField(blank=True, help_text="Why the last try to deliver it failed.")
    created_at = models.DateTimeField(auto_now_add=True)
