"""What an owner can do to a subscription. Each action starts from Stripe's own state, so a repeat changes nothing."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from accounts.audit import audit
from accounts.models import Team, User
from accounts.plans import Plan
from billing.catalog import price_id
from billing.gateway import stripe_api
from billing.models import Subscription
from billing.offers import require_worth_paying
from billing.sync import PAID_PLAN, PAID_UNTIL, team_sync
from cortad.errors import CortadError

# Time to read the page and fetch a card. An older quote would charge for days that the team did not have.
QUOTE_LIFETIME = timedelta(hours=1)


@dataclass(frozen=True)
class Quote:
    """What an upgrade costs now, for the rest of the period."""

    cents: int
    at: datetime

    @property
    def dollars(self) -> float:
        return self.cents / 100


def changeable_subscription(team: Team, plan: Plan) -> Subscription:
    require_worth_paying(team, plan)
    subscription = _subscription(team)
    if not subscription.is_paid:
        raise CortadError("The plan cannot change while a payment is open. Pay it first, or cancel the subscription.")
    return subscription


def upgrade_quote(subscription: Subscription, plan: Plan) -> Quote:
    at = max(timezone.now().replace(microsecond=0), subscription.period_start)
    with stripe_api() as api:
        invoice = api.v1.invoices.create_preview(
            {
                "subscription": subscription.stripe_id,
                "subscription_details": {
                    "items": [{"id": subscription.item_id, "price": price_id(api, plan)}],
                    "proration_behavior": "always_invoice",
                    "proration_date": int(at.timestamp()),
                },
            }
        )
    return Quote(invoice.amount_due, at)


def plan_change(*, team: Team, plan: Plan, actor: User, quoted_at: datetime | None = None) -> Subscription:
    """Have the subscription renew on `plan`, which also takes back a cancellation.

    An upgrade is charged as it was quoted, and applies once it is paid: if the card fails, the subscription that
    is returned keeps its plan, and has an `invoice_url`. A downgrade applies when the paid period ends.
    """
    subscription = changeable_subscription(team, plan)
    if plan.rank > subscription.plan.rank:
        _upgrade(subscription, plan, quoted_at)
        audit(team, actor, "asked to upgrade to", plan.name)
    elif plan != subscription.next_plan:
        _renew_on(subscription, plan)
        audit(team, actor, "set the subscription to renew on", plan.name)
    subscription = _subscription(team)
    if subscription.ends and subscription.next_plan == plan:
        return subscription_resume(team=team, actor=actor)
    return subscription


def subscription_cancel(*, team: Team, actor: User) -> Subscription | None:
    """End it when the paid period does, or now if this period is not paid."""
    subscription = team_sync(team)
    if subscription is None or (subscription.is_paid and subscription.ends):
        return subscription
    with stripe_api() as api:
        if subscription.is_paid:
            api.v1.subscriptions.update(subscription.stripe_id, {"cancel_at_period_end": True})
        else:
            api.v1.subscriptions.cancel(subscription.stripe_id)
    audit(team, actor, "cancelled the subscription to", subscription.plan.name)
    return team_sync(team)


def subscription_resume(*, team: Team, actor: User) -> Subscription:
    """Take back a cancellation that has not yet come into effect."""
    subscription = _subscription(team)
    if subscription.ends is None:
        return subscription
    with stripe_api() as api:
        api.v1.subscriptions.update(
            subscription.stripe_id,
            {"cancel_at_period_end": False} if subscription.ends_with_period else {"cancel_at": ""},
        )
    audit(team, actor, "resumed the subscription to", subscription.plan.name)
    return _subscription(team)


def _subscription(team: Team) -> Subscription:
    subscription = team_sync(team)
    if subscription is None:
        raise CortadError("This team has no subscription now. Choose a plan to start one.")
    return subscription


def _upgrade(subscription: Subscription, plan: Plan, quoted_at: datetime | None) -> None:
    if quoted_at is None or quoted_at < max(timezone.now() - QUOTE_LIFETIME, subscription.period_start):
        raise CortadError("That price is out of date, and nothing was charged. Choose the plan again.")
    since = int(quoted_at.timestamp())
    with stripe_api() as api:
        api.v1.subscriptions.update(
            subscription.stripe_id,
            {
                "items": [{"id": subscription.item_id, "price": price_id(api, plan)}],
                "proration_behavior": "always_invoice",
                "proration_date": since,
                "payment_behavior": "pending_if_incomplete",
            },
            # Both requests of a double click carry the same quote, so Stripe charges for one.
            {"idempotency_key": f"upgrade:{subscription.stripe_id}:{plan.key}:{since}"},
        )


def _renew_on(subscription: Subscription, plan: Plan) -> None:
    paid_until = str(int(subscription.period_end.timestamp()))
    with stripe_api() as api:
        api.v1.subscriptions.update(
            subscription.stripe_id,
            {
                "items": [{"id": subscription.item_id, "price": price_id(api, plan)}],
                "proration_behavior": "none",
                "metadata": {PAID_PLAN: subscription.plan_key, PAID_UNTIL: paid_until},
            },
        )
