from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from threading import Barrier

import pytest
from django.db import connection, transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from accounts.models import Team, UsageEntry, UsageTotal
from accounts.periods import Period, current_period
from accounts.plans import FREE, GROWTH, HOBBY, UNMETERED, Meter
from accounts.quotas import QuotaExceeded, charge, refund, standing
from accounts.services import team_create, team_set_plan
from cortad_site.team_data import team_delete

TRIALS = Meter.VERIFY_TRIALS
seeded = settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
moments = st.datetimes(datetime(2026, 1, 1), datetime(2030, 1, 1), timezones=st.just(UTC))  # noqa: DTZ001
steps = st.tuples(
    st.sampled_from(["charge", "charge", "refund", "refund all", "fail", "next month"]),
    st.integers(0, 1),
    st.sampled_from("abcde"),
    st.integers(0, 45),
)


def use_run(team, key="run"):
    charge(team=team, meter=Meter.RUNS, amount=1, key=key)


@settings(seeded, max_examples=40)
@given(st.lists(steps, min_size=5, max_size=16))
def test_the_ledger_agrees_with_a_plain_count_and_never_passes_the_limit(owner, clock, story):
    """Two Free teams of one person charge, retry, fail and are refunded, across months."""
    clock.go_to(datetime(2027, 1, 10, tzinfo=UTC))
    with transaction.atomic():
        teams = [owner.team, team_create(owner=owner.user, name="Second")]
        used, charged, refunded = [0], {}, set()
        for action, index, key, amount in story:
            team, name = teams[index], (index, key)
            if action == "charge" and name not in charged and used[-1] + amount > 60:
                with pytest.raises(QuotaExceeded):
                    charge(team=team, meter=TRIALS, amount=amount, key=key)
            elif action == "charge":
                charge(team=team, meter=TRIALS, amount=amount, key=key)
                used[-1] += 0 if name in charged else amount
                charged.setdefault(name, (len(used) - 1, amount))
            elif action == "fail":
                with suppress(QuotaExceeded, OSError), transaction.atomic():
                    charge(team=team, meter=TRIALS, amount=amount, key=key)
                    raise OSError
            elif action == "next month":
                clock.go_to(standing(team).resets + timedelta(days=1))
                used.append(0)
            else:
                asked = None if action == "refund all" else amount
                refund(team=team, key=key, amount=asked)
                if name in charged and name not in refunded and asked != 0:
                    month, paid = charged[name]
                    used[month] -= min(paid, asked or paid)
                    refunded.add(name)
            assert 0 <= standing(team).used(TRIALS) == used[-1] <= 60
        transaction.set_rollback(True)


@seeded
@given(start=moments, days=st.integers(28, 31), later=st.integers(0, 400 * 86_400), plan=st.sampled_from([FREE, HOBBY]))
def test_periods_hold_the_present_and_follow_each_other_with_no_gap(start, days, later, plan):
    team = Team(plan=plan.key, period_start=start, period_end=start + timedelta(days=days))
    now = start + timedelta(seconds=later)

    period = current_period(team, now)

    assert period.start <= now < period.end
    assert timedelta(days=28) <= period.end - period.start <= timedelta(days=31)
    assert current_period(team, period.end).start == period.end
    assert plan is HOBBY or (period.start.day, period.start.hour) == (1, 0)


def test_a_charge_counts_even_when_stripes_clock_is_ahead_of_the_sites(owner):
    start = datetime.now(UTC) + timedelta(minutes=5)
    team_set_plan(team=owner.team, plan=HOBBY, period=Period(start, start + timedelta(days=30)))

    use_run(owner.team)

    assert standing(owner.team).left(Meter.RUNS) == 9


def test_totals_take_in_entries_made_before_them_and_under_another_period(owner):
    team, now = owner.team, datetime.now(UTC)
    first, second = (Period(now - timedelta(days=days), now + timedelta(days=9)) for days in (1, 2))
    team_set_plan(team=team, plan=HOBBY, period=first)
    charge(team=team, meter=TRIALS, amount=1, key="a")
    UsageTotal.objects.all().delete()
    assert standing(team).used(TRIALS) == 1

    charge(team=team, meter=TRIALS, amount=20, key="b")
    team_set_plan(team=team, plan=HOBBY, period=second)
    charge(team=team, meter=TRIALS, amount=300, key="c")
    refund(team=team, key="a")

    assert standing(team).used(TRIALS) == 320
    team_set_plan(team=team, plan=HOBBY, period=first)
    assert standing(team).used(TRIALS) == 320


def test_entries_cannot_be_changed_or_deleted(owner):
    use_run(owner.team)
    entries = UsageEntry.objects.all()

    for change in (entries.get().save, entries.get().delete, entries.delete, lambda: entries.update(amount=0)):
        with pytest.raises(TypeError, match="never changed"):
            change()


def test_deleting_a_team_does_not_renew_the_free_allowance(owner):
    use_run(owner.team)
    team_delete(team=owner.team)

    with pytest.raises(QuotaExceeded):
        use_run(team_create(owner=owner.user, name="Again"))


def test_other_people_and_paid_teams_have_their_own_allowance(owner, outsider):
    paid = team_create(owner=owner.user, name="Paid", plan=HOBBY)

    for team in (owner.team, outsider.team, paid):
        use_run(team)

    assert [standing(team).left(Meter.RUNS) for team in (owner.team, outsider.team, paid)] == [0, 0, 9]


def test_an_unmetered_team_is_counted_and_never_refused(owner):
    team_set_plan(team=owner.team, plan=UNMETERED)

    charge(team=owner.team, meter=Meter.RUNS, amount=10**6, key="many")

    assert (standing(owner.team).used(Meter.RUNS), standing(owner.team).left(Meter.RUNS)) == (10**6, None)


@pytest.mark.parametrize(
    ("plan", "used", "wanted", "upgrade"),
    [(FREE, 60, 24, HOBBY), (FREE, 0, 601, GROWTH), (HOBBY, 590, 24, GROWTH), (GROWTH, 3_600, 1, None)],
)
def test_a_refusal_names_the_cheapest_plan_that_would_allow_it(owner, plan, used, wanted, upgrade):
    team_set_plan(team=owner.team, plan=plan)
    charge(team=owner.team, meter=TRIALS, amount=used, key="earlier")

    with pytest.raises(QuotaExceeded) as refused:
        charge(team=owner.team, meter=TRIALS, amount=wanted, key="now")

    assert refused.value.upgrade is upgrade


@pytest.mark.django_db(transaction=True)
def test_the_free_teams_of_one_person_cannot_each_take_the_last_run(owner):
    teams = [team_create(owner=owner.user, name=str(number)) for number in range(8)]
    together = Barrier(len(teams))

    def attempt(team):
        together.wait()
        with closing(connection), suppress(QuotaExceeded):
            use_run(team)

    with ThreadPoolExecutor(len(teams)) as pool:
        list(pool.map(attempt, teams))

    assert UsageEntry.objects.count() == 1
