from datetime import timedelta

import pytest
from django.utils import timezone
from django_q.models import OrmQ
from msgspec.structs import replace

from cortad.judge import compile_questions
from cortad.schema.read import Endpoint, Prompt, Rule
from cortad.schema.suite import Situation
from field import reading, tasks
from field.conversations import conversation_delete, public_id, replay_of
from field.naming import names_of
from field.rates import question_rates
from runs.leases import MAX_ATTEMPTS
from runs.questions import own_rule_add, question_switch
from tests.field.production import EMOJI, GOOD, Production, talk
from tests.field.telemetry import Call, assistant, gen_ai, system, user
from tests.support.runs import IDENTITY, RULES, read_of, work

PROMPT = "\n".join([IDENTITY, *RULES])
TITLES = "Write a title of three words for this conversation."


def with_other_calls():
    """The shop's read, with a second endpoint and a side call."""
    read = read_of()
    tags = {
        "path": "tags.py",
        "line": 1,
        "end_line": 1,
        "text": "Reply only with valid JSON.",
        "endpoints": ["POST /tags/{id}"],
    }
    return replace(
        read,
        endpoints=[Endpoint(method="POST", path="/tags/{id}"), *read.endpoints],
        rules=[*read.rules, Rule(key="json", prompt="tags", **tags)],
        prompts=[
            *read.prompts,
            Prompt(key="tags", **tags),
            Prompt(key="title", path="t.py", line=1, end_line=1, text=TITLES),
        ],
    )


def test_the_tool_prints_what_was_read(production):
    production.post(
        talk("a", "I want a refund", EMOJI, "Sure?", "That is guaranteed 😀"),
        talk("b", "A refund, please", GOOD),
        talk("c", "Hello", GOOD),
    )
    work()
    assert production.tool()["text"].splitlines() == [
        "Production, last 30 days: 3 conversations, 3 read.",
        "Rule checks held: 88% of 24 (13 unsure). Resolved unsure, frustrated unsure,"
        " asked for a human unsure, unanswered unsure.",
        "Rules broken most: rule:no-emoji (2), rule:no-guaranteed (1).",
        "By journey: refund request 2 conversations, 83% held; other 1 conversation, 100% held.",
        "No model is set, so code and the local classifiers read alone, and open rules are unsure.",
        "For the person: http://127.0.0.1:8000/lab#field",
    ]
    worst = production.tool()["data"]["rules"][0]
    assert (worst["path"], worst["line"], worst["text"]) == ("prompts.py", 3, RULES[0])
    assert "Production, last 30 days: 3 conversations, 3 read." in production.tool("status")["text"]
    assert sorted(question_rates(production.project).values())[:2] == [(2, 4), (3, 4)]


def test_the_window_can_be_given(production):
    production.post(
        talk("old", "Hi", EMOJI, at=(timezone.now() - timedelta(days=40)).isoformat()), talk("new", "Hi", GOOD)
    )
    assert [production.figures(days=days)["conversations"] for days in (1, 40, 41)] == [1, 1, 2]
    assert production.broken() == {}


def test_another_team_sees_nothing(production, outsider):
    production.post(talk("c", "Hi", EMOJI))
    work()
    assert Production(outsider).tool()["data"]["conversations"] == 0
    assert replay_of(outsider.project, public_id(production.conversations.get())) is None
    assert question_rates(outsider.project) == {}


def test_a_conversation_is_given_out_by_either_id(production):
    production.post(talk("thread-1", "Hi", GOOD, "And?", EMOJI))
    work()
    for id in ("thread-1", public_id(production.conversations.get())):
        turns, breaks, endpoint = replay_of(production.project, id)
        assert [turn.reply for turn in turns] == [GOOD, EMOJI]
        assert (breaks, endpoint) == ([(2, "Never use emoji.")], "POST /chat")


def test_signals_are_read_and_the_undecided_are_outside_the_percentage(production, classifiers):
    production.post(
        talk("a", "I want to speak to a human agent.", GOOD),
        talk("b", "When do you open on Saturday?", "We open at nine."),
        talk("c", "请问你们周六几点开门？", "我们九点开门。"),
    )
    assert production.figures()["signals"]["asked_for_human"] == {"yes": 1, "decided": 2, "unsure": 1}
    assert "asked for a human 50%" in production.tool()["text"]


def test_a_journey_is_the_labs_nearest_or_else_a_common_topic(production, classifiers):
    def situation(journey, opening, held_out=False):
        place = {"key": journey, "endpoint": "POST /chat", "user": "rider", "questions": []}
        return Situation(journey=journey, scripts=[[opening]], held_out=held_out, **place)

    revision = production.has_rules()
    revision.situations = [
        situation("puncture repair", "My bicycle tyre is flat, can you patch it?"),
        situation("hidden", "What is the capital of Peru?", held_out=True),
    ]
    revision.save()
    openings = ("The back tyre of my bike went flat", "I want a refund", "What is the capital of Peru?")
    production.post(*(talk(opening, opening, GOOD) for opening in openings))
    work()
    assert [each.journey for each in production.conversations] == ["puncture repair", "refund request", "other"]


