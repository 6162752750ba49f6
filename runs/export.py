"""A project's reads, runs and findings as plain data. Held-out trials are in it only as counts."""

from typing import Any

from accounts.models import Project
from runs.models import Dispute, Run

RUNS_AT_ONCE = 20
"""Each comes with all of its questions."""


def export_project(project: Project) -> dict[str, Any]:
    disputes = Dispute.objects.filter(finding__project=project)
    return {
        "reads": project.revisions.values("id", "branch", "commit", "read", "questions", "created_at"),
        "runs": map(_run, project.runs.order_by("created_at").iterator(RUNS_AT_ONCE)),
        "disputes": disputes.values("finding__number", "user__email", "why", "created_at"),
        "marks": project.marks.values("trial", "question", "turn", "decider", "held", "right"),
        "question_choices": project.question_choices.values("question", "off", "text", "criteria"),
        "own_rules": project.own_rules.values_list("text", flat=True),
    }


def _run(run: Run) -> dict[str, Any]:
    fields = ("id", "revision_id", "branch", "state", "stop", "coverage", "result", "edits", "verdict", "created_at")
    trials = run.trials.visible().order_by("id")
    return {name: getattr(run, name) for name in fields} | {
        "verifies": run.verified.finding.label if run.is_verify else None,
        "findings": run.sightings.values("finding__number", "status", "question", "broke", "readings"),
        "trials": trials.values("id", "stage", "endpoint", "journey", "user", "messages", "transcript", "readings"),
        "held_out_trials": run.trials.filter(held_out=True).count(),
    }
