"""What was found in the source, a section at a time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.http import HttpResponse

from cortad.schema.suite import Situation
from cortad.standards.catalogue import WORST_FIRST
from runs.lab.context import Lab, lab_page
from runs.models import Revision


@dataclass(frozen=True)
class Journey:
    name: str
    users: list[str]
    situations: int
    example: str


@lab_page
def index(lab: Lab) -> HttpResponse:
    if (revision := lab.revision) is None:
        return lab.render("read")
    sections = _sections(revision)
    show = lab.request.GET.get("show", "")
    show = show if show in sections else "rules"
    return lab.render(
        "read",
        revision=revision,
        counts=[(name, len(rows)) for name, rows in sections.items() if rows or name != "skipped"],
        show=show,
        page=lab.page(sections[show]),
        held_out=sum(situation.held_out for situation in revision.situations),
    )


def _sections(revision: Revision) -> dict[str, Sequence[object]]:
    read = revision.read
    states = {state.label: state for state in revision.app.endpoints} if revision.app else {}
    return {
        "rules": read.rules,
        "endpoints": [(endpoint, states.get(endpoint.label)) for endpoint in read.endpoints],
        "tools": read.tools,
        "standards": sorted(read.standards, key=lambda standard: WORST_FIRST.index(standard.verdict)),
        "journeys": _journeys([situation for situation in revision.situations if not situation.held_out]),
        "skipped": read.skipped,
    }


def _journeys(visible: Sequence[Situation]) -> list[Journey]:
    by_name: dict[str, list[Situation]] = defaultdict(list)
    for situation in visible:
        by_name[situation.journey].append(situation)
    return [
        Journey(name, sorted({each.user for each in situations}), len(situations), situations[0].scripts[0][0])
        for name, situations in by_name.items()
    ]
