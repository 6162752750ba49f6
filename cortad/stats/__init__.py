"""Rates, intervals, findings and verdicts. A conversation, not a reading, is the unit of evidence."""

from cortad.stats.agreement import kappa
from cortad.stats.findings import NOISE_FLOOR, SETTLED, is_finding, is_suspect
from cortad.stats.moves import Group, Move, move, paired_move
from cortad.stats.rates import Rate, Tally, rate, score, wilson
from cortad.stats.regressions import regressed
from cortad.stats.verdicts import BEFORE_TRIALS, ROUNDS, Decision, Outcome, decide

__all__ = [
    "BEFORE_TRIALS",
    "NOISE_FLOOR",
    "ROUNDS",
    "SETTLED",
    "Decision",
    "Group",
    "Move",
    "Outcome",
    "Rate",
    "Tally",
    "decide",
    "is_finding",
    "is_suspect",
    "kappa",
    "move",
    "paired_move",
    "rate",
    "regressed",
    "score",
    "wilson",
]
