"""The verdict of a verify, decided round by round."""

from collections.abc import Mapping
from math import ceil
from typing import Literal, NamedTuple

from cortad.stats.moves import Group, Move, difference
from cortad.stats.rates import TAIL, Sample, pool

Outcome = Literal["holds", "overfit", "worse", "no_change", "undecided"]

ROUNDS = (12, 9, 9)
"""Trials a side in each round of a verify."""

BEFORE_TRIALS = 24
"""Fresh trials a side that settle a finding, and so are a verify's "before"."""

FALSE_WORSE = 0.02
"""The chance of calling a harmless edit worse, shared among all the questions and rounds."""

WARNING_TAIL = 0.01
"""Another question that seems to fall by this measure is given the remaining rounds to show it."""

STRICTER = 4
"""How much less doubt is allowed in stopping early, or in a held-out rise that lags behind the visible one."""

LAG_TAIL = 0.02
"""The chance, in one round, of showing a gap between two sides that hold equally often."""

SMALLER_MOVE_TAIL = 0.3
"""A gap that the sides had before the edit is not the edit's doing; this is how sure the smaller move must be."""

MUCH = 0.3
"""An edit changed little when it is shown to gain less than this, and less than half of what there was to gain."""

GROWTH = (1.25, 1.5, 2, 3, 4, 6, 8, 12, 16)
"""The multiples of the trials so far that are tried when forecasting how many more would decide."""


class Decision(NamedTuple):
    verdict: Outcome
    final: bool
    """No further round is to be played. Until then the verdict is `undecided`."""
    more_trials: int | None = None
    """When undecided, about how many more would decide at these rates; None when no likely number would."""
    fallen: tuple[str, ...] = ()
    """Keys of the other questions that are shown to have fallen."""


class _Change(NamedTuple):
    before: Sample
    after: Sample

    @classmethod
    def of(cls, group: Group) -> "_Change":
        return cls(pool(group.before), pool(group.after))

    def move(self, tail: float) -> Move:
        if not (self.before.size and self.after.size):
            return Move(0.0, -1.0, 1.0)
        return difference(self.before.interval(tail), self.after.interval(tail))

    def grown(self, factor: float) -> "_Change":
        return _Change(*(Sample(share, size * factor) for share, size in self))


def decide(*, visible: Group, held_out: Group, others: Mapping[str, Group], round: int, attempt: int) -> Decision:
    """Weigh all of "before" against the "after" so far.

    `others` are the other questions over the same trials, both sides pooled. `attempt` counts the verifies of this
    finding against this "before". Both it and `round` start at 1.
    """
    if round < 1 or attempt < 1:
        raise ValueError("Rounds and attempts are counted from 1.")
    last = round >= len(ROUNDS)
    seen, unseen = _Change.of(visible), _Change.of(held_out)

    fall_tail = FALSE_WORSE / len(ROUNDS) / (len(others) + 2)
    changes = {key: _Change.of(group) for key, group in others.items()}
    falling = [key for key, change in changes.items() if change.move(WARNING_TAIL).high < 0]
    fallen = tuple(key for key in falling if changes[key].move(fall_tail).high < 0)
    both = _Change.of(Group([*visible.before, *held_out.before], [*visible.after, *held_out.after]))
    if fallen or any(change.move(fall_tail).high < 0 for change in (seen, unseen, both)):
        return Decision("worse", final=True, fallen=fallen)

    verdict = _verdict(seen, unseen, attempt=attempt, last=last)
    if verdict != "undecided":
        return Decision(verdict, final=True) if last or not falling else Decision("undecided", final=False)
    played = sum(len(tallies) for tallies in (*visible, *held_out))
    for factor in GROWTH:
        if _verdict(seen.grown(factor), unseen.grown(factor), attempt=attempt, last=True) != "undecided":
            return Decision("undecided", final=last, more_trials=ceil(played * (factor - 1)))
    return Decision("undecided", final=last)


def _verdict(seen: _Change, unseen: _Change, *, attempt: int, last: bool) -> Outcome:
    if seen.move(TAIL).low <= 0:
        little = min(MUCH, (1 - seen.before.share) / 2)
        return "no_change" if seen.move(2 * TAIL / (1 if last else STRICTER)).high < little else "undecided"
    lags = _lags(seen, unseen, LAG_TAIL / (1 if last else STRICTER))
    if unseen.move(TAIL).low <= 0:
        return "overfit" if lags else "undecided"
    # The tails of all attempts sum to under twice the first one's, however many are made.
    tail = TAIL / attempt**2
    held_out_tail = tail if last and not lags else tail / STRICTER
    return "holds" if seen.move(tail).low > 0 and unseen.move(held_out_tail).low > 0 else "undecided"


def _lags(seen: _Change, unseen: _Change, tail: float) -> bool:
    """Whether the held-out trials ended below the visible ones, and gained less.

    A smaller gain alone is no sign of a patch: the side that started higher had less to gain.
    """
    if not unseen.before.size:
        return False
    gap = _Change(unseen.after, seen.after).move(tail)
    return gap.low > 0 and difference(unseen.move(SMALLER_MOVE_TAIL), seen.move(SMALLER_MOVE_TAIL)).low > 0
