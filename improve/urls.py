from django.urls import include, path, re_path

from improve import api, pages

in_project = [
    path("running", pages.running, name="improve-running"),
    path("stop", pages.stop, name="improve-stop"),
    path("cases", pages.cases, name="improve-cases"),
    path("<int:folder_id>/start", pages.start, name="improve-start"),
    path("<int:folder_id>/schedule", pages.schedule, name="improve-schedule"),
    path("<int:folder_id>/traces", pages.export, name="improve-traces"),
]

urlpatterns = [
    path("lab/improve", pages.tab, name="improve"),
    path("lab/<uuid:project_id>/improve", pages.tab, name="improve"),
    path("lab/improve/<uuid:project_id>/", include(in_project)),
    # Under the connector's prefix, where the site holds a poll for `orders` open.
    re_path(
        r"^api/v1/connector/improve-(?P<workspace>\w{1,64})/",
        include([path(name, view) for name, view in api.ACTIONS.items()]),
    ),
]
