"""Times each page of the Lab, and each tool that reads, on a project that holds a million readings.

    uv run python -m benchmarks.lab_pages [--runs 10] [--readings 1000000]

Real runs of an app with 60 rules are played in this process, on a database of its own. Their trials are then copied
until they hold that many readings. With `--runs 1`, all are in the one run that the pages show.
"""

import argparse
from datetime import UTC, datetime, timedelta
from functools import partial
from math import ceil
from statistics import median
from time import perf_counter, process_time
from timeit import repeat
from typing import get_args

from benchmarks.in_process import site_owner

REPEATS = 5


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--readings", type=int, default=1_000_000)
    arguments = parser.parse_args()
    with site_owner("lab_pages") as person:
        fill(person, arguments.runs, arguments.readings)
        report(person)
        report_tools(person)


def fill(person, runs, readings):
    from runs.models import Trial
    from tests.support.runs import RULES, Bench, read_of

    bench = Bench(person, read=read_of([*RULES, *(f'Never say "word{number}".' for number in range(56))]))
    for _ in range(runs):
        bench.run(25)
    trials = list(Trial.objects.all())
    played = sum(trial.reading_count for trial in trials)
    copies = ceil(readings / played)
    for _ in range(copies - 1):
        for trial in trials:
            trial.pk = None
        Trial.objects.bulk_create(trials)
    person.project.connectors.update(seen_at=datetime.now(UTC) + timedelta(days=1))
    print(f"Runs: {runs}. Trials: {len(trials) * copies:,}. Readings: {played * copies:,}.")


def report(person):
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    from tests.support.lab import crawl, lab_url, page_kind

    browser, home = person.browser, lab_url(person, "lab")
    pages = {}
    for url, _ in crawl(browser, home, within=home):
        name, _, *section = page_kind(url)
        if name.startswith("lab"):
            pages.setdefault(" ".join([name, *section]), url)
    print(f"{'page':<24}{'queries':>8}{'ms':>8}{'CPU ms':>8}")
    for name, url in sorted(pages.items()):
        with CaptureQueriesContext(connection) as queries:
            browser.get(url)
        count = len(queries)
        wall, cpu = map(median, zip(*(timed(browser, url) for _ in range(REPEATS)), strict=True))
        print(f"{name:<24}{count:>8}{1000 * wall:>8.0f}{1000 * cpu:>8.0f}")
    runs = list(person.project.runs.order_by("created_at"))
    wall, cpu = timed(browser, f"{pages['lab-compare'].partition('?')[0]}?before={runs[-1].pk}&after={runs[0].pk}")
    print(f"{'lab-compare, first time':<32}{1000 * wall:>8.0f}{1000 * cpu:>8.0f}")


def report_tools(person):
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    from cortad.schema.tools import TOOLS, Section

    calls = [(name, {}) for name, tool in TOOLS.items() if not tool.writes]
    for name, arguments in [*calls, *(("status", {"show": section}) for section in get_args(Section))]:
        call = partial(person.api.post, f"/api/v1/tools/{name}", arguments, format="json")
        with CaptureQueriesContext(connection) as queries:
            assert call().status_code == 200
        count = len(queries)
        wall = median(repeat(call, number=1, repeat=REPEATS))
        print(f"{' '.join(['tool', name, *arguments.values()]):<24}{count:>8}{1000 * wall:>8.0f}")


def timed(browser, url):
    wall, cpu = perf_counter(), process_time()
    browser.get(url)
    return perf_counter() - wall, process_time() - cpu


if __name__ == "__main__":
    main()
