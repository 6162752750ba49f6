"""A team's pages, the operator's, the tools that write, export, deletion and backup; and reports and `init`.

Run it on SQLite, since the backup is restored into a new home.
"""

import io
import json
import subprocess
import tempfile
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import get_args
from uuid import uuid4

from benchmarks.growth import Job
from benchmarks.in_process import site_owner

TEAM_PAGES = ("team", "members", "usage", "billing", "model", "audit")
PROJECT_PAGES = ("project", "tokens", "ingest-keys", "connect", "lab", "lab-findings", "lab-runs", "lab-start")
ADMIN_LISTS = ("team", "user", "usageentry", "modelspend", "auditevent")


def jobs(scale, folder):
    with site_owner("pages") as owner:
        bench = with_runs(owner, 20 * scale)
        with_people(owner, 10 * scale)
        with_ledgers(owner, 10_000 * scale)
        yield from pages(owner, scale)
        yield from operating(owner, scale, folder)
        yield from tools(bench, scale)
        yield from reports(bench, 20 * scale)
    yield from init(10 * scale, folder)


def with_runs(owner, count):
    """One real run of about a hundred trials, and copies of it."""
    from runs.models import Run, Sighting, Trial
    from tests.support.runs import Bench

    bench = Bench(owner)
    run = bench.run(50)
    rows = {model: list(model.objects.all()) for model in (Trial, Sighting)}
    for _ in range(count - 1):
        run.pk = uuid4()
        Run.objects.bulk_create([run])
        for model, copies in rows.items():
            for row in copies:
                row.pk, row.run_id = None, run.pk
            model.objects.bulk_create(copies)
    return bench


def with_people(owner, count):
    """Members with a token and a team of their own each, and a project and an ingest key for every fifth."""
    from accounts import services
    from accounts.models import User

    for number in range(count):
        user = User.objects.create_user(f"member{number}@example.com")
        owner.team.memberships.create(user=user)
        services.token_create(project=owner.project, user=user, name="Laptop")
        services.starter_create(owner=user)
        if number % 5 == 0:
            services.project_create(team=owner.team, name=f"App {number}")
            services.ingest_key_create(project=owner.project, user=owner.user, name="Production")


def with_ledgers(owner, count):
    from accounts.models import AuditEvent, ModelSpend, UsageEntry
    from accounts.plans import Meter

    own = {"team": owner.team, "meter": Meter.FIELD_TOKENS}
    tokens = dict.fromkeys(("input", "output", "cache_read", "cache_write", "weighted"), 100)
    allowance = owner.team.usage.first().allowance
    UsageEntry.objects.bulk_create(UsageEntry(allowance=allowance, amount=100, key=n, **own) for n in range(count))
    ModelSpend.objects.bulk_create(ModelSpend(ref=n // 50, own_key=n % 2, **tokens, **own) for n in range(count))
    AuditEvent.objects.bulk_create(AuditEvent(team=owner.team, action="renamed") for _ in range(count // 10))


def answered(status, send, *arguments, **options):
    def run():
        assert send(*arguments, **options).status_code == status

    return run


def undone(action):
    from django.db import transaction

    def run():
        with transaction.atomic():
            action()
            transaction.set_rollback(True)

    return run


def pages(owner, scale):
    from django.urls import reverse

    browser, team, project = owner.browser, [owner.team.pk], [owner.project.pk]
    size = f"{10 * scale} members, {20 * scale} runs, {10 * scale}k rows"
    addresses = {name: reverse(name, args=team) for name in TEAM_PAGES}
    addresses |= {name: reverse(name, args=project) for name in PROJECT_PAGES}
    for name, url in (addresses | {name: reverse(name) for name in ("landing", "pricing", "api-reference")}).items():
        yield Job(f"page {name}", size, answered(200, browser.get, url))
    yield Job("export", size, answered(200, browser.post, reverse("team-export", args=team)), repeats=1)
    for name, id, confirm in (("project-delete", project, owner.project.name), ("team-delete", team, owner.team.name)):
        delete = answered(302, browser.post, reverse(name, args=id), {"confirm": confirm})
        yield Job(name, size, undone(delete), repeats=1)


def operating(owner, scale, folder):
    from django.conf import settings
    from django.test import Client

    from accounts.models import User
    from cortad_site.backups import backup_write
    from tests.support.site import CORTAD, Shell

    operator, size = Client(), f"{10 * scale} teams, {20 * scale} runs, {10 * scale}k rows"
    operator.force_login(User.objects.create_superuser("operator@example.com"))
    for name in ADMIN_LISTS:
        yield Job(f"admin {name}", size, answered(200, operator.get, f"/admin/accounts/{name}/"))
    settings.METRICS_TOKEN = "token"
    yield Job("metrics", size, answered(200, operator.get, "/metrics", headers={"Authorization": "Bearer token"}))
    backup = io.BytesIO()
    yield Job("backup", size, partial(backup_write, backup), repeats=1)
    restore = {"env": Shell(folder, folder / "restored").env, "input": backup.getvalue(), "capture_output": True}
    yield Job("restore", size, partial(subprocess.run, [*CORTAD, "manage", "restore"], check=True, **restore), 1)


def tools(bench, scale):
    from cortad.schema.tools import Section

    size = f"{20 * scale} runs, {10 * scale}k rows"
    bench.step()
    for name, arguments in {
        "status": {},
        "findings": {},
        "run": {},
        "verify": {"id": "finding:1"},
        "dispute": {"id": "finding:1", "why": "It is our logo."},
    }.items():
        yield Job(f"tool {name}", size, undone(partial(bench.tool, name, **arguments)))
    for section in get_args(Section):
        yield Job(f"tool status {section}", size, partial(bench.tool, "status", show=section))


def reports(bench, count):
    from cortad.reports import FORMATS, report_of

    answer = bench.tool("findings")
    findings = [each | {"key": str(n)} for n, each in zip(range(count), cycle(answer["data"]["findings"]))]
    questions = [answer["data"]["questions"][0] | {"key": str(n)} for n in range(5 * count)]
    data = answer["data"] | {"findings": findings, "questions": questions}
    for name, write in FORMATS.items():

        def run(write=write):
            assert "finding" in write(report_of(answer["text"], data, project="shop", prefix=""))

        yield Job(f"report {name}", f"{count} findings, {5 * count} questions", run)


def init(count, folder):
    import tomlkit

    from cortad.agents.setup import AGENTS, set_up

    def run():
        app = Path(tempfile.mkdtemp(dir=folder))
        for agent in AGENTS.values():
            servers = {agent.servers: {f"s{n}": {"command": "npx", "args": ["-y", "db"]} for n in range(count)}}
            (app / agent.settings).parent.mkdir(exist_ok=True)
            (app / agent.settings).write_text((tomlkit if agent.settings.endswith("toml") else json).dumps(servers))
        assert all(set_up(app, AGENTS).values())

    yield Job("init", f"{count} servers in each file", run)
