"""Decides whether an edit is kept, so that luck keeps nothing.

One rollout picks out the cases that changed. It proves nothing, since a noisy app changes some on every rollout. Those
cases are then played afresh with and without the edit, and only the fresh results count as evidence of a gain.
"""

from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cortad.improve.records import Result
from cortad.stats.exact import Stratum, chance_after

LOOKS = (2, 4, 8)
"""Fresh plays of each changed case on each side, in all, by each look. A clear gain stops at the first."""
CHANCE = 0.03
"""At each look. An idle edit gets past its first rollout half the time at most, so it is kept at most 4.5% of it."""
LAST_LOOK = 16
"""For cases that must hold and have slipped by the eighth play. Eight cannot tell a noisy case from a broken one."""
HARM = 0.02
"""A fall that is less likely than this to be luck ends the looking at once."""

Results = Mapping[str, Sequence[Result]]
Replay = Callable[[Sequence[str], int], Awaitable[tuple[Results, Results]]]
"""Plays these cases so many times on each side, and gives the results without the edit and with it."""


@dataclass(frozen=True)
class Terms:
    """What an edit must do. Each holds the ids of cases."""

    gain: Collection[str]
    """Together these must be shown to improve. Empty when the edit only has to do no harm."""
    hold: Mapping[str, Collection[str]]
    """Named groups, each of which must not fall as a whole."""
    pinned: Collection[str] = ()
    """None of these may fall. They are always played afresh, since one rollout can miss a fall by half."""
    guarded: Collection[str] = ()
    """None of these may fall either, but they are played afresh only if they changed."""


class Decision(NamedTuple):
    kept: bool
    reason: str


@dataclass
class Tally:
    """Passes of one case, in as many plays on each side."""

    plays: int = 0
    before: int = 0
    after: int = 0

    def add(self, before: Sequence[Result], after: Sequence[Result]) -> None:
        """An error with the edit is no pass. An error without it leaves nothing to compare with."""
        for old, new in zip(before, after, strict=True):
            if old != "error":
                self.plays += 1
                self.before += old == "passed"
                self.after += new == "passed"


@dataclass
class _Evidence:
    tallies: dict[str, Tally] = field(default_factory=dict)

    def add(self, before: Results, after: Results) -> None:
        for case in after:
            self.tallies.setdefault(case, Tally()).add(before[case], after[case])

    def of(self, cases: Iterable[str]) -> list[Tally]:
        return [self.tallies[case] for case in cases if case in self.tallies]

    def gain(self, cases: Iterable[str]) -> int:
        return sum(tally.after - tally.before for tally in self.of(cases))

    def leeway(self, cases: Iterable[str]) -> int:
        """Misses that are put down to luck at the last look: two, or four if it is noisy without the edit too."""
        return 4 if any(0 < tally.before < tally.plays for tally in self.of(cases)) else 2

    def is_harmed(self, cases: Iterable[str]) -> bool:
        return chance_of(Tally(each.plays, each.after, each.before) for each in self.of(cases)) < HARM


async def decide(before: Mapping[str, Result], after: Mapping[str, Result], terms: Terms, replay: Replay) -> Decision:
    """`before` and `after` are one rollout each, without the edit and with it."""
    first, fresh = _Evidence(), _Evidence()
    first.add({case: [result] for case, result in before.items()}, {case: [result] for case, result in after.items()})
    if terms.gain and first.gain(terms.gain) <= 0:
        return Decision(False, "no more cases passed than before")
    again = [case for case in after if first.gain([case]) or case in terms.pinned]
    groups = [(f"{name} fell", cases) for name, cases in terms.hold.items()]
    groups += [(f"the pinned case {case} regressed", [case]) for case in terms.pinned]
    groups += [(f"the case {case} regressed", [case]) for case in terms.guarded]

    played = 0
    for look in LOOKS:
        fresh.add(*await replay(again, look - played))
        played = look
        slipped = [(reason, cases) for reason, cases in groups if fresh.gain(cases) < 0]
        if harm := next((reason for reason, cases in slipped if fresh.is_harmed(cases)), ""):
            return Decision(False, harm)
        if terms.gain and fresh.gain(terms.gain) <= 0:
            break
        if terms.gain and chance_of(fresh.of(terms.gain)) > CHANCE:
            continue
        if look == LOOKS[-1] and slipped:
            return await _last_look(fresh, slipped, replay)
        doubted = any(first.gain(cases) + fresh.gain(cases) < 0 for _, cases in groups)
        # Two reruns clear a pinned case only if it has not missed once with the edit.
        pins = first.of(terms.pinned) + fresh.of(terms.pinned)
        doubted |= look == LOOKS[0] and any(tally.after < tally.plays for tally in pins)
        if look == LOOKS[-1] or not (slipped or doubted):
            return Decision(True, f"it held over {look} reruns of what changed")
    return Decision(False, "the gain did not hold when the changed cases were rerun")


async def _last_look(fresh: _Evidence, slipped: Sequence[tuple[str, Collection[str]]], replay: Replay) -> Decision:
    """The gain is shown by now, so only the groups that slipped are paid for."""
    again = [case for case in fresh.tallies if any(case in cases for _, cases in slipped)]
    fresh.add(*await replay(again, LAST_LOOK - LOOKS[-1]))
    if fall := next((reason for reason, cases in slipped if -fresh.gain(cases) > fresh.leeway(cases)), ""):
        return Decision(False, fall)
    return Decision(True, f"it held over {LOOKS[-1]} reruns of what changed, and {LAST_LOOK} of what slipped")


def chance_of(tallies: Iterable[Tally]) -> float:
    """How often an edit that does nothing would get this many of the passes or more: Fisher's exact test, by case."""
    return chance_after(Stratum(each.plays, each.plays, each.before, each.after) for each in tallies)
