from django.db import transaction

from accounts.audit import audit
from accounts.models import Membership, Project, Role, Team, User
from accounts.periods import Period
from accounts.plans import FREE, Meter, Plan
from accounts.quotas import lock_team, require
from accounts.services.names import tidy_name

FIRST_PROJECT_NAME = "My app"


@transaction.atomic
def team_create(*, owner: User, name: str, plan: Plan = FREE) -> Team:
    team = Team.objects.create(name=tidy_name(name), sponsor=owner, plan=plan.key, assigned_plan=plan.key)
    Membership.objects.create(team=team, user=owner, role=Role.OWNER)
    audit(team, owner, "created the team", team)
    return team


@transaction.atomic
def starter_create(*, owner: User, plan: Plan = FREE, project_name: str = FIRST_PROJECT_NAME) -> Project:
    """A team named after its owner, with a first project."""
    team = team_create(owner=owner, name=f"{owner.email.partition('@')[0]}'s team", plan=plan)
    return project_create(team=team, name=project_name, actor=owner)


@transaction.atomic
def team_rename(*, team: Team, name: str, actor: User) -> None:
    team.name = tidy_name(name)
    team.save(update_fields=["name"])
    audit(team, actor, "renamed the team to", team)


@transaction.atomic
def team_set_plan(*, team: Team, plan: Plan, period: Period | None = None, actor: User | None = None) -> None:
    """Put the team on a plan, for a subscription's period or else by calendar months. A downgrade deletes nothing."""
    if lock_team(team).plan != plan.key:
        audit(team, actor, "changed the plan to", plan.name)
    team.plan = plan.key
    team.period_start, team.period_end = period or (None, None)
    team.save(update_fields=["plan", "period_start", "period_end"])


@transaction.atomic
def project_create(*, team: Team, name: str, actor: User | None = None) -> Project:
    """Raises `QuotaExceeded` when the plan has no room for another."""
    require(team=team, meter=Meter.PROJECTS, amount=1)
    project = Project.objects.create(team=team, name=tidy_name(name))
    audit(team, actor, "created the project", project)
    return project


@transaction.atomic
def project_update(*, project: Project, name: str, default_branch: str, actor: User) -> None:
    project.name, project.default_branch = tidy_name(name), default_branch
    project.save(update_fields=["name", "default_branch"])
    audit(project.team, actor, "changed the project", f"{project}, default branch {default_branch}")


@transaction.atomic
def project_delete(*, project: Project, actor: User) -> None:
    """Delete the project with everything that other apps hold for it. What it used stays charged."""
    audit(project.team, actor, "deleted the project", project)
    project.delete()
