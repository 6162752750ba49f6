"""Sends an owner to Stripe's own pages: Checkout, and the customer portal.

A team never gets two subscriptions, because only the session named in its `Customer` row is ever shown to anyone,
and that name is replaced only after its session can no longer be paid and has left no subscription.
"""

import stripe
from django.conf import settings
from django.urls import reverse
from django.utils import timezone

from accounts.models import Team, User
from accounts.plans import Plan
from billing.catalog import NOT_SET_UP, portal_find, price_id
from billing.gateway import is_configured, stripe_api
from billing.models import Customer, customer_of, subscription_of
from billing.offers import require_worth_paying
from billing.sync import team_sync
from cortad.errors import CortadError

# A try is lost only to a tab that asked for another plan in the same instant.
TRIES = 3


class AlreadySubscribed(CortadError):
    def __init__(self) -> None:
        super().__init__("This team already has a subscription. Change its plan instead.")


def checkout_open(*, team: Team, plan: Plan, actor: User) -> str:
    """The address at which to pay for `plan`. Raises `AlreadySubscribed`."""
    if team_sync(team):
        raise AlreadySubscribed
    require_worth_paying(team, plan)
    with stripe_api() as api:
        price = price_id(api, plan)
        for _ in range(TRIES):
            if url := _try_checkout(api, customer_of(team) or _customer_create(api, team, actor), price):
                return url
    raise CortadError("A checkout for this team is being opened in another tab. Use that one, or try again.")


def portal_open(*, team: Team) -> str:
    """The address of the team's invoices, card and billing details."""
    customer = customer_of(team)
    if customer is None:
        raise CortadError("This team has no invoices or card yet.")
    with stripe_api() as api:
        portal = portal_find(api)
        if portal is None:
            raise CortadError(NOT_SET_UP)
        return api.v1.billing_portal.sessions.create(
            {"customer": customer.stripe_id, "configuration": portal.id, "return_url": _url("billing-refresh", team)}
        ).url


def customer_delete(team: Team) -> None:
    """For a team about to be deleted. Stripe ends its subscription now and forgets its card, and keeps the invoices."""
    if not is_configured() and subscription_of(team) is None:
        return
    team_sync(team)
    if customer := customer_of(team):
        with stripe_api() as api:
            if customer.checkout_id:
                _close(api, api.v1.checkout.sessions.retrieve(customer.checkout_id))
            api.v1.customers.delete(customer.stripe_id)


def _customer_create(api: stripe.StripeClient, team: Team, actor: User) -> Customer:
    made = api.v1.customers.create({"name": team.name, "email": actor.email, "metadata": {"cortad_team": str(team.pk)}})
    fields = {"stripe_id": made.id, "livemode": made.livemode}
    customer, is_first = Customer.objects.get_or_create(team=team, defaults=fields)
    if not is_first:
        api.v1.customers.delete(made.id)
    return customer


def _try_checkout(api: stripe.StripeClient, customer: Customer, price: str) -> str | None:
    """None when another request replaced the session first."""
    team = customer.team
    if customer.checkout_id:
        earlier = api.v1.checkout.sessions.retrieve(customer.checkout_id)
        if earlier.status == "open" and earlier.metadata and earlier.metadata["price"] == price:
            return earlier.url
        _close(api, earlier)
        if team_sync(team):
            raise AlreadySubscribed
    session = api.v1.checkout.sessions.create(
        {
            "mode": "subscription",
            "customer": customer.stripe_id,
            "client_reference_id": str(team.pk),
            "line_items": [{"price": price, "quantity": 1}],
            "metadata": {"price": price},
            "subscription_data": {"description": team.name, "metadata": {"cortad_team": str(team.pk)}},
            "allow_promotion_codes": True,
            "success_url": _url("billing-return", team),
            "cancel_url": _url("billing", team),
        }
    )
    unchanged = Customer.objects.filter(pk=customer.pk, checkout_id=customer.checkout_id)
    if unchanged.update(checkout_id=session.id, checkout_opened=timezone.now(), next_sync=timezone.now()):
        return session.url
    _close(api, session)
    return None


def _close(api: stripe.StripeClient, session: stripe.checkout.Session) -> None:
    """Once this returns, the session cannot be paid any more, though it may just have been."""
    if session.status != "open":
        return
    try:
        api.v1.checkout.sessions.expire(session.id)
    except stripe.InvalidRequestError:
        if api.v1.checkout.sessions.retrieve(session.id).status == "open":
            raise


def _url(name: str, team: Team) -> str:
    return settings.SITE_URL + reverse(name, args=[team.pk])
