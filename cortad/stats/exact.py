"""Fisher's exact test, over several strata at once."""

from collections.abc import Iterable
from math import comb
from typing import NamedTuple


class Stratum(NamedTuple):
    """The plays on each side of a change, and how many of them had the outcome that is counted."""

    plays_before: int
    plays_after: int
    before: int
    after: int


def chance_after(strata: Iterable[Stratum]) -> float:
    """Of this many outcomes or more falling after the change, were the two sides alike."""
    import numpy

    odds, seen = numpy.ones(1), 0
    for plays_before, plays_after, before, after in strata:
        plays, outcomes = plays_before + plays_after, before + after
        if outcomes in (0, plays):
            continue
        ways = [comb(plays_after, late) * comb(plays_before, outcomes - late) for late in range(outcomes + 1)]
        total = comb(plays, outcomes)
        odds, seen = numpy.convolve(odds, [each / total for each in ways]), seen + after
    return float(odds[seen:].sum())
