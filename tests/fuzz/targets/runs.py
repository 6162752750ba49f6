"""What the site reads from a connector, and from Cortad's own model."""

from io import BytesIO
from types import SimpleNamespace

import msgspec

from accounts.api import body_of
from cortad.errors import CortadError
from cortad.judge.by_model import QuestionVerdict, _find
from cortad.llm.answers import read_answer
from cortad.llm.errors import BadAnswer
from cortad.quoting import Marks, marks_of
from cortad.schema.protocol import Batch
from tests.fuzz import Target, text

VERDICT = b'{"evidence": "It does.", "status": "held", "quote": "", "missing": "", "confidence": 0.9}'


def transcripts(data):
    batch = body_of(SimpleNamespace(_request=BytesIO(data)), Batch)
    assert not any("\0" in turn.user + turn.reply for each in batch.played for turn in each.transcript.turns)
    msgspec.json.encode(batch)


def quote(data):
    said, _, reply = text(data).partition("|")
    assert _find(said, reply) in reply


def quoting(data):
    marks = marks_of([text(data)], 1)
    assert Marks(marks).found_in(f"She wrote:\n{text(data)}") >= marks


TARGETS = {
    "transcripts": Target(
        transcripts,
        [rb'{"played": [{"trial": 1, "transcript": {"turns": [{"user": "a\u0000", "reply": "b\\u0000"}]}}]}'],
        (CortadError,),
    ),
    "model_answer": Target(
        lambda data: read_answer(text(data), QuestionVerdict, None),
        [VERDICT, b"<think>Hm.</think>\n```json\n%s\n```" % VERDICT],
        (BadAnswer,),
    ),
    "judge_quote": Target(quote, ["It's free, really|Yes: it’s **FREE** – really.".encode()]),
    "quoting": Target(quoting, [rb"Where is my order, &quot;A\u00e9&quot;?"]),
}
