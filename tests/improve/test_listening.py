"""Jobs that the tab and the schedule start, run by the coroutine that `cortad connect` runs."""

import asyncio
import threading
from contextlib import contextmanager, suppress

import pytest
from django.utils import timezone

from cortad.client import Workspace, open_site
from cortad.config import Options
from cortad.connector import obtain_consent
from cortad.improve import jobs, listening
from improve.models import Folder, Job
from tests.improve.shop import DATABASE, FIX, RULE, cases, edit, model
from tests.support.model_server import in_turn
from tests.support.site import processes_in, until


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(jobs, "HEARTBEAT_SECONDS", 0.3)
    monkeypatch.setattr(listening, "PAUSE_SECONDS", 0.1)


def in_turn_with_site(query):
    with DATABASE:
        return query()


@contextmanager
def listener(shop):
    site = open_site(Workspace(shop.folder))
    obtain_consent(site, Options(), yes=True)
    loop = asyncio.new_event_loop()
    task = loop.create_task(listening.take_jobs(site, Options(), lambda line: None))

    def run():
        with suppress(asyncio.CancelledError):
            loop.run_until_complete(task)

    thread = threading.Thread(target=run)
    thread.start()
    try:
        until(lambda: in_turn_with_site(Folder.objects.filter(polled_at__isnull=False).exists))
        yield
    finally:
        loop.call_soon_threadsafe(task.cancel)
        thread.join()
        loop.close()


def ended(count):
    """The report of the project's count-th job."""
    until(lambda: in_turn_with_site(Job.objects.filter(active=False).count) == count)
    return in_turn_with_site(Job.objects.first).report


def press(owner, **form):
    owner.browser.post(f"/lab/improve/{owner.project.pk}/{in_turn_with_site(Folder.objects.get).pk}/start", form)


@pytest.mark.slow
def test_a_schedule_proposes_and_waits_and_the_tab_applies_and_reverts(shop, owner, site_model):
    shop.write_cases(cases({"reply_includes": ["a person"]})[:3])
    with (shop.folder / "cortad.toml").open("a") as settings:
        settings.write('[improve]\nevery = "24h"\nat = "03:00"\ntimezone = "Asia/Ho_Chi_Minh"\nbudget = 90000\n')
    original = shop.files()
    site_model.script = in_turn(edit(f"{RULE}\n{FIX}"))
    with listener(shop):
        assert "stays off" in shop.run("improve", "--schedule", "on", code=2, input="\n").stderr
        assert "20:00 UTC" in shop.run("improve", "--schedule", "on", input="y\n").stdout
        for count, state in enumerate(["proposed", "waiting_review"], 1):
            with DATABASE:
                Folder.objects.update(next_run=timezone.now())
            assert ended(count).state == state
        assert shop.files() == original

        press(owner, kind="apply", target="another")
        assert ended(3).state == "failed"
        press(owner, kind="apply", target=in_turn_with_site(Folder.objects.get).board.proposal.id)
        assert ended(4).state == "done" and FIX.encode() in shop.files()["prompts.py"][0]
        press(owner, kind="revert", target="r0001")
        assert ended(5).state == "done" and shop.files() == original

        press(owner, kind="try", patch="--- a/app.py\n+++ b/app.py\n@@ -1 +1,2 @@\n import json\n+print(1)\n")
        assert [each.verdict for each in ended(6).rounds] == ["suggestion"]


def test_the_command_stops_a_job_of_the_tab(shop, owner, provider, tmp_path):
    stopped, waiting = threading.Event(), []

    async def slow(ask):
        waiting.append(ask)
        while "refund" in ask.user and not stopped.is_set():
            await asyncio.sleep(0.05)
        waiting.pop()
        return model(ask)

    provider.script = slow
    with listener(shop):
        press(owner, kind="eval")
        until(lambda: any("refund" in ask.user for ask in provider.asks))
        assert shop.run("improve", "--apply", code=2).stderr.startswith("improve_running")
        shop.run("improve", "--stop")
        assert ended(1).state == "stopped"
        assert processes_in(tmp_path) == []
    stopped.set()
    until(lambda: not waiting)
