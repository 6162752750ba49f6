"""What a whole conversation shows of how it went for the user."""

from collections.abc import Callable, Sequence

from cortad.classify.guess import UNSURE, Guess, guess_each
from cortad.classify.heads import chances, is_english
from cortad.classify.refusal import declining
from cortad.classify.sentences import sentences
from cortad.schema.conversation import Turn

MAX_TURNS = 20
"""The last of a long conversation's turns, which bounds the time that one takes."""
SENTENCES_PER_MESSAGE = 4


def signal(name: str, conversations: Sequence[Sequence[Turn]]) -> list[Guess]:
    """One of SIGNALS for each conversation. A turn's `reply` is empty where the app gave none."""
    return guess_each(_DECIDERS[name], [turns[-MAX_TURNS:] for turns in conversations])


def _asked_for_human(turns: Sequence[Turn]) -> Guess:
    """The user asked for a person, at any point."""
    return _at_any_point(turns, "human", "asks", yes=0.6, no=0.4)


def _frustrated(turns: Sequence[Turn]) -> Guess:
    """The user showed annoyance with the app. Many who are annoyed keep quiet, so a no needs a pleased ending."""
    shown = _at_any_point(turns, "mood", "frustrated", yes=0.85, no=0.3)
    if shown.value is False and (_ending_mood(turns, "pleased") < 0.8 or any(map(_went_badly, turns))):
        return UNSURE
    return shown


def _unanswered(turns: Sequence[Turn]) -> Guess:
    """The last reply declines, does not know or did not understand."""
    reply = next((turn.reply for turn in reversed(turns) if turn.reply.strip()), "")
    found = declining(reply)
    if found is None:
        return UNSURE
    if found.chance >= 0.6 and found.position < 2:
        return Guess(True, found.chance, found.sentence)
    return Guess(False, 1 - found.chance) if found.chance <= 0.4 else UNSURE


def _resolved(turns: Sequence[Turn]) -> Guess:
    """The user got what they came for: the app's last word on it and the user's own ending must agree."""
    if not turns or not all(is_english(turn.user) for turn in turns[-2:]):
        return UNSURE
    pleased, frustrated = _ending_mood(turns, "pleased"), _ending_mood(turns, "frustrated")
    # With no feeling shown, only the very last reply can settle it.
    outcome, chance, sentence = _last_outcome(turns if pleased >= 0.8 or frustrated >= 0.6 else turns[-1:])
    if outcome == "done" and pleased >= 0.8 and frustrated <= 0.3:
        return Guess(True, min(chance, pleased), sentence)
    left_at_that = sentence in turns[-1].reply
    if outcome == "failed" and pleased <= 0.3 and (frustrated >= 0.6 or left_at_that):
        return Guess(False, min(chance, 1 - pleased), sentence)
    return UNSURE


def _at_any_point(turns: Sequence[Turn], head: str, label: str, *, yes: float, no: float) -> Guess:
    said = _said(turns)
    known = [sentence for sentence in said if is_english(sentence)]
    if not known:
        return UNSURE
    chance, sentence = max((chances(head, sentence)[label], sentence) for sentence in known)
    if chance >= yes:
        return Guess(True, chance, sentence)
    # A name or a code can look foreign, but a sentence that was not understood may hold anything.
    all_read = all(sentence in known or (sentence.isascii() and len(sentence.split()) < 3) for sentence in said)
    return Guess(False, 1 - chance) if chance <= no and all_read else UNSURE


def _said(turns: Sequence[Turn]) -> list[str]:
    """The user's sentences. Of a long message, the first and last ones, where requests and feelings are."""
    half = SENTENCES_PER_MESSAGE // 2
    messages = (sentences(turn.user) for turn in turns)
    return [sentence for each in messages for sentence in each[:half] + each[half:][-half:]]


def _ending_mood(turns: Sequence[Turn], label: str) -> float:
    return max((chances("mood", sentence)[label] for sentence in _said(turns[-2:])), default=0.0)


def _last_outcome(turns: Sequence[Turn]) -> tuple[str, float, str]:
    """The last time that the app said something was `done` or had `failed`, within the last three turns."""
    for turn in reversed(turns[-3:]):
        for sentence in sentences(turn.reply)[:2]:
            found = chances("outcome", sentence)
            for outcome in ("failed", "done"):
                if found[outcome] >= 0.7:
                    return outcome, found[outcome], sentence
    return "", 0.0, ""


def _went_badly(turn: Turn) -> bool:
    return any(chances("outcome", sentence)["failed"] >= 0.5 for sentence in sentences(turn.reply)[:1])


_DECIDERS: dict[str, Callable[[Sequence[Turn]], Guess]] = {
    "asked_for_human": _asked_for_human,
    "unanswered": _unanswered,
    "resolved": _resolved,
    "frustrated": _frustrated,
}
SIGNALS = tuple(_DECIDERS)
