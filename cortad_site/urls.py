from django.urls import include, path

from cortad_site import admin, connect, errors, local, probes
from cortad_site.pages import api_docs, prompt, public, start, teams
from cortad_site.tools.api import tool, tools

urlpatterns = [
    path("", public.landing, name="landing"),
    path("healthz", probes.ready, name="healthz"),
    path("livez", probes.alive),
    path("metrics", probes.metrics),
    path("admin/", admin.site.urls),
    path("teams/<uuid:team_id>/projects/new", teams.new_project, name="project-new"),
    path("teams/<uuid:team_id>/export", teams.export, name="team-export"),
    path("teams/<uuid:team_id>/delete", teams.delete_team, name="team-delete"),
    path("projects/<uuid:project_id>/delete", teams.delete_project, name="project-delete"),
    path("lab/<uuid:project_id>/runs/new", start.run, name="lab-start"),
    path("lab/<uuid:project_id>/findings/<int:number>/verify", start.verify, name="lab-verify"),
    path("lab/<uuid:project_id>/prompt", prompt.annotated, name="lab-prompt"),
    path("api", api_docs.reference, name="api-reference"),
    path("api/v1/openapi.json", api_docs.description, name="openapi"),
    path("api/v1/connect", connect.connect),
    path("api/v1/tools", tools, name="tools"),
    path("api/v1/tools/<str:name>", tool, name="tool"),
    path("api/v1/local/projects", local.open_project),
    path("api/v1/local/model", local.set_model),
    path("api/v1/local/sign-in", local.sign_in_link),
    path("local/sign-in/<str:code>", local.sign_in, name="local-sign-in"),
    path("accounts/", include("allauth.urls")),
    path("", include("accounts.urls")),
    path("", include("billing.urls")),
    path("", include("field.urls")),
    path("", include("improve.urls")),
    path("", include("runs.urls")),
    path("", include("runs.lab.urls")),
]

handler400 = errors.bad_request
handler403 = errors.forbidden
handler404 = errors.not_found
handler500 = errors.server_error
