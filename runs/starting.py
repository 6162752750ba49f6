"""Starts runs and verifies. Each is charged in the transaction that creates it."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from accounts.plans import Meter
from accounts.quotas import charge, require
from cortad.stats import ROUNDS
from runs.errors import NotConnected
from runs.locks import connector_locked
from runs.models import Connector, Run, Sighting
from runs.scope import Scope
from runs.verifying import fewest_before


def run_start(*, scope: Scope, trials: int | None = None, baseline: Run | None = None) -> Run:
    """A call that is repeated while its run is under way gets that run, and is not charged again."""
    with _connected(scope, Meter.RUNS, 1) as connector:
        alike = connector.runs.active().filter(target=None, stop=None, baseline=baseline)
        if under_way := (alike.filter(size=trials) if trials else alike).first():
            return under_way
        run = Run.objects.create(
            project=scope.project, connector=connector, branch=scope.branch, size=trials, baseline=baseline
        )
        charge(team=scope.project.team, meter=Meter.RUNS, amount=1, key=charge_key(run, 0))
        connector.wake()
    return run


def verify_start(*, scope: Scope, target: Sighting) -> Run:
    """The verify asks the questions of the finding's run, whatever the source now says."""
    with _connected(scope, Meter.VERIFY_TRIALS, _round_size(1)) as connector:
        if under_way := connector.runs.active().filter(target=target, stop=None).first():
            return under_way
        run = Run.objects.create(
            project=scope.project,
            connector=connector,
            branch=scope.branch,
            stage=Run.Stage.REPLAY if fewest_before(target) >= ROUNDS[0] else Run.Stage.SETTLE,
            target=target,
            questions=target.run.questions,
            attempt=target.verifies.filter(round__gt=0).count() + 1,
        )
        round_charge(run, 1)
        connector.wake()
    return run


def round_charge(run: Run, round: int) -> None:
    charge(team=run.project.team, meter=Meter.VERIFY_TRIALS, amount=_round_size(round), key=charge_key(run, round))


def charge_key(run: Run, round: int) -> str:
    return f"run:{run.pk}:{round}"


def _round_size(round: int) -> int:
    return 2 * ROUNDS[round - 1]


@contextmanager
def _connected(scope: Scope, meter: Meter, amount: int) -> Iterator[Connector]:
    """The caller's connector, locked so that it cannot leave meanwhile.

    With none, a plan that is spent refuses first: connecting would be in vain.
    """
    if scope.connector:
        with connector_locked(scope.connector.pk) as connector:
            if connector.live:
                yield connector
                return
    if not (scope.connector and scope.connector.runs.active().filter(stop=None).exists()):
        with transaction.atomic():
            require(team=scope.project.team, meter=meter, amount=amount)
    raise NotConnected("Your app is not connected. Run `cortad connect` in its folder, then call again.")
