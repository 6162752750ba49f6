"""Actions on a team or a project that reach into every app."""

from tempfile import TemporaryFile

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from accounts.access import owner_required, project_required, require_owner, signed_in_user, team_required, workspace
from accounts.forms import ConfirmForm, NameForm
from accounts.models import Project, Team
from accounts.pages import errors_as_messages, posted
from accounts.quotas import QuotaExceeded
from accounts.services import project_create, project_delete
from cortad_site.team_data import team_delete, team_export
from cortad_site.tools.refusal import refuse


@team_required
def new_project(request: HttpRequest, team: Team) -> HttpResponse:
    user = signed_in_user(request)
    form = NameForm(posted(request))
    if not form.is_valid():
        return render(request, "site/project_new.html", {"team": team, "form": form})
    try:
        project = project_create(team=team, name=form.cleaned_data["name"], actor=user)
    except QuotaExceeded as error:
        ledger = refuse(error, project=workspace(request).project, user=user)
        context = {"team": team, "form": form, "refusal": ledger, "upgrade": error.upgrade}
        return render(request, "site/project_new.html", context, status=402)
    return redirect("connect", project.pk)


@project_required
def delete_project(request: HttpRequest, project: Project) -> HttpResponse:
    user = signed_in_user(request)
    require_owner(user, project.team)
    form = ConfirmForm(posted(request), name=project.name)
    if form.is_valid():
        project_delete(project=project, actor=user)
        messages.success(request, f"Deleted {project}.")
        return redirect("team", project.team_id)
    return render(request, "site/project_delete.html", {"project": project, "form": form})


@owner_required
def delete_team(request: HttpRequest, team: Team) -> HttpResponse:
    form = ConfirmForm(posted(request), name=team.name)
    if form.is_valid():
        with errors_as_messages(request):
            team_delete(team=team)
            messages.success(request, f"Deleted {team}.")
            return redirect("settings")
    return render(request, "site/team_delete.html", {"team": team, "form": form})


@require_POST
@owner_required
def export(request: HttpRequest, team: Team) -> FileResponse:
    archive = TemporaryFile()  # noqa: SIM115 (the response closes it)
    team_export(team=team, actor=signed_in_user(request), into=archive)
    archive.seek(0)
    return FileResponse(archive, as_attachment=True, filename=f"cortad-export-{timezone.now():%Y-%m-%d}.zip")
