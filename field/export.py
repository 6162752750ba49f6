"""A project's production conversations, rollups and alerts, for its team's export."""

from typing import Any

from accounts.models import Project
from field.models import Alert, Conversation, JourneyDay, Rule, RuleDay


def export_project(project: Project) -> dict[str, Any]:
    own = {"stream__project": project}
    kept = ("id", "label", "state", "last_at", "release", "journey", "thread", "outcome")
    return {
        "conversations": Conversation.objects.filter(**own).order_by("id").values(*kept),
        "rules": Rule.objects.filter(**own).values(),
        "days_by_journey": JourneyDay.objects.filter(**own).values(),
        "days_by_rule": RuleDay.objects.filter(**own).values(),
        "alerts": Alert.objects.filter(**own).values(),
    }
