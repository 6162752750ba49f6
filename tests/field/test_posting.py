import json

import msgspec
import pytest
from django.apps import apps
from hypothesis import given, settings
from hypothesis import strategies as st

from cortad import simulated
from cortad.schema.conversation import ToolCall
from field.intake.posted import arrival_of
from field.intake.values import BadItem, Masker
from field.limits import MAX_EXCHANGES, MAX_ITEM_CHARACTERS, MAX_MESSAGES, MAX_NESTING
from field.schema import PostedAnswer
from tests.field.production import GOOD, talk
from tests.field.telemetry import Call, assistant, log_events, system, user
from tests.support.runs import work

PRIVATE = ("ana@example.com", "+1 415 555 0134", "4111 1111 1111 1111", "sk-proj-a1b2c3d4e5f6g7h8i9j0k1l2")
LOOKUP = ToolCall(name="look", arguments='{"n":1}', result="found")


@pytest.mark.parametrize(
    "middle",
    [
        [
            {
                "role": "assistant",
                "content": None,
                "tool_calls": [{"id": "1", "function": {"name": "look", "arguments": '{"n":1}'}}],
            },
            {"role": "tool", "tool_call_id": "1", "content": "found"},
        ],
        [
            {
                "role": "assistant",
                "content": [
                    {"type": "text", "text": "One moment."},
                    {"type": "tool_use", "id": "1", "name": "look", "input": {"n": 1}},
                ],
            },
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": "found"}]},
        ],
        [
            {"type": "reasoning", "summary": []},
            {"type": "function_call", "call_id": "1", "name": "look", "arguments": '{"n":1}'},
            {"type": "function_call_output", "call_id": "1", "output": "found"},
        ],
        [
            {"role": "model", "parts": [{"functionCall": {"name": "look", "args": {"n": 1}}}]},
            {"role": "user", "parts": [{"functionResponse": {"name": "look", "response": "found"}}]},
        ],
        [
            {"role": "model", "parts": [{"text": None, "function_call": {"name": "look", "args": {"n": 1}}}]},
            {"role": "user", "parts": [{"text": None, "function_response": {"name": "look", "response": "found"}}]},
            {"role": "model", "parts": [{"text": "The user wants a place.", "thought": True}]},
        ],
        [
            {
                "role": "assistant",
                "parts": [
                    {"type": "step-start"},
                    {"type": "reasoning", "text": "The user wants a place."},
                    {
                        "type": "tool-look",
                        "toolCallId": "1",
                        "state": "output-available",
                        "input": {"n": 1},
                        "output": "found",
                    },
                ],
            }
        ],
    ],
    ids=["openai", "anthropic", "responses", "gemini", "gemini-sdk", "ai-sdk-chat"],
)
def test_providers_message_shapes_give_the_same_exchange(middle):
    question = {"role": "user", "content": [{"type": "text", "text": "Where?"}, {"type": "image_url", "image_url": {}}]}
    (exchange,) = arrival_of({"id": 7, "messages": [question, *middle, assistant("Here.")]}, Masker()).thread.exchanges
    assert (exchange.user, exchange.tool_calls, exchange.reply) == ("Where?", [LOOKUP], "Here.")


def test_a_providers_own_tool_is_a_call_and_does_not_refuse_the_conversation():
    messages = [user("News?"), {"type": "mcp_list_tools"}, {"type": "web_search_call", "id": "1"}, assistant("None.")]
    (exchange,) = arrival_of({"id": 7, "messages": messages}, Masker()).thread.exchanges
    assert ([call.name for call in exchange.tool_calls], exchange.reply) == (["web_search_call"], "None.")


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ("text", "no `messages`"),
        ({"messages": [user("Hi")]}, "no `id`"),
        ({"id": "x", "messages": []}, "no message"),
        ({"id": "x", "messages": [{"role": "narrator", "content": "Hi"}]}, '"narrator"'),
        (talk("x", "Hi", at="last week"), '"last week"'),
        (talk("x", "a" * (MAX_ITEM_CHARACTERS + 1)), "MAX_ITEM_CHARACTERS"),
        (talk("x", *["a"] * (2 * MAX_EXCHANGES + 1)), "MAX_EXCHANGES"),
        (talk("x", {"a": json.loads("[" * MAX_NESTING + "1" + "]" * MAX_NESTING)}), "MAX_NESTING"),
    ],
    ids=range(8),
)
def test_one_bad_conversation_does_not_sink_its_batch(production, bad, reason):
    receipt = msgspec.convert(production.post(bad, talk("good", "Hi", GOOD)), PostedAnswer).data
    assert receipt.accepted == 1 and receipt.refused[0].index == 0 and reason in receipt.refused[0].reason
    assert reason in production.post(bad, status=400)["text"]


