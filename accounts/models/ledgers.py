"""What teams used, were refused and did."""

from typing import Any, NoReturn

from django.db import models
from django.utils import timezone

from accounts.models.teams import Project, Team, User
from accounts.plans import Meter, plan_choices


class AppendOnlyError(TypeError):
    def __init__(self) -> None:
        super().__init__("A ledger's entries are never changed or deleted. Add one that corrects it.")


class AppendOnlyQuerySet(models.QuerySet[Any]):
    def update(self, **fields: Any) -> NoReturn:
        raise AppendOnlyError

    def delete(self) -> NoReturn:
        raise AppendOnlyError


class UsageEntry(models.Model):
    """A charge, or a refund of one. It outlives its team, so that deleting a team does not renew an allowance."""

    team = models.ForeignKey(Team, on_delete=models.SET_NULL, null=True, related_name="usage")
    allowance = models.CharField(max_length=50, help_text="Who it counts against: a person on Free, else the team.")
    meter = models.CharField(max_length=20, choices=Meter)
    amount = models.BigIntegerField(help_text="Below zero for a refund.")
    key = models.CharField(max_length=200)
    is_refund = models.BooleanField(default=False)
    counted_at = models.DateTimeField(default=timezone.now, help_text="A refund counts in its charge's period.")
    created = models.DateTimeField(auto_now_add=True)

    objects = AppendOnlyQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "usage entries"
        constraints = [models.UniqueConstraint(fields=["team", "key", "is_refund"], name="once_per_key")]
        indexes = [models.Index(fields=["allowance", "counted_at"]), models.Index(fields=["meter", "counted_at"])]

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise AppendOnlyError
        super().save(*args, **kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise AppendOnlyError


class UsageTotal(models.Model):
    """The sum of an allowance's entries on one meter in one period. See `accounts.totals`."""

    allowance = models.CharField(max_length=50)
    meter = models.CharField(max_length=20, choices=Meter)
    start = models.DateTimeField()
    expires = models.DateTimeField(help_text="The end of the period.")
    amount = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["allowance", "start", "expires", "meter"], name="one_total")]


class ModelSpend(models.Model):
    """The tokens of one model call."""

    team = models.ForeignKey(Team, on_delete=models.CASCADE, related_name="model_spend")
    meter = models.CharField(max_length=20, choices=Meter)
    ref = models.CharField(max_length=200, help_text="What the call was for, such as a run.")
    model = models.CharField(max_length=255)
    own_key = models.BooleanField()
    input = models.BigIntegerField()
    output = models.BigIntegerField()
    cache_read = models.BigIntegerField()
    cache_write = models.BigIntegerField()
    weighted = models.BigIntegerField()
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = "model call"
        indexes = [
            models.Index(fields=["team", "ref"]),
            models.Index(fields=["team", "created", "weighted"], condition=models.Q(own_key=True), name="on_own_key"),
        ]


class SiteMonth(models.Model):
    """A running total of the tokens on the operator's key, so that no task has to add up every team's entries."""

    start = models.DateTimeField(primary_key=True)
    tokens = models.BigIntegerField(default=0)


class TokenHold(models.Model):
    """Tokens set aside for work in flight, so that workers side by side cannot spend the same ones."""

    budget = models.CharField(max_length=255)
    amount = models.BigIntegerField()
    expires = models.DateTimeField()


class Refusal(models.Model):
    team = models.ForeignKey(Team, on_delete=models.CASCADE, related_name="refusals")
    project = models.ForeignKey(Project, on_delete=models.SET_NULL, null=True, related_name="+")
    user = models.ForeignKey(User, on_delete=models.SET_NULL, null=True, related_name="+")
    plan = models.CharField(max_length=20, choices=plan_choices)
    meter = models.CharField(max_length=20, choices=Meter)
    used = models.BigIntegerField()
    limit = models.BigIntegerField()
    wanted = models.BigIntegerField()
    text = models.TextField()
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]


class AuditEvent(models.Model):
    team = models.ForeignKey(Team, on_delete=models.CASCADE, related_name="audit_events")
    actor = models.CharField(max_length=254, blank=True, help_text="Their address then; blank for the site itself.")
    action = models.CharField(max_length=60)
    subject = models.TextField(blank=True)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]


class RateWindow(models.Model):
    """The requests that all processes together have granted to one caller in one stretch of time."""

    key = models.CharField(max_length=200, primary_key=True)
    granted = models.IntegerField(default=0)
    expires = models.DateTimeField()
