"""Findings: where each stands on a branch, its evidence, its verifies and what people have said of it."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.contrib import messages
from django.db.models import F, Max, QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from cortad.stats import SETTLED, wilson
from runs import phrases
from runs.lab.annotation import excerpt
from runs.lab.context import Lab, lab_page
from runs.lab.conversations import exchanges
from runs.lab.forms import DisputeForm, complain
from runs.marks import dispute_create
from runs.models import Dispute, Finding, Run, Sighting, Trial, trial_label
from runs.results import Change

HISTORY = 20
"""Runs, verifies and disputes on one finding's page, newest first."""


@dataclass(frozen=True)
class VerifyFacts:
    run: Run
    sentence: str
    edits: list[str]
    groups: list[tuple[str, Change]]


@lab_page
def index(lab: Lab) -> HttpResponse:
    show = "fixed" if lab.request.GET.get("show") == "fixed" else "open"
    page = lab.page(standing(lab).filter(fixed=show == "fixed"))
    rows = with_verdicts(page)
    return lab.render("findings", page=page, rows=rows, show=show, counts=_counts(lab), run=lab.latest)


@lab_page
def detail(lab: Lab, number: int) -> HttpResponse:
    finding = _finding(lab, number)
    sighting = _sighting(lab, finding)
    examples = lab.page(list(dict.fromkeys([*(each.trial for each in sighting.evidence), *sighting.broke_in])), 1)
    trial = get_object_or_404(Trial.objects.visible(), pk=examples[0])
    verifies = lab.runs().filter(target__finding=finding)[:HISTORY]
    history = _for_a_list(finding.sightings.annotate(branch=F("run__branch"), when=F("run__created_at")))
    return lab.render(
        "finding",
        finding=finding,
        sighting=sighting,
        question=sighting.question,
        run=sighting.run,
        source=excerpt(lab.project.revisions.only("read").get(runs=sighting.run).read, sighting.question.rule),
        verdict=with_verdicts([sighting])[0][1],
        broke=wilson(sighting.broke, sighting.readings),
        settled=SETTLED,
        decided=phrases.decided_line(sighting.deciders),
        trial=trial,
        exchanges=exchanges(trial, [sighting.question]),
        label=trial_label(trial.pk),
        examples=examples,
        verifies=[verify_facts(verify) for verify in verifies],
        history=history.order_by("-id")[:HISTORY],
        disputes=finding.disputes.select_related("user").order_by("-id")[:HISTORY],
        form=DisputeForm(),
    )


@require_POST
@lab_page
def dispute(lab: Lab, number: int) -> HttpResponse:
    finding, form = _finding(lab, number), DisputeForm(lab.request.POST)
    if form.is_valid():
        dispute_create(finding=finding, user=lab.user, why=form.cleaned_data["why"])
        messages.success(lab.request, "Your dispute is in the log. It changes no rate.")
    complain(lab.request, form)
    return lab.back_to("lab-finding", number)


@lab_page
def disputes(lab: Lab) -> HttpResponse:
    log = _disputes(lab).select_related("finding", "user").order_by("-id")
    return lab.render("disputes", page=lab.page(log), counts=_counts(lab))


def standing(lab: Lab) -> QuerySet[Sighting]:
    """Each finding as it was last seen on the branch: the latest run's first, and the worst of those first."""
    on_branch = Sighting.objects.filter(run__project=lab.project, run__branch=lab.branch)
    last = on_branch.order_by().values("finding").annotate(last=Max("id")).values("last")
    return _for_a_list(Sighting.objects.filter(pk__in=last)).order_by("-run__created_at", "rank")


def sightings_in(run: Run) -> QuerySet[Sighting]:
    return _for_a_list(run.sightings.all())


def with_verdicts(sightings: Iterable[Sighting]) -> list[tuple[Sighting, str]]:
    """Each with the verdict of its last verify, if it has had one."""
    listed = list(sightings)
    verifies = Run.objects.filter(target__in=listed).order_by("created_at")
    verdicts = {target: result.verdict for target, result in verifies.values_list("target", "verdict") if result}
    return [(sighting, verdicts.get(sighting.pk, "")) for sighting in listed]


def verify_facts(run: Run) -> VerifyFacts:
    edits = phrases.edits_lines(run.edits) if run.edits else []
    if (result := run.verdict) is None:
        return VerifyFacts(run, "", edits, [])
    lines = phrases.verdict_lines(result)
    groups = [("Visible trials", result.visible), ("Held-out trials", result.held_out)]
    return VerifyFacts(run, lines[-1 if result.verdict == "holds" else 0], edits, groups)


def _disputes(lab: Lab) -> QuerySet[Dispute]:
    return Dispute.objects.filter(finding__project=lab.project)


def _counts(lab: Lab) -> dict[str, int]:
    fixed = list(standing(lab).values_list("fixed", flat=True))
    return {"open": fixed.count(False), "fixed": fixed.count(True), "disputes": _disputes(lab).count()}


def _for_a_list(sightings: QuerySet[Sighting]) -> QuerySet[Sighting]:
    return sightings.select_related("finding").defer("evidence", "broke_in")


def _finding(lab: Lab, number: int) -> Finding:
    return lab.scope.finding(str(number))


def _sighting(lab: Lab, finding: Finding) -> Sighting:
    """In the run that the address names; else the last on the branch; else the last anywhere."""
    seen = finding.sightings.select_related("run").defer("run__questions", "run__result").order_by("-id")
    if run := lab.named_run("run"):
        found = seen.filter(run=run).first()
    else:
        found = seen.filter(run__branch=lab.branch).first() or seen.first()
    if found is None:
        raise Http404
    return found
