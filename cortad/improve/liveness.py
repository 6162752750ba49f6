"""Makes sure that a copy runs its edit. It may not: it may run a built bundle, or the user's own folder."""

from collections.abc import Sequence

from cortad.app import AppFault
from cortad.improve.cases import Case
from cortad.improve.errors import InvalidEdit
from cortad.improve.sent import is_seen
from cortad.improve.stage import Stage, Variant
from cortad.improve.words import spaced

QUESTION = "Does the start command run a build, or code from outside the folder?"


async def require_live(stage: Stage, holder: Variant, rival: Variant, cases: Sequence[Case]) -> None:
    """Both have played the cases. Raises InvalidEdit unless what sets the rival apart is shown to be in use."""
    old = stage.original | holder.change
    edit = {name: new for name, new in (stage.original | rival.change).items() if new != old[name]}
    if is_seen(old, edit, holder.sent, rival.sent):
        return
    if rival.sent.texts and _prompts(holder) != _prompts(rival):
        raise InvalidEdit(f"it was not seen to be live: no model call carried its words. {QUESTION}")
    # The tap cannot show an edit of plain code, or any edit of an app that bypasses it.
    without = Variant(rival.change | dict.fromkeys(edit), read=rival.read)
    answered = [case for case in cases if len(rival.latest[case.id].turns) == len(case.turns)]
    moved = [case for case in answered if rival.latest[case.id].result != holder.latest[case.id].result]
    if not await _breaks(stage, without, (moved or answered)[:1]):
        raise InvalidEdit(f"it was not seen to be live: the copy answers as well without the edited files. {QUESTION}")


def _prompts(variant: Variant) -> set[str]:
    return {spaced(prompt.text) for prompt in variant.read.prompts} if variant.read else set()


async def _breaks(stage: Stage, variant: Variant, cases: Sequence[Case]) -> bool:
    try:
        await stage.start(variant)
    except AppFault:
        return True
    faults = [(await stage.converse(case)).fault for case in cases]
    if stage.work.budget.refusal:
        raise stage.work.budget.refusal
    return any(faults)
