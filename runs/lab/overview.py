"""The Lab's first page. Until an app has been read, it is the onboarding."""

from typing import Any

from django.conf import settings
from django.http import HttpResponse
from django.views.decorators.cache import never_cache

from accounts.services import CONNECT_CODE_LIFETIME, connect_code_create, connect_command
from cortad.schema.base import key_of
from runs import phrases
from runs.lab.context import Lab, lab_page
from runs.lab.findings import standing, with_verdicts
from runs.lab.heat import heat_map
from runs.lab.runs import notices
from runs.models import Run
from runs.progress import progress_of

TREND_RUNS = 30
SHOWN = 5
"""Findings and recent runs on the overview, which links to the rest."""


@never_cache
@lab_page
def overview(lab: Lab) -> HttpResponse:
    # Read before the page's content, so that a change between the two reloads the page and is not missed.
    live = _live(lab)
    if lab.revision is None:
        return lab.render("onboarding", **live, **_connect_step(lab))
    on_branch = lab.runs().filter(branch=lab.branch)
    last = on_branch.filter(target=None, phase=Run.Phase.FINISHED).first()
    unfixed = standing(lab).filter(fixed=False)
    return lab.render(
        "overview",
        **live,
        run=lab.latest,
        notices=notices(last) if last else None,
        trend=_trend(lab),
        heat=heat_map(lab.latest) if lab.latest else None,
        sightings=with_verdicts(unfixed[:SHOWN]),
        unfixed=unfixed.count(),
        recent=lab.runs().filter(phase=Run.Phase.FINISHED)[:SHOWN],
    )


@never_cache
@lab_page
def pulse(lab: Lab) -> HttpResponse:
    return lab.render("parts/pulse", **_live(lab))


def _live(lab: Lab) -> dict[str, Any]:
    """What changes while the page is open. `state` differs whenever the rest of the page would."""
    connector = lab.scope.connector
    fault = connector.fault if connector else None
    active = list(lab.runs().active()[:SHOWN])
    state = (
        lab.connected,
        bool(connector and connector.app),
        fault,
        lab.project.revisions.order_by("-id").values_list("pk", "written_at").first(),
        lab.runs().values_list("pk").first(),
        [run.pk for run in active],
    )
    return {
        "state": key_of(repr(state)),
        "active": [(run, progress_of(run)) for run in active],
        "app_fault": phrases.fault_lines(fault) if fault else [],
    }


def _connect_step(lab: Lab) -> dict[str, Any]:
    if settings.LOCAL_SITE or lab.connected:
        return {"command": "cortad check"}
    code = connect_code_create(project=lab.project, user=lab.user)
    return {"command": connect_command(code), "minutes": CONNECT_CODE_LIFETIME.seconds // 60}


def _trend(lab: Lab) -> list[dict[str, Any]]:
    scored = lab.runs().filter(branch=lab.branch).scored().values_list("pk", "created_at", "result")
    return [
        {
            "label": f"{when.day} {when:%b, %H:%M}",
            "value": result.score.value,
            "low": result.score.low,
            "high": result.score.high,
            "url": lab.url("lab-run", id),
        }
        for id, when, result in reversed(list(scored[:TREND_RUNS]))
        if result and result.score
    ]
