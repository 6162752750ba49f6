"""Who may see what. Pages load teams and projects only through here, and a stranger gets a 404."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any
from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect

from accounts.models import Membership, Project, Team, User

Page = Callable[..., HttpResponseBase]


@dataclass(frozen=True)
class Workspace:
    """Where a signed-in person is working. A new person may have no team yet, and a new team no project."""

    membership: Membership | None
    project: Project | None


def signed_in_user(request: HttpRequest) -> User:
    if not isinstance(request.user, User):
        raise PermissionDenied
    return request.user


def project_for(user: User, id: UUID) -> Project:
    return get_object_or_404(Project.objects.select_related("team"), pk=id, team__memberships__user=user)


def membership_for(user: User, team_id: UUID) -> Membership:
    return get_object_or_404(user.memberships.select_related("team"), team=team_id)


def is_owner(user: User, team: Team) -> bool:
    return membership_for(user, team.pk).is_owner


def require_owner(user: User, team: Team) -> None:
    if not is_owner(user, team):
        raise PermissionDenied("Only an owner of the team can do this.")


def switch_to(request: HttpRequest, team: Team, project: Project | None = None) -> None:
    """Make these the ones that pages without an id in their address show."""
    chosen = [str(team.pk), str(project.pk) if project else None]
    if request.session.get("workspace") != chosen:
        request.session["workspace"] = chosen


def workspace(request: HttpRequest) -> Workspace:
    """The team and project last switched to, as long as the person still has them, and otherwise their first."""
    team_id, project_id = request.session.get("workspace", (None, None))
    memberships = signed_in_user(request).memberships.select_related("team")
    membership = memberships.filter(team=team_id).first() or memberships.first()
    if membership is None:
        return Workspace(None, None)
    projects = membership.team.projects
    return Workspace(membership, projects.filter(pk=project_id).first() or projects.first())


def team_required(page: Page) -> Page:
    """Pass a page `team`: the one that `team_id` in its address names, or else the current one."""

    @login_required
    @wraps(page)
    def with_team(request: HttpRequest, team_id: UUID | None = None, **kwargs: Any) -> HttpResponseBase:
        current = workspace(request).membership
        membership = membership_for(signed_in_user(request), team_id) if team_id else current
        if membership is None:
            return redirect("team-new")
        if membership != current:
            switch_to(request, membership.team)
        return page(request, team=membership.team, **kwargs)

    return with_team


def owner_required(page: Page) -> Page:
    """As `team_required`, and a member who is not an owner gets a 403."""

    @team_required
    @wraps(page)
    def with_owner(request: HttpRequest, team: Team, **kwargs: Any) -> HttpResponseBase:
        require_owner(signed_in_user(request), team)
        return page(request, team=team, **kwargs)

    return with_owner


def project_required(page: Page) -> Page:
    """Pass a page `project`: the one that `project_id` in its address names, or else the current one."""

    @login_required
    @wraps(page)
    def with_project(request: HttpRequest, project_id: UUID | None = None, **kwargs: Any) -> HttpResponseBase:
        if project_id:
            project = project_for(signed_in_user(request), project_id)
            switch_to(request, project.team, project)
            return page(request, project=project, **kwargs)
        current = workspace(request)
        if current.project:
            return page(request, project=current.project, **kwargs)
        return redirect("project-new", current.membership.team_id) if current.membership else redirect("team-new")

    return with_project
