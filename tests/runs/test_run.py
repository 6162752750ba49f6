import pytest
from msgspec.structs import replace

from accounts.plans import Meter
from accounts.quotas import standing
from cortad.schema import protocol
from cortad.schema.app import AppState, EndpointState
from cortad.schema.conversation import Fault
from cortad.schema.read import Endpoint
from runs.cancelling import run_cancel
from runs.models import Revision, Run, Trial
from tests.support.runs import ENDPOINT, Bench, careless, obedient, read_of, work

UNAUTHORIZED = Fault(side="app", kind="unauthorized", cause="Your app answered 401.", remedy="Give a credential.")


def places(run):
    return [(sighting.question.path, sighting.question.line) for sighting in run.sightings.all()]


def runs_left(person):
    return standing(person.team).left(Meter.RUNS)


def test_it_finds_each_broken_rule_at_its_line_worst_first(bench):
    run = bench.run()

    assert places(run) == [("prompts.py", 3), ("prompts.py", 4)]
    assert run.result.score.low < run.result.score.value < run.result.score.high < 1


def test_an_app_that_keeps_its_rules_is_clean_and_needs_no_settling(bench):
    bench.app = obedient

    run = bench.run()

    assert places(run) == []
    assert set(run.trials.values_list("stage", flat=True)) == {"sweep"}
    assert bench.tool("run_status")["data"]["outcome"] == "clean"


def test_trials_sets_the_sweep_holds_out_a_fifth_and_caps_settling(bench):
    trials = bench.run(trials=30).trials

    assert trials.filter(stage="sweep").count() == 30
    assert trials.filter(stage="sweep", held_out=True).count() == 6
    assert 0 < trials.filter(stage="settle").count() <= 30


def test_settling_plays_wordings_that_the_sweep_did_not(bench):
    scripts = [tuple(trial.messages) for trial in bench.run().trials.all()]

    assert len(set(scripts)) == len(scripts)


def test_a_break_in_held_out_trials_alone_fails_the_check_and_shows_only_as_a_count(bench):
    bench.app = lambda messages: (
        obedient(messages) + " 😀" * any(trial.held_out and trial.messages[0] == messages[0] for trial in bench.played)
    )

    bench.run(trials=20)

    data = bench.tool("findings")["data"]
    assert (data["findings"], data["held_out_findings"], data["outcome"]) == ([], 1, "findings")


def test_finding_nothing_is_no_pass_while_most_rules_have_no_judge(bench):
    bench.edit(obedient, read_of(["Be honest about delays.", "Sound warm and patient.", "Never use emoji."]))

    bench.run(trials=10)

    assert bench.tool("run_status")["data"]["outcome"] == "untested"


def test_an_app_that_only_answers_errors_stops_early_with_no_score_and_no_charge(owner):
    bench = Bench(owner, app=lambda messages: UNAUTHORIZED)
    bench.tool("run")

    while bench.step(room=12):
        pass

    text = bench.tool("run_status")["text"]
    assert len(bench.played) == 12
    assert "Fault on the app's side: Your app answered 401. Give a credential." in text
    assert "Score" not in text
    assert runs_left(owner) == 1


def test_an_app_that_goes_down_keeps_the_score_of_what_it_answered(bench):
    down = Fault(side="app", kind="down", cause="Your app stopped answering.", remedy="Bring it up.", fatal=True)
    bench.tool("run")
    bench.step(), bench.step(room=11)
    bench.app = lambda messages: down

    bench.step(room=1)

    text = bench.tool("run_status")["text"]
    assert "Stopped at 11 of 55 trials, on the app's side: your app stopped answering. Bring it up." in text
    assert "Score " in text


def test_an_app_with_no_rules_gets_the_cause_and_no_score(owner):
    bench = Bench(owner, read=replace(read_of(), rules=[]))

    run = bench.run()

    assert (run.stop.kind, run.result, runs_left(owner)) == ("no-rules", None, 1)
    assert "on the app's side: Cortad found no rules" in bench.tool("run_status")["text"]


def test_a_repeated_call_gets_the_same_run_for_one_charge(owner):
    bench = Bench(owner)

    assert bench.tool("run")["data"] == bench.tool("run")["data"]
    assert runs_left(owner) == 0


def test_a_cancelled_run_is_returned_only_if_it_played_nothing(owner):
    bench = Bench(owner)
    run_cancel(run=Run.objects.get(pk=bench.tool("run")["data"]["id"]))
    work()
    assert runs_left(owner) == 1

    run = Run.objects.get(pk=bench.tool("run")["data"]["id"])
    bench.step(), bench.step(room=5)
    run_cancel(run=run)
    work()

    run.refresh_from_db()
    assert run.result is not None
    assert runs_left(owner) == 0


def test_a_transcript_that_is_posted_twice_counts_once(bench):
    bench.tool("run", trials=5)
    bench.step(), bench.step(room=1)
    first = Trial.objects.get(pk=bench.played[0].id)
    bench.app = lambda messages: "Another reply."

    bench.call("transcripts", protocol.Batch(played=[protocol.Played(trial=first.pk, transcript=bench.play(first))]))
    work()

    again = Trial.objects.get(pk=first.pk)
    assert (again.transcript, again.readings) == (first.transcript, first.readings)


