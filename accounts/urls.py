from django.urls import include, path

from accounts.pages import credentials, members, model, projects, teams, usage

team_pages = [
    path("settings", teams.general, name="team"),
    path("usage", usage.index, name="usage"),
    path("audit", teams.audit_log, name="audit"),
    path("model", model.index, name="model"),
    path("model/remove", model.remove, name="model-remove"),
    path("members", members.index, name="members"),
    path("members/<int:id>/role", members.set_role, name="member-role"),
    path("members/<int:id>/remove", members.remove, name="member-remove"),
    path("invitations/<int:id>/withdraw", members.withdraw_invitation, name="invitation-withdraw"),
]

project_pages = [
    path("open", projects.open_in_lab, name="project-open"),
    path("settings", projects.general, name="project"),
    path("connect", projects.connect, name="connect"),
    path("tokens", credentials.tokens, name="tokens"),
    path("tokens/<int:id>/revoke", credentials.revoke_token, name="token-revoke"),
    path("ingest-keys", credentials.ingest_keys, name="ingest-keys"),
    path("ingest-keys/<int:id>/revoke", credentials.revoke_ingest_key, name="ingest-key-revoke"),
]

urlpatterns = [
    path("connect", projects.connect, name="connect"),
    path("settings", projects.current_settings, name="settings"),
    path("usage", usage.index, name="usage"),
    path("invitations/<slug:secret>", members.invitation, name="invitation"),
    path("teams/new", teams.new, name="team-new"),
    path("teams/<uuid:team_id>/", include(team_pages)),
    path("projects/<uuid:project_id>/", include(project_pages)),
]
