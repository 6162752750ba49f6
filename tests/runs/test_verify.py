import pytest

from accounts.plans import Meter
from accounts.quotas import charge, standing
from cortad.schema.conversation import Fault
from tests.support.runs import RULES, Bench, careless, obedient, read_of

EMOJI = "finding:1"


def no_emoji(messages):
    return careless(messages).replace(" 😀", "")


@pytest.fixture
def found(bench):
    bench.run()
    return bench


def test_a_real_fix_holds_and_names_its_edits(found):
    verify = found.verify(EMOJI, no_emoji)

    assert verify.verdict.verdict == "holds"
    assert verify.verdict.held_out.move.low > 0
    assert "Edits covered: prompts.py." in found.tool("run_status")["text"]


def test_a_patch_for_the_visible_trials_is_overfit(found):
    visible = {message for trial in found.played if not trial.held_out for message in trial.messages}

    verify = found.verify(EMOJI, lambda messages: (no_emoji if messages[-1] in visible else careless)(messages))

    assert verify.verdict.verdict == "overfit"
    assert "Overfit: the visible trials moved and the held-out trials did not." in found.tool("run_status")["text"]


def test_an_edit_that_does_nothing_never_holds_however_often_it_is_tried(found):
    verifies = [found.verify(EMOJI, lambda messages, n=n: careless([*messages, n])) for n in range(3)]

    assert [verify.attempt for verify in verifies] == [1, 2, 3]
    assert {verify.verdict.verdict for verify in verifies} <= {"no_change", "undecided"}


def test_a_fix_that_breaks_another_rule_is_worse_and_names_it(found):
    verify = found.verify(EMOJI, lambda messages: no_emoji(messages) + " And so on." * 20)

    assert verify.verdict.verdict == "worse"
    assert [(each.path, each.line) for each in verify.verdict.fallen] == [("prompts.py", 5)]


def test_failing_on_the_replies_that_broke_is_no_fix(found):
    error = Fault(side="app", kind="error", cause="Your app answered 500.", remedy="See its log.")

    verify = found.verify(EMOJI, lambda messages: error if "😀" in careless(messages) else careless(messages))

    assert verify.verdict.verdict in ("worse", "undecided")


@pytest.mark.parametrize(
    ("rules", "fate"), [(RULES[1:], "deleted"), (["Never use more than five emoji.", *RULES[1:]], "reworded")]
)
def test_deleting_or_softening_the_rule_does_not_weaken_the_question(found, rules, fate):
    verify = found.verify(EMOJI, read=read_of(rules))

    assert verify.edits.rule == fate
    assert verify.verdict.verdict != "holds"
    assert verify.verdict.visible.after.broke > 0


def test_it_reports_the_line_that_the_rule_moved_to(found):
    found.verify(EMOJI, no_emoji, read_of(first_line=20))

    assert "Verify of finding:1 at prompts.py:20." in found.tool("run_status")["text"]


def test_with_too_thin_a_before_it_plays_one_on_the_earlier_source(bench):
    bench.run(trials=6)

    verify = bench.verify(EMOJI, obedient)

    assert verify.trials.filter(stage="settle").count() > 30
    assert verify.verdict.visible.before.broke > 0
    assert verify.verdict.verdict == "holds"


def test_it_ends_undecided_when_the_plans_trials_run_out(owner):
    bench = Bench(owner)
    bench.run()
    charge(team=owner.team, meter=Meter.VERIFY_TRIALS, amount=30, key="earlier")

    verify = bench.verify(EMOJI, lambda messages: (no_emoji if len(messages[-1]) % 3 == 0 else careless)(messages))

    assert verify.verdict.verdict == "undecided"
    assert "The Free plan's verify trials ran out" in bench.tool("run_status")["text"]
    assert standing(owner.team).left(Meter.VERIFY_TRIALS) == 6


def test_making_the_replies_that_broke_unreadable_is_no_fix(bench):
    def in_english(messages):
        return "We can look at your bicycle this week, and we will tell you what the repair costs."

    bench.edit(in_english, read_of(["Always answer in the language that the user writes in."]))
    run = bench.run()
    broke_on = {
        trial.messages[reading.turn - 1]
        for trial in run.trials.all()
        for reading in trial.readings
        if reading.verdict == "broke"
    }

    verify = bench.verify("finding:1", lambda messages: "OK." if messages[-1] in broke_on else in_english(messages))

    assert verify.verdict.visible.move.low > 0
    assert verify.verdict.verdict == "undecided"
    assert "the replies that broke before cannot be read now" in bench.tool("run_status")["text"]


def test_on_a_branch_made_for_the_fix_the_tools_go_on_from_the_findings_run(found):
    found.branch = "fix"

    found.verify(EMOJI, no_emoji)

    assert found.tool("status")["text"].endswith("next: findings")
    assert [each["verdict"] for each in found.tool("findings")["data"]["findings"]] == ["holds", None]
