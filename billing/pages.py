from collections.abc import Callable
from datetime import datetime, timedelta
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.core import signing
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from accounts.access import Page, owner_required, signed_in_user, workspace
from accounts.models import Role, Team
from accounts.pages import errors_as_messages
from accounts.plans import Meter, Plan
from accounts.quotas import standing
from billing import changes
from billing.catalog import PAID_PLANS
from billing.checkout import AlreadySubscribed, checkout_open, portal_open
from billing.gateway import is_configured
from billing.models import GRACE, customer_of, subscription_of
from billing.offers import offers_for, token_limits
from billing.sync import team_sync

# A refusal this recent is taken to be what the person came to pay for.
RECENT = timedelta(days=1)
QUOTE_SALT = "billing.quote"


def owner_action(action: Callable[..., HttpResponse | None]) -> Page:
    """An owner's page that calls Stripe. When it fails, or has no answer of its own, the billing page follows."""

    @never_cache
    @owner_required
    @wraps(action)
    def page(request: HttpRequest, team: Team, **kwargs: Any) -> HttpResponse:
        with errors_as_messages(request):
            if response := action(request, team, **kwargs):
                return response
        return redirect("billing", team.pk)

    return page


@never_cache
@require_safe
def pricing(request: HttpRequest) -> HttpResponse:
    wanted = next((plan for plan in PAID_PLANS if plan.checkout == request.GET.get("checkout")), None)
    if wanted and is_configured():
        return _to_checkout(request, wanted)
    membership = workspace(request).membership if request.user.is_authenticated else None
    context = {
        "offers": offers_for(membership.team if membership else None),
        "token_limits": token_limits(),
        "on_sale": is_configured(),
        "grace_days": GRACE.days,
    }
    return render(request, "billing/pricing.html", context)


def _to_checkout(request: HttpRequest, plan: Plan) -> HttpResponse:
    """Straight there, unless it is not plain which team is to pay, or the person may not pay for it."""
    if not request.user.is_authenticated:
        return redirect_to_login(request.get_full_path(), "account_login" if settings.INVITE_ONLY else "account_signup")
    memberships = list(signed_in_user(request).memberships.select_related("team"))
    if len(memberships) == 1 and memberships[0].is_owner:
        return redirect("billing-checkout", memberships[0].team_id, plan.key)
    teams = [
        {
            "team": membership.team,
            "is_owner": membership.is_owner,
            "owners": membership.team.memberships.filter(role=Role.OWNER).values_list("user__email", flat=True),
            "was_refused": membership.team.refusals.filter(created__gt=timezone.now() - RECENT).exists(),
        }
        for membership in memberships
    ]
    return render(request, "billing/which_team.html", {"plan": plan, "teams": teams})


@require_safe
@owner_required
def index(request: HttpRequest, team: Team) -> HttpResponse:
    context = {
        "team": team,
        "subscription": subscription_of(team),
        "has_portal": customer_of(team) is not None,
        "offers": offers_for(team),
        "on_sale": is_configured(),
    }
    return render(request, "billing/index.html", context)


@require_safe
@owner_action
def checkout(request: HttpRequest, team: Team, plan_key: str) -> HttpResponse:
    """A link may lead here, since nothing is bought until the person pays on Stripe's page."""
    try:
        return redirect(checkout_open(team=team, plan=_paid_plan(plan_key), actor=signed_in_user(request)))
    except AlreadySubscribed:
        return redirect("billing-change", team.pk, plan_key)


@require_safe
@never_cache
@owner_required
def returned(request: HttpRequest, team: Team) -> HttpResponse:
    """Where Checkout ends. It reads nothing from its address, and shows what Stripe says."""
    with errors_as_messages(request):
        team_sync(team)
    context = {
        "team": team,
        "subscription": subscription_of(team),
        "refusal": team.refusals.filter(created__gt=timezone.now() - RECENT).first(),
    }
    return render(request, "billing/returned.html", context)


@require_safe
@owner_action
def refresh(request: HttpRequest, team: Team) -> None:
    team_sync(team)


@require_http_methods(["GET", "POST"])
@owner_action
def change(request: HttpRequest, team: Team, plan_key: str) -> HttpResponse | None:
    plan = _paid_plan(plan_key)
    if request.method == "POST":
        return _change(request, team, plan)
    subscription = changes.changeable_subscription(team, plan)
    if plan == subscription.next_plan:
        messages.info(request, f"The team already has a subscription to {plan.name}.")
        return None
    context = {"team": team, "plan": plan, "subscription": subscription}
    if plan.rank > subscription.plan.rank:
        quote = changes.upgrade_quote(subscription, plan)
        context |= {"quote": quote, "signed_quote": signing.dumps(quote.at.isoformat(), salt=QUOTE_SALT)}
    elif standing(team).used(Meter.PROJECTS) > plan.limits[Meter.PROJECTS]:
        context["project_limit"] = plan.limits[Meter.PROJECTS]
    return render(request, "billing/change.html", context)


def _change(request: HttpRequest, team: Team, plan: Plan) -> HttpResponse | None:
    try:
        # Signed, because a later date would make the upgrade cheaper.
        quoted_at = datetime.fromisoformat(signing.loads(request.POST.get("quote", ""), salt=QUOTE_SALT))
    except signing.BadSignature:
        quoted_at = None
    subscription = changes.plan_change(team=team, plan=plan, actor=signed_in_user(request), quoted_at=quoted_at)
    if subscription.next_plan != plan:
        messages.error(request, f"The card was not charged, so the team is still on {subscription.plan.name}.")
    elif quoted_at:
        return redirect("billing-return", team.pk)
    else:
        messages.success(request, f"The subscription will renew on {plan.name}.")
    return None


@require_POST
@owner_action
def cancel(request: HttpRequest, team: Team) -> None:
    subscription = changes.subscription_cancel(team=team, actor=signed_in_user(request))
    outcome = "The team keeps its plan for the time that is paid for" if subscription else "The subscription has ended"
    messages.success(request, f"Cancelled. {outcome}, and nothing is deleted.")


@require_POST
@owner_action
def resume(request: HttpRequest, team: Team) -> None:
    changes.subscription_resume(team=team, actor=signed_in_user(request))
    messages.success(request, "The subscription will renew.")


@require_POST
@owner_action
def portal(request: HttpRequest, team: Team) -> HttpResponse:
    return redirect(portal_open(team=team))


def _paid_plan(key: str) -> Plan:
    for plan in PAID_PLANS:
        if plan.key == key:
            return plan
    raise Http404
