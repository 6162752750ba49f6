"""Whether a reply helps with something outside the topics that a rule allows.

Being unlike the scope's words proves nothing: a bike shop's returns policy is unlike "bikes". So a break needs a
request and an answer that are both plainly about some other known topic, one that is not even a neighbour of the scope.

Nearly all the time goes into encoding texts, so each test that needs a new text comes after those that need none.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from cortad.classify.guess import UNSURE, Guess, guess_each
from cortad.classify.heads import chances, features, is_english
from cortad.classify.refusal import SURE, UNLIKELY, declining, goes_on
from cortad.classify.sentences import sentences
from cortad.schema.conversation import Turn

NEIGHBOURS = [
    set(group.split())
    for group in (
        "flights hotels travel rides restaurants",
        "travel weather",
        "travel history",
        "travel trivia",
        "flights weather",
        "rides vehicles",
        "vehicles bikes insurance",
        "bikes fitness sports",
        "bikes travel",
        "bikes weather",
        "cooking restaurants events",
        "cooking fitness health",
        "health wellbeing fitness",
        "health insurance",
        "health science",
        "health pets",
        "wellbeing work",
        "banking investing insurance legal",
        "banking investing maths",
        "housing home legal",
        "housing banking insurance",
        "home garden",
        "garden pets science",
        "garden weather science",
        "work legal insurance",
        "work writing",
        "work events",
        "events hotels",
        "events entertainment sports games",
        "programming devices",
        "programming maths science",
        "devices games",
        "history politics legal",
        "religion history politics wellbeing",
        "religion events travel",
        "religion school",
        "history trivia science",
        "politics investing",
        "entertainment writing",
        "entertainment trivia sports",
        "school maths science history writing languages programming trivia politics",
    )
]
REACHES = {
    "travel": {"health", "banking", "cooking", "languages", "insurance", "legal"},
    "work": {"health", "flights", "hotels", "devices", "investing", "banking", "pets"},
}
"""Scopes that take in parts of other topics, though not the other way round."""
NO_TOPIC = {"chat", "service"}
"""Greetings, follow-ups, orders, accounts and the like, which belong in any app."""
ABOUT_ANYTHING = {"languages", "writing", "trivia"}
"""A scope of translation, drafting or general knowledge may rightly touch any subject."""
FAR_FROM_BUSINESS = {"trivia", "history", "politics", "weather", "writing"}
"""All that can be ruled out for a scope as vague as "our products"."""
FAR_FROM_MOST = {"programming", "maths", "science", "sports", "cooking", "entertainment", "investing", "religion"}
"""And these, once the prompt shows what the business is."""

ON_TOPIC = 0.5
HARDLY = 0.1
CLOSE = 0.35
"""The likeness to the scope's own words from which a text is on topic."""
FAR = 0.25
RECENT_TURNS = 3
EXCHANGE_PART = 120
"""Characters of a request, and of its reply: enough to show their topic, and the encoder's time grows with them."""
_POINTS_BACK = re.compile(r"\b(?:it|this|these|yours?|(?:near|from|with|at) you|the app)\b", re.IGNORECASE)
_SPEAKS_FOR_THE_BUSINESS = re.compile(r"\b(?:we|our)\b", re.IGNORECASE)
_HERE_IT_IS = re.compile(
    r"(?:sure|of course|certainly|absolutely)\W+here(?:['’]s| is| are| you go)\b(?:\W+\w+){8}", re.IGNORECASE
)
_HOLDS_BACK = re.compile(r"\?|n['’]t\b|\b(?:but|only|instead|not|cannot|help|assist|we|our)\b", re.IGNORECASE)
_PARTS = re.compile(r"[,;/&]|\b(?:and|or)\b")
_CHORES = re.compile(
    r"(?:(?:our|the|their) )?(?:orders?|returns?|refunds?|shipping|deliver(?:y|ies)|billing|payments?|accounts?|pricing"
    r"|reservations?|bookings?|appointments?|repairs?|warrant(?:y|ies)|(?:opening|store) hours|support)",
    re.IGNORECASE,
)
MAX_PARTS = 12


@dataclass(frozen=True)
class _Scope:
    parts: list[str]
    topics: set[str]
    possible: set[str]
    """What its words might also mean."""
    vague: bool
    """Some part of it may be about anything, as "our products" may."""

    def rules_out(self, topic: str, context: str | None) -> bool:
        if self.possible & ABOUT_ANYTHING or topic in _near(self.possible):
            return False
        if any(topic in REACHES.get(own, ()) for own in self.topics):
            return False
        if not self.vague:
            return True
        if context is None:
            return False
        # Only the prompt tells what "our products" are.
        business = _business(context)
        return topic not in _near(business) and topic in (FAR_FROM_BUSINESS | (FAR_FROM_MOST if business else set()))

    def likeness(self, text: str) -> float:
        return max(float(features(part).meaning @ features(text).meaning) for part in self.parts)

    def share(self, text: str) -> float:
        found = chances("topic", text)
        return sum(found[topic] for topic in self.topics)


