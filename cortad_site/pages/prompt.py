"""The prompt, annotated: each rule with how often it holds in the lab and in production."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import groupby

from django.http import HttpResponse

from cortad.schema.read import Prompt, Read, Rule
from cortad.schema.suite import Question
from cortad_site.templatetags.rates import tone
from field.rates import question_rates
from runs.lab.annotation import Row, rows_of
from runs.lab.context import Lab, lab_page
from runs.lab.findings import sightings_in
from runs.lab.heat import question_counts, share
from runs.models import Revision, Run
from runs.results import Count

ROWS_A_PAGE = 300


@dataclass(frozen=True)
class Standing:
    """How a rule is doing. A rule with several questions is as good as its weakest."""

    lab: Count | None
    production: Count | None
    question: Question | None
    finding: int | None
    untested: str
    """Why the lab has no rate for it."""

    @property
    def tone(self) -> str:
        shares = [share(count) for count in (self.lab, self.production) if count]
        if not shares:
            return "untested"
        weakest = tone(min(shares))
        return "warning" if self.finding and weakest == "success" else weakest


@lab_page
def annotated(lab: Lab) -> HttpResponse:
    """Shows the source that the latest run tested, so that no rate stands beside words that it was not measured on."""
    run, newest = lab.latest, lab.revision
    if newest is None:
        return lab.render("prompt")
    edited = run is not None and run.revision_id != newest.pk and _texts(run.tested) != _texts(newest)
    revision = run.tested if run and edited and lab.request.GET.get("read") != "newest" else newest
    standings = _standings(lab, revision, run)
    page = lab.page(_rows(revision.read), ROWS_A_PAGE)
    prompts = [
        (prompt, [(row, row.rule and standings[row.rule.key]) for _, row in rows])
        for prompt, rows in groupby(page, key=lambda pair: pair[0])
    ]
    tones = [standing.tone for standing in standings.values()]
    return lab.render(
        "prompt",
        run=run,
        edited=edited,
        is_newest=revision is newest,
        page=page,
        prompts=prompts,
        tones={name: tones.count(name) for name in ("success", "warning", "error", "untested")},
        in_production=any(standing.production for standing in standings.values()),
    )


def _texts(revision: Revision) -> list[str]:
    return [prompt.text for prompt in revision.read.prompts]


def _rows(read: Read) -> list[tuple[Prompt, Row]]:
    """System prompts first, and of those the ones with the most rules."""
    rules: dict[str, list[Rule]] = defaultdict(list)
    for rule in read.rules:
        rules[rule.prompt].append(rule)
    prompts = sorted(read.prompts, key=lambda prompt: (prompt.kind != "system", -len(rules[prompt.key])))
    return [(prompt, row) for prompt in prompts for row in rows_of(prompt, rules[prompt.key])]


def _standings(lab: Lab, revision: Revision, run: Run | None) -> dict[str, Standing]:
    questions: dict[str, dict[str, Question]] = defaultdict(dict)
    for question in [*(run.questions if run else []), *revision.questions]:
        questions[question.rule][question.key] = question
    in_lab = question_counts(run)
    in_production = {key: Count(held=held, decided=n) for key, (held, n) in question_rates(lab.project).items()}
    findings = {seen.question.rule: seen.finding.number for seen in reversed(sightings_in(run))} if run else {}
    off = set(lab.project.question_choices.filter(off=True).values_list("question", flat=True))
    asked = {question.key for question in run.questions} if run else set()

    def standing(rule: Rule) -> Standing:
        own = questions[rule.key]
        weakest, live = _weakest(own, in_lab), _weakest(own, in_production)
        if not rule.endpoints:
            untested = "Governs no reply"
        elif own and off.issuperset(own):
            untested = "Switched off"
        elif asked.isdisjoint(own):
            untested = "Not run yet"
        elif run and run.coverage and run.coverage.waiting_questions and all(q.decider != "code" for q in own.values()):
            untested = "Needs a model"
        else:
            untested = "Never came up"
        return Standing(
            lab=in_lab.get(weakest),
            production=in_production.get(live),
            question=own.get(weakest) or next(iter(own.values()), None),
            finding=findings.get(rule.key),
            untested=untested,
        )

    return {rule.key: standing(rule) for rule in revision.read.rules}


def _weakest(keys: Iterable[str], counts: Mapping[str, Count]) -> str:
    return min((key for key in keys if key in counts), key=lambda key: share(counts[key]), default="")
