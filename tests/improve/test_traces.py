import json
from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone
from msgspec.structs import replace

from cortad.improve.records import TraceQuery, Traces
from improve import traces
from improve.models import Trace
from tests.improve.folder import BOARD, SPLITS, Engine, trace


@pytest.fixture
def engine(owner):
    engine = Engine(owner)
    engine.play(*map(trace, [*SPLITS, "deleted"]), trace("train-a", adapter="abc", candidate=True))
    return engine


def exported(engine, **query):
    return [each["case"] for each in engine.call("export", TraceQuery(**query))["traces"]]


def test_held_out_and_deleted_cases_are_exported_only_when_asked_for(engine):
    assert exported(engine) == ["train-a", "train-a"]
    assert engine.call("export", TraceQuery())["left_out"] == 4
    assert exported(engine, adapter="none") == ["train-a"]
    assert exported(engine, held_out=True) == [*SPLITS, "deleted", "train-a"]
    assert exported(engine, held_out=True, splits=["val"]) == ["val-a", "pin-a"]
    assert "--include-held-out" in engine.call("export", TraceQuery(splits=["test"]), status=400)["text"]


def test_a_case_that_has_since_been_held_out_is_left_out(engine):
    engine.call("board", replace(BOARD, cases=[replace(BOARD.cases[0], split="pinned")]))
    assert exported(engine) == []


def test_the_tabs_download_and_the_teams_export_hold_only_train(engine, owner, outsider):
    path = f"/lab/improve/{owner.project.pk}/{engine.folder.pk}/traces"
    assert {json.loads(line)["case"] for line in owner.browser.get(path).content.splitlines()} == {"train-a"}
    assert "About val-a" in owner.browser.get(f"{path}?held_out").text
    assert outsider.browser.get(path).status_code == 404
    whole = str([list(each["train_traces"]) for each in traces.export_project(owner.project)["folders"]])
    assert "About train-a" in whole and "About val-a" not in whole


def test_an_export_comes_in_pages_and_a_repeated_upload_is_stored_once(engine, monkeypatch):
    upload = Traces(job=engine.start(), batch=uuid4(), traces=[trace("train-a")])
    engine.call("traces", upload)
    engine.call("traces", upload)
    monkeypatch.setattr(traces, "PAGE", 2)
    last = engine.call("export", TraceQuery(after=engine.call("export", TraceQuery())["next"]))
    assert (len(last["traces"]), last["next"]) == (1, None)


def test_candidates_never_push_out_the_traces_of_the_app_itself(engine, monkeypatch):
    monkeypatch.setattr(traces, "KEPT_TRACES", 5)
    engine.play(*[trace("train-a", candidate=True)] * 9)
    assert [Trace.objects.filter(candidate=each).count() for each in (True, False)] == [5, 5]


def test_a_window_takes_whole_conversations_of_the_deployed_app(engine):
    Trace.objects.update(created_at=timezone.now() - timedelta(days=2))
    engine.play(trace("train-a", turns=trace("train-a").turns * 3))
    assert engine.call("audit", TraceQuery())["conversations"] == 6
    recent = engine.call("audit", TraceQuery(since=timezone.now() - timedelta(days=1)))
    assert (recent["conversations"], recent["tokens"]) == (1, 405)
