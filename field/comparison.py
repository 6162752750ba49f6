"""The lab beside production: a rule's rate in each, and in production on either side of a verified fix."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from accounts.models import Project
from cortad.stats import Move, wilson
from cortad.stats.moves import difference
from field.models import Rule, Stream
from field.rates import DEFAULT_DAYS, RuleTotals, Totals, rule_sums, total
from runs.lab.heat import question_counts
from runs.models import Run
from runs.results import Count
from runs.scope import main_branch

FIXES_SHOWN = 5
VERIFIES_SEARCHED = 200
"""The newest, so that the page does not slow as a project ages."""


@dataclass(frozen=True)
class Beside:
    production: RuleTotals
    lab: Count
    """The visible readings of the last run."""

    @property
    def missed(self) -> bool:
        return bool(self.production.totals["broke"] and self.lab.decided and not self.lab.broke)


@dataclass(frozen=True)
class Fix:
    verify: Run
    rule: Rule
    before: Totals
    after: Totals

    @property
    def move(self) -> Move | None:
        """In the share of conversations that kept the rule."""
        if not self.before["decided_in"] or not self.after["decided_in"]:
            return None
        sides = (self.before, self.after)
        return difference(*(wilson(side.kept_in, side["decided_in"]) for side in sides))


def beside_lab(project: Project, rules: Sequence[RuleTotals]) -> list[Beside]:
    run = Run.objects.filter(project=project, branch=main_branch(project)).scored().first()
    by_question = question_counts(run)
    beside = []
    for each in rules:
        counts = [by_question[key] for key in each.questions if key in by_question]
        lab = Count(held=sum(count.held for count in counts), decided=sum(count.decided for count in counts))
        beside.append(Beside(each, lab))
    return beside


def fixes_of(stream: Stream) -> list[Fix]:
    """Each finding's last verify that held. Its own day is on neither side, since it may hold replies of both."""
    verifies = stream.project.runs.filter(verdict__isnull=False).select_related("target__finding").defer("questions")
    held = (
        run
        for run in verifies.order_by("-created_at")[:VERIFIES_SEARCHED]
        if run.verdict and run.verdict.verdict == "holds"
    )
    rules = stream.rules.order_by("-pk")
    fixes: dict[int, Fix] = {}
    for verify in held:
        finding = verify.verified.finding
        rule = next((rule for rule in rules if rule.question in finding.questions), None)
        if rule and finding.pk not in fixes:
            fixes[finding.pk] = _fix(stream, verify, rule)
        if len(fixes) == FIXES_SHOWN:
            break
    return list(fixes.values())


def _fix(stream: Stream, verify: Run, rule: Rule) -> Fix:
    day, reach = verify.created_at.date(), timedelta(days=DEFAULT_DAYS)
    wordings = stream.rules.filter(question__in=verify.verified.finding.questions).values("name")
    rows = stream.rule_days.filter(rule__name__in=wordings, day__range=(day - reach, day + reach))
    by_day = rule_sums(rows, "day")
    before = total(totals for each, totals in by_day.items() if each < day)
    return Fix(verify, rule, before, total(totals for each, totals in by_day.items() if each > day))
