"""What this app holds of a team. Each field is listed, so that no digest or key is exported by accident."""

from typing import Any

from django.db.models import F

from accounts.models import ModelKey, Project, Team

CREDENTIAL_FIELDS = ("name", "prefix", "created", "last_used", "revoked")
CALL_FIELDS = (
    "created",
    "meter",
    "ref",
    "model",
    "own_key",
    "input",
    "output",
    "cache_read",
    "cache_write",
    "weighted",
)
REFUSAL_FIELDS = ("created", "project", "plan", "meter", "used", "limit", "wanted", "text")


def export_team(team: Team) -> dict[str, Any]:
    return {
        **Team.objects.values("id", "name", "plan", "period_start", "period_end", "created").get(pk=team.pk),
        "model": ModelKey.objects.filter(team=team).values("provider", "name", "url").first(),
        "members": team.memberships.values("role", "created", email=F("user__email")),
        "invitations": team.invitations.values("email", "role", "expires"),
        "usage": team.usage.order_by("pk").values("created", "counted_at", "meter", "amount", "key"),
        "model_calls": team.model_spend.order_by("pk").values(*CALL_FIELDS),
        "refusals": team.refusals.values(*REFUSAL_FIELDS, email=F("user__email")),
        "audit_log": team.audit_events.values("created", "actor", "action", "subject"),
    }


def export_project(project: Project) -> dict[str, Any]:
    return {
        **Project.objects.values("id", "name", "default_branch", "created").get(pk=project.pk),
        "tokens": project.tokens.values(*CREDENTIAL_FIELDS, email=F("user__email")),
        "ingest_keys": project.ingest_keys.values(*CREDENTIAL_FIELDS),
    }
