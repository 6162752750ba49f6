"""The read as `status` shows it: a few lines on each section, or one section in full."""

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from cortad.read_lines import rule_line, rules_heading, standard_line, standards_heading
from cortad.schema.read import Rule
from cortad.schema.tools import Section
from cortad.standards.catalogue import WORST_FIRST
from cortad.wording import counted, listed, named, quoted
from cortad.writer import plan_sweep
from cortad_site.tools.calls import Answer, Page
from runs import phrases
from runs.models import Revision, Run, trial_label
from runs.questions import questions_on
from runs.revisions import playable_situations

PAGE_SIZE = 40
SAMPLE_RULES = 3
SAMPLE_STANDARDS = 5


class Row(NamedTuple):
    line: str
    data: Any


class Listing(NamedTuple):
    heading: list[str]
    rows: list[Row]


def overview_lines(revision: Revision) -> list[str]:
    read = revision.read
    sample = _sample(read.rules)
    missed = [standard for standard in read.standards if standard.verdict == "missed"]
    lines = [
        "What Cortad read:",
        rules_heading(read.rules) + (f" {len(sample)} of them:" if sample else ""),
        *map(rule_line, sample),
        *(_people_lines(revision) if revision.written_at else []),
        named("Endpoints", [endpoint.label for endpoint in read.endpoints]),
        *(f"  {sentence}" for sentence in read.unplayed),
        standards_heading(read.standards),
        *map(standard_line, missed[:SAMPLE_STANDARDS]),
    ]
    if len(missed) > SAMPLE_STANDARDS:
        lines.append(f"  and {len(missed) - SAMPLE_STANDARDS:,} more, call status with show standards")
    if read.skipped:
        lines.append(f"Skipped: {listed([f'{each.path} ({each.reason})' for each in read.skipped], 3)}.")
    return lines + (_suite_lines(revision) if revision.written_at else [])


def section(name: Section, revision: Revision, run: Run | None, page_number: int | None) -> Answer:
    heading, rows = LISTINGS[name](revision, run)
    page = Page.of(rows, page_number, PAGE_SIZE)
    lines = [*heading, *(row.line for row in page.items), *page.footer(f"status with show {name} and")]
    return Answer(lines, {name: [row.data for row in page.items], "page": page.number, "pages": page.pages})


def _rules(revision: Revision, run: Run | None) -> Listing:
    rules = revision.read.rules
    return Listing([rules_heading(rules)], [Row(rule_line(rule), rule) for rule in rules])


def _standards(revision: Revision, run: Run | None) -> Listing:
    standards = sorted(revision.read.standards, key=lambda standard: WORST_FIRST.index(standard.verdict))
    rows = [Row(f"{standard_line(standard)}: {standard.verdict}", standard) for standard in standards]
    return Listing([standards_heading(standards)], rows)


def _journeys(revision: Revision, run: Run | None) -> Listing:
    visible = [situation for situation in revision.situations if not situation.held_out]
    rows = []
    for journey, count in Counter(situation.journey for situation in visible).items():
        users = list(dict.fromkeys(situation.user for situation in visible if situation.journey == journey))
        line = f"  {journey}: {counted(count, 'situation')} you can read, as {listed(users)}"
        rows.append(Row(line, {"journey": journey, "situations": count, "users": users}))
    return Listing(_people_lines(revision), rows)


def _endpoints(revision: Revision, run: Run | None) -> Listing:
    states = {state.label: state for state in revision.app.endpoints} if revision.app else {}
    rules = Counter(label for rule in revision.read.rules for label in rule.endpoints)
    rows = []
    for endpoint in revision.read.endpoints:
        state = states.get(endpoint.label)
        line = f"  {endpoint.label}  {endpoint.file}:{endpoint.line}, {counted(rules[endpoint.label], 'rule')}"
        if state and state.held_back:
            line += f", {phrases.held_back_phrase(state)}"
        elif state:
            line += f", up to {counted(state.max_turns, 'turn')}" + ("" if state.tapped else ", bypasses the tap")
        rows.append(Row(line, {"method": endpoint.method, "path": endpoint.path, "state": state}))
    return Listing([named("Endpoints", [endpoint.label for endpoint in revision.read.endpoints])], rows)


def _trials(revision: Revision, run: Run | None) -> Listing:
    """The latest run's visible trials, or before any run, those that the first would play."""
    if run and run.began:
        played = run.trials.visible().order_by("id").values_list("id", "endpoint", "user", "journey", "messages")
        trials = [(trial_label(id), *rest) for id, *rest in played]
        held_out = run.trials.filter(held_out=True).count()
    else:
        situations = {situation.key: situation for situation in playable_situations(revision)}
        plays = [(situations[play.situation], play.messages) for play in plan_sweep(list(situations.values()), None)]
        trials = [("unplayed", s.endpoint, s.user, s.journey, messages) for s, messages in plays if not s.held_out]
        held_out = len(plays) - len(trials)
    rows = [
        Row(
            f"  {id}  {endpoint}, {user}, journey {journey}, {counted(len(messages), 'turn')}:"
            f" {quoted(messages[0], 120)}",
            {"id": id, "endpoint": endpoint, "user": user, "journey": journey, "messages": messages},
        )
        for id, endpoint, user, journey, messages in trials
    ]
    sides = f"{counted(len(rows), 'trial')} you can read, and {held_out:,} kept back from you."
    return Listing([*_trials_lines(revision), sides], rows)


LISTINGS: dict[Section, Callable[[Revision, Run | None], Listing]] = {
    "rules": _rules,
    "standards": _standards,
    "journeys": _journeys,
    "endpoints": _endpoints,
    "trials": _trials,
}


def _sample(rules: list[Rule]) -> list[Rule]:
    """One from each file, as far as the files go, and those that govern a reply first."""
    seen: Counter[str] = Counter()

    def turn(rule: Rule) -> tuple[bool, int]:
        seen[rule.path] += 1
        return not rule.endpoints, seen[rule.path]

    return sorted(rules, key=turn)[:SAMPLE_RULES]


def _people_lines(revision: Revision) -> list[str]:
    visible = [situation for situation in revision.situations if not situation.held_out]
    return [
        named("Journeys", list(dict.fromkeys(situation.journey for situation in visible))),
        named("Simulated users", list(dict.fromkeys(situation.user for situation in visible))),
    ]


def _suite_lines(revision: Revision) -> list[str]:
    questions = questions_on(revision.project, revision.questions)
    everywhere = sum(question.everywhere for question in questions)
    placed = f"{len(questions) - everywhere:,} placed in the situations they fit"
    return [
        f"Questions: {len(questions):,}; {everywhere:,} asked in every conversation, {placed}.",
        *_trials_lines(revision),
    ]


def _trials_lines(revision: Revision) -> list[str]:
    playable = len(plan_sweep(playable_situations(revision), None))
    held_back = [
        (state, len(plan_sweep([s for s in revision.situations if s.endpoint == state.label], None)))
        for state in (revision.app.endpoints if revision.app else [])
        if state.held_back
    ]
    written = playable + sum(count for _, count in held_back)
    return [f"Trials: {written:,} written, {playable:,} playable."] + [
        f"  {state.label}: {counted(count, 'trial')} {phrases.held_back_phrase(state)}" for state, count in held_back
    ]
