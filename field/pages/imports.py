from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from accounts.access import project_required, signed_in_user
from accounts.models import Project
from accounts.pages.helpers import errors_as_messages
from cortad.limits import MAX_IMPORT_BYTES
from field.imports import import_start
from field.models import Import

IMPORTS_SHOWN = 10


@project_required
def index(request: HttpRequest, project: Project) -> HttpResponse:
    if request.method == "POST":
        if file := request.FILES.get("file"):
            with errors_as_messages(request):
                content = file.read(MAX_IMPORT_BYTES + 1)
                import_start(project=project, name=file.name or "", content=content, actor=signed_in_user(request))
        else:
            messages.error(request, "Choose a file first.")
        return redirect("field-import", project.pk)
    imports = list(Import.objects.filter(stream__project=project).order_by("-pk")[:IMPORTS_SHOWN])
    context = {
        "project": project,
        "imports": imports,
        "under_way": not all(each.finished for each in imports),
        "most_bytes": MAX_IMPORT_BYTES,
    }
    return render(request, "field/import.html", context)
