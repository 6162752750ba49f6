"""The operator's admin. It is a site of its own, so the libraries' pages, which show secrets, are not in it."""

from typing import Any

from allauth.account.decorators import secure_admin_login
from django.conf import settings
from django.contrib import admin
from django.contrib.humanize.templatetags.humanize import intcomma
from django.db.models import Model
from django.http import HttpRequest, HttpResponse

from accounts.access import signed_in_user
from accounts.models import AuditEvent, ModelSpend, Refusal, Team, UsageEntry, User
from accounts.plans import PLANS, TOKEN_METERS
from accounts.quotas import standing
from accounts.spending import site_spending
from billing.sync import plan_assign


def _cost(tokens: int) -> str:
    return f"${tokens * settings.MODEL_CENTS_PER_MILLION / 100 / 1_000_000:,.2f}"


def _tokens(team: Team) -> int:
    """On the operator's key, in the team's period. One person's Free teams share the figure, as they do the limit."""
    return sum(map(standing(team).used, TOKEN_METERS))


class OperatorSite(admin.AdminSite):
    site_header = site_title = "Cortad operator"

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        """Through the site's own sign-in, with its rate limits and second factor."""
        response: HttpResponse = secure_admin_login(super().login)(request, extra_context)
        return response

    def index(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        tokens = site_spending()
        cap = "" if settings.SITE_TOKEN_CAP is None else f" of {settings.SITE_TOKEN_CAP:,}"
        return super().index(request, {"title": f"This month: {tokens:,}{cap} weighted tokens, about {_cost(tokens)}"})


site = OperatorSite(name="admin")


class KeptAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Rows that only the product's own actions add or delete."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False


class LedgerAdmin(KeptAdmin):
    search_fields = ["team__name"]
    list_select_related = ["team"]
    show_full_result_count = False

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False


@admin.register(Team, site=site)
class TeamAdmin(KeptAdmin):
    list_display = ["name", "sponsor", "plan", "price", "cost", "tokens", "created"]
    list_filter = ["plan"]
    list_per_page = 25
    list_select_related = ["sponsor"]
    search_fields = ["name", "memberships__user__email"]
    readonly_fields = ["plan", "name", "sponsor", "period_start", "period_end", "price", "cost", "tokens"]
    fields = ["assigned_plan", *readonly_fields]

    @admin.display(description="Price a month")
    def price(self, team: Team) -> str:
        price = PLANS[team.plan].price
        return "None" if price is None else f"${price}"

    @admin.display(description="Model cost this period")
    def cost(self, team: Team) -> str:
        return _cost(_tokens(team))

    @admin.display(description="Weighted tokens")
    def tokens(self, team: Team) -> str:
        return intcomma(_tokens(team))

    def save_model(self, request: HttpRequest, obj: Team, form: Any, change: bool) -> None:
        plan_assign(team=obj, plan=PLANS[obj.assigned_plan], actor=signed_in_user(request))


@admin.register(User, site=site)
class UserAdmin(KeptAdmin):
    list_display = ["email", "is_active", "is_staff", "created", "last_login"]
    search_fields = ["email"]
    readonly_fields = ["email", "is_staff", "created", "last_login"]
    fields = ["is_active", *readonly_fields]


site.register(
    UsageEntry, LedgerAdmin, list_display=["created", "team", "meter", "amount", "key"], list_filter=["meter"]
)
site.register(ModelSpend, LedgerAdmin, list_display=["created", "team", "model", "own_key", "ref", "weighted"])
site.register(Refusal, LedgerAdmin, list_display=["created", "team", "plan", "meter", "used", "limit"])
site.register(AuditEvent, LedgerAdmin, list_display=["created", "team", "actor", "action", "subject"])
