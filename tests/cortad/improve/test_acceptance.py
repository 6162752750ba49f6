import pytest
from scipy.stats import fisher_exact

from cortad.improve.acceptance import Tally, Terms, chance_of, decide
from tests.cortad.improve.simulation import breaks_pinned, idle, real_fix, share_kept


@pytest.mark.parametrize("noise", [0.1, 0.2, 0.5])
async def test_an_edit_that_does_nothing_is_kept_at_most_one_time_in_twenty(noise):
    assert await share_kept(idle, noise, 600) <= 0.05


@pytest.mark.parametrize("noise", [0.05, 0.1, 0.2])
async def test_an_edit_from_three_of_fourteen_to_thirteen_is_kept_at_least_85_in_100(noise):
    assert await share_kept(real_fix, noise, 400) >= 0.85


@pytest.mark.parametrize(("noise", "trials", "most"), [(0.1, 300, 0.01), (0.2, 1000, 0.05)])
async def test_a_large_gain_does_not_buy_a_pinned_case(noise, trials, most):
    assert await share_kept(breaks_pinned, noise, trials) <= most


@pytest.mark.parametrize(("with_edit", "kept"), [("+++-++++" + "++++-+++", True), ("+++-++++" + "+-++-+++", False)])
async def test_a_pinned_case_that_slipped_is_played_on_alone_and_may_miss_twice_in_sixteen(with_edit, kept):
    plays, asked = iter("failed" if sign == "-" else "passed" for sign in with_edit), []

    async def replay(cases, times):
        asked.append(list(cases))
        before = {"mended": ["failed"] * times, "pin": ["passed"] * times}
        after = {"mended": ["passed"] * times, "pin": [next(plays) for _ in range(times)]}
        return before, {case: after[case] for case in cases}

    terms = Terms(gain=["mended"], hold={}, pinned=["pin"])
    decision = await decide({"mended": "failed", "pin": "passed"}, {"mended": "passed", "pin": "passed"}, terms, replay)
    assert (decision.kept, asked) == (kept, [["mended", "pin"]] * 3 + [["pin"]])


@pytest.mark.parametrize(("plays", "before", "after"), [(4, 0, 4), (8, 3, 6), (2, 2, 2), (8, 7, 1)])
def test_for_one_case_the_chance_is_fishers(plays, before, after):
    table = [[after, plays - after], [before, plays - before]]
    assert chance_of([Tally(plays, before, after)]) == pytest.approx(fisher_exact(table, alternative="greater").pvalue)


async def steady(before, after, **terms):
    """The decision on an app with no noise, and the cases that were replayed."""
    results = [
        {str(n): {"+": "passed", "-": "failed", "?": "error"}[x] for n, x in enumerate(s)} for s in (before, after)
    ]
    replayed = set()

    async def replay(cases, times):
        replayed.update(cases)
        return [{case: [side[case]] * times for case in cases} for side in results]

    return await decide(*results, Terms(**{"gain": list(results[0]), "hold": {}} | terms), replay), replayed


async def test_one_mended_case_is_enough_and_only_what_changed_is_rerun():
    decision, replayed = await steady("-+-", "++-")
    assert (decision.kept, replayed) == (True, {"0"})


async def test_no_gain_costs_no_rerun():
    decision, replayed = await steady("-+", "+-")
    assert (decision.kept, replayed) == (False, set())


@pytest.mark.parametrize(
    ("after", "terms", "reason"),
    [
        ("+++-", {"hold": {"validation": ["3"]}}, "validation fell"),
        ("+++-", {"pinned": ["3"]}, "the pinned case 3 regressed"),
        ("+++?", {"pinned": ["3"]}, "the pinned case 3 regressed"),
        ("+++-", {"guarded": ["3"]}, "the case 3 regressed"),
    ],
)
async def test_a_gain_elsewhere_does_not_outweigh_what_must_hold(after, terms, reason):
    assert (await steady("---+", after, **terms))[0] == (False, reason)


async def test_an_error_without_the_edit_is_no_gain():
    assert not (await steady("??", "++"))[0].kept
