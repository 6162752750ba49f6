from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from accounts import services
from accounts.access import owner_required, require_owner, signed_in_user, team_required
from accounts.forms import NameForm
from accounts.models import Team
from accounts.pages.helpers import page_of, posted


@login_required
def new(request: HttpRequest) -> HttpResponse:
    form = NameForm(posted(request))
    if form.is_valid():
        team = services.team_create(owner=signed_in_user(request), name=form.cleaned_data["name"])
        return redirect("project-new", team.pk)
    return render(request, "accounts/team_new.html", {"form": form})


@team_required
def general(request: HttpRequest, team: Team) -> HttpResponse:
    user = signed_in_user(request)
    form = NameForm(posted(request), initial={"name": team.name})
    if form.is_bound:
        require_owner(user, team)
    if form.is_valid():
        services.team_rename(team=team, name=form.cleaned_data["name"], actor=user)
        messages.success(request, "Saved.")
        return redirect("team", team.pk)
    return render(request, "accounts/team.html", {"team": team, "form": form, "projects": team.projects.all()})


@owner_required
def audit_log(request: HttpRequest, team: Team) -> HttpResponse:
    return render(request, "accounts/audit.html", {"page": page_of(request, team.audit_events.all())})
