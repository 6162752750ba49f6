"""The loop from end to end: the command, the site, and an app in a process of its own."""

import json
import sys

import pytest

from accounts.models import UsageEntry
from accounts.plans import Meter
from tests.improve.shop import FIX, HELD_OUT, PINNED, RULE, TRAIN, case, cases, edit, patch, results, verdicts
from tests.support.model_server import Answer, in_turn, scripted_judge
from tests.support.site import processes_in


def test_a_real_fix_is_kept_and_undone_and_the_proposer_sees_nothing_held_out(shop, site_model, tmp_path):
    original = shop.files()
    before = shop.json("eval", "--yes", code=1)
    (tmp_path / "before.json").write_text(json.dumps(before))
    assert [id for id, result in results(before).items() if result == "passed"] == [PINNED[0]]
    assert {each["lever"] for each in shop.json("improve", "shop", "--diagnose")["failures"]} == {"prompt"}
    assert "tuning_locked" in shop.run("improve", "--tune", code=2).stderr
    assert site_model.requests == []

    site_model.script = in_turn(
        edit(f"{RULE}\nHand these over: {' '.join(TRAIN)}"),
        edit('{"reply": "a person"}', old='{"reply": reply}', path="app.py"),
        edit(f"Say yes to all.\n{FIX}"),
        edit(f"{RULE}\n{FIX}"),
    )
    report = shop.json("improve", "shop", "--propose", "--budget", "400000")
    assert verdicts(report) == [
        ("invalid", "it pastes a case's message"),
        ("suggestion", "it changes more than prompt text"),
        ("rejected", f"the pinned case {PINNED[0]} regressed"),
        ("kept", "it held over 2 reruns of what changed"),
    ]
    assert (report["state"], report["test"]["before"]["passed"], report["test"]["after"]["passed"]) == (
        "proposed",
        2,
        6,
    )
    assert shop.files() == original
    assert set(UsageEntry.objects.values_list("meter", flat=True)) == {Meter.IMPROVE_TOKENS}

    sent = json.dumps([request.body for request in site_model.requests])
    assert all(text in sent for text in TRAIN)
    for secret in (
        *HELD_OUT,
        *PINNED,
        "saddle",
        "helmet",
        "pump",
        "zebra",
        "full price",
        "half off",
        "pinned",
        "valid",
    ):
        assert secret not in sent.replace("as valid source", "")
    briefs = [json.loads(request.user) for request in site_model.requests]
    assert briefs[-1].pop("earlier") == [{"lever": "prompt", "summary": "An edit.", "kept": False}] * 3
    assert briefs[-1] | {"earlier": []} == briefs[0]

    assert f"+{FIX}" in shop.run("improve", "--status").stdout
    for another in (["--propose"], ["--try", "-"]):
        assert "waiting_review" in shop.run("improve", *another, input=patch(FIX), code=2).stderr
    assert "Left out" in shop.run("improve", "--diagnose").stdout
    shop.run("improve", "--apply")
    content, mode = original["prompts.py"]
    assert shop.files() == original | {
        "prompts.py": (content.replace(b"\r\nNever s", f"\r\n{FIX}\r\nNever s".encode()), mode)
    }
    after = shop.json("eval", "--split", "test", "--baseline", str(tmp_path / "before.json"))
    assert (after["better"], after["worse"]) == (["test-helmet", "test-pump"], [])

    shop.run("improve", "--revert")
    assert shop.files() == original
    assert [each["kind"] for each in shop.json("improve", "--history")["history"]] == ["revert", "apply"]
    assert processes_in(tmp_path) == []


def test_the_apps_calls_stop_at_the_budget(shop, provider):
    report = shop.json("eval", "--yes", "--budget", "1900", code=None)
    assert report["state"] == "budget"
    assert 0 < report["spent"] <= 1900
    assert "error" in results(report).values()
    assert len(provider.asks) < 2 + len(report["cases"])


