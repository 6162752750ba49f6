"""The notice that stays at the top of every page of a team whose payment failed."""

from typing import Literal, NamedTuple

from accounts.models import Team
from billing.models import subscription_of


class Banner(NamedTuple):
    text: str
    tone: Literal["warning", "error"]


def overdue_banner(team: Team) -> Banner | None:
    subscription = subscription_of(team)
    if subscription is None or (deadline := subscription.grace_ends) is None:
        return None
    failed = f"The payment for the {subscription.plan.name} plan failed."
    if subscription.gives_plan:
        text = f"{failed} The plan stays until {deadline.day} {deadline:%B}, and is then on hold until it is paid."
        return Banner(text, "warning")
    return Banner(f"{failed} The plan is on hold, and nothing was deleted.", "error")
