from django.db.models import Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from accounts.access import is_owner, signed_in_user, team_required
from accounts.models import Team
from accounts.pages.helpers import page_of
from accounts.plans import FREE, TOKEN_METERS, Meter
from accounts.quotas import standing

REFUSALS_PER_PAGE = 10


@team_required
def index(request: HttpRequest, team: Team) -> HttpResponse:
    current = standing(team)
    meters = {
        meter: {"label": meter.label, "used": current.used(meter), "limit": current.limit(meter)} for meter in Meter
    }
    on_own_key = team.model_spend.filter(own_key=True, created__gte=current.period.start)
    context = {
        "standing": current,
        "counts": [row for meter, row in meters.items() if meter not in TOKEN_METERS],
        "tokens": [meters[meter] for meter in TOKEN_METERS],
        "own_key_tokens": on_own_key.aggregate(total=Sum("weighted"))["total"],
        "shared": current.plan is FREE and Team.objects.filter(sponsor=team.sponsor_id, plan=FREE.key).count() > 1,
        "team": team,
    }
    if is_owner(signed_in_user(request), team):
        refusals = team.refusals.select_related("project", "user")
        context["page"] = page_of(request, refusals, REFUSALS_PER_PAGE)
    return render(request, "accounts/usage.html", context)
