"""The jobs that write to the user's files. Each leaves a receipt."""

import asyncio
import re
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from cortad.connector.source import read_source
from cortad.errors import CortadError
from cortad.improve import adapters
from cortad.improve.asks import ForContradictions
from cortad.improve.contradictions import contradictions
from cortad.improve.errors import InvalidEdit, Refused
from cortad.improve.files import Change, content_of, own_files, text_of
from cortad.improve.proof import has_syntax_error
from cortad.improve.receipts import Check, Receipt, changed_files
from cortad.improve.records import Adapter
from cortad.improve.work import Work
from cortad.program.syntax import GRAMMARS
from cortad.wording import counted, listed


async def apply(work: Work) -> None:
    proposal = work.store.kept.proposal
    if proposal is None or work.order.target not in ("", proposal.id):
        raise CortadError("No proposal is waiting, or not the one that you read. See `cortad improve --status`.")
    if changed := changed_files(work.folder, proposal.before):
        why = f"{listed(changed)} changed after the proposal was tested, so nothing was written. Propose or try again."
        raise Refused("proposal_stale", why)
    await _write(work, proposal.summary, proposal.change, then=lambda: work.store.keep(proposal=None))


async def discard(work: Work) -> None:
    kept = work.store.kept
    if kept.proposal is None and not kept.best:
        raise CortadError("Nothing is waiting for review.")
    if kept.proposal:
        work.store.keep(proposal=None)
    else:
        work.store.keep(best="")
    work.end("done", "The proposal is discarded." if kept.proposal else f"{kept.best} no longer waits for review.")


async def revert(work: Work) -> None:
    receipt = work.store.writes.history.to_revert(work.order.target)
    change = {file.path: file.content for file in receipt.files}
    await _write(work, f"Revert {receipt.id}: {receipt.summary}", change, undoing=receipt)


async def deploy(work: Work) -> None:
    adapter, current = chosen_adapter(work), adapters.deployed(work.folder)
    if current and current.digest == adapter.digest:
        raise CortadError(f"{adapter.version} is already deployed.")
    try:
        change = adapters.deploying(work.folder, await asyncio.to_thread(read_source, work.folder), adapter)
    except InvalidEdit as error:
        raise Refused("deploy_invalid", f"Nothing was written, since {error}.") from None
    await _write(work, f"Deploy adapter {adapter.version}", change, then=lambda: work.store.keep(best=""))


async def remove(work: Work) -> None:
    await _write(work, "Remove the adapter", adapters.removing(work.folder))


async def merge(work: Work) -> None:
    if (adapter := adapters.deployed(work.folder)) is None:
        raise CortadError("No adapter is deployed.")
    prompt = adapters.own_prompt(await asyncio.to_thread(read_source, work.folder))
    answer = await work.ask(ForContradictions(prompt=prompt, adapter=adapter.text))
    found = list(dict.fromkeys(contradictions(prompt, adapter.text) + answer.contradictions))
    work.update(contradictions=found)
    if answer.no_model:
        work.note("With no model, only contradictions in nearly the same words are found.")
    if not work.order.force and (found or (answer.error and not answer.no_model)):
        cause = f"The adapter has {counted(len(found), 'contradiction')} with the prompt." if found else answer.error
        raise Refused("merge_conflict", f"{cause} Nothing was written. To merge it as it is, add --force.")
    await _write(work, f"Merge adapter {adapter.version} into the prompt", adapters.merging(work.folder))


def chosen_adapter(work: Work) -> Adapter:
    """A stored version, or the text of the user's own file, which comes as the order's patch."""
    if work.order.patch and work.local:
        return adapters.adapter_of(work.order.target, work.order.patch)
    return work.store.version(work.order.target)


def soundness(folder: Path, change: Change) -> Check:
    """Checks, once the change is written, that it has left an app that can be read and run."""
    broken = {name for name in change if has_syntax_error(name, text_of(content_of(folder, name)))}
    before = read_source(folder)

    def check() -> str:
        for name, content in change.items():
            if content is None and (user := _importer(folder, name)):
                return f"It would remove {name}, which {user} still imports."
            if content is not None and name not in broken and has_syntax_error(name, text_of(content)):
                return f"It would leave a syntax error in {name}."
        try:
            after = read_source(folder)
        except CortadError as error:
            return str(error)
        return "It would leave the app with no endpoint." if before.endpoints and not after.endpoints else ""

    return check


def _importer(folder: Path, name: str) -> str:
    module = PurePosixPath(name)
    if module.suffix not in GRAMMARS:
        return ""
    code = [path for path in sorted(own_files(folder)) if PurePosixPath(path).suffix in GRAMMARS]
    if any(PurePosixPath(path).stem == module.stem for path in code):
        return ""
    stem, parts = re.escape(module.stem), module.with_suffix("").parts
    dotted = "|".join(re.escape(".".join(parts[start:])) for start in range(len(parts)))
    imports = re.compile(
        rf"^[ \t]*(?:from|import) \.*(?:{dotted})\b"
        if module.suffix == ".py"
        else rf"""["'](?:\.|[@~](?=/))[^"'\n]*/{stem}(?:\.\w+)?["']""",
        re.MULTILINE,
    )
    return next((path for path in code if imports.search(text_of(content_of(folder, path)))), "")


async def _write(
    work: Work, summary: str, change: Change, *, undoing: Receipt | None = None, then: Callable[[], None] = lambda: None
) -> None:
    def write() -> None:
        receipt = work.store.writes.write(work.order.kind, summary, change, soundness(work.folder, change), undoing)
        then()
        undo = "" if undoing else f" To undo it: `cortad improve --revert --id {receipt.id}`."
        work.end("done", f"Wrote {listed(list(change))}, with receipt {receipt.id}.{undo}")

    writing = asyncio.ensure_future(asyncio.to_thread(write))
    try:
        await asyncio.shield(writing)
    except asyncio.CancelledError:
        # A stop waits for the write, or the folder's lock would be let go in the middle of it.
        await asyncio.wait([writing])
        raise
