"""The Improve tab. Each button asks the person's own `cortad connect` to run the job that the command would."""

from itertools import groupby

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from accounts.access import project_required, signed_in_user
from accounts.models import Project
from accounts.pages.helpers import errors_as_messages
from cortad.improve.cases import SUFFIX, case_file
from cortad.improve.diagnosis import LEVERS
from cortad.improve.records import ALGORITHMS, DEFAULT_BUDGET, TraceQuery, trace_line
from cortad.masking import clean
from improve import folders, jobs, traces
from improve.forms import OrderForm
from improve.models import Folder
from improve.sources import cases_from
from runs.scope import scope_of

AUDITED = 200
"""The newest conversations, so that the page stays quick."""
TONES = {"kept": "success", "rejected": "neutral", "invalid": "error", "suggestion": "accent"}


@require_GET
@project_required
def tab(request: HttpRequest, project: Project) -> HttpResponse:
    user = signed_in_user(request)
    folder = folders.folder_to_show(project=project, user=user)
    if folder is None:
        return render(request, "improve/tab.html", {"project": project})
    board, standing = folder.board, folders.standing_of(folder)
    failures = groupby(standing.diagnosis.failures, key=lambda failure: LEVERS[failure.lever])
    context = {
        "project": project,
        "folder": folder,
        "board": board,
        "standing": standing,
        "own": folder.user == user,
        "ready": folder.user == user and folder.listening and not standing.running,
        "last": folder.jobs.first(),
        "levers": [(lever, list(group)) for lever, group in failures],
        "rounds": [(each, TONES[each.verdict]) for each in standing.latest.report.rounds] if standing.latest else [],
        "versions": board.versions[::-1],
        "audit": traces.token_audit(folder=folder, query=TraceQuery(), most=AUDITED),
        "algorithms": ALGORITHMS,
        "budget": DEFAULT_BUDGET,
    }
    return render(request, "improve/tab.html", context)


@require_GET
@project_required
def running(request: HttpRequest, project: Project) -> HttpResponse:
    return render(request, "improve/running.html", {"project": project, "job": jobs.running_job(project)})


@require_POST
@project_required
def start(request: HttpRequest, project: Project, folder_id: int) -> HttpResponseBase:
    folder = _own(request, project, folder_id)
    with errors_as_messages(request):
        jobs.job_queue(folder=folder, order=OrderForm(request.POST).order())
    return redirect("improve", project.pk)


@require_POST
@project_required
def stop(request: HttpRequest, project: Project) -> HttpResponseBase:
    with errors_as_messages(request):
        jobs.job_stop(project=project)
    return redirect("improve", project.pk)


@require_POST
@project_required
def schedule(request: HttpRequest, project: Project, folder_id: int) -> HttpResponseBase:
    folder = _own(request, project, folder_id)
    with errors_as_messages(request):
        folders.schedule_switch(folder=folder, on="on" in request.POST)
    return redirect("improve", project.pk)


@require_GET
@project_required
def export(request: HttpRequest, project: Project, folder_id: int) -> HttpResponseBase:
    folder = get_object_or_404(project.folders, pk=folder_id)
    found = traces.exportable(folder, TraceQuery(held_out="held_out" in request.GET)).values_list("trace", flat=True)
    return _download("traces.jsonl", b"".join(trace_line(trace) for trace in found.iterator(traces.PAGE)))


@require_GET
@project_required
def cases(request: HttpRequest, project: Project) -> HttpResponseBase:
    """A download, since the site may write nothing but prompt text to anyone's folder."""
    scope = scope_of(project=project, user=signed_in_user(request))
    with errors_as_messages(request):
        made = cases_from(scope=scope, id=clean(request.GET.get("id", "")) or "findings")
        return _download(f"{made[0].id if len(made) == 1 else 'findings'}{SUFFIX}", case_file(made))
    return redirect("improve", project.pk)


def _own(request: HttpRequest, project: Project, folder_id: int) -> Folder:
    """Nobody runs a job in a teammate's folder."""
    return get_object_or_404(project.folders, pk=folder_id, user=signed_in_user(request))


def _download(name: str, content: bytes) -> HttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return HttpResponse(content, content_type="application/json", headers=headers)
