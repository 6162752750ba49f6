"""Decides whether a rule breaks more often than it did, beyond what noise would do."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import NamedTuple

WINDOWS = (1, 2, 7)
"""Days, ending today. The short ones catch a bad release, and the long one a slide on thin traffic."""
BASELINE_DAYS = 28
"""Whole weeks, so that each weekday weighs the same."""
CHECK_MINUTES = 10
FALSE_ALERTS_A_MONTH = 0.5
"""Shared out over every rule, window and check of a project. Checks overlap, so the true number is far lower."""
LEAST_RISE = 0.02
"""With enough traffic any wobble is significant. Under two points, nobody would act on it."""
PRIOR_WOBBLE, PRIOR_DAYS = 0.4, 2
"""Until the baseline's own days outweigh these, the odds of a break are taken to move by 40% from day to day."""


class Share(NamedTuple):
    """Conversations in which a rule broke, of those in which it was decided."""

    broke: int
    decided: int

    @property
    def value(self) -> float:
        return self.broke / self.decided


class Worsening(NamedTuple):
    since: date
    now: Share
    before: Share


def worsening(days: Mapping[date, Share], today: date, *, rules: int) -> Worsening | None:
    """`rules` is how many are watched beside this one, itself included."""
    checks = 31 * 24 * 60 / CHECK_MINUTES
    threshold = FALSE_ALERTS_A_MONTH / (checks * len(WINDOWS) * rules)
    for window in WINDOWS:
        since = today - timedelta(days=window - 1)
        baseline = [share for day, share in days.items() if 0 < (since - day).days <= BASELINE_DAYS and share.decided]
        now, before = _sum([share for day, share in days.items() if day >= since]), _sum(baseline)
        has_risen = now.decided and before.decided and now.value - before.value >= LEAST_RISE
        if has_risen and _chance(now, before, _dispersion(baseline, now.decided / window)) < threshold:
            return Worsening(since, now, before)
    return None


def _sum(shares: Sequence[Share]) -> Share:
    return Share(sum(share.broke for share in shares), sum(share.decided for share in shares))


def _dispersion(days: Sequence[Share], traffic: float) -> float:
    """How many times more a day's rate varies than coin tosses would: a weekend brings other users and questions."""
    rate, usual = _sum(days).value, _sum(days).decided / len(days)
    if rate in (0, 1):
        return 1.0
    spread = sum((day.broke - rate * day.decided) ** 2 / (day.decided * rate * (1 - rate)) for day in days)
    seen = max(0.0, spread - (len(days) - 1)) / usual
    assumed = PRIOR_DAYS * PRIOR_WOBBLE**2 * rate * (1 - rate)
    return 1 + max(usual, traffic) * (seen + assumed) / (len(days) - 1 + PRIOR_DAYS)


def _chance(now: Share, before: Share, dispersion: float) -> float:
    """That so many of the breaks, or so few of the rest, fall in the window by chance. An exact binomial tail, on
    counts that are cut down to the evidence they are worth.
    """
    from scipy.special import betainc

    part = now.decided / (now.decided + before.decided)
    many = betainc(now.broke / dispersion, before.broke / dispersion + 1, part)
    kept, kept_before = ((share.decided - share.broke) / dispersion for share in (now, before))
    return float(min(many, betainc(kept_before, kept + 1, 1 - part)))
