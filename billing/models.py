"""A copy of what Stripe holds, so that pages need not ask it. Only `billing.sync` writes a subscription."""

from datetime import datetime, timedelta

from django.db import models
from django.utils import timezone

from accounts.models import Team
from accounts.periods import Period
from accounts.plans import PLANS, Plan

# Long enough for Stripe to retry the card a few times, and for an owner who is away for a week to see the banner.
GRACE = timedelta(days=7)


class Customer(models.Model):
    team = models.OneToOneField(Team, on_delete=models.CASCADE, related_name="+")
    stripe_id = models.CharField(max_length=255, unique=True)
    livemode = models.BooleanField()
    checkout_id = models.CharField(max_length=255, blank=True, help_text="The only Checkout session that may be open.")
    checkout_opened = models.DateTimeField(default=timezone.now)
    syncs_begun = models.BigIntegerField(default=0)
    sync_kept = models.BigIntegerField(default=0, help_text="Which of the syncs begun the copy comes from.")
    next_sync = models.DateTimeField(default=timezone.now, db_index=True)


class Subscription(models.Model):
    """A customer's subscription, for as long as it has not ended."""

    customer = models.OneToOneField(Customer, on_delete=models.CASCADE, related_name="+")
    stripe_id = models.CharField(max_length=255)
    item_id = models.CharField(max_length=255)
    status = models.CharField(max_length=30)
    plan_key = models.CharField(max_length=20, help_text="The plan of this period.")
    next_plan_key = models.CharField(max_length=20, help_text="The plan that it renews on.")
    next_cents = models.IntegerField(help_text="The price that it renews at, before any discount or tax.")
    period_start = models.DateTimeField()
    period_end = models.DateTimeField()
    ends = models.DateTimeField(null=True, help_text="Set once it is cancelled.")
    ends_with_period = models.BooleanField(help_text="Stripe has two ways to cancel, and each is undone differently.")
    overdue_since = models.DateTimeField(null=True)
    invoice_url = models.TextField(blank=True, help_text="Where to pay what is owed.")

    @property
    def plan(self) -> Plan:
        return PLANS[self.plan_key]

    @property
    def next_plan(self) -> Plan:
        return PLANS[self.next_plan_key]

    @property
    def next_price(self) -> float:
        return self.next_cents / 100

    @property
    def period(self) -> Period:
        return Period(self.period_start, self.period_end)

    @property
    def is_paid(self) -> bool:
        return self.status in ("active", "trialing")

    @property
    def grace_ends(self) -> datetime | None:
        return self.overdue_since + GRACE if self.overdue_since else None

    @property
    def gives_plan(self) -> bool:
        return self.is_paid or (self.grace_ends is not None and timezone.now() < self.grace_ends)


class HandledEvent(models.Model):
    stripe_id = models.CharField(max_length=255, primary_key=True)
    created = models.DateTimeField(auto_now_add=True, db_index=True)


def customer_of(team: Team) -> Customer | None:
    return Customer.objects.filter(team=team).first()


def subscription_of(team: Team) -> Subscription | None:
    return Subscription.objects.filter(customer__team=team).first()