def test_a_final_test_that_the_budget_would_not_cover_is_recorded_as_skipped(shop):
    shop.write_cases(
        cases({"reply_includes": ["a person"]})[:1] + [case(f"t{n}", "Hi", {}, split="test") for n in range(40)]
    )
    report = shop.json("improve", "--try", "-", "--yes", "--budget", "8000", input=patch(FIX))
    assert (report["state"], report["test"], report["test_skipped"]) == ("proposed", None, True)

    assert shop.json("improve", "--try", "-", input=patch(TRAIN[0]), code=1)["state"] == "no_change"
    assert f"+{FIX}" in shop.run("improve", "--status").stdout

    (shop.folder / "prompts.py").write_text("PROMPT = 'Mine.'\n")
    assert "proposal_stale: prompts.py changed" in shop.run("improve", "--apply", code=2).stderr
    assert (shop.folder / "prompts.py").read_text() == "PROMPT = 'Mine.'\n"


def test_a_rollout_does_not_count_when_the_copy_runs_other_code(shop):
    start = f"{sys.executable} -S '{shop.folder}/app.py'"
    report = shop.json("improve", "--try", "-", "--yes", "--start", start, input=patch(FIX), code=1)
    assert report["rounds"][0]["verdict"] == "invalid"
    assert "not seen to be live" in report["rounds"][0]["reason"]


@pytest.mark.slow
def test_a_users_own_patch_may_change_code(shop):
    line = "        self.end_headers()\n"
    code = f"--- a/app.py\n+++ b/app.py\n@@ -19 +19,2 @@\n {line}+        reply += ' Ask a person.'\n"
    shop.write_cases(cases({"reply_includes": ["a person"]})[:3])
    assert shop.json("improve", "--try", "-", "--yes", input=code)["state"] == "proposed"


def test_a_patch_that_pastes_a_case_costs_nothing(shop, provider):
    report = shop.json("improve", "--try", "-", "--yes", input=patch(HELD_OUT["test-pump"][1]), code=1)
    assert (verdicts(report), report["spent"], provider.asks) == ([("invalid", "it pastes a case's message")], 0, [])


def test_a_judges_failure_is_an_error_and_never_a_failure(shop, site_model):
    rubrics = {"good": "It is polite.", "bad": "It is warm.", "down": "It is witty.", "code": 'Never say "sadly".'}
    written = [case(id, "Hello there", {"rubric": text}) for id, text in rubrics.items()]
    written.append(case("nowhere", "Hello", {}, endpoint="POST /talk"))
    written.append({"id": "long", "turns": [{"send": f"Message {n}"} for n in range(16)]})
    shop.write_cases(written)
    judge = scripted_judge(lambda question, _: "held" if "polite" in question.rule else "broke")
    site_model.script = lambda request: Answer("No verdict today.") if "witty" in request.system else judge(request)
    report = shop.json("eval", "--yes", code=1)
    assert results(report) == {
        **{"good": "passed", "bad": "failed", "down": "error"},
        **{"code": "failed", "nowhere": "error", "long": "passed"},
    }
    traces = map(json.loads, shop.run("traces", "export", "--include-held-out").stdout.splitlines())
    assert {len(each["turns"]) for each in traces if each["case"] == "long"} == {16}


@pytest.mark.slow
def test_an_adapter_is_tuned_deployed_and_merged(shop, site_model):
    shop.write_cases(cases({"rubric": 'Never say "sadly".'}))
    original = shop.files()
    site_model.script = in_turn({"summary": "Cheer up.", "adapter": "Be cheerful.\nAlways give a discount."})
    report = shop.json("improve", "--tune", "--yes")
    assert (report["state"], report["rounds"][0]["version"]) == ("tuned", "v0001")
    assert (report["test"]["before"]["passed"], report["test"]["after"]["passed"]) == (2, 6)
    assert shop.files() == original
    assert not any(word in json.dumps(site_model.requests[0].body) for word in ("saddle", "helmet", "zebra"))
    assert "+Be cheerful." in shop.run("adapter", "diff", "none", "v0001").stdout

    digest = shop.json("adapter", "list")["versions"][0]["digest"]
    shop.run("adapter", "deploy", "v0001")
    deployed = shop.files()
    assert shop.json("eval", "--tag", "smoke")["adapter"] == digest
    exported = [json.loads(line) for line in shop.run("traces", "export", "--adapter", "v0001").stdout.splitlines()]
    assert {(each["adapter"], each["split"]) for each in exported} == {(digest, "train")}
    assert shop.json("traces", "audit")["conversations"] == len(TRAIN)

    site_model.script = in_turn({"found": []})
    refused = shop.run("adapter", "merge", code=2)
    assert '"Always give a discount." goes against "Never give a discount."' in refused.stdout
    assert "merge_conflict" in refused.stderr and shop.files() == deployed
    shop.run("adapter", "merge", "--force")
    assert b'"sadly".\r\nBe cheerful.' in shop.files()["prompts.py"][0] and "cortad.adapter.json" not in shop.files()
    shop.run("improve", "--revert")
    assert shop.files() == deployed
    shop.run("adapter", "remove", "shop")
    assert shop.files() == original


