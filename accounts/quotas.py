"""What a team may still use, and the ledger that says so."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from accounts.models import Project, Refusal, SiteMonth, Team, UsageEntry, User
from accounts.periods import Period, calendar_month, current_period
from accounts.plans import FREE, PLANS, TOKEN_METERS, Meter, Plan, cheapest_upgrade
from accounts.totals import enter, totals_keep, totals_of
from cortad.errors import CortadError


@dataclass(frozen=True)
class Standing:
    """A team's use of its plan in the current period."""

    plan: Plan
    period: Period
    allowance: str
    """Who the use counts against. All the Free teams of one person share an allowance."""
    totals: Mapping[str, int]

    @property
    def resets(self) -> datetime:
        return self.period.end

    def limit(self, meter: Meter) -> int | None:
        return self.plan.limit(meter)

    def used(self, meter: Meter) -> int:
        return self.totals.get(meter, 0)

    def left(self, meter: Meter) -> int | None:
        limit = self.limit(meter)
        return None if limit is None else max(0, limit - self.used(meter))


class QuotaExceeded(CortadError):
    """The plan does not cover the work. Nothing was charged."""

    def __init__(self, team: Team, standing: Standing, meter: Meter, wanted: int) -> None:
        self.team = team
        self.plan = standing.plan
        self.meter = meter
        self.used = standing.used(meter)
        self.limit = standing.plan.limits[meter]
        self.wanted = wanted
        self.resets = standing.resets
        # A team that leaves Free starts a new period, with only its projects carried over.
        carried = 0 if self.plan is FREE and meter != Meter.PROJECTS else self.used
        self.upgrade = cheapest_upgrade(self.plan, meter, carried + wanted)
        super().__init__(f"Refused: {self.used:,} of {meter.quantity(self.limit)} used on the {self.plan.name} plan.")

    @property
    def data(self) -> dict[str, Any]:
        return {
            "plan": self.plan.key,
            "meter": self.meter.value,
            "used": self.used,
            "limit": self.limit,
            "wanted": self.wanted,
            "upgrade": self.upgrade.key if self.upgrade else None,
            "resets": self.resets.isoformat(),
        }


def standing(team: Team) -> Standing:
    plan = PLANS[team.plan]
    period = current_period(team, timezone.now())
    allowance = f"person:{team.sponsor_id}" if plan is FREE else f"team:{team.pk}"
    return Standing(plan, period, allowance, {**totals_of(allowance, period), Meter.PROJECTS: team.projects.count()})


def lock_team(team: Team) -> Team:
    """The team as it is now. Until the transaction ends, other work on it or on its allowance waits."""
    # Not one joined query: on PostgreSQL that finds no row when the sponsor changed while it waited.
    locked = Team.objects.select_for_update(no_key=True).get(pk=team.pk)
    if locked.plan == FREE.key:
        locked.sponsor = User.objects.select_for_update(no_key=True).get(pk=locked.sponsor_id)
    return locked


def require(*, team: Team, meter: Meter, amount: int) -> Standing:
    """Raise `QuotaExceeded` unless `amount` is left. The answer holds for the rest of the caller's transaction."""
    current = standing(lock_team(team))
    left = current.left(meter)
    if left is not None and amount > left:
        raise QuotaExceeded(team, current, meter, amount)
    return current


@transaction.atomic
def charge(*, team: Team, meter: Meter, amount: int, key: str) -> None:
    """Charge for some work, once per key. Call it in the transaction that records the work."""
    if amount < 0:
        raise ValueError("A charge cannot be below zero.")
    lock_team(team)
    if not UsageEntry.objects.filter(team=team, key=key).exists():
        usage_add(team, require(team=team, meter=meter, amount=amount), meter, amount, key)


def usage_add(team: Team | None, current: Standing, meter: Meter, amount: int, key: str) -> None:
    # A subscription's period is by Stripe's clock, so it may start just after this machine's present.
    counted_at = max(timezone.now(), current.period.start)
    totals_keep(current.allowance, current.period)
    enter(
        UsageEntry(team=team, allowance=current.allowance, meter=meter, amount=amount, key=key, counted_at=counted_at)
    )
    if meter in TOKEN_METERS:
        month = SiteMonth(start=calendar_month(timezone.now()).start)
        SiteMonth.objects.bulk_create([month], ignore_conflicts=True)
        SiteMonth.objects.filter(pk=month.pk).update(tokens=F("tokens") + amount)


@transaction.atomic
def refund(*, team: Team, key: str, amount: int | None = None) -> None:
    """Return a charge, or `amount` of it. A key is refunded once, and never by more than it was charged."""
    if amount is not None and amount < 0:
        raise ValueError("A refund cannot be below zero.")
    lock_team(team)
    entries = {entry.is_refund: entry for entry in UsageEntry.objects.filter(team=team, key=key)}
    charged = entries.get(False)
    if charged is None or True in entries or amount == 0:
        return
    returned = UsageEntry(
        team=team,
        allowance=charged.allowance,
        meter=charged.meter,
        amount=-(charged.amount if amount is None else min(amount, charged.amount)),
        key=key,
        is_refund=True,
        counted_at=charged.counted_at,
    )
    enter(returned)


def refusal_record(*, error: QuotaExceeded, project: Project | None, user: User | None, text: str) -> Refusal:
    """Keep a refusal as it was shown. Call it after the refused work's transaction has rolled back."""
    return Refusal.objects.create(
        team=error.team,
        project=project,
        user=user,
        plan=error.plan.key,
        meter=error.meter,
        used=error.used,
        limit=error.limit,
        wanted=error.wanted,
        text=text,
    )
