"""What a team's plan lets the Field store and read."""

from uuid import uuid4

from django.conf import settings
from django.db.models import Sum
from django.utils import timezone
from django.utils.module_loading import import_string

from accounts.models import Project, Team
from accounts.periods import current_period
from accounts.plans import PLANS, Meter
from accounts.quotas import QuotaExceeded, charge, lock_team, refusal_record, standing
from field.limits import STORED_PER_READ
from field.models import Conversation, Stream
from field.rollups import Changes

ADMITTED_AT_A_TIME = 500
"""One charge pays for five batches of reading, and the team's lock is held only briefly."""

State = Conversation.State


class StorageFull(QuotaExceeded):
    """The plan stores no more conversations in this period."""

    def __init__(self, team: Team, wanted: int) -> None:
        super().__init__(team, standing(team), Meter.CONVERSATIONS, wanted)
        self.used, self.limit = stored_in_period(team), self.limit * STORED_PER_READ
        self.args = (
            f"Refused: {self.used:,} of {self.meter.quantity(self.limit)} stored on the {self.plan.name} plan.",
        )


def stored_limit(team: Team) -> int | None:
    limit = PLANS[team.plan].limit(Meter.CONVERSATIONS)
    return None if limit is None else limit * STORED_PER_READ


def stored_in_period(team: Team) -> int:
    streams = Stream.objects.filter(project__team=team, period_start=current_period(team, timezone.now()).start)
    total: int = streams.aggregate(total=Sum("stored", default=0))["total"]
    return total


def room_for(stream: Stream) -> int | None:
    """How many more conversations may be begun. A new period resets the count, which the caller saves."""
    team = stream.project.team
    start = current_period(team, timezone.now()).start
    if stream.period_start != start:
        stream.period_start, stream.stored = start, 0
    limit = stored_limit(team)
    return None if limit is None else limit - stored_in_period(team)


def stored_note(team: Team) -> str:
    return f"the {PLANS[team.plan].name} plan stores {stored_limit(team):,} conversations a month (STORED_PER_READ)"


def admit(stream: Stream) -> int:
    """Charge for the newest of the conversations that wait, and make them due. Say how many waited.

    Those past the quota stay unread when it renews, so that a backlog never takes a new month's quota from new
    conversations. A larger plan reads them. Call this under the stream's lock.
    """
    team = stream.project.team
    rows = stream.conversations.order_by("-last_at").defer("words", "thread")
    waiting = list(rows.filter(state=State.NEW)[:ADMITTED_AT_A_TIME])
    if not waiting and can_resume(stream):
        waiting = list(rows.filter(state=State.OVER_QUOTA, text_since__isnull=False)[:ADMITTED_AT_A_TIME])
        if not waiting:
            _note_stop(stream, None)
    if not waiting:
        return 0
    current = standing(lock_team(team))
    admitted = waiting[: current.left(Meter.CONVERSATIONS)]
    if admitted:
        charge(team=team, meter=Meter.CONVERSATIONS, amount=len(admitted), key=f"field:{uuid4().hex}")
    if len(admitted) < len(waiting):
        _note_stop(stream, current.limit(Meter.CONVERSATIONS))
        refusal_note(stream, QuotaExceeded(team, standing(team), Meter.CONVERSATIONS, len(waiting) - len(admitted)))
    set_state(stream, admitted, State.DUE)
    set_state(stream, waiting[len(admitted) :], State.OVER_QUOTA)
    return len(waiting)


def can_resume(stream: Stream) -> bool:
    """Whether the plan has grown since its quota left conversations unread."""
    limit = PLANS[stream.project.team.plan].limit(Meter.CONVERSATIONS)
    return stream.stopped_at_limit is not None and (limit is None or limit > stream.stopped_at_limit)


def set_state(stream: Stream, conversations: list[Conversation], state: State) -> None:
    changes = Changes(stream)
    for conversation in conversations:
        changes.remove(conversation)
        conversation.state = state
        changes.add(conversation)
    # By id alone: given the stream too, SQLite would walk all of its conversations.
    Conversation.objects.filter(pk__in=[each.pk for each in conversations]).update(state=state, attempts=0)
    changes.save()


def _note_stop(stream: Stream, limit: int | None) -> None:
    stream.stopped_at_limit = limit
    stream.save(update_fields=["stopped_at_limit"])


def refusal_note(stream: Stream, error: QuotaExceeded) -> None:
    """Keep the ledger for the owners' usage page, once in a period for each limit. Call it under the stream's lock."""
    team = lock_team(stream.project.team)
    start = current_period(team, timezone.now()).start
    if not team.refusals.filter(meter=error.meter, limit=error.limit, created__gte=start).exists():
        refusal_record(error=error, project=stream.project, user=None, text=ledger(error, stream.project))


def ledger(error: QuotaExceeded, project: Project | None) -> str:
    """With no project, it says nothing of runs or production."""
    text: str = import_string(settings.REFUSAL_TEXT)(error, project)
    return text
