"""Prometheus metrics. Requests are this web process's own; the rest is read from the database, for the whole site."""

from collections import Counter as Tally
from collections.abc import Iterator, Mapping
from datetime import timedelta

from django.db import DatabaseError
from django.db.models import Count, Min
from django.utils import timezone
from django_q.models import Failure, OrmQ
from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from accounts.spending import site_spending
from field.models import Conversation, Stream
from runs.models import CONNECTOR_SILENCE, Connector, Run

RECENT = timedelta(hours=1)

REGISTRY = CollectorRegistry()
REQUESTS = Counter("cortad_requests", "Requests answered.", ["route", "status"], registry=REGISTRY)
SECONDS = Histogram(
    "cortad_request_seconds",
    "Time to answer, without the time that a long poll is held.",
    ["route"],
    buckets=(0.01, 0.05, 0.2, 1, 5),
    registry=REGISTRY,
)


def count_request(route: str, status: int, seconds: float) -> None:
    REQUESTS.labels(route, status).inc()
    SECONDS.labels(route).observe(seconds)


class SiteCollector(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            gauges = [*_queue(), *_work()]
        except DatabaseError:
            gauges = []
        yield GaugeMetricFamily("cortad_database_up", "Whether the database answered.", bool(gauges))
        yield from gauges


def _queue() -> Iterator[GaugeMetricFamily]:
    now = timezone.now()
    waiting = OrmQ.objects.filter(lock__lte=now).aggregate(count=Count("pk"), since=Min("lock", default=now))
    states = {"waiting": waiting["count"], "running": OrmQ.objects.filter(lock__gt=now).count()}
    yield _by("state", "cortad_tasks", "Tasks in the queue.", states)
    wait = (now - waiting["since"]).total_seconds()
    yield GaugeMetricFamily("cortad_task_wait_seconds", "How long the oldest waiting task has waited.", wait)
    failed = Tally(Failure.objects.filter(stopped__gt=now - RECENT).values_list("func", flat=True))
    yield _by("task", "cortad_recent_task_failures", "Tasks that failed in the last hour.", failed)


def _work() -> Iterator[GaugeMetricFamily]:
    now = timezone.now()
    phases = Tally(Run.objects.active().values_list("phase", flat=True))
    yield _by("phase", "cortad_runs", "Runs and verifies under way.", phases)
    stops = Run.objects.filter(stop__isnull=False, updated_at__gt=now - RECENT).values_list("stop", flat=True)
    sides = Tally[str](stop.side for stop in stops if stop)
    yield _by("side", "cortad_recent_run_stops", "Runs cut short in the last hour, by the side at fault.", sides)
    live = Connector.objects.filter(session__isnull=False, seen_at__gt=now - CONNECTOR_SILENCE).count()
    yield GaugeMetricFamily("cortad_connectors", "Connectors that are calling in.", live)
    # By stream, so that the index is used.
    states = (Conversation.State.NEW, Conversation.State.DUE)
    unread = Conversation.objects.filter(stream__in=Stream.objects.all(), state__in=states).count()
    yield GaugeMetricFamily("cortad_unread_conversations", "Production conversations waiting to be read.", unread)
    yield GaugeMetricFamily("cortad_month_tokens", "Weighted tokens on the operator's key.", site_spending())


def _by(label: str, name: str, help: str, values: Mapping[str, int]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(name, help, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


ProcessCollector(registry=REGISTRY)
REGISTRY.register(SiteCollector())
