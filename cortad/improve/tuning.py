"""`--tune`: trains an adapter on minibatches of train cases. It deploys nothing."""

from dataclasses import replace

from cortad.errors import CortadError
from cortad.improve import adapters, briefs
from cortad.improve.acceptance import Decision
from cortad.improve.asks import ForAdapter
from cortad.improve.cases import Case
from cortad.improve.climbing import ask_proposer
from cortad.improve.contest import Contest
from cortad.improve.errors import InvalidEdit, Refused
from cortad.improve.pasting import refuse_pasting
from cortad.improve.records import Adapter
from cortad.improve.rollouts import played, score_of
from cortad.improve.stage import Variant
from cortad.improve.work import Work
from cortad.llm.errors import OverBudget


async def require_unlocked(work: Work) -> None:
    if reason := (await work.line.publish()).tuning_lock:
        raise Refused("tuning_locked", reason)


async def tune(contest: Contest) -> None:
    stage, work = contest.stage, contest.work
    current = adapters.deployed(stage.folder)
    if work.order.algorithm == "compress" and current is None:
        raise CortadError("`compress` shortens the deployed adapter, and none is deployed.")
    bare = Variant(adapters.removing(stage.folder)) if current else stage.base
    await contest.baseline(stage.base)
    await require_unlocked(work)

    pool: dict[Variant, Adapter | None] = {stage.base: current}
    for number in contest.rounds():
        if not await _round(contest, pool, _parent(contest, pool, number), number):
            break
    best = _best(contest, pool)
    if best is stage.base or (adapter := pool[best]) is None:
        contest.end_with_nothing("No version was kept.")
        return
    work.store.keep(best=adapter.version)
    await contest.final_test(bare, best)
    name = adapter.version
    work.end(
        "tuned", f"{name} is the best. See `cortad adapter diff deployed {name}`, then `cortad adapter deploy {name}`."
    )


async def _round(contest: Contest, pool: dict[Variant, Adapter | None], parent: Variant, number: int) -> bool:
    """Whether another round may follow."""
    stage, work = contest.stage, contest.work
    batch, shorten = briefs.minibatch(contest.cases, parent, number), work.order.algorithm == "compress"
    if not shorten and not contest.fails_in_train(parent):
        return False
    read, old = await stage.show(stage.base), adapter.text if (adapter := pool[parent]) else ""
    prompt = adapters.own_prompt(read)[: briefs.MAX_SOURCE]
    examples, earlier = briefs.examples(batch, parent, contest.cases), briefs.attempts(work.report.rounds)
    need = ForAdapter(prompt=prompt, adapter=old, shorten=shorten, examples=examples, earlier=earlier)
    if (answer := await ask_proposer(contest, need)) is None:
        return False

    rival, version = None, ""
    outcome: Decision | CortadError
    try:
        new = adapters.adapter_of(work.store.next_version(), answer.adapter)
        if new.text == old or (shorten and len(new.text) >= len(old)):
            raise InvalidEdit("it is no shorter" if shorten else "it changes nothing")
        refuse_pasting({"": f"{prompt}\n{old}".encode()}, {"": new.text.encode()}, contest.cases)
        rival = Variant(adapters.deploying(stage.folder, read, new), new.digest)
        outcome = await _judge(contest, pool, parent, rival, batch)
        if outcome.kept:
            pool[rival], version = new, new.version
            work.store.keep(versions=[*work.store.kept.versions, new])
    except (InvalidEdit, OverBudget) as error:
        outcome = error
    contest.record("adapter", answer.summary, adapters.text_diff(old, answer.adapter), outcome, rival, version)
    return True


async def _judge(
    contest: Contest, pool: dict[Variant, Adapter | None], parent: Variant, rival: Variant, batch: list[Case]
) -> Decision:
    """Each algorithm is its own terms. None lets a pinned case regress."""
    terms = contest.terms
    match contest.work.order.algorithm:
        case "gate":
            terms = replace(terms, gain=contest.ids("val") or terms.gain, hold={"train": contest.ids("train")})
        case "continual":
            terms = replace(terms, guarded=terms.gain)
        case "compress":
            terms = replace(terms, gain=(), hold={**terms.hold, "train": contest.ids("train")})
        case "pareto":
            await played(contest.stage, rival, contest.judged)
            if any(_passes(contest, rival) <= _passes(contest, other) for other in pool):
                return Decision(False, "another version passes every case that it does")
            terms = replace(terms, gain=_passes(contest, rival) - _passes(contest, parent), hold={})
            return await contest.challenge(parent, rival, terms)
    decision = await contest.challenge(parent, rival, terms, first=batch)
    if decision.kept and not terms.gain and _tokens(contest, rival) >= _tokens(contest, parent) > 0:
        return Decision(False, "it saved no tokens")
    return decision


def _parent(contest: Contest, pool: dict[Variant, Adapter | None], number: int) -> Variant:
    """`pareto` takes the versions on its frontier in turn."""
    if contest.work.order.algorithm != "pareto":
        return _best(contest, pool)
    frontier = [one for one in pool if not any(_passes(contest, one) < _passes(contest, other) for other in pool)]
    return frontier[number % len(frontier)]


def _best(contest: Contest, pool: dict[Variant, Adapter | None]) -> Variant:
    """Each kept version beat the one before it, except under `pareto`, where it need only win somewhere."""
    if contest.work.order.algorithm != "pareto":
        return list(pool)[-1]
    validation = set(contest.ids("val"))
    return max(pool, key=lambda each: (len(_passes(contest, each) & validation), len(_passes(contest, each))))


def _passes(contest: Contest, variant: Variant) -> set[str]:
    return {id for id, result in contest.results(variant).items() if result == "passed"}


def _tokens(contest: Contest, variant: Variant) -> int:
    return score_of([variant.latest[case.id] for case in contest.judged]).tokens
