"""More than one machine: real `serve --only` commands on a PostgreSQL of their own, with a scripted judge.

python -m benchmarks.machines [same] [throughput] [flood] [costs]

The connectors are played from this process, so that the site's own work is what is measured.
"""

import argparse
import os
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from random import Random
from statistics import median

import django
import psutil
import psycopg

from tests.support.installation import Installation, Postgres, cpu_seconds
from tests.support.model_server import Answer, ModelServer, scripted_judge
from tests.support.site import until

WORKERS = 2
"""In a cluster, beside its spare."""
TEAMS = 8


class Judge:
    """Finds the rule about delays broken wherever the user wrote a question mark."""

    def __init__(self, seconds):
        self.seconds = seconds
        self._answer = scripted_judge(lambda question, turns: "broke" if "?" in turns[-1].user else "held")

    def __call__(self, request):
        answer = self._answer(request)
        return answer if isinstance(answer, Answer) else Answer(answer, delay=self.seconds)


class Team:
    def __init__(self, site):
        from accounts.models import User
        from accounts.plans import UNMETERED
        from accounts.services import ingest_key_create, starter_create, token_create

        user = User.objects.create_user(f"{User.objects.count()}@example.com")
        whose = {"project": starter_create(owner=user, plan=UNMETERED), "user": user, "name": "Benchmark"}
        self.site, self._token, self._key = site, token_create(**whose)[1], ingest_key_create(**whose)[1]
        self.bench, self.sent, self._random = self.connect("folder"), 0, Random(1)

    def connect(self, workspace):
        from tests.support.remote import RemoteBench

        bench = RemoteBench(partial(self.site.call, secret=self._token), workspace=workspace)
        bench.report()
        return bench

    def send(self, conversations):
        from benchmarks.production import chat

        ids = range(self.sent, self.sent + conversations)
        posted = [{"id": str(id), "messages": chat(self._random, 2)} for id in ids]
        self.site.call("field/conversations", {"conversations": posted}, self._key)
        self.sent += conversations

    def field_once_read(self):
        def figures():
            time.sleep(1)
            data = self.bench.tool("field")["data"]
            return data["read"] >= self.sent and data

        return until(figures, 900)


@contextmanager
def installed(database, judge_seconds, *, webs=1, clusters=1):
    from django.core.management import call_command
    from django.db import connection

    with (
        tempfile.TemporaryDirectory() as folder,
        ModelServer(Judge(judge_seconds)) as model,
        Installation(folder, database.url, CORTAD_WORKERS=str(WORKERS), **model.env()) as site,
    ):
        for _ in range(webs):
            site.add_web()
        for _ in range(clusters):
            site.add_cluster()
        site.model = model
        yield site
    call_command("flush", interactive=False)
    connection.close()


def same(database):
    from tests.support.runs import obedient

    def results(size):
        with installed(database, 0, webs=size, clusters=size) as site:
            team = Team(site)
            run = team.bench.finish("run", trials=200)
            findings = team.bench.tool("findings")["data"]["findings"]
            team.bench.edit(obedient)
            verify = team.bench.finish("verify", id=next(each["id"] for each in findings if each["line"] == 3))
            for _ in range(5):
                team.send(60)
            field = team.field_once_read()
        return {
            "run": [run[name] for name in ("played", "readings", "score")],
            "findings": [(each["line"], each["broke"], each["readings"]) for each in findings],
            "verify": [verify[name] for name in ("played", "readings", "verdict")],
            "field": sorted((rule["name"], rule["held"], rule["broke"]) for rule in field["rules"]),
        }

    one, two = results(1), results(2)
    print(f"same: two webs and two clusters give {'the same as' if one == two else 'OTHER RESULTS THAN'} one of each")
    print(f"  {one}" if one == two else f"  {one}\n  {two}")


def throughput(database):
    """The queue stays full throughout, and what is counted is the judge's calls over a stretch in the middle."""
    with installed(database, 4) as site:
        teams = [Team(site) for _ in range(TEAMS)]
        with busy(partial(play, team.bench, trials=400) for team in teams):
            rates = [judged_a_second(site)]
            site.add_cluster()
            rates.append(judged_a_second(site))
    one, two = rates
    print(f"throughput: with a judge of 4 s, one cluster judges {one:.1f} replies a second and two judge {two:.1f}")
    print(f"  which is {two / one:.2f} times as many")


def judged_a_second(site, seconds=40):
    time.sleep(seconds / 2)
    before = len(site.model.requests)
    time.sleep(seconds)
    return (len(site.model.requests) - before) / seconds


def play(bench, stop, trials):
    while not stop.is_set():
        id = bench.tool("run", trials=trials)["data"]["id"]
        while not stop.is_set() and bench.tool("run_status", id=id, wait=0)["data"]["state"] != "finished":
            bench.step(wait=5)


