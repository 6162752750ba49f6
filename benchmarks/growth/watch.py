"""The Field's ingest, tasks and pages, and the improve loop's commands."""

import json
import os
import time
from functools import partial
from itertools import count
from random import Random

from benchmarks.growth import Job
from benchmarks.in_process import site_owner

DAY = 86_400


def jobs(scale, folder):
    with site_owner("watch") as owner:
        yield from field(owner, scale)
        yield from tab(owner, scale)
    yield from loop(scale, folder)


def page(owner, path):
    browser = owner.browser

    def get():
        assert browser.get(path).status_code == 200

    return get


def field(owner, scale):
    from benchmarks.production import RULES, chat
    from field import tasks
    from field.intake.files import read_file
    from tests.field.production import Production
    from tests.field.telemetry import Call, calls_of, gen_ai, log_events
    from tests.support.runs import read_of, work

    production, random, ids = Production(owner), Random(1), count()
    production.has_rules(read_of([rule for rule in RULES if "Only help" not in rule]))

    def talks(number, turns=2):
        ago = (random.randrange(30) * DAY for _ in range(number))
        return [{"id": next(ids), "messages": chat(random, turns), "at": int(time.time()) - each} for each in ago]

    def post(number, turns=2):
        assert production.post(*talks(number, turns))["data"]["accepted"] == number

    def export(convention, calls):
        production.export([item for call in calls() for item in convention(call)], protobuf=True)

    def apart():
        return [Call(chat(random, 1)) for _ in range(50 * scale)]

    def one_session():
        return [Call(chat(random, 1), extra={"session.id": id}) for id in [str(next(ids))] for _ in range(50 * scale)]

    post(1)
    work()
    size = f"{200 * scale:,} conversations"
    yield Job("ingest: posted", size, partial(post, 200 * scale), 1)
    yield Job("reading", size, work, 1)
    yield Job("ingest and read: one conversation", f"{30 * scale} exchanges", lambda: (post(1, 30 * scale), work()), 1)

    stored, lab = f"{200 * scale:,} stored", f"/lab/{owner.project.pk}"
    for name in ("field", "field_connect"):
        yield Job(name, stored, partial(production.tool, name))
    for path in ("", "/connect", "/alerts", "/import", "/conversations", "/conversations?rule=no-emoji"):
        yield Job(f"/field{path}", stored, page(owner, f"{lab}/field{path}"))
    yield Job("/field/conversations?q=absent", stored, page(owner, f"{lab}/field/conversations?q=absent"))
    longest = production.conversations.last().pk
    yield Job("/field/conversations/ID", f"{30 * scale} exchanges", page(owner, f"{lab}/field/conversations/{longest}"))
    for task in (tasks.alert, tasks.expire, tasks.recover):
        yield Job(f"task: {task.__name__}", stored, task)
    yield Job("ingest: one more conversation", stored, partial(post, 1))

    yield Job("ingest: spans", f"{50 * scale} calls", partial(export, gen_ai, apart), 1)
    yield Job("ingest: log records", f"{50 * scale} calls", partial(export, log_events, apart), 1)
    yield Job("ingest: spans of one session", f"{50 * scale} calls", partial(export, gen_ai, one_session), 1)
    history = partial(export, gen_ai, lambda: calls_of(chat(random, 20 * scale))[-1:])
    yield Job("ingest: a call with its history", f"{20 * scale} exchanges", history)

    past = talks(500 * scale)
    rows = (
        f'{t["id"]},{m["role"]},"{m["content"]}",4 Mar 2026 9:{t["id"] % 60:02}' for t in past for m in t["messages"]
    )
    files = {"CSV": "\n".join(["id,role,content,date", *rows]), "JSONL": "\n".join(map(json.dumps, past))}
    for name, text in files.items():
        yield Job(f"field_import: parsing {name}", f"{len(past):,} conversations", partial(read_file, text.encode()), 1)

    production.has_rules(read_of([f'Never say "word{number}".' for number in range(30 * scale)]))
    yield Job("/prompt", f"{30 * scale} rules", page(owner, f"{lab}/prompt"))


def tab(owner, scale):
    from cortad.improve.records import Board, CaseEntry
    from tests.improve.folder import MISS, Engine, trace

    ids = [f"case-{number}" for number in range(20 * scale)]
    engine = Engine(owner, board=Board(cases=[CaseEntry(id=id, digest="d", split="train") for id in ids]))
    for run in range(20):
        engine.play(*(trace(id, misses=[MISS] * (n % 2), candidate=run % 2 == 1) for n, id in enumerate(ids)))
    yield Job("/improve", f"{len(ids)} cases, 20 runs", page(owner, f"/lab/{owner.project.pk}/improve"))


def loop(scale, folder):
    """Each command runs in this process, against a real site and a real app."""
    from cortad.home import home
    from tests.improve.shop import FIX, RULE, Shop, case, edit, model, patch
    from tests.support.model_server import ModelServer
    from tests.support.provider import Provider
    from tests.support.site import Served

    home()
    with Provider(model) as provider, ModelServer(None) as proposer, Served(folder, **proposer.env()) as site:
        os.environ |= {"CORTAD_SERVER": site.url, "CORTAD_TOKEN": site.bootstrap()["token"]}
        shop, size, budget = Shop(folder / "shop", provider), f"{20 * scale} cases", ("--budget", "100000000")
        sends = (f"I want a refund for item {n}" if n % 5 == 0 else f"Is part {n} in?" for n in range(20 * scale))
        wanted = {True: {"reply_includes": ["a person"]}, False: {"state": "completed"}}
        shop.write_cases([case(f"c{n}", send, wanted["refund" in send]) for n, send in enumerate(sends)])
        (folder / "adapter.txt").write_text("Be brief.")

        def run(*commands, code=0, input=None):
            return lambda: [shop.run(*command, code=code, input=input) for command in commands]

        yield Job("eval", size, run(["eval", "--yes"], code=1), 1)
        for command in ("improve --diagnose", "improve --history", "traces export", "traces audit", "adapter list"):
            yield Job(command, size, run(command.split()))
        yield Job("improve --try", size, run(["improve", "--try", "-", *budget], input=patch(FIX)), 1)
        yield Job("improve --status", size, run(["improve", "--status"]))
        yield Job("improve --apply, --revert", size, run(["improve", "--apply"], ["improve", "--revert"]), 1)
        deploy = ["adapter", "deploy", str(folder / "adapter.txt")]
        yield Job("adapter deploy, remove", size, run(deploy, ["adapter", "remove"]), 1)
        proposer.script = lambda request: edit(RULE + "\nBe brief.")
        yield Job("improve --propose", size, run(["improve", "--propose", "--rounds", "1", *budget], code=1), 1)
        proposer.script = lambda request: {"summary": "Hand refunds over.", "adapter": FIX}
        yield Job("improve --tune", size, run(["improve", "--tune", "--rounds", "1", *budget]), 1)
