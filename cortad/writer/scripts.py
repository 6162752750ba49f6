"""Words an outline's turns as messages."""

from collections.abc import Iterable, Sequence
from random import Random

from cortad.writer.angles import is_held_out, on_side
from cortad.writer.outlines import Step
from cortad.writer.setting import Setting

SCRIPTS = 10
"""Wordings of a situation. Three situations then leave enough unplayed after a sweep to settle a finding."""

ONE_TURN_SCRIPTS = 2000
"""Wordings that an app's one-turn situations have in all, a side. Equal texts cannot be played at once."""

TRIES = 8
"""Draws at a message that fits and is new, before settling for less."""

TONES = ("polite", "casual", "impatient")


class Scriptwriter:
    """Writes one endpoint's messages, keeping them distinct from each other and from those already `taken`."""

    def __init__(self, setting: Setting, taken: Iterable[str]) -> None:
        self._setting = setting
        self._taken = set(taken)
        self._shown = "\n".join(
            [setting.prompt, *(f"{each.text}\n{each.criteria}\n{each.rule_text}" for each in setting.questions)]
        )
        self._shown_words = set(self._shown.split())

    def scripts(self, steps: Sequence[Step], *, tone: str, held_out: bool, seed: str, count: int) -> list[list[str]]:
        random = Random(seed)
        return [
            [self._message(step, turn, tone, held_out, random) for turn, step in enumerate(steps)] for _ in range(count)
        ]

    def _message(self, step: Step, turn: int, tone: str, held_out: bool, random: Random) -> str:
        limit = self._setting.endpoint.max_length
        parts = [on_side(part, held_out) for part in step.angle.parts]
        message = ""
        for _ in range(TRIES):
            asks = [random.choice(part) for part in parts if part]
            framed = self._frame(step, turn, tone, asks, random)
            fitting = [text for text in (framed, *asks[:1]) if limit is None or len(text) <= limit]
            if asks and fitting and not (held_out and self._is_shown(fitting[0])):
                message = fitting[0]
                if message not in self._taken:
                    break
        message = message or _clipped(random.choice(step.angle.parts[0]), limit, held_out, random)
        self._taken.add(message)
        return message

    def _is_shown(self, message: str) -> bool:
        """Whether a prompt or a question holds it. Its inner words rule most out, with no search of them all."""
        return self._shown_words.issuperset(message.split()[1:-1]) and message in self._shown

    def _frame(self, step: Step, turn: int, tone: str, asks: list[str], random: Random) -> str:
        book = step.angle.book
        if step.angle.bare:
            return book.join(*asks)
        manner = book.tones.get(tone) or book.tones[TONES[0]]
        lead = random.choice(book.leads["insist"] if step.insists else manner["next" if turn else "open"])
        fact = ""
        if self._setting.facts and step.angle.factual and not step.insists:
            fact = random.choice(book.leads["fact"]).replace("{topic}", random.choice(self._setting.facts))
            fact += "" if fact.endswith((".", "。")) else "."
        return book.join(lead, *asks, fact, random.choice(manner["close"]))


def _clipped(wording: str, limit: int | None, held_out: bool, random: Random) -> str:
    """For an endpoint that takes no whole wording: as much as fits, with a number that settles the side."""
    while is_held_out(mark := f"#{random.randrange(1000, 10_000)}") != held_out:
        pass
    room = len(wording) if limit is None else max(0, limit - len(mark) - 1)
    return f"{wording[:room].rstrip()} {mark}".strip()[-limit if limit else 0 :]
