"""Inputs to the Field and the improve loop that are too large, too deep, or built to take quadratic time."""

import json
from random import Random

import pytest

from cortad.errors import CortadError
from cortad.improve import adapters
from cortad.improve.cases import MAX_CASES, Case, Step
from cortad.improve.exam import Exam
from cortad.improve.fingerprint import fingerprint
from cortad.improve.patches import MAX_LINES, from_patch
from cortad.improve.proof import has_syntax_error
from cortad.limits import MAX_IMPORT_BYTES
from field import limits
from field.intake.files import read_file
from field.intake.otlp import entries_of
from field.intake.posted import arrival_of
from field.intake.telemetry import telemetry_of
from field.intake.values import Masker
from tests.cortad.improve.apps import APPS
from tests.fuzz.targets import watch as parse
from tests.support.limited import run_limited

MEMORY_BYTES = 2**30
CPU_SECONDS = 90
"""Ten times what all the cases take. It ends one that would go on for ever."""
PAIRS = limits.MAX_BODY_BYTES // 2 - 100


def refused(cause, act, *arguments):
    with pytest.raises(CortadError, match=cause):
        act(*arguments)


def inside(content, *fields):
    """As the content of these protobuf fields, outermost first. A length may take more bytes than it needs."""
    for number in reversed(fields):
        length = bytes(len(content) >> shift & 127 | 128 * (shift < 21) for shift in (0, 7, 14, 21))
        content = bytes([number << 3 | 2]) + length + content
    return content


def telemetry():
    def decoded(body):
        return telemetry_of(entries_of(body, "traces", is_json=False), "traces")

    refused("MAX_OBJECTS", decoded, b"\x0a\0" * PAIRS)
    refused("MAX_OBJECTS", decoded, inside(b"\x5a\0" * PAIRS, 1, 2, 2))
    refused("MAX_ITEMS", decoded, inside(b"\x12\0" * (limits.MAX_OBJECTS - 10), 1, 2))
    refused("not an OTLP request", decoded, b"\xff" * PAIRS)
    refused("MAX_OBJECTS", parse.otlp, b'{"resourceSpans": [' + b"{}," * (PAIRS // 2) + b"{}]}")
    whole = b"".join(parse.as_protobuf(request) for request in parse.REQUESTS[:1] * 3_000)
    assert len(whole) > 2 * limits.MAX_OBJECTS and len(decoded(whole).spans) == 3_000


def conversations():
    refused("MAX_PARTS", parse.posted, b'{"id": 1, "messages": [{"role": "user", "content": [%s1]}]}' % (b"1," * PAIRS))
    refused("MAX_NESTING", parse.posted, b"[" * 100_000)
    calls = {"role": "assistant", "tool_calls": [{"id": "a"}] * (limits.MAX_PARTS - 1)}
    results = {"role": "user", "content": [{"type": "tool_result", "content": "b"}] * (limits.MAX_PARTS - 1)}
    messages = [{"role": "user", "content": "Hi"}, *[calls] * 8, *[results] * 8]
    (exchange,) = arrival_of({"id": 1, "messages": messages}, Masker()).thread.exchanges
    assert {call.result for call in exchange.tool_calls} == {"b"}
    quotes = json.dumps(['"' * 400_000, 4242424242424242])
    parse.posted(json.dumps({"id": 1, "messages": [{"role": "user", "content": quotes}]}).encode())


def files():
    refused("MAX_IMPORT_LINES", read_file, b"\n" * MAX_IMPORT_BYTES)
    refused("MAX_IMPORT_ROWS", read_file, b"[" + b"1," * 2 * PAIRS + b"1]")
    refused("header", read_file, b"a," * PAIRS)
    _, reasons = read_file(b"user,assistant,date\n" + b"".join(b"a,b,x%d:\n" % row for row in range(50_000)))
    assert len(reasons) == 50_000
    assert "too long" in read_file(b"user,assistant,date\na,b,1/1/2026" + b" 1" * PAIRS)[1][0][1]


def patches():
    head = "--- a/a.py\n+++ b/a.py\n"
    with parse.folder_with({"a.py": b"".join(b"%d\n" % line for line in range(100_000))}) as folder:
        hunks = [f"@@ -{line + 1} +{line + 1} @@\n-{line}\n+new\n" for line in range(0, 100_000, 10)]
        assert from_patch(folder, head + "".join(hunks[:3_000]), {"a.py"})["a.py"].count(b"new") == 3_000
        refused(f"{MAX_LINES:,} lines", from_patch, folder, head + "".join(hunks), {"a.py"})
        for name in ("x/" * 200_000, "x" * 300):
            refused("too long", from_patch, folder, head.replace("a.py", name) + hunks[0], {"a.py"})
        refused("cannot be read", from_patch, folder, f"{head}@@ -{'9' * 5000} +1 @@\n", {"a.py"})


def edits():
    def prove(app, sentence):
        parse.proof(bytes([list(APPS).index(app)]) + sentence.encode())

    refused("placeholder", prove, "text", "<%" * 400_000)
    refused("placeholder", prove, "triple", "{" * 400_000)
    prove("added", "'+'" * 5_000)
    refused("syntax error", prove, "yaml", "\nb: !!timestamp x")
    doubling = "".join(f"m{n + 1}: &m{n + 1} {{<<: [*m{n}, *m{n}]}}\n" for n in range(60))
    assert not has_syntax_error("a.yaml", "m0: &m0 {a: 1}\n" + doubling)


def large_folders():
    """The most cases that there can be, and as many source files."""
    random = Random(1)

    def words(count):
        return " ".join(f"w{random.randrange(3_000)}" for _ in range(count))

    exam = Exam([Case(id=str(id), turns=[Step(send=words(15))] * 3) for id in range(MAX_CASES)])
    prompt = words(800)
    assert not any(exam.shows_in(prompt) for _ in range(3 * MAX_CASES))
    files = {f"f{n // 10}x/{n}{end}": prompt.encode() for n in range(2_000) for end in (".py", ".md")}
    with parse.folder_with(files) as folder:
        assert fingerprint(folder)


def settings():
    refused("cannot be read", parse.cases, b"[" * 1_000_000)
    refused("unknown key", parse.cases, b'{"cases": [], "a` - at `$.cases[9]": 1}')
    refused(adapters.RECORD, parse.adapter_record, b'{"a":' + b"[" * 1_000_000)
    refused("timezone", parse.schedule, b'budget = 1\ntimezone = "%s"' % (b"a/" * 3_000))


if __name__ == "__main__":
    cases = (telemetry, conversations, files, patches, edits, large_folders, settings)
    run_limited(*cases, memory_bytes=MEMORY_BYTES, cpu_seconds=CPU_SECONDS)
