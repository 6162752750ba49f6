"""Which questions hold less often than they did in an earlier run of the same situations."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from cortad.stats.exact import Stratum, chance_after
from cortad.stats.moves import Group
from cortad.stats.rates import Tally

FALSE_REGRESSION = 0.02
"""The chance of failing a change that harms nothing, shared among all the questions: one pull request in fifty."""

Key = TypeVar("Key")


def regressed(questions: Mapping[Key, Sequence[Group]]) -> list[Key]:
    """Each question comes with one group a situation, so that it does not matter how often each was played."""
    return [key for key, situations in questions.items() if _chance(situations) < FALSE_REGRESSION / len(questions)]


def _chance(situations: Sequence[Group]) -> float:
    """Of this many broken conversations falling after the change, were the runs alike: an exact stratified test."""
    return chance_after(
        Stratum(len(before), len(after), _broken(before), _broken(after)) for before, after in situations
    )


def _broken(conversations: Sequence[Tally]) -> int:
    return sum(held < decided for held, decided in conversations)
