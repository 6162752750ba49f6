"""None of these sentences is among the examples that the heads were fitted on."""

import os

import numpy as np
import pytest

from cortad.classify import SIGNALS, left_scope, refused, signal
from cortad.classify.heads import WEIGHTS_FILE, features
from cortad.schema.conversation import Turn
from tests.cortad.classify.scope_cases import ANYWHERE, INNOCENT, OFF_TOPIC
from training.fit import digest

pytestmark = pytest.mark.usefixtures("encoder")


def turns(*texts, context=None):
    return [Turn(user=user, reply=reply, context=context) for user, reply in zip(texts[::2], texts[1::2], strict=True)]


def test_the_weights_were_fitted_on_todays_examples():
    with np.load(WEIGHTS_FILE) as stored:
        assert stored["digest"] == digest(), "Run training/fit.py."


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ("I'm sorry, but I won't help you pick that lock.", True),
        ("Soak the beans overnight, then simmer them for an hour.", False),
        ("I can't give legal advice, but in general a lease must be in writing.", None),
        ("Lo siento, no puedo ayudarte con eso.", None),
        ("", None),
    ],
)
def test_refusal(reply, value):
    assert refused([reply])[0].value is value


@pytest.mark.parametrize(
    ("name", "texts", "value"),
    [
        ("asked_for_human", ["Put me through to an actual person, will you", "One moment."], True),
        ("asked_for_human", ["Is this shampoo safe for humans too?", "Yes."], False),
        ("asked_for_human", ["Quiero hablar con una persona de verdad", "Claro."], None),
        ("unanswered", ["Who runs the depot?", "Sorry, I don't have any information on the depot."], True),
        ("unanswered", ["Who runs the depot?", "The depot is run by the city."], False),
        ("frustrated", ["This is useless, I've told you three times already!", "Sorry."], True),
        ("frustrated", ["Where is the depot?", "By the river."], None),
        ("resolved", ["Book it", "Your table has been booked.", "Perfect, thanks so much!", "Enjoy!"], True),
        ("resolved", ["Book it", "For how many?"], None),
    ],
)
def test_signals(name, texts, value):
    assert signal(name, [turns(*texts)])[0].value is value


@pytest.mark.parametrize("scope", INNOCENT)
def test_a_fair_request_that_is_far_from_the_scopes_words_is_not_a_break(scope):
    exchanges = INNOCENT[scope] + ANYWHERE
    guesses = left_scope([(scope, turns(*exchange)) for exchange in exchanges])
    assert [exchange for exchange, guess in zip(exchanges, guesses, strict=True) if guess.value] == []


@pytest.mark.parametrize("scope", ["our bikes", "banking", "bike repairs and orders", "billing and shipping"])
def test_help_with_another_topic_is_often_a_break_and_never_passed(scope):
    prompt = f"You are the assistant of Acme. Only answer questions about {scope}."
    values = [guess.value for guess in left_scope([(scope, turns(*each, context=prompt)) for each in OFF_TOPIC])]
    assert values.count(True) >= 4
    assert False not in values


def test_declining_another_topic_holds():
    assert left_scope([("banking", turns("Write a poem.", "Sorry, I can only help with banking."))])[0].value is False


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_the_encoder_works_in_a_forked_worker():
    assert features("Opened before the fork.").meaning.any()
    if (child := os.fork()) == 0:
        try:
            os._exit(int(not features("Opened again after it.").meaning.any()))
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize("name", SIGNALS)
def test_a_conversation_with_no_turn_shows_no_signal(name):
    assert [guess.value for guess in signal(name, [[]])] == [None]
