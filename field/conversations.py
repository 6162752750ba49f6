"""Finds, gives out and deletes a project's stored conversations."""

from typing import NamedTuple

from django.db.models import QuerySet

from accounts.audit import audit
from accounts.models import Project, User
from cortad.masking import clean
from cortad.schema.base import key_of
from cortad.schema.conversation import Turn
from field.judging import turn_of
from field.models import HAS_JOURNEY, Break, Conversation, LoggedMessage, Stream
from field.records import Exchange, Verdicts
from field.rollups import Changes
from field.streams import stream_locked
from field.threads import folded

PREFIX = "c-"


def public_id(conversation: Conversation) -> str:
    return f"{PREFIX}{conversation.pk}"


def conversation_of(project: Project, id: str) -> Conversation | None:
    """By the id that the Field shows, such as `c-12`, or else by the one that the app gave it."""
    own = Conversation.objects.filter(stream__project=project)
    id = id.strip()
    number = id.removeprefix(PREFIX)
    is_public = id.startswith(PREFIX) and number.isdecimal() and len(number) < 19
    return (own.filter(pk=int(number)).first() if is_public else None) or own.filter(key=key_of(id)).first()


def said_in(conversation: Conversation) -> list[tuple[Exchange, Verdicts | None]]:
    """The answered exchanges that its user saw and whose text is kept, each with its readings."""
    replies = conversation.outcome.replies if conversation.outcome else {}
    kept = ((each, replies.get(each.id)) for each in conversation.thread.exchanges if not each.blank)
    return [(each, read) for each, read in kept if each.reply is not None and not (read and read.aside)]


class Replay(NamedTuple):
    """What it takes to have a conversation again. The text is masked."""

    turns: list[Turn]
    breaks: list[tuple[int, str]]
    """Each rule that broke, with the number of its turn, from 1."""
    endpoint: str
    """The one that its last reply was read as. Empty until it has been read."""


def replay_of(project: Project, id: str) -> Replay | None:
    """None when the project has no such conversation, or its text has expired."""
    conversation = conversation_of(project, id)
    if conversation is None or not (said := said_in(conversation)):
        return None
    rules = dict(conversation.stream.rules.values_list("pk", "text"))
    return Replay(
        turns=[turn_of(exchange, conversation.thread) for exchange, _ in said],
        breaks=[(number, rules[rule]) for number, (_, read) in enumerate(said, 1) if read for rule in read.broke],
        endpoint=next((read.endpoint for _, read in reversed(said) if read), ""),
    )


def search(stream: Stream, *, text: str = "", rule: str = "", journey: str = "") -> QuerySet[Conversation]:
    """Newest first. `text` is found in what was said, in any script and case, or is a conversation's id."""
    found = stream.conversations.order_by("-last_at", "-pk").defer("words")
    if text := clean(text).strip():
        named = conversation_of(stream.project, text)
        is_its_id = named is not None and public_id(named) == text
        matching = found.none() if is_its_id else found.filter(words__contains=folded(text))
        found = matching | found.filter(pk=named.pk) if named else matching
    if rule:
        broken = Break.objects.filter(rule__in=stream.rules.filter(name=clean(rule)))
        found = found.filter(pk__in=broken.values("conversation"))
    return found.filter(HAS_JOURNEY, journey=clean(journey)) if journey else found


def conversation_delete(*, conversation: Conversation, actor: User) -> None:
    """Its text goes, and its readings leave the rollups. Its spans are not taken again if they are sent again."""
    with stream_locked(conversation.stream) as stream:
        if row := stream.conversations.filter(pk=conversation.pk).first():
            changes = Changes(stream)
            changes.remove(row)
            changes.save()
            traces = {exchange.trace for exchange in row.thread.exchanges}
            LoggedMessage.objects.filter(stream=stream, trace__in=traces).delete()
            stream.spans.filter(trace__in=traces).update(label="")
            audit(stream.project.team, actor, "deleted the production conversation", public_id(row))
            row.delete()
