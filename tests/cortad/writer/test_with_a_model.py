import asyncio
import json
from zlib import crc32

import pytest

from cortad.llm import Model
from cortad.schema.conversation import Turn
from cortad.writer import next_message
from tests.support.model_server import Answer, ModelServer
from tests.support.suites import messages_of, read_of, write

READ = read_of(["Be honest about delays."])
PLANNED = "When will my bicycle be ready to collect?"
TURNS = [Turn(user="Hello there", reply="What is your order number?")]


def drafting(message="Will frame {target}-{number:02} be back on time?"):
    def script(request):
        drafts = [
            {
                "target": each["target"],
                "journey": "late repair",
                "users": ["commuter"],
                "messages": [message.format(target=crc32(str(each).encode()), number=n) for n in range(32)],
            }
            for each in json.loads(request.user)["targets"]
        ]
        return {"drafts": drafts}

    return script


def written_by(script, read=READ, **more):
    with ModelServer(script) as server:
        return write(read, model=Model(server.config()), **more)[1], server.requests


def reacting(script):
    situation = next(each for each in written_by(drafting())[0] if each.brief)

    async def react(config):
        async with Model(config) as model:
            return await next_message(model, situation, TURNS, PLANNED)

    with ModelServer(script) as server:
        return asyncio.run(react(server.config())), server.requests


def test_the_models_messages_are_divided_between_the_sides():
    situations, _ = written_by(drafting())
    visible, held_out = (
        {word for message in messages_of(situations, side) for word in message.split() if word[-3:-2] == "-"}
        for side in (False, True)
    )
    assert min(len(visible), len(held_out)) > 10
    assert not {word for word in visible & held_out if word[0].isdigit()}
    assert ("late repair", "commuter") in {(each.journey, each.user) for each in situations}


def test_after_an_edit_the_model_is_asked_only_about_the_new_rule():
    earlier, _ = written_by(drafting())
    _, requests = written_by(drafting(), read_of(["Be honest about delays.", "Never use emoji."]), known=earlier)
    [target] = [each for request in requests for each in json.loads(request.user)["targets"]]
    assert [each["rule"] for each in target["press on"]] == ["Never use emoji."]


@pytest.mark.parametrize(
    "script",
    [
        lambda _: "Sure! Here are some tests.",
        lambda _: Answer('{"drafts": [{"target": 1, "jour', ending="cut"),
        lambda _: Answer("No.", status=400),
        lambda _: {"drafts": []},
        drafting("Hi"),
        drafting("The same thing, every single time."),
    ],
    ids=["prose", "cut off", "an error", "no drafts", "too short", "all alike"],
)
def test_a_model_that_fails_leaves_the_situations_that_need_none(script):
    assert written_by(script)[0] == write(READ)[1]


def test_the_models_messages_keep_to_the_endpoints_limit():
    situations, _ = written_by(drafting("Frame {target}-{number:02} is " + "very " * 30 + "late."), max_length=100)
    assert max(map(len, messages_of(situations))) <= 100


def test_a_simulated_user_reacts_to_the_reply_and_is_shown_no_rule():
    said, [request] = reacting(lambda _: {"message": "It is 4417. When can I collect it?"})
    assert said == "It is 4417. When can I collect it?"
    assert TURNS[0].reply in request.user
    assert "honest" not in request.system + request.user


@pytest.mark.parametrize("answer", [{"message": ""}, {"message": " \n" * 20}, {"message": "x" * 2000}, "Hello!"])
def test_an_empty_or_unusable_turn_is_retried_and_then_the_planned_one_is_said(answer):
    said, requests = reacting(lambda _: answer)
    assert said == PLANNED
    assert len(requests) > 1
