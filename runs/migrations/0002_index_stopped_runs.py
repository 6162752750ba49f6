from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0002_assigned_plan_and_usage_totals"),
        ("runs", "0001_initial"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="run",
            index=models.Index(condition=models.Q(("stop__isnull", False)), fields=["updated_at"], name="stopped_runs"),
        ),
    ]
