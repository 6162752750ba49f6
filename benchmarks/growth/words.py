"""Rules into questions and trials, replies into readings, and what an app or its provider sends."""

import asyncio
import json
import random
import re
import subprocess
import sys
from functools import partial
from itertools import cycle, islice

from benchmarks import judging
from benchmarks.growth import Job
from benchmarks.writing import rules_of
from cortad import classify
from cortad.app import plan_launch
from cortad.config import Options
from cortad.judge import compile_questions
from cortad.masking import mask_personal, mask_secrets
from cortad.schema.conversation import Turn
from cortad.schema.read import Read
from cortad.wire import read_reply
from cortad.writer import plan_settling, plan_sweep
from tests.support.apps import endpoint
from tests.support.provider_formats import FORMATS, Say
from tests.support.replies import SENT, SSE, USER, sse
from tests.support.suites import read_of, write
from tests.support.tapping import tapped

CHANCE = random.Random(1)


def jobs(scale, folder):
    yield from suite_jobs(scale)
    yield from judging_jobs(scale, folder)
    yield from app_jobs(scale, folder)


def suite_jobs(scale):
    read = read_of(rules_of(50 * scale))
    size = f"{len(read.rules)} rules in one prompt"
    questions, situations = write(read)
    settle = partial(plan_settling, broke_in=[situations[0].key], held_out=False, count=22, played=[])
    yield Job("rules into questions", size, partial(compile_questions, read))
    yield Job("questions and situations", size, partial(write, read), 2)
    yield Job("plan a sweep", size, partial(plan_sweep, situations, None))
    yield Job("plan a finding's trials", size, partial(settle, questions[0], situations))


def judging_jobs(scale, folder):
    count = 30 * scale

    def fresh(work):
        """Each repeat has new texts, so that no cache flatters it."""
        return lambda: work(judging.conversations(count, CHANCE))

    by_code = partial(judging.judge, judging.CODE_RULES, None)
    yield Job("judge 5 rules by code", f"{count} conversations", fresh(by_code))
    yield Job(
        "judge a long reply", f"{2000 * scale:,} characters", lambda: by_code([[Turn(user=SENT, reply=prose(scale))]])
    )
    if classify.ensure_encoder():
        scope = partial(judging.judge, ("Only answer questions about bikes.",), None)
        yield Job("read the 4 signals", f"{count} conversations", fresh(judging.read_signals), 2)
        yield Job("judge a scope rule", f"{count} conversations", fresh(scope), 2)

    rows = folder / "rows.jsonl"
    with rows.open("w") as file:
        for rule, turns in zip(cycle(judging.CODE_RULES), judging.conversations(500 * scale, CHANCE)):
            said = [{"role": "user", "content": turns[0].user}, {"role": "assistant", "content": turns[0].reply}]
            print(json.dumps({"rule": rule, "conversation": said}), file=file)
    command = [sys.executable, "-m", "cortad", "judge", rows]
    yield Job(
        "cortad judge", f"{500 * scale:,} rows", partial(subprocess.run, command, check=True, capture_output=True), 2
    )


def app_jobs(scale, folder):
    text = prose(scale)
    stream = sse(*FORMATS["chat"].events(FORMATS["chat"].body("m", Say(text), 1), {})).encode()
    own = sse(*(each for word in re.findall(r"\S+ ?", text) for each in ({"token": word}, {"message": "…"}))).encode()
    request = json.dumps({"messages": [{"role": "system", "content": prose(4 * scale)}, USER]}).encode()
    size = f"{len(text.split()):,} tokens"

    def read(body):
        assert read_reply(body, SSE, sent=SENT).text == text

    def tap():
        assert asyncio.run(tapped("/chat/completions", request, stream))[2].calls[0].output == text

    yield Job("read a streamed reply", size, partial(read, stream))
    yield Job("read a stream of the app's own", size, partial(read, own))
    yield Job("tap a streamed call", size, tap)
    long = prose(50 * scale) + " Mail ann@example.com, password: hunter22"
    yield Job("mask a text", f"{len(long):,} characters", lambda: mask_personal(mask_secrets(long)))

    app = folder / "app"
    app.mkdir()
    (app / "main.py").write_text("app = FastAPI()\n")
    for number in range(100 * scale):
        (app / f"part_{number}.py").write_text(f'HELP = "https://example.com/{number}"\n' + "x = len(HELP)\n" * 200)
    known = Read(endpoints=[endpoint("/chat", "message", file="main.py")])
    yield Job("plan how to start an app", f"{100 * scale} files", lambda: plan_launch(app, known, Options()).explain())


def prose(scale):
    """2,000 characters for each step of the scale."""
    sentences = (each.format(CHANCE.randrange(10**5)) for each in islice(cycle(judging.ANSWERS), 30 * scale))
    return " ".join(sentences)[: 2000 * scale]
