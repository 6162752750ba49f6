from typing import Any

from django.db import migrations
from django.db.models import Exists, F, OuterRef


def note_assigned_plans(apps: Any, schema_editor: object) -> None:
    """A plan that no subscription granted is the operator's."""
    granted = apps.get_model("billing", "Customer").objects.filter(team=OuterRef("pk"), granted=OuterRef("plan"))
    apps.get_model("accounts", "Team").objects.exclude(Exists(granted)).update(assigned_plan=F("plan"))


class Migration(migrations.Migration):
    dependencies = [("accounts", "0002_assigned_plan_and_usage_totals"), ("billing", "0001_initial")]

    operations = [
        migrations.RunPython(note_assigned_plans),
        migrations.RemoveField(model_name="customer", name="granted"),
    ]
