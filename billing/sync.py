"""Sets a team's plan from its subscription as Stripe has it now.

Webhooks, the return page, each action and the scheduled job all end here, and none brings any facts of its own.
So it does not matter which of them come, how often, or in what order.
"""

import logging
from datetime import UTC, datetime, timedelta
from itertools import takewhile

import stripe
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from accounts.audit import audit
from accounts.models import Team, User
from accounts.plans import PLANS, Plan
from accounts.quotas import lock_team
from accounts.services import team_set_plan
from billing.catalog import plan_of
from billing.gateway import is_live, is_missing, stripe_api
from billing.models import Customer, Subscription, subscription_of

log = logging.getLogger(__name__)

# A downgrade changes the price at once, which Stripe first charges at the renewal. These two keys of the
# subscription's metadata say which plan was already paid for, and until when.
PAID_PLAN = "cortad_paid_plan"
PAID_UNTIL = "cortad_paid_until"
# The longest that a lost webhook leaves a subscriber on the wrong plan. It costs two calls a subscriber.
RECHECK = timedelta(hours=1)
# A Checkout session lasts a day. After that, with no subscription, only work in Stripe's dashboard can be missed.
RECHECK_IDLE = timedelta(days=1)
ENDED = ("canceled", "incomplete_expired")
OVERDUE = ("past_due", "unpaid")


def team_sync(team: Team) -> Subscription | None:
    """Give the team's subscription, if it has one. Stripe is not called for a team that never opened a checkout."""
    customer = _begin(team)
    if customer is None:
        return None
    with stripe_api() as api:
        exists = _exists(api, customer)
        subscription = _fetch(api, customer) if exists else None
    _keep(customer, subscription, exists=exists)
    return subscription_of(team)


@transaction.atomic
def plan_assign(*, team: Team, plan: Plan, actor: User | None = None) -> None:
    """The operator gives the team a plan for nothing. It has that one whenever it pays for no better."""
    team = lock_team(team)
    if team.assigned_plan != plan.key:
        team.assigned_plan = plan.key
        team.save(update_fields=["assigned_plan"])
        audit(team, actor, "assigned the plan", plan.name)
    _give_better_plan(team, subscription_of(team), actor)


@transaction.atomic
def _begin(team: Team) -> Customer | None:
    """Number this sync, so that a slow one cannot overwrite what a later one found."""
    customers = Customer.objects.filter(team=team)
    customers.update(syncs_begun=F("syncs_begun") + 1)
    return customers.select_related("team").first()


def _exists(api: stripe.StripeClient, customer: Customer) -> bool:
    """A real customer that Stripe does not know means a wrong key, which must not cost anyone their plan."""
    try:
        return not getattr(api.v1.customers.retrieve(customer.stripe_id), "deleted", False)
    except stripe.InvalidRequestError as error:
        if is_missing(error) and is_live() and not customer.livemode:
            return False
        raise


def _fetch(api: stripe.StripeClient, customer: Customer) -> Subscription | None:
    found = [
        _copy(api, remote, item, plan)
        for remote in api.v1.subscriptions.list({"customer": customer.stripe_id}).auto_paging_iter()
        for item in remote["items"].data
        if remote.status not in ENDED and (plan := plan_of(item.price))
    ]
    if len(found) > 1:
        log.error("The Stripe customer %s has %d subscriptions. Cancel all but one.", customer.stripe_id, len(found))
    return max(found, key=lambda subscription: (subscription.gives_plan, subscription.plan.rank), default=None)


def _copy(
    api: stripe.StripeClient, remote: stripe.Subscription, item: stripe.SubscriptionItem, billed: Plan
) -> Subscription:
    notes = remote.metadata.to_dict()
    paid = PLANS.get(notes.get(PAID_PLAN, "")) if notes.get(PAID_UNTIL) == str(item.current_period_end) else None
    ends = item.current_period_end if remote.cancel_at_period_end else remote.cancel_at
    unpaid = _unpaid_invoices(api, remote) if remote.status != "active" or remote.pending_update else []
    owed = next((invoice for invoice in unpaid if invoice.status == "open"), None)
    # From the invoice and not the period, which moves on while Stripe keeps retrying.
    due = unpaid[0].created if unpaid else item.current_period_start
    return Subscription(
        stripe_id=remote.id,
        item_id=item.id,
        status=remote.status,
        plan_key=max(billed, paid or billed, key=lambda plan: plan.rank).key,
        next_plan_key=billed.key,
        next_cents=item.price.unit_amount or 0,
        period_start=_moment(item.current_period_start),
        period_end=_moment(item.current_period_end),
        ends=_moment(ends) if ends else None,
        ends_with_period=remote.cancel_at_period_end,
        overdue_since=_moment(due) if remote.status in OVERDUE else None,
        invoice_url=(owed and owed.hosted_invoice_url) or "",
    )


def _unpaid_invoices(api: stripe.StripeClient, remote: stripe.Subscription) -> list[stripe.Invoice]:
    """Those since the last one that was paid, oldest first. One that was written off is still unpaid."""
    newest_first = api.v1.invoices.list({"subscription": remote.id}).auto_paging_iter()
    since_paid = takewhile(lambda invoice: invoice.status != "paid", newest_first)
    return [invoice for invoice in since_paid if invoice.status in ("open", "uncollectible")][::-1]


@transaction.atomic
def _keep(begun: Customer, subscription: Subscription | None, *, exists: bool) -> None:
    try:
        team = lock_team(begun.team)
    except Team.DoesNotExist:
        return
    customer = Customer.objects.filter(pk=begun.pk, sync_kept__lt=begun.syncs_begun).first()
    if customer is None:
        return
    _audit_standing(team, subscription_of(team), subscription)
    Subscription.objects.filter(customer=customer).delete()
    if subscription:
        subscription.customer = customer
        subscription.save()
    _give_better_plan(team, subscription)
    if not exists:
        customer.delete()
        return
    customer.sync_kept, customer.next_sync = begun.syncs_begun, _next_sync(customer, subscription)
    customer.save(update_fields=["sync_kept", "next_sync"])


def _give_better_plan(team: Team, subscription: Subscription | None, actor: User | None = None) -> None:
    assigned = PLANS[team.assigned_plan]
    if subscription and subscription.gives_plan and subscription.plan.rank >= assigned.rank:
        team_set_plan(team=team, plan=subscription.plan, period=subscription.period, actor=actor)
    elif team.plan != assigned.key:
        team_set_plan(team=team, plan=assigned, actor=actor)


def _audit_standing(team: Team, before: Subscription | None, after: Subscription | None) -> None:
    if before and not after:
        audit(team, None, "ended the subscription to", before.plan.name)
    elif after and after.overdue_since and not (before and before.overdue_since):
        audit(team, None, "could not collect the payment for", after.plan.name)


def _next_sync(customer: Customer, subscription: Subscription | None) -> datetime:
    now = timezone.now()
    if subscription is None:
        return now + (RECHECK if now - customer.checkout_opened < RECHECK_IDLE else RECHECK_IDLE)
    changes = (subscription.period_end, subscription.ends, subscription.grace_ends, now + RECHECK)
    return min(moment for moment in changes if moment and moment > now)


def _moment(timestamp: int) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC)