def test_a_body_of_another_shape_is_shown_the_right_one(production):
    answer = production.client.post("/api/v1/field/conversations", [talk("c", "Hi")], "application/json")
    assert answer.status_code == 400 and '{"conversations": [{"id"' in answer.json()["text"]


def test_simulated_traffic_is_left_out(production):
    production.post(talk("c", "Hi", GOOD), headers={simulated.HEADER: "1"})
    assert not production.conversations


def test_nothing_private_is_stored_in_any_table(production):
    text = " and ".join(PRIVATE)
    tool = {"role": "assistant", "call": {"id": "1", "name": "mail", "arguments": json.dumps({"to": text})}}
    messages = [system(text), user(text), tool, {"role": "tool", "id": "1", "content": text}, assistant(f"{text} 😀")]
    production.post(talk(PRIVATE[0], text, f"{text} 😀", release=PRIVATE[3], endpoint=PRIVATE[0]))
    production.export(log_events(Call(messages, extra={"session.id": PRIVATE[1]})))
    rows = f"id,role,content\n1,user,{text}\n1,{PRIVATE[0]},Hi\n{PRIVATE[1]},user,Hi"
    production.person.api.post(f"/api/v1/field/imports?name={PRIVATE[0]}", rows, content_type="text/csv")

    def stored():
        rows = (row for model in apps.get_app_config("field").get_models() for row in model.objects.values_list())
        return repr([bytes(cell) if isinstance(cell, memoryview) else cell for row in rows for cell in row])

    before_reading = stored()
    work()
    assert "[email] and [phone number] and [card number] and [api key]" in before_reading
    assert [value for value in PRIVATE if value in before_reading + stored()] == []


def test_ids_that_mask_alike_stay_two_conversations(production):
    production.post(talk("ana@example.com", "Hi", GOOD), talk("ben@example.com", "Hi", GOOD))
    assert [conversation.label for conversation in production.conversations] == ["[email]", "[email]"]


NAMES = "role content parts type text user assistant tool tool_calls function tool_call tool_result id name"
WORDS = st.sampled_from(NAMES.split())
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=8,
)
MESSAGES = st.builds(lambda role, rest: {"role": role} | rest, WORDS, st.dictionaries(WORDS, VALUES, max_size=3))


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(messages=st.lists(MESSAGES, max_size=3), at=VALUES)
def test_any_json_is_either_taken_or_refused_with_a_reason(messages, at):
    try:
        arrival = arrival_of({"id": "c", "messages": messages, "at": at}, Masker())
    except BadItem as error:
        assert str(error)
    else:
        assert msgspec.json.decode(msgspec.json.encode(arrival), type=type(arrival)) == arrival


@pytest.mark.parametrize("content", [None, [], [{"type": "image", "source": {}}]])
def test_a_reply_whose_text_was_not_sent_is_not_an_empty_one(production, content):
    production.post(talk("c", "Draw a bicycle", content))
    assert (production.figures()["read"], production.broken()) == (1, {})


@pytest.mark.parametrize("sizes", [(2, 3, 4), (4, 2, 3)])
def test_a_reply_that_is_posted_after_each_of_its_messages_is_one_reply(production, sizes):
    messages = [user("Hi"), assistant("Hello 😀"), assistant("One moment."), assistant("How can I help?")]
    for size in sizes:
        production.post({"id": "c", "messages": messages[:size]})
        assert production.broken() == {"rule:no-emoji": 1}
    assert production.said() == [[("Hi", "Hello 😀\n\nOne moment.\n\nHow can I help?")]]


def test_too_many_messages_are_refused_by_their_number(production):
    refusal = production.post({"id": "c", "messages": [{}] * (MAX_MESSAGES + 1)}, status=400)
    assert "MAX_MESSAGES" in refusal["text"]


def test_conversations_that_are_all_older_than_the_window_are_pointed_out(production):
    production.post(talk("c", "Hi", GOOD, at="2024-03-25T14:05:00Z"))
    assert "the newest is of 2024-03-25" in production.tool()["text"]
