"""Every call that the site makes to a model goes through here, to be capped and entered in the ledger."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, TypeVar

from django.conf import settings
from django.db import transaction
from django.db.models import Sum
from django.utils import timezone
from msgspec.structs import astuple

from accounts import bulk
from accounts.holds import tokens_held
from accounts.model_keys import config_of
from accounts.models import ModelKey, ModelSpend, SiteMonth, Team
from accounts.periods import calendar_month
from accounts.plans import Meter
from accounts.quotas import QuotaExceeded, lock_team, standing, usage_add
from cortad.errors import CortadError
from cortad.llm import Model, ModelConfig
from cortad.schema.conversation import Usage

T = TypeVar("T")
ModelStatus = Literal["ready", "none", "capped"]

# A budget with less than this left cannot cover one judged reply, so it counts as spent.
SMALLEST_CALL = 5_000


@dataclass(frozen=True)
class TeamModel:
    config: ModelConfig
    own_key: bool


def team_model(team: Team) -> TeamModel | None:
    """The team's own model, or else the operator's. A team that chose its provider is never sent to another."""
    stored = ModelKey.objects.filter(team=team).first()
    config = config_of(stored) if stored else ModelConfig.from_env()
    return TeamModel(config, own_key=stored is not None) if config else None


def model_status(team: Team, meter: Meter) -> ModelStatus:
    chosen = team_model(team)
    if chosen is None:
        return "none"
    spent = not chosen.own_key and any(left < SMALLEST_CALL for left in operator_budgets(team, meter).values())
    return "capped" if spent else "ready"


def require_tokens(team: Team, meter: Meter) -> None:
    """For work that is of no use without a model. Raises `QuotaExceeded` when the plan's tokens for it are spent."""
    chosen, current = team_model(team), standing(team)
    left = current.left(meter)
    if chosen and not chosen.own_key and left is not None and left < SMALLEST_CALL:
        raise QuotaExceeded(team, current, meter, SMALLEST_CALL)


def spent_on(team: Team, ref: str) -> int:
    """Weighted tokens, on either key."""
    total: int = team.model_spend.filter(ref=ref).aggregate(total=Sum("weighted", default=0))["total"]
    return total


def site_spending() -> int:
    """Weighted tokens on the operator's key this calendar month, over all teams, deleted ones too."""
    return sum(SiteMonth.objects.filter(start=calendar_month(timezone.now()).start).values_list("tokens", flat=True))


def with_model(
    *,
    team: Team,
    meter: Meter,
    ref: str,
    work: Callable[[Model | None], Awaitable[T]],
    cap: int | None = None,
    name: str = "",
) -> T:
    """Run `work` with the team's model, or with None when it has none or a cap is reached.

    `cap` limits all work under `ref` together. What was spent is recorded even when `work` fails.
    `name` picks another model of the same provider, for whoever pays for the key themselves.
    Call this outside any transaction.
    """

    async def run(model: Model | None) -> T:
        if model is None:
            return await work(None)
        async with model:
            return await work(model)

    chosen = team_model(team)
    if chosen is None:
        return asyncio.run(run(None))
    if name:
        if not chosen.own_key and not settings.LOCAL_SITE:
            raise CortadError("Choosing a model takes the team's own key. An owner can add one under Settings, Model.")
        chosen = replace(chosen, config=replace(chosen.config, name=name))
    with tokens_held(team, partial(_budgets, meter=meter, ref=ref, cap=cap, own_key=chosen.own_key)) as allowance:
        if allowance is not None and allowance < SMALLEST_CALL:
            return asyncio.run(run(None))
        model = Model(chosen.config, allowance=allowance)
        try:
            return asyncio.run(run(model))
        finally:
            _record(team, meter, ref, chosen, [usage for usage in model.spent if usage.weighted])


def operator_budgets(team: Team, meter: Meter) -> dict[str, int]:
    budgets = {}
    current = standing(team)
    if (left := current.left(meter)) is not None:
        budgets[f"{current.allowance}:{meter}"] = left
    if settings.SITE_TOKEN_CAP is not None:
        budgets["site"] = settings.SITE_TOKEN_CAP - site_spending()
    return budgets


def _budgets(team: Team, *, meter: Meter, ref: str, cap: int | None, own_key: bool) -> dict[str, int]:
    budgets = {} if own_key else operator_budgets(team, meter)
    if cap is not None:
        budgets[f"{team.pk}:{ref}"] = cap - spent_on(team, ref)
    return budgets


@transaction.atomic
def _record(team: Team, meter: Meter, ref: str, chosen: TeamModel, calls: Sequence[Usage]) -> None:
    if not calls:
        return
    try:
        team, exists = lock_team(team), True
    except Team.DoesNotExist:
        # Deleted while the work ran. The operator has paid for it all the same.
        exists = False
    if exists:
        common = (team.pk, meter.value, ref, chosen.config.label, chosen.own_key, timezone.now())
        columns = ("team_id", "meter", "ref", "model", "own_key", "created", *Usage.__struct_fields__, "weighted")
        bulk.insert(ModelSpend, columns, ((*common, *astuple(usage), usage.weighted) for usage in calls))
    if not chosen.own_key:
        spent = sum(usage.weighted for usage in calls)
        usage_add(team if exists else None, standing(team), meter, spent, f"{ref}:{uuid.uuid4().hex}")
