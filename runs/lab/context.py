"""What every Lab page starts from: the project, the viewer and the branch on show."""

from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any

from django.core.paginator import Page
from django.db.models import F
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import urlencode

from accounts.access import project_required, signed_in_user
from accounts.models import Project
from accounts.pages.helpers import PAGE_SIZE, page_of
from runs.errors import NotFound
from runs.models import Revision, Run, RunQuerySet
from runs.scope import main_branch, scope_of

MENU_BRANCHES = 12
"""The rest are on the page of branches."""


class Lab:
    """`lab` in templates. Each part is looked up only if the page uses it."""

    def __init__(self, request: HttpRequest, project: Project) -> None:
        self.request = request
        self.project = project
        self.user = signed_in_user(request)
        self.scope = scope_of(project=project, user=self.user)

    @cached_property
    def branch(self) -> str:
        """The one chosen, or the viewer's own once it has had a run, or else the one that sets the trend."""
        chosen = self.request.GET.get("branch")
        if chosen is not None:
            if "\0" in chosen or not self.project.revisions.filter(branch=chosen).exists():
                raise Http404
            return chosen
        tried = self.project.runs.filter(branch=self.scope.branch, target=None).exists()
        return self.scope.branch if tried else main_branch(self.project)

    @cached_property
    def branches(self) -> list[str]:
        read = self.project.revisions.values_list("branch", flat=True)
        return list(read.distinct().order_by("branch")[:MENU_BRANCHES])

    @property
    def connected(self) -> bool:
        return self.scope.connector is not None and self.scope.connector.live

    @cached_property
    def latest(self) -> Run | None:
        """The branch's last run that played something."""
        return Run.objects.filter(project=self.project, branch=self.branch).scored().first()

    @cached_property
    def revision(self) -> Revision | None:
        return self.project.revisions.filter(branch=self.branch).order_by("-id").first()

    def runs(self) -> RunQuerySet:
        """The project's runs and verifies for a list, newest first. A verify has the `number` of its finding."""
        runs = Run.objects.filter(project=self.project).defer("questions").order_by("-created_at")
        return runs.annotate(number=F("target__finding__number"))

    def named_run(self, parameter: str) -> Run | None:
        """The run whose id the address gives under this name, if it gives one."""
        id = self.request.GET.get(parameter, "").strip()
        return self.scope.run(id) if id else None

    def page(self, rows: Any, size: int = PAGE_SIZE) -> "Page[Any]":
        return page_of(self.request, rows, size)

    def render(self, template: str, *, status: int = 200, **context: Any) -> HttpResponse:
        context = {"lab": self, "project": self.project, **context}
        return render(self.request, f"lab/{template}.html", context, status=status)

    def url(self, name: str, *args: object) -> str:
        return reverse(name, args=[self.project.pk, *args])

    def back_to(self, name: str, *args: object, anchor: str = "") -> HttpResponse:
        """After a form. Its address carries the query of the page that it was on."""
        query = urlencode(self.request.GET.dict())
        return redirect(self.url(name, *args) + (f"?{query}" if query else "") + (f"#{anchor}" if anchor else ""))


def lab_page(page: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """Pass a page `lab` in place of the request."""

    @project_required
    @wraps(page)
    def with_lab(request: HttpRequest, project: Project, **kwargs: Any) -> HttpResponseBase:
        try:
            return page(Lab(request, project), **kwargs)
        except NotFound as error:
            raise Http404 from error

    return with_lab
