"""The steps that proposing, trying and tuning share: a baseline, rounds of one edit each, and the held-out test."""

from collections.abc import Iterator, Sequence
from typing import Literal

from cortad.app import AppFault
from cortad.errors import CortadError
from cortad.improve.acceptance import Decision, Results, Terms, decide
from cortad.improve.cases import Case, Split, of_split
from cortad.improve.errors import InvalidEdit, OutOfBounds
from cortad.improve.liveness import require_live
from cortad.improve.records import FinalTest, Result, Round, State, Trace
from cortad.improve.rollouts import played, roll_out, score_of
from cortad.improve.stage import Stage, Variant
from cortad.llm.errors import OverBudget
from cortad.masking import mask_secrets
from cortad.wording import one_line

TEST_TIMES = 2
MAX_SUMMARY = 300


class Contest:
    def __init__(self, stage: Stage, cases: Sequence[Case]) -> None:
        self.stage, self.work, self.cases = stage, stage.work, cases
        self.judged = of_split(cases, "train", "val")
        """What an edit is kept or rejected on. The test split is not among them."""
        self.out_of_budget = False
        self._rollout_cost = 0

    def ids(self, *splits: Split) -> list[str]:
        return [case.id for case in of_split(self.cases, *splits)]

    @property
    def terms(self) -> Terms:
        return Terms(gain=self.ids("train", "val"), hold={"validation": self.ids("val")}, pinned=self.ids("pinned"))

    async def baseline(self, variant: Variant) -> None:
        if not self.judged:
            raise CortadError('Every case is in the test split. Add more, or give some `"split": "train"`.')
        self.work.update(message="Playing the baseline.")
        traces = await played(self.stage, variant, self.judged)
        errors = [trace for trace in traces if trace.result == "error"]
        if len(errors) == len(traces):
            raise CortadError(f"No case could be decided. {errors[0].case}: {errors[0].misses[0].why}")
        if errors:
            self.work.note(f"{len(errors):,} of the cases ended in an error, and count neither way. See `cortad eval`.")
        if not self.ids("val"):
            self.work.note("No case is in validation, so nothing checks that an edit holds beyond the train cases.")
        self._rollout_cost = self.work.budget.spent * len(traces) // len(variant.latest)
        self.work.update(baseline=score_of(traces))

    def rounds(self) -> Iterator[int]:
        """A round begins only if what is left would pay for a rollout like the baseline."""
        for number in range(1, self.work.order.rounds + 1):
            self.out_of_budget |= not self.work.budget.covers(self._rollout_cost)
            if self.out_of_budget:
                return
            self.work.update(message=f"Round {number}.")
            yield number

    def fails_in_train(self, variant: Variant) -> bool:
        """Raises where that is not known before the first round, as when the app died while the failing ones played."""
        traces = {variant.latest[id].result: variant.latest[id] for id in self.ids("train")}
        if "failed" not in traces and (error := traces.get("error")) and not self.work.report.rounds:
            raise CortadError(f"No train case fails, but {error.case} was not decided: {error.misses[0].why}")
        return "failed" in traces

    async def challenge(self, holder: Variant, rival: Variant, terms: Terms, first: Sequence[Case] = ()) -> Decision:
        """Raises InvalidEdit if the rival does not run. It is dropped early if it does worse on the `first` cases."""
        try:
            new = score_of(await played(self.stage, rival, first))
            if new.passed < score_of(await played(self.stage, holder, first)).passed:
                return Decision(False, "it did worse on the train cases that it was written for")
            await played(self.stage, rival, self.judged)
        except AppFault as error:
            raise InvalidEdit(f"the app does not start with it. {error.fault.cause}") from None
        await require_live(self.stage, holder, rival, self.judged)
        if reason := self._unproven(holder, rival):
            return Decision(False, reason)

        async def replay(ids: Sequence[str], times: int) -> tuple[Results, Results]:
            cases = [case for case in self.judged if case.id in ids]
            before, after = map(_by_case, await self._both(holder, rival, cases, times))
            return before, after

        return await decide(self.results(holder), self.results(rival), terms, replay)

    def results(self, variant: Variant) -> dict[str, Result]:
        return {case.id: variant.latest[case.id].result for case in self.judged}

    def record(
        self,
        lever: str,
        summary: str,
        diff: str,
        outcome: Decision | CortadError,
        rival: Variant | None,
        version: str = "",
    ) -> None:
        verdict: Literal["kept", "rejected", "invalid", "suggestion"]
        if isinstance(outcome, Decision):
            verdict, reason = "kept" if outcome.kept else "rejected", outcome.reason
        elif isinstance(outcome, OverBudget):
            verdict, reason, self.out_of_budget = "rejected", "the budget ran out before it was decided", True
        else:
            verdict, reason = "suggestion" if isinstance(outcome, OutOfBounds) else "invalid", str(outcome)
        counts = rival and isinstance(outcome, Decision) and all(case.id in rival.latest for case in self.judged)
        rounds = self.work.report.rounds
        played_round = Round(
            number=len(rounds) + 1,
            lever=lever,
            summary=one_line(summary)[:MAX_SUMMARY],
            verdict=verdict,
            reason=one_line(reason),
            diff=mask_secrets(diff),
            score=score_of([rival.latest[case.id] for case in self.judged]) if rival and counts else None,
            version=version,
        )
        self.work.update(rounds=[*rounds, played_round])

    async def final_test(self, before: Variant, after: Variant) -> None:
        """It is only reported. Were it to decide anything, it would no longer be held out."""
        cases = of_split(self.cases, "test")
        skipped = "the budget would not cover it" if cases else "no case is in the test split"
        if cases and self.work.budget.covers(2 * TEST_TIMES * len(cases) * self._rollout_cost // len(self.judged)):
            self.work.update(message="Playing the held-out test.")
            try:
                old, new = map(score_of, await self._both(before, after, cases, TEST_TIMES))
            except OverBudget:
                pass
            else:
                self.work.update(test=FinalTest(before=old, after=new))
                return
        self.work.update(test_skipped=True)
        self.work.note(f"test_skipped: {skipped}.")

    def end_with_nothing(self, why: str = "No edit was kept.") -> None:
        state: State = "budget" if self.out_of_budget else "no_change"
        self.work.end(state, "The budget ran out before an edit was kept." if self.out_of_budget else why)

    async def _both(self, one: Variant, other: Variant, cases: Sequence[Case], times: int) -> list[list[Trace]]:
        """The one that is up plays first, which spares a restart."""
        order = sorted((one, other), key=lambda each: each is not self.stage.shown)
        traces = {each: await roll_out(self.stage, each, cases, times) for each in order}
        return [traces[one], traces[other]]

    def _unproven(self, holder: Variant, rival: Variant) -> str:
        """An error without the edit leaves no result to compare with, but its other gates may still have fallen."""
        for case in of_split(self.cases, "val"):
            old, new = holder.latest[case.id], rival.latest[case.id]
            if old.result != "error" or new.result == "passed":
                continue
            if new.result == "failed" and len(old.turns) == len(case.turns):
                return f"the {'pinned' if case.pinned else 'validation'} case {case.id} regressed"
            if case.pinned:
                return f"the pinned case {case.id} ends in an error, so it cannot be shown to hold"
        return ""


def _by_case(traces: Sequence[Trace]) -> Results:
    results: dict[str, list[Result]] = {}
    for trace in traces:
        results.setdefault(trace.case, []).append(trace.result)
    return results
