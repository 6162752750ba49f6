from contextlib import closing

import pytest
from django.db import connection

from accounts.models import Team
from accounts.plans import FREE, GROWTH, HOBBY, UNMETERED
from billing.models import Customer, HandledEvent
from billing.sync import plan_assign, team_sync
from billing.tasks import reconcile


def end_subscription(account):
    account.cancel_subscription(account.subscriptions[0]["id"])


def test_the_job_finds_a_payment_that_nothing_reported(buyer):
    url = buyer.checkout()
    reconcile()
    buyer.fake.account.pay(url)

    buyer.wait(hours=1)
    reconcile()

    assert buyer.plan == "hobby"


def test_the_job_asks_only_about_customers_that_are_due(subscriber):
    subscriber.fake.calls.clear()

    reconcile()

    assert subscriber.fake.calls == []


def test_the_job_changes_nothing_while_stripe_is_down_and_then_catches_up(subscriber):
    end_subscription(subscriber.fake.account)
    subscriber.fake.down = True
    subscriber.wait(hours=1)
    reconcile()
    assert subscriber.plan == "hobby"

    subscriber.fake.down = False
    subscriber.wait(minutes=10)
    reconcile()
    assert subscriber.plan == "free"


def test_the_job_forgets_old_events(subscriber):
    assert HandledEvent.objects.exists()

    subscriber.wait(days=31)
    reconcile()

    assert not HandledEvent.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_a_slow_sync_does_not_overwrite_a_later_one(subscriber):
    def overtake():
        end_subscription(subscriber.fake.account)
        with closing(connection):
            team_sync(subscriber.person.team)

    subscriber.fake.after["GET subscriptions"] = overtake

    assert team_sync(subscriber.person.team) is None
    assert subscriber.plan == "free"


@pytest.mark.parametrize("plan", [GROWTH, UNMETERED])
def test_a_better_plan_from_the_operator_outlasts_renewals_and_the_end(subscriber, plan):
    plan_assign(team=subscriber.person.team, plan=plan)

    subscriber.wait_for_renewal()
    subscriber.deliver()
    end_subscription(subscriber.fake.account)
    subscriber.deliver()

    assert subscriber.plan == plan.key


def test_a_team_that_was_given_hobby_and_cancels_growth_is_back_on_hobby(buyer):
    plan_assign(team=buyer.person.team, plan=HOBBY)
    buyer.subscribe("growth")
    assert buyer.plan == "growth"
    assert "Downgrade to Hobby" not in buyer.get()
    assert "nothing to pay" in buyer.change("hobby")

    buyer.post("billing-cancel")
    buyer.wait_for_renewal()
    buyer.deliver()

    assert buyer.plan == "hobby"


@pytest.mark.parametrize("plan", [FREE, HOBBY])
def test_an_assigned_plan_takes_nothing_from_a_subscriber_and_waits_for_the_end(subscriber, plan):
    plan_assign(team=subscriber.person.team, plan=plan)
    assert subscriber.plan == "hobby"

    end_subscription(subscriber.fake.account)
    subscriber.deliver()

    assert subscriber.plan == plan.key


def test_a_subscriber_on_an_older_price_keeps_the_plan_and_sees_that_price(buyer):
    buyer.checkout()
    account = buyer.fake.account
    account.subscribe(
        account.all("cus")[0]["id"], account.create_price("old", product="cortad_hobby", unit_amount=7_950)
    )

    buyer.deliver()

    assert buyer.plan == "hobby"
    assert "at $79.50 a month" in buyer.get()


@pytest.mark.parametrize(
    ("status", "plan"), [("trialing", "hobby"), ("paused", "free"), ("incomplete_expired", "free")]
)
def test_statuses_that_only_the_dashboard_brings_about(subscriber, status, plan):
    subscriber.fake.account.subscriptions[0]["status"] = status

    subscriber.get("billing-refresh")

    assert subscriber.plan == plan


def test_a_customer_deleted_in_the_dashboard_can_start_again(subscriber):
    subscriber.fake.account.delete_customer(Customer.objects.get().stripe_id)
    subscriber.deliver()
    assert subscriber.plan == "free"

    subscriber.subscribe()
    assert subscriber.plan == "hobby"


@pytest.mark.parametrize(
    ("was_live", "key", "plan"), [(False, "sk_live_fake", "free"), (True, "sk_test_fake", "hobby")]
)
def test_going_live_drops_test_subscriptions_but_a_wrong_key_drops_nobody(subscriber, monkeypatch, was_live, key, plan):
    Customer.objects.update(livemode=was_live)
    subscriber.fake.reset()
    subscriber.fake.key = key
    monkeypatch.setenv("CORTAD_STRIPE_SECRET_KEY", key)

    subscriber.wait(hours=1)
    reconcile()

    assert subscriber.plan == plan


def test_deleting_a_team_ends_its_subscription(subscriber):
    subscriber.post("team-delete", confirm="Acme")
    subscriber.deliver()

    assert not Team.objects.exists()
    assert subscriber.fake.account.subscriptions == []


def test_deleting_a_team_closes_its_checkout(buyer):
    buyer.checkout()

    buyer.post("team-delete", confirm="Acme")

    assert buyer.fake.account.all("cs", status="open") == []


def test_a_team_stays_when_its_subscription_cannot_be_ended(subscriber):
    subscriber.fake.down = True

    assert "Stripe did not answer" in subscriber.post("team-delete", confirm="Acme")
    assert subscriber.plan == "hobby"


@pytest.mark.parametrize("paid", [True, False])
def test_once_the_key_is_gone_only_a_team_with_a_subscription_cannot_be_deleted(buyer, monkeypatch, paid):
    buyer.subscribe() if paid else buyer.checkout()
    monkeypatch.delenv("CORTAD_STRIPE_SECRET_KEY")

    buyer.post("team-delete", confirm="Acme")

    assert Team.objects.exists() == paid