@contextmanager
def busy(jobs):
    stop = threading.Event()
    with ThreadPoolExecutor(32) as threads:
        working = [threads.submit(job, stop) for job in jobs]
        try:
            yield
        finally:
            stop.set()
    for each in working:
        each.result()


def flood(database):
    def timed_runs(bench):
        seconds = []
        for _ in range(3):
            began = time.monotonic()
            assert bench.finish("run", trials=20)["score"]
            seconds.append(time.monotonic() - began)
        return median(seconds)

    def ingest(stop):
        while not stop.wait(0.25):
            noisy.send(100)

    with installed(database, 1) as site:
        quiet, noisy = Team(site), Team(site)
        usual = timed_runs(quiet.bench)
        with busy([ingest, *(partial(play, noisy.connect(f"ci-{at}"), trials=2000) for at in range(TEAMS))]):
            until(lambda: waiting_tasks(database) > 50, 300)
            flooded, waiting = timed_runs(quiet.bench), waiting_tasks(database)
    print(f"flood: a run takes {usual:.1f} s alone, and {flooded:.1f} s ({flooded / usual:.2f} times) beside a team")
    print(f"  with {TEAMS} runs of 2,000 trials, {noisy.sent:,} conversations sent and {waiting} tasks waiting")


def waiting_tasks(database):
    time.sleep(0.5)
    return ask(database, 'SELECT count(*) FROM django_q_ormq WHERE "lock" < now()')


def ask(database, question):
    with psycopg.connect(database.url) as connection:
        return connection.execute(question).fetchone()[0]


def costs(database):
    """CPU time, which other work on the machine disturbs far less than it does wall time."""
    with installed(database, 0) as site:
        team = Team(site)
        measure = partial(print_cost, site, database)
        team.bench.finish("run", trials=20)
        team.send(100)
        team.field_once_read()
        measure("a second with nothing to do", lambda: time.sleep(10) or 10)
        measure("a waiting connector's poll", lambda: len([team.bench.step(wait=0) for _ in range(200)]))
        measure("a trial", lambda: team.bench.finish("run", trials=500)["played"])
        for batch, requests in ((100, 10), (1, 200)):
            measure(f"a conversation of two replies, sent {batch} at a time", partial(stream, team, batch, requests))
        tables = "SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relkind = 'r' AND relname LIKE ANY (%s)"
        size = ask(database, tables % "ARRAY['field_conversation', 'field_break', 'accounts_modelspend']")
        print(f"  a conversation takes {size / team.sent:,.0f} bytes")
    print_hold_cost()


def stream(team, batch, requests):
    for _ in range(requests):
        team.send(batch)
    team.field_once_read()
    return batch * requests


def print_cost(site, database, name, work):
    def used():
        serves = [psutil.Process(each.pid) for each in (site.webs[0], site.clusters[0])]
        return [*(cpu_seconds(serve.children()) for serve in serves), cpu_seconds(database.processes)]

    before, units = used(), work()
    web, workers, postgres = (1000 * (after - earlier) / units for earlier, after in zip(before, used(), strict=True))
    print(f"costs: {name}: web {web:.2f} ms, workers {workers:.2f} ms, PostgreSQL {postgres:.2f} ms")


def print_hold_cost(entries=20_000):
    """A task that calls the operator's model first sets tokens aside, and the whole site does so one at a time."""
    from accounts.holds import tokens_held
    from accounts.models import UsageEntry, User
    from accounts.plans import Meter
    from accounts.quotas import charge, standing
    from accounts.services import team_create
    from accounts.spending import operator_budgets

    team = team_create(owner=User.objects.create_user("ledger@example.com"), name="Ledger")
    entry = {"team": team, "allowance": standing(team).allowance, "meter": Meter.RUN_TOKENS, "amount": 1}
    for held in (0, entries):
        UsageEntry.objects.bulk_create(UsageEntry(key=str(key), **entry) for key in range(held))
        charge(team=team, meter=Meter.RUNS, amount=0, key=f"totalled:{held}")
        seconds = []
        for _ in range(50):
            began = time.monotonic()
            with tokens_held(team, partial(operator_budgets, meter=Meter.RUN_TOKENS)):
                seconds.append(time.monotonic() - began)
        print(f"costs: setting tokens aside, with {held:,} entries in the team's month: {1000 * min(seconds):.1f} ms")


def main():
    parts = {part.__name__: part for part in (same, throughput, flood, costs)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help="All of them by default.")
    chosen = [parts[name] for name in parser.parse_args().parts or parts]
    with Postgres() as database, tempfile.TemporaryDirectory() as home:
        os.environ.update(CORTAD_DATABASE_URL=database.url, CORTAD_HOME=home)
        os.environ["DJANGO_SETTINGS_MODULE"] = "cortad_site.settings"
        django.setup()
        for part in chosen:
            part(database)


if __name__ == "__main__":
    main()
