"""Running totals of the usage ledger. Every task asks what is left, and a busy team makes 500,000 entries a month.

The ledger stays the record. A period's totals are added up from it once, and from then on each entry moves them.
"""

from django.db.models import F, QuerySet, Sum

from accounts.models import UsageEntry, UsageTotal
from accounts.periods import Period
from accounts.plans import Meter


def totals_of(allowance: str, period: Period) -> dict[str, int]:
    return dict(_kept(allowance, period).values_list("meter", "amount")) or _added_up(allowance, period)


def totals_keep(allowance: str, period: Period) -> None:
    """Call it under the team's lock, before a charge in the period is entered."""
    if _kept(allowance, period).exists():
        return
    sums, where = _added_up(allowance, period), {"allowance": allowance, "start": period.start, "expires": period.end}
    totals = [UsageTotal(meter=meter, amount=sums.get(meter, 0), **where) for meter in Meter]
    UsageTotal.objects.bulk_create(totals, ignore_conflicts=True)


def enter(entry: UsageEntry) -> None:
    """Periods overlap when a subscription begins or ends, so an entry may count in several totals."""
    entry.save()
    covering = UsageTotal.objects.filter(start__lte=entry.counted_at, expires__gt=entry.counted_at)
    covering.filter(allowance=entry.allowance, meter=entry.meter).update(amount=F("amount") + entry.amount)


def _kept(allowance: str, period: Period) -> QuerySet[UsageTotal]:
    return UsageTotal.objects.filter(allowance=allowance, start=period.start, expires=period.end)


def _added_up(allowance: str, period: Period) -> dict[str, int]:
    entries = UsageEntry.objects.filter(allowance=allowance, counted_at__gte=period.start, counted_at__lt=period.end)
    return dict(entries.values_list("meter").annotate(Sum("amount")))