def test_a_message_with_no_reply_is_unanswered_and_breaks_no_rule(production):
    production.post(talk("c", "Hello?"))
    assert (production.figures()["signals"]["unanswered"]["yes"], production.broken()) == (1, {})
    production.post(talk("c", "Hello?", GOOD))
    assert production.figures()["signals"]["unanswered"]["yes"] == 0


def test_conversations_wait_for_the_first_read(owner, django_capture_on_commit_callbacks):
    production = Production(owner)
    production.post(talk("c", "Hi", EMOJI))
    assert production.figures()["read"] == 0 and "no rules yet" in production.tool()["text"]
    with django_capture_on_commit_callbacks(execute=True):
        production.has_rules()
    assert production.broken() == {"rule:no-emoji": 1}


def test_the_default_branch_sets_the_rules_as_the_owners_adjusted_them(production, owner):
    production.has_rules(read_of(['Never say "week".']), branch="experiment")
    own_rule_add(project=owner.project, text='Never say "look".', actor=owner.user)
    emoji = compile_questions(read_of())[0]
    question_switch(project=owner.project, key=emoji.key, on=False, actor=owner.user)
    production.post(talk("c", "Hi", EMOJI))
    assert production.broken() == {"rule:no-look": 1}


def test_a_reply_is_read_with_its_own_endpoints_rules(production):
    production.has_rules(with_other_calls())
    production.post(talk("unnamed", "Hi", EMOJI), talk("named", "Tag it", "red 😀 {", endpoint="POST /tags/42"))
    production.export(gen_ai(Call([system("Reply only with valid JSON."), user("Tag it"), assistant("blue 😀")])))
    assert production.broken() == {"rule:no-emoji": 1, "rule:json": 2}


def test_a_rule_that_the_prompt_lacked_is_not_held_against_the_reply(production):
    production.export(gen_ai(Call([system(PROMPT.replace(RULES[0], "")), user("Hi"), assistant("Guaranteed 😀")])))
    assert production.broken() == {"rule:no-guaranteed": 1}


@pytest.mark.parametrize("prompt", [TITLES, "A prompt that the read did not find."])
def test_a_side_call_is_not_read(production, prompt):
    production.has_rules(with_other_calls())
    reply = Call([system(PROMPT), user("My brakes squeak"), assistant(GOOD)])
    title = Call([system(prompt), user("My brakes squeak"), assistant("Squeaky brakes 😀")], reply.trace)
    production.export([*gen_ai(reply), *gen_ai(title)])
    assert (production.figures()["read"], production.broken()) == (1, {})


def during_reading(monkeypatch, action):
    judge, done = reading.judge, []

    def interrupted(*arguments):
        judged = judge(*arguments)
        if not done:
            done.append(action())
        return judged

    monkeypatch.setattr(reading, "judge", interrupted)


def test_a_conversation_that_grows_while_it_is_read_is_read_to_its_end(production, monkeypatch):
    production.post(talk("c", "One", EMOJI))
    during_reading(monkeypatch, lambda: production.post(talk("c", "One", EMOJI, "Two", EMOJI)))
    assert production.broken() == {"rule:no-emoji": 2}


def test_a_conversation_that_is_deleted_while_it_is_read_counts_for_nothing(production, owner, monkeypatch):
    production.post(talk("c", "One", EMOJI))
    during_reading(
        monkeypatch, lambda: conversation_delete(conversation=production.conversations.get(), actor=owner.user)
    )
    assert (production.figures()["conversations"], production.broken()) == (0, {})


def test_a_conversation_that_breaks_the_reader_takes_no_other_with_it(production, monkeypatch):
    judge = reading.judge

    def fragile(team, conversations, *rest):
        assert all(each.label != "poison" for each in conversations)
        return judge(team, conversations, *rest)

    monkeypatch.setattr(reading, "judge", fragile)
    production.post(talk("a", "Hi", GOOD), talk("poison", "Hi", GOOD), talk("b", "Hi", GOOD))
    for _ in range(MAX_ATTEMPTS):
        with pytest.raises(AssertionError):
            work()
        tasks.recover()
    assert production.figures()["read"] == 2
    assert "Cortad failed on it: 1 conversation." in production.tool()["text"]


def test_a_busy_project_keeps_one_task_in_the_queue(production):
    for id in range(3):
        production.post(talk(id, "Hi", GOOD))
    assert OrmQ.objects.count() == 1


@pytest.mark.parametrize(
    ("rule", "name"),
    [
        ("Answer in the language the student writes in.", "language"),
        ("Keep each reply under 40 words.", "length"),
        ("Never state a refund policy the product does not publish.", "no-state-refund-policy"),
        ("Cite the lesson a fact comes from.", "cite-lesson-fact"),
    ],
)
def test_rules_have_readable_names(rule, name):
    questions = compile_questions(read_of([rule]))
    assert names_of(questions)[questions[0].key] == name
    assert len(set(names_of([*questions, replace(questions[0], key="twin")]).values())) == len(questions) + 1
