import numpy as np
import pytest

from benchmarks import verdicts as simulation
from cortad.stats import Group, Tally, decide


def group(*counts):
    """From counts such as "3/12": before, then after."""
    pairs = [map(int, count.split("/")) for count in counts]
    return Group(*([Tally(1, 1)] * held + [Tally(0, 1)] * (of - held) for held, of in pairs))


def decision(visible, held_out, *, others=None, round=3, attempt=1):
    return decide(visible=group(*visible), held_out=group(*held_out), others=others or {}, round=round, attempt=attempt)


@pytest.mark.parametrize(
    ("visible", "held_out", "round", "verdict", "final"),
    [
        (("6/24", "12/12"), ("7/24", "12/12"), 1, "holds", True),
        (("6/24", "12/12"), ("7/24", "3/12"), 1, "overfit", True),
        (("0/24", "0/12"), ("0/24", "0/12"), 1, "no_change", True),
        (("20/24", "0/12"), ("20/24", "0/12"), 1, "worse", True),
        (("12/24", "9/12"), ("12/24", "9/12"), 1, "undecided", False),
        (("12/24", "21/30"), ("12/24", "21/30"), 3, "undecided", True),
        (("12/24", "15/30"), ("12/24", "15/30"), 3, "no_change", True),
        # A side that started higher has less to gain, and one that was always harder still is.
        (("0/24", "29/30"), ("17/24", "29/30"), 3, "holds", True),
        (("0/24", "29/30"), ("21/24", "28/30"), 3, "undecided", True),
        (("18/24", "30/30"), ("6/24", "14/30"), 3, "undecided", True),
        # Mending all of a rare fault is not "no change".
        (("22/24", "30/30"), ("22/24", "30/30"), 3, "undecided", True),
        (("0/0", "30/30"), ("0/0", "30/30"), 3, "undecided", True),
        (("0/24", "30/30"), ("0/0", "0/30"), 3, "undecided", True),
        (("0/24", "30/30"), ("0/24", "0/0"), 3, "undecided", True),
    ],
)
def test_verdicts(visible, held_out, round, verdict, final):
    assert decision(visible, held_out, round=round)[:2] == (verdict, final)


def test_a_fix_that_breaks_another_question_is_worse():
    others = {"kept": group("46/48", "23/24"), "broken": group("46/48", "8/24")}
    result = decision(("6/24", "12/12"), ("6/24", "12/12"), others=others, round=1)
    assert (result.verdict, result.fallen) == ("worse", ("broken",))


def test_a_hint_of_harm_earns_the_remaining_rounds():
    others = {str(key): group("46/48", "23/24") for key in range(40)} | {"slipping": group("46/48", "17/24")}
    fix = ("6/24", "12/12")
    assert not decision(fix, fix, others=others, round=1).final
    assert decision(fix, fix, others=others, round=3).verdict == "holds"


def test_each_attempt_needs_more_evidence():
    narrow, clear = ("12/24", "24/30"), ("3/24", "30/30")
    assert decision(narrow, narrow).verdict == "holds"
    assert decision(narrow, narrow, attempt=3).verdict == "undecided"
    assert decision(clear, clear, attempt=20).verdict == "holds"


def test_undecided_says_how_many_more_trials_would_decide():
    close = ("12/24", "21/30")
    assert decision(close, close).more_trials == 108
    assert decision(("24/48", "42/60"), ("24/48", "42/60")).verdict == "holds"
    assert decision(("0/24", "30/30"), ("24/24", "30/30")).more_trials is None


@pytest.mark.parametrize(
    ("part", "world", "runs"),
    [
        (simulation.verdicts, "1 reply", 100),
        (simulation.verdicts, "1-5 correlated", 60),
        (simulation.findings, "1-5 correlated", 100),
        (simulation.coverage, "1-5 correlated", 1000),
        (simulation.comparisons, "1-5 correlated", 50),
    ],
)
def test_the_simulation_meets_its_targets(part, world, runs):
    figures = part(np.random.default_rng(1), simulation.WORLDS[world], runs)
    assert [figure for figure in figures if not figure.met] == []
