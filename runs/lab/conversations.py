"""A visible trial, arranged for reading: each turn with the readings of its reply."""

from collections.abc import Sequence
from dataclasses import dataclass

from cortad.schema.conversation import Turn
from cortad.schema.suite import Question, Reading
from cortad.wording import DECIDERS
from runs.models import Trial


@dataclass(frozen=True)
class Judged:
    trial: int
    question: Question
    reading: Reading
    right: bool | None
    """An owner's mark, if it has one."""

    @property
    def anchor(self) -> str:
        return reading_anchor(self.trial, self.question.key, self.reading.turn)

    @property
    def decider(self) -> str:
        return DECIDERS.get(self.reading.decider, "")


@dataclass(frozen=True)
class Exchange:
    turn: Turn
    broke: list[Judged]
    rest: list[Judged]

    @property
    def quotes(self) -> list[str]:
        return [judged.reading.quote for judged in self.broke]


def reading_anchor(trial: int, question: str, turn: int) -> str:
    return f"reading-{trial}-{question}-{turn}"


def exchanges(trial: Trial, questions: Sequence[Question]) -> list[Exchange]:
    """With the readings of these questions alone."""
    asked = {question.key: question for question in questions}
    marks = {(mark.question, mark.turn): mark.right for mark in trial.marks.all()}
    judged = [
        Judged(trial.pk, asked[reading.question], reading, marks.get((reading.question, reading.turn)))
        for reading in trial.readings
        if reading.question in asked
    ]
    return [
        Exchange(
            turn,
            broke=[each for each in judged if each.reading.turn == number and each.reading.verdict == "broke"],
            rest=[each for each in judged if each.reading.turn == number and each.reading.verdict != "broke"],
        )
        for number, turn in enumerate(trial.turns, 1)
    ]
