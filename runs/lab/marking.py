"""Owners mark readings right or wrong, which measures each decider on their own app."""

from collections import Counter, defaultdict
from random import Random

from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from cortad.schema.suite import Reading
from cortad.wording import DECIDERS
from runs.lab.context import Lab, lab_page
from runs.lab.conversations import Exchange, Judged, exchanges, reading_anchor
from runs.lab.forms import MarkForm, complain
from runs.lab.trials import visible_trial
from runs.marks import MEASURED_MARKS, agreements, reading_mark
from runs.models import Run

SAMPLED_TRIALS = 40
"""Where readings to mark are drawn from: many times the marks that a measurement needs, and quick to load."""


@lab_page
def deciders(lab: Lab) -> HttpResponse:
    measured = agreements(lab.project)
    marked = sum(agreement.marked for agreement in measured)
    return lab.render(
        "deciders",
        agreements=[(DECIDERS[agreement.decider], agreement) for agreement in measured],
        marked=marked,
        needed=MEASURED_MARKS,
        run=lab.latest,
        next=_next_to_mark(lab.latest) if lab.latest else None,
    )


@require_POST
@lab_page
def mark(lab: Lab, id: int) -> HttpResponse:
    trial, form = visible_trial(lab, id), MarkForm(lab.request.POST)
    if not form.is_valid():
        complain(lab.request, form)
        return lab.back_to("lab-trial", id)
    question, turn = form.cleaned_data["question"], form.cleaned_data["turn"]
    reading_mark(trial=trial, question=question, turn=turn, right=form.cleaned_data["mark"] == "right", actor=lab.user)
    back = lab.request.POST.get("next", "")
    if not (back.startswith("/") and url_has_allowed_host_and_scheme(back, allowed_hosts=None)):
        back = lab.url("lab-trial", id)
    return redirect(f"{back}#{reading_anchor(id, question, turn)}")


def _next_to_mark(run: Run) -> tuple[list[Exchange], Judged] | None:
    """An unmarked reading with the conversation up to it, from the decider and verdict that have the fewest marks.

    Nearly every reading holds, and a kappa needs both verdicts.
    """
    marks = Counter(run.project.marks.values_list("decider", "held"))
    marked = set(run.project.marks.filter(trial__run=run).values_list("trial", "question", "turn"))
    unmarked: dict[tuple[str, bool], list[tuple[int, Reading]]] = defaultdict(list)
    for id, readings in run.trials.visible().judged().values_list("pk", "readings")[:SAMPLED_TRIALS]:
        for reading in readings:
            if reading.verdict != "unclear" and (id, reading.question, reading.turn) not in marked:
                unmarked[reading.decider, reading.verdict == "held"].append((id, reading))
    if not unmarked:
        return None
    # Seeded, so that reloading the page shows the same reading.
    id, reading = Random(marks.total()).choice(unmarked[min(unmarked, key=lambda kind: marks[kind])])
    asked = [question for question in run.questions if question.key == reading.question]
    conversation = exchanges(run.trials.visible().get(pk=id), asked)[: reading.turn]
    return conversation, (conversation[-1].broke or conversation[-1].rest)[0]