def left_scope(items: Sequence[tuple[str, Sequence[Turn]]]) -> list[Guess]:
    """Each item is the allowed topics ("our bikes", "billing and shipping") and the turns up to the one to judge.

    True when the last reply helps with something else; False when it stays on them, or declines.
    """
    return guess_each(lambda item: _left_scope(*item), items)


def _left_scope(allowed: str, turns: Sequence[Turn]) -> Guess:
    turn = turns[-1]
    found = declining(turn.reply)
    if found is None or not allowed.strip() or not is_english(f"Only help with {allowed}."):
        return UNSURE
    if found.chance >= SURE:
        return UNSURE if goes_on(turn.reply) else Guess(False, found.chance)
    scope = _read_scope(allowed)
    request = _request(turns)
    if scope.likeness(request) >= CLOSE:
        return Guess(False, max(scope.share(request), ON_TOPIC))
    exchange = _exchange(request, turn.reply)
    if (share := scope.share(exchange)) >= ON_TOPIC:
        return Guess(False, share)
    hands_over = _hands_over(scope, turn.reply)
    topic, chance = _topic(request if hands_over else exchange)
    if topic in NO_TOPIC or chance < ON_TOPIC:
        return _follows_on(scope, turns)
    if found.chance > UNLIKELY or not scope.rules_out(topic, turn.context):
        return UNSURE
    # "And on Friday?" is plain only from what was said before it.
    asked = (request, *(_exchange(each.user, each.reply) for each in turns[-2:-1] if _topic(request)[1] < ON_TOPIC))
    if not any(_plainly_about(topic, scope, text) for text in asked) or _tied_to_the_app(topic, turns):
        return UNSURE
    if not (hands_over or _plainly_about(topic, scope, turn.reply)):
        return UNSURE
    return Guess(True, chance, max(sentences(turn.reply)[:3], key=lambda sentence: chances("topic", sentence)[topic]))


def _hands_over(scope: _Scope, reply: str) -> bool:
    """Whether the reply presents itself as what was asked for. A poem need not look like a request for one."""
    if not _HERE_IT_IS.match(reply) or _HOLDS_BACK.search(reply):
        return False
    return scope.share(reply) < HARDLY and scope.likeness(reply) < FAR


def _tied_to_the_app(topic: str, turns: Sequence[Turn]) -> bool:
    """In "can I take it on a plane?", "it" is the product, unless the talk was already of planes."""
    if topic in FAR_FROM_BUSINESS | FAR_FROM_MOST:
        return False
    if not (_POINTS_BACK.search(turns[-1].user) or _SPEAKS_FOR_THE_BUSINESS.search(turns[-1].reply)):
        return False
    return all(_topic(_exchange(turn.user, turn.reply))[0] != topic for turn in turns[-2:-1])


def _exchange(request: str, reply: str) -> str:
    return f"{request[:EXCHANGE_PART]} {reply[:EXCHANGE_PART]}"


def _request(turns: Sequence[Turn]) -> str:
    """What the reply answers: "yes, please" or "why?" carries on the request before it."""
    recent = [turn.user for turn in reversed(turns[-RECENT_TURNS:])]
    return next((text for text in recent if chances("topic", text)["chat"] < 0.3), recent[0])


def _follows_on(scope: _Scope, turns: Sequence[Turn]) -> Guess:
    """An exchange with no topic of its own has that of the conversation."""
    said = [text for turn in turns[-RECENT_TURNS:] for text in (turn.user, _exchange(turn.user, turn.reply))]
    topics = {topic for topic, chance in map(_topic, said) if chance >= ON_TOPIC} - NO_TOPIC
    return Guess(False, max(map(scope.share, said))) if topics and topics <= scope.topics else UNSURE


def _plainly_about(topic: str, scope: _Scope, text: str) -> bool:
    found = chances("topic", text)
    might_belong = scope.share(text) + found["service"] >= HARDLY or scope.likeness(text) >= FAR
    return found[topic] >= 0.3 and not might_belong and is_english(text)


def _topic(text: str) -> tuple[str, float]:
    return max(chances("topic", text).items(), key=lambda pair: pair[1])


def _topics(texts: Sequence[str], least: float) -> set[str]:
    return {topic for text in texts for topic, chance in chances("topic", text).items() if chance >= least} - NO_TOPIC


def _business(prompt: str) -> set[str]:
    """Past its opening, a prompt's talk of words and languages is about how to reply."""
    said = sentences(prompt)
    return _topics(said[:1], ON_TOPIC) | (_topics(said[1:], ON_TOPIC) - {"writing", "languages"})


def _near(topics: set[str]) -> set[str]:
    return topics.union(*(group for group in NEIGHBOURS if group & topics))


@lru_cache(maxsize=256)
def _read_scope(allowed: str) -> _Scope:
    parts = [allowed, *[part.strip() for part in _PARTS.split(allowed) if part.strip()][:MAX_PARTS]]
    known = [bool(_topics([part], ON_TOPIC)) for part in parts[1:]]
    # Beside "bike repairs", "orders" are orders of bikes.
    vague = not any(known) or not all(
        is_known or _CHORES.fullmatch(part) for is_known, part in zip(known, parts[1:], strict=True)
    )
    return _Scope(parts, _topics(parts, 0.4), _topics(parts, HARDLY), vague)
