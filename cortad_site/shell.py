"""What surrounds every page: the navigation, the switcher, the notice of a failed payment, and the look of forms."""

from functools import cached_property

from django.conf import settings
from django.db.models import QuerySet
from django.forms.renderers import DjangoTemplates
from django.http import HttpRequest

from accounts.access import Workspace, signed_in_user, workspace
from accounts.models import Membership, Project, Team
from billing.banners import Banner, overdue_banner


class Shell:
    """`shell` in templates. Each part is looked up only if the page uses it."""

    def __init__(self, request: HttpRequest) -> None:
        self._request = request
        self.local = settings.LOCAL_SITE
        self.signup_open = not settings.LOCAL_SITE and not settings.INVITE_ONLY

    @cached_property
    def _workspace(self) -> Workspace:
        return workspace(self._request) if self._request.user.is_authenticated else Workspace(None, None)

    @property
    def project(self) -> Project | None:
        return self._workspace.project

    @property
    def team(self) -> Team | None:
        return self._workspace.membership.team if self._workspace.membership else None

    @property
    def is_owner(self) -> bool:
        return self._workspace.membership is not None and self._workspace.membership.is_owner

    @property
    def memberships(self) -> QuerySet[Membership]:
        return signed_in_user(self._request).memberships.select_related("team").prefetch_related("team__projects")

    @cached_property
    def overdue(self) -> Banner | None:
        return overdue_banner(self.team) if self.team else None


def context(request: HttpRequest) -> dict[str, Shell]:
    return {"shell": Shell(request)}


class FormRenderer(DjangoTemplates):
    field_template_name = "parts/field.html"
