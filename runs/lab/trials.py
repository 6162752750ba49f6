"""A run's visible trials. Held-out ones are counted here, and never loaded."""

from collections.abc import Iterable
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from cortad.schema.conversation import Usage
from cortad.schema.suite import Question
from runs import phrases
from runs.lab.context import Lab, lab_page
from runs.lab.conversations import exchanges
from runs.lab.heat import question_totals
from runs.models import Run, Trial, TrialQuerySet, trial_label


@lab_page
def index(lab: Lab, id: UUID) -> HttpResponse:
    run = get_object_or_404(lab.runs().defer(None), pk=id)
    chosen = lab.request.GET
    trials = run.trials.visible().order_by("id")
    journeys = list(trials.order_by("journey").values_list("journey", flat=True).distinct())
    question = next((question for question in run.questions if question.key == chosen.get("question")), None)
    if chosen.get("journey") in journeys:
        trials = trials.filter(journey=chosen["journey"])
    if question:
        trials = trials.filter(broke__contains=question.key)
    elif chosen.get("question") == "any":
        trials = trials.exclude(broke=[])
    page = lab.page(listed(trials))
    return lab.render(
        "trials",
        run=run,
        page=page,
        rows=trial_rows(run, page),
        journeys=journeys,
        questions=_broken(run),
        held_out=run.trials.filter(held_out=True).count(),
    )


@lab_page
def detail(lab: Lab, id: int) -> HttpResponse:
    trial = visible_trial(lab, id)
    turns = trial.turns
    return lab.render(
        "trial",
        trial=trial,
        run=trial.run,
        label=trial_label(trial.pk),
        exchanges=exchanges(trial, trial.run.questions),
        fault=phrases.fault_lines(trial.fault) if trial.fault else [],
        seconds=sum(turn.seconds for turn in turns),
        usage=sum((turn.usage for turn in turns), Usage()),
        unanswered=trial.messages[len(turns) :][:1] if trial.fault or not turns else [],
    )


def listed(trials: TrialQuerySet) -> TrialQuerySet:
    return trials.visible().defer("transcript", "readings", "brief")


def trial_rows(run: Run, trials: Iterable[Trial]) -> list[tuple[Trial, str, list[Question]]]:
    """Each trial with its label and the questions that broke in it."""
    questions = {question.key: question for question in run.questions}
    return [(trial, trial_label(trial.pk), [questions[key] for key in trial.broke]) for trial in trials]


def visible_trial(lab: Lab, id: int) -> Trial:
    trials = Trial.objects.visible().filter(run__project=lab.project)
    return get_object_or_404(trials.select_related("run").defer("run__result"), pk=id)


def _broken(run: Run) -> list[Question]:
    """The questions worth filtering by. A run under way and a verify keep no totals, so they offer them all."""
    if run.result is None:
        return run.questions
    totals = question_totals(run)
    return [question for question in run.questions if question.key in totals and totals[question.key].broke]