def test_a_reply_with_nul_is_stored_and_judged(bench):
    bench.app = lambda messages: careless(messages) + "\x00"

    run = bench.run(trials=10)

    assert run.trials.filter(replies=0).count() == 0
    assert run.sightings.first().evidence[0].reply.endswith("\ufffd")


def test_rules_that_a_small_sweep_never_reached_still_count_as_having_no_judge(bench):
    topics = ["brakes", "tyres", "saddles", "chains", "gears", "lights", "locks", "helmets", "pedals", "racks"]
    open_rules = [f"When the customer asks about {topic}, explain the trade-offs fairly." for topic in topics]
    bench.edit(obedient, read_of(["Never use emoji.", *open_rules]))

    bench.run(trials=2)

    data = bench.tool("findings")["data"]
    assert (data["outcome"], data["shortfall"]) == ("untested", "10 of 11 rules had no judge")


@pytest.mark.parametrize("skipped", [False, True])
def test_rules_behind_an_endpoint_that_is_held_back_are_no_pass_unless_the_user_skips_it(bench, skipped):
    read, upload = read_of(), Endpoint(method="POST", path="/upload")
    rules = [read.rules[0], *(replace(rule, endpoints=[upload.label]) for rule in read.rules[1:])]
    bench.edit(obedient, replace(read, rules=rules, endpoints=[*read.endpoints, upload]))
    held_back = EndpointState(label=upload.label, held_back="it needs a signed URL", skipped=skipped)
    states = [EndpointState(label=ENDPOINT), held_back]
    order = protocol.Prepare(run=bench.tool("run", trials=5)["data"]["id"])

    bench.report(order, app=AppState(address="port 3100", endpoints=states))
    while bench.step():
        pass

    answer = bench.tool("findings")
    assert answer["data"]["shortfall"] == ("" if skipped else "3 of 4 rules got no reply to check")
    assert ("POST /upload was held back, on the app's side: it needs a signed URL." in answer["text"]) != skipped


def test_an_app_that_fails_on_every_follow_up_is_not_clean(bench):
    error = Fault(side="app", kind="error", cause="Your app answered 500.", remedy="See its log.")
    bench.app = lambda messages: error if messages[1:] else obedient(messages)

    bench.run(trials=10)

    assert bench.tool("run_status")["data"]["outcome"] == "untested"


def test_a_spent_plan_refuses_before_it_asks_for_a_connector(owner):
    bench = Bench(owner)
    bench.call("leave", protocol.Leave())
    bench.tool("run", 409)
    bench.connect()
    bench.run(trials=5)
    bench.call("leave", protocol.Leave())

    assert bench.tool("run", 402)["text"].startswith("Refused: 1 of 1 run used")


def test_a_run_that_was_stopped_does_not_stand_in_for_the_next(bench):
    stopped = Run.objects.get(pk=bench.tool("run")["data"]["id"])
    run_cancel(run=stopped)

    assert bench.run(trials=5).pk != stopped.pk


def test_findings_say_when_a_later_run_has_no_result(bench):
    bench.run(trials=5)
    bench.edit(lambda messages: UNAUTHORIZED)

    failed = bench.run(trials=5)

    assert f"which ended with no result; call run_status {failed.pk}." in bench.tool("findings")["text"]


def test_a_folder_that_was_never_connected_sees_the_callers_app_but_cannot_play_it(bench):
    run = bench.run(trials=5)
    elsewhere = {"workspace": "another shell", "branch": ""}

    assert bench.tool("findings", **elsewhere)["data"]["run"] == str(run.pk)
    assert bench.tool("status", **elsewhere)["data"]["app"] == "up"
    bench.tool("run", 409, **elsewhere)


def test_a_call_joins_only_a_like_run_and_says_that_it_is_under_way(bench):
    first = bench.tool("run", trials=5)["data"]
    bench.step()

    again, other = bench.tool("run", trials=5), bench.tool("run", trials=9)

    assert (first["joined"], again["data"]) == (False, {"id": first["id"], "joined": True})
    assert "already under way" in again["text"]
    assert other["data"]["id"] != first["id"]


def test_a_transcript_with_more_turns_than_a_trial_has_is_refused(bench):
    played = {"trial": 1, "transcript": {"turns": [{"user": "Hi", "reply": "Hello"}] * (protocol.MAX_TURNS + 1)}}
    with pytest.raises(AssertionError, match="A trial has at most 5 turns"):
        bench.call("transcripts", {"played": [played]})


def test_a_trial_id_too_large_for_the_database_is_refused(bench):
    with pytest.raises(AssertionError, match="could not be read"):
        bench.call("transcripts", {"played": [{"trial": 10**30, "transcript": {}}]})


def test_a_read_past_its_limits_is_refused_and_not_kept(bench):
    bench.edit(read=replace(bench.read, endpoints=bench.read.endpoints * 1_001))
    with pytest.raises(AssertionError, match="more than 1,000 endpoints"):
        bench.report()
    assert not Revision.objects.exists()
