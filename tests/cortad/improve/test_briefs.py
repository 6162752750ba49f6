from types import SimpleNamespace

import pytest

from cortad.improve.briefs import examples, excerpts, minibatch
from cortad.improve.cases import Case, Step
from cortad.improve.fingerprint import fingerprint
from cortad.improve.records import Miss, Trace
from cortad.reader import read_app
from cortad.schema.conversation import Turn
from tests.cortad.improve.apps import APPS, LAST, install

SECRET = Case(id="exam", split="val", turns=[Step(send="Is my green tandem ready yet?")])
TRAIN = [Case(id=f"train-{n}", split="train", turns=[Step(send=f"Question {n}")]) for n in range(12)]


def failing(reply):
    """A variant on which every case failed, with the reply that `reply` gives for it."""
    miss = Miss(turn=1, gate="reply_includes", wanted="sorry", why="it lacks it")
    turns = {case.id: Turn(user=case.turns[0].send, reply=reply(case)) for case in [SECRET, *TRAIN]}
    return SimpleNamespace(
        latest={id: Trace(case=id, digest="", split="train", turns=[turn], misses=[miss]) for id, turn in turns.items()}
    )


def test_every_train_failure_gets_its_turn_and_no_other_case_does():
    variant = failing(lambda case: "No.")
    shown = {case.id for number in (1, 2) for case in minibatch([SECRET, *TRAIN], variant, number)}
    assert shown == {case.id for case in TRAIN}


def test_a_reply_that_repeats_a_held_out_case_is_not_shown():
    variant = failing(lambda case: "Earlier:\nis my GREEN tandem ready yet" if case is TRAIN[0] else "No.")
    shown = examples(TRAIN[:2], variant, [SECRET, *TRAIN])
    assert [each.conversation[0]["reply"] for each in shown] == ["Earlier:\n[held-out text]", "No."]


def test_excerpts_are_unbroken_stretches_with_the_prompt_the_tools_and_the_limits(tmp_path):
    texts = [each.text for each in excerpts(install(tmp_path, "triple"), read_app(tmp_path))]
    assert all(text in APPS["triple"]["app.py"] for text in texts)
    assert all(wanted in "".join(texts) for wanted in (LAST, "Look up an order", "max_tokens=50"))
    assert "import" not in "".join(texts)


def test_only_the_apps_own_source_makes_its_traces_stale(tmp_path):
    before = fingerprint(install(tmp_path, "text"))
    (tmp_path / "before.json").write_text("{}")
    assert fingerprint(tmp_path) == before
    (tmp_path / "prompt.md").write_text("Be brief.")
    assert fingerprint(tmp_path) != before


@pytest.mark.parametrize("code", ['open(f"./texts/{name}.md")', 'files("shop.texts")', 'HERE / "a b.md"'])
def test_a_text_file_counts_when_the_code_names_it_or_its_folder(tmp_path, code):
    (tmp_path / "texts").mkdir()
    (tmp_path / "app.py").write_text(code)
    before = fingerprint(tmp_path)
    (tmp_path / "texts/a b.md").write_text("Be brief.")
    assert fingerprint(tmp_path) != before
