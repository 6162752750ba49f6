from uuid import uuid4

import pytest
from django.utils import timezone
from msgspec.structs import replace

from cortad.improve.records import Adapter, CaseEntry, FinalTest, ProposalEntry, ReceiptEntry, Round, Score
from cortad.improve.schedule import Schedule
from tests.improve.folder import BOARD, MISS, Engine, trace
from tests.support.browser import MARKUP, chromium, visitor  # noqa: F401

DIFF = f"--- a/prompts.py\n+++ b/prompts.py\n@@ -1 +1,2 @@\n Be kind.\n+{MARKUP}\n"
SCORE = Score(passed=3, played=14, tokens=1990)


def busy_folder(owner):
    """One in which every part of the tab has something to show."""
    versions = [Adapter(version=f"v000{n}", digest=uuid4().hex, text=f"Rule {n}. {MARKUP}") for n in (1, 2)]
    board = replace(
        BOARD,
        cases=[*BOARD.cases, CaseEntry(id=MARKUP, digest="d", split="train")],
        proposal=ProposalEntry(id="p", diff=DIFF),
        versions=versions,
        deployed=versions[0],
        best="v0002",
        history=[ReceiptEntry(id="r0001", kind="deploy", at=timezone.now(), summary=MARKUP, files=["prompts.py"])],
        schedule=Schedule(budget=500_000, at="03:00"),
        agreed=True,
    )
    engine = Engine(owner, board=board)
    engine.play(*(trace(id, misses=[MISS], adapter=board.adapter) for id in ("train-a", MARKUP)), trace("val-a"))
    rounds = [
        Round(number=n, lever="prompt", summary=MARKUP, verdict=verdict, reason="a reason", diff=DIFF, score=SCORE)
        for n, verdict in enumerate(["invalid", "suggestion", "rejected", "kept"], 1)
    ]
    engine.beat(
        engine.start("try"), "proposed", baseline=SCORE, rounds=rounds, test=FinalTest(before=SCORE, after=SCORE)
    )
    engine.call("orders")
    return engine


@pytest.mark.slow
def test_the_tab_is_sound_and_follows_a_job_to_its_end(visitor, owner):  # noqa: F811
    engine = busy_folder(owner)
    visitor.sign_in(owner.user)
    visitor.look(dark=True, phone=True)
    page = visitor.open("/lab/improve")
    assert visitor.problems() == []

    page.get_by_role("button", name="Apply").click()
    page.get_by_text("Running: apply").wait_for()
    assert page.get_by_role("button", name="Revert").is_disabled()
    order = engine.call("orders")["order"]
    assert (order["kind"], order["target"]) == ("apply", "p")
    engine.call("start", order)
    engine.beat(order["id"], "failed", message="proposal_stale: prompts.py changed")
    page.get_by_text("proposal_stale: prompts.py changed").wait_for()


def test_a_teammate_can_look_but_not_press(owner, teammate, outsider):
    busy_folder(owner)
    shown = teammate.browser.get("/lab/improve").text
    assert "a teammate" in shown and shown.count('name="kind"') == shown.count(" disabled>") - 1 > 5
    assert "No cases yet" in outsider.browser.get("/lab/improve").text


def test_the_tab_stays_with_its_project_whichever_was_opened_last(owner):
    engine, browser = Engine(owner), owner.browser
    other = owner.team.projects.create(name="other")
    assert "No cases yet" in browser.get(f"/lab/{other.pk}/improve").text
    assert "4 cases" in browser.get(f"/lab/{owner.project.pk}/improve").text
    assert engine.press("stop").redirect_chain == [(f"/lab/{owner.project.pk}/improve", 302)]