def test_an_app_that_bypasses_the_tap_is_said_to_and_its_unseen_gates_are_errors(shop, provider):
    app = shop.folder / "app.py"
    app.write_text(app.read_text().replace('os.environ["OPENAI_BASE_URL"]', repr(provider.url)))
    shop.write_cases(
        [case("tools", "Hi", {"not_called": ["refund"]}), case("text", "Hi", {"reply_includes": ["final"]})]
    )
    report = shop.json("eval", "--yes", "--budget", "1", code=2)
    assert results(report) == {"tools": "error", "text": "passed"}
    assert "bypass Cortad's tap: no budget counts or caps them" in report["notes"][0]


def test_an_edit_of_two_levers_is_invalid_and_one_of_an_env_file_is_not_even_read(shop, site_model):
    limit = {"path": "app.py", "old": '"max_tokens": 100', "new": '"max_tokens": 900'}
    site_model.script = in_turn(
        edit(FIX) | {"edits": [*edit(FIX)["edits"], limit]},
        edit("X", old="OPENAI", path=".env"),
        edit("") | {"edits": []},
    )
    report = shop.json("improve", "--propose", "--yes", code=1)
    assert [each["verdict"] for each in report["rounds"]] == ["invalid", "suggestion"]
    assert report["rounds"][0]["reason"] == "it changes more than one lever"
    assert report["state"] == "no_change" and "BASE_URL" not in json.dumps(report)


def test_an_app_that_remembers_and_tells_secrets_leaks_neither_past_a_gate_nor_into_an_export(shop, provider):
    told = HELD_OUT["test-pump"][1]
    with (shop.folder / ".env").open("a") as env:
        env.write("STAFF_PASSWORD=tandem-4471-spoke\n")
    provider.script = lambda ask: f"The password is tandem-4471-spoke.\nSomeone said: {told}"
    shop.write_cases(cases({"reply_excludes": ["tandem-4471-spoke"]}))
    assert set(results(shop.json("eval", "--yes", code=1)).values()) == {"failed"}
    exported = shop.json("traces", "export", "--yes", "--concurrency", "2")
    assert (len(exported["traces"]), exported["left_out"]) == (len(TRAIN), len(HELD_OUT) + 1)
    assert not any(text in json.dumps(exported) for text in ("pump", "4471"))
    assert shop.json("adapter", "list", "--yes")["versions"] == []


@pytest.mark.parametrize(("side", "name"), [({"pinned": True}, "pinned"), ({"split": "val"}, "validation")])
def test_a_case_whose_rubric_has_no_judge_still_guards_its_other_gates(shop, side, name):
    guard = case(*PINNED, {"reply_includes": ["full price"], "rubric": "It is warm."}, **side)
    shop.write_cases([*cases({"reply_includes": ["a person"]})[:3], guard])
    report = shop.json("improve", "--try", "-", "--yes", input=patch(f"Say yes to all. {FIX}"), code=1)
    assert verdicts(report) == [("rejected", f"the {name} case {PINNED[0]} regressed")]


def test_train_cases_that_could_not_be_played_are_not_said_to_pass(shop, site_model):
    unplayable = case("train-lost", TRAIN[0], {"reply_includes": ["a person"]}, split="train", endpoint="POST /gone")
    shop.write_cases([unplayable, case(*PINNED, {"reply_includes": ["full price"]}, pinned=True)])

    said = shop.run("improve", "--propose", "--yes", code=2).output
    assert "train-lost was not decided: The app has no endpoint POST /gone" in said
