"""`--propose` and `--try`: edits of the app's own prompts, kept one at a time, which end as one proposal."""

from collections.abc import Sequence

from cortad.config import FILE_NAME
from cortad.errors import CortadError
from cortad.improve import adapters, briefs
from cortad.improve.acceptance import Decision
from cortad.improve.asks import Answer, ForAdapter, ForEdit, Replacement
from cortad.improve.cases import SUFFIX
from cortad.improve.contest import Contest
from cortad.improve.errors import InvalidEdit, OutOfBounds
from cortad.improve.files import Change, content_of, diff_of, own_files
from cortad.improve.pasting import refuse_pasting
from cortad.improve.patches import from_patch, from_replacements
from cortad.improve.proof import prove, refuse_syntax_errors
from cortad.improve.stage import Variant
from cortad.llm.errors import OverBudget
from cortad.wording import counted, listed


async def propose(contest: Contest) -> None:
    stage, work = contest.stage, contest.work
    await contest.baseline(stage.base)
    best, why = stage.base, "No edit was kept."
    for number in contest.rounds():
        if not contest.fails_in_train(best):
            why = "No train case fails, so the proposer has nothing to learn from."
            break
        read = await stage.show(best)
        need = ForEdit(
            source=briefs.excerpts(stage.folder, read),
            examples=briefs.examples(briefs.minibatch(contest.cases, best, number), best, contest.cases),
            earlier=briefs.attempts(work.report.rounds),
        )
        if (answer := await ask_proposer(contest, need)) is None:
            break
        if not answer.edits:
            why = f"The proposer has no edit to make. {answer.summary}".strip()
            break
        try:
            edit = from_replacements(stage.folder, answer.edits, own_files(stage.folder))
            if len(levers := prove(stage.folder, read, edit)) != 1:
                raise InvalidEdit("it changes more than one lever" if levers else "it changes nothing but layout")
            _vet(contest, edit)
        except InvalidEdit as error:
            contest.record(answer.lever, answer.summary, _as_suggested(answer.edits), error, None)
        else:
            best = await _round(contest, best, edit, levers.pop(), answer.summary)
    await _conclude(contest, best, why)


async def try_patch(contest: Contest) -> None:
    stage, work = contest.stage, contest.work
    edit = None
    try:
        edit = from_patch(work.folder, work.order.patch, own_files(work.folder))
        refuse_syntax_errors(stage.folder, edit)
        if not work.local:
            prove(stage.folder, await stage.show(stage.base), edit)
        _vet(contest, edit)
    except InvalidEdit as error:
        if edit is None and not isinstance(error, OutOfBounds):
            raise
        contest.record("patch", "The given patch", work.order.patch, error, None)
        contest.end_with_nothing("The patch was not tried, and nothing was spent.")
        return
    await contest.baseline(stage.base)
    best = await _round(contest, stage.base, edit, "patch", f"A patch of {listed(list(edit))}")
    await _conclude(contest, best, "The patch was not kept.")


async def ask_proposer(contest: Contest, need: ForEdit | ForAdapter) -> Answer | None:
    """None when it can be asked no more. What earlier rounds kept is still tested and proposed."""
    try:
        answer = await contest.work.ask(need)
    except OverBudget:
        contest.out_of_budget = True
        return None
    if answer.error and not contest.work.report.rounds:
        raise CortadError(answer.error)
    if answer.error:
        contest.work.note(answer.error)
    return None if answer.error else answer


def _vet(contest: Contest, edit: Change) -> None:
    if own := [name for name in edit if name.endswith(SUFFIX) or name in (FILE_NAME, adapters.RECORD)]:
        raise OutOfBounds(f"it changes {own[0]}, which is part of the test and not of the app")
    refuse_pasting({name: content_of(contest.stage.folder, name) for name in edit}, edit, contest.cases)


async def _round(contest: Contest, best: Variant, edit: Change, lever: str, summary: str) -> Variant:
    """Gives the better of the two. A kept edit is stored at once, so that a stop loses nothing that was paid for."""
    stage, work = contest.stage, contest.work
    await stage.show(best)
    diff = diff_of({name: content_of(stage.folder, name) for name in edit}, edit)
    rival = Variant(best.change | edit, best.adapter)
    outcome: Decision | CortadError
    try:
        outcome = await contest.challenge(best, rival, contest.terms)
    except (InvalidEdit, OverBudget) as error:
        outcome = error
    contest.record(lever, summary, diff, outcome, rival)
    if not isinstance(outcome, Decision) or not outcome.kept:
        return best
    summaries = (each.summary for each in work.report.rounds if each.verdict == "kept")
    work.store.propose("; ".join(summaries), stage.original, rival.change, is_patch=work.order.kind == "try")
    return rival


async def _conclude(contest: Contest, best: Variant, why_nothing: str) -> None:
    if best is contest.stage.base:
        contest.end_with_nothing(why_nothing)
        return
    await contest.final_test(contest.stage.base, best)
    kept = sum(each.verdict == "kept" for each in contest.work.report.rounds)
    contest.work.end("proposed", f"Kept {counted(kept, 'edit')}, as a proposal for you to review.")


def _as_suggested(edits: Sequence[Replacement]) -> str:
    """From the proposer's own words alone, since it may name a file that the site must not be shown."""
    return "".join(
        diff_of({each.path: f"{each.old}\n".encode()}, {each.path: f"{each.new}\n".encode()}) for each in edits
    )
