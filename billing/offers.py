"""Which plans a team can buy, as the pricing and billing pages show them."""

from dataclasses import dataclass

from accounts.models import Team
from accounts.plans import FREE, PLANS, PUBLIC_PLANS, TOKEN_METERS, Meter, Plan
from billing.models import subscription_of
from cortad.errors import CortadError


@dataclass(frozen=True)
class Offer:
    plan: Plan
    is_current: bool
    is_upgrade: bool
    action: str
    """What choosing it would do for this team, or nothing if it cannot be chosen."""

    @property
    def includes(self) -> list[str]:
        return [meter.quantity(self.plan.limits[meter]) for meter in Meter if meter not in TOKEN_METERS]


def offers_for(team: Team | None) -> list[Offer]:
    current = PLANS[team.plan] if team else None
    floor = current.rank if current else 0
    assigned = PLANS[team.assigned_plan] if team else FREE
    subscription = subscription_of(team) if team else None

    def action(plan: Plan) -> str:
        if plan.rank <= assigned.rank:
            return ""
        if subscription is None:
            return f"Choose {plan.name}"
        if not subscription.is_paid or plan == subscription.next_plan:
            return ""
        if plan == subscription.plan:
            return f"Stay on {plan.name}"
        return f"{'Upgrade' if plan.rank > subscription.plan.rank else 'Downgrade'} to {plan.name}"

    return [Offer(plan, plan == current, plan.rank > floor, action(plan)) for plan in PUBLIC_PLANS]


def require_worth_paying(team: Team, plan: Plan) -> None:
    assigned = PLANS[team.assigned_plan]
    if plan.rank <= assigned.rank:
        raise CortadError(f"The site's operator has given {team} the {assigned.name} plan, so there is nothing to pay.")


def token_limits() -> list[tuple[str, list[int]]]:
    return [(meter.label, [plan.limits[meter] for plan in PUBLIC_PLANS]) for meter in TOKEN_METERS]
