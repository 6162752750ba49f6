"""What production sends, and the files of the improve loop."""

import ast
import json
import tomllib
from contextlib import contextmanager, suppress
from copy import deepcopy
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from cortad.errors import CortadError
from cortad.improve import adapters
from cortad.improve.cases import case_file, load_cases
from cortad.improve.files import diff_of, rewritten, text_of
from cortad.improve.patches import from_patch
from cortad.improve.proof import prove
from cortad.improve.schedule import schedule_of
from cortad.reader import read_app
from field.intake.dates import iso_dates
from field.intake.files import read_file
from field.intake.otlp import entries_of
from field.intake.posted import arrival_of
from field.intake.telemetry import logged_call, telemetry_of
from field.intake.values import Masker, as_time, parse_json
from field.records import Arrival, Thread
from field.threads import thread_add
from tests.cortad.improve.apps import APPS, LAST, install
from tests.field.telemetry import CONVENTIONS, REPAIR, Call, as_protobuf, is_record, request_of
from tests.fuzz import Target, text

ODD = [None, True, 0, -1, 2**70, 1e308, float("nan"), "", " ", "\0", "\ud800", "[", "[{", "[[]]", '{"a":1}', "٣"]
ODD += [[], [None], [[]], [{}], {}, {"type": "text"}, {"stringValue": []}, "user", "tool", "tool_use", "9" * 5000]
CALL = Call(REPAIR[:5], "a1" * 16, "b2" * 8, 1.7e9, {"session.id": "s1"})
REQUESTS = [request_of([item])[1] for convention in CONVENTIONS for item in convention(CALL) if not is_record(item)]
REQUESTS += [request_of(list(filter(is_record, convention(CALL))))[1] for convention in CONVENTIONS[-2:]]
POSTED = {
    "id": 7,
    "at": "2026-03-25T14:05:00Z",
    "release": "1.0",
    "messages": [
        {"role": "user", "content": [{"type": "text", "text": "I am ann@example.com"}]},
        {"role": "assistant", "tool_calls": [{"id": "t", "function": {"name": "find", "arguments": "{}"}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": {"n": 1}}]},
        {"role": "model", "parts": [{"functionCall": {"name": "f", "args": {}}}, {"functionResponse": {"id": "f"}}]},
        {"type": "function_call", "call_id": "c", "name": "f"},
        {"role": "assistant", "content": '{"card": 4242424242424242}'},
    ],
}
CASES = {"project": "shop", "cases": [{"id": "a", "turns": [{"send": "Hi", "expect": {"called": ["find"]}}]}]}
SCHEDULE = b'budget = 5\nevery = "7d"\nat = "03:00"\ntimezone = "Europe/Paris"\nmin_failing = 2\n'
PATCH = b'--- a/a.py\n+++ "b/a.py"\t2026-01-01\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n\\ No newline at end of file\n'
NEW_FILE = b"diff --git a/n/b b/n/b\nnew file mode 100644\n--- /dev/null\n+++ b/n/b\n@@ -0,0 +1 @@\n+new\n"


def misshapen(parse, documents):
    """Most changes to JSON's bytes only spoil its syntax. Here they choose a document, its nodes and odd values."""

    def slots(node):
        for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
            yield node, key
            yield from slots(node[key])

    def reshape(data):
        document = deepcopy(documents[sum(data[:1]) % len(documents)])
        places = list(slots(document))
        for place, value in zip(data[1:9:2], data[2::2], strict=False):
            node, key = places[place % len(places)]
            node[key] = deepcopy(ODD[value % len(ODD)])
        return parse(json.dumps(document).encode())

    return Target(reshape, [bytes([number]) for number in range(len(documents))], (CortadError,))


def storable(arrival):
    """It can be stored by either database, and adds nothing when it comes twice."""
    stored = msgspec.json.encode(arrival)
    assert b"\\u0000" not in stored.replace(b"\\\\", b"")
    thread = Thread()
    assert thread_add(thread, arrival.thread)
    assert not thread_add(thread, msgspec.json.decode(stored, type=Arrival).thread)


def posted(data):
    storable(arrival_of(parse_json(data), Masker()))


def otlp(data, is_json=True):
    signal = "logs" if b"resourceLogs" in data or not (is_json or b"work" in data) else "traces"  # Spans are `work`.
    telemetry = telemetry_of(entries_of(data, signal, is_json=is_json), signal)
    msgspec.msgpack.encode([telemetry.logged, telemetry.refused])
    for taken in filter(None, [*telemetry.spans, logged_call(telemetry.logged)]):
        if taken.arrival:
            storable(taken.arrival)


def imported(data):
    arrivals, refused = read_file(data)
    msgspec.json.encode(refused)
    for _, arrival in arrivals:
        storable(arrival)


def dates(data):
    for value in iso_dates(text(data).split("|")).values():
        if isinstance(value, str):
            try:
                as_time(value)
            except CortadError as error:
                raise AssertionError(error) from None


@contextmanager
def folder_with(files):
    with TemporaryDirectory() as name:
        for path, content in files.items():
            Path(name, path).parent.mkdir(exist_ok=True)
            Path(name, path).write_bytes(content)
        yield Path(name)


def cases(data):
    with folder_with({"evals/a.eval.json": data}) as folder:
        loaded = load_cases(folder)
        (folder / "evals/a.eval.json").write_bytes(case_file(loaded))
        assert load_cases(folder) == loaded


def schedule(data):
    now = datetime(2026, 3, 29, 0, 30, tzinfo=UTC)
    if found := schedule_of(tomllib.loads(text(data))):
        assert now < found.first_after(now) <= found.next_after(now)


def patch(data):
    with folder_with({"a.py": b"one\r\ntwo\n"}) as folder:
        for name in from_patch(folder, text(data), {"a.py"}):
            assert (folder / name).resolve().is_relative_to(folder.resolve())


def edited_text(data):
    """A file comes back byte for byte, and a diff of it applies to give the other text."""
    old, _, new = data.partition(b"|")
    assert rewritten(old, text_of(old)) == old
    with folder_with({"a.txt": old}) as folder, suppress(CortadError):
        if text_of(old) != text_of(new) and not any(odd in data for odd in (b"\r", b"\xfe", b"\xef\xbb\xbf")):
            change = from_patch(folder, diff_of({"a.txt": old}, {"a.txt": new}), {"a.txt"})
            assert change["a.txt"] == rewritten(old, text_of(new))


@cache
def read_of(app):
    with folder_with({}) as folder:
        return read_app(install(folder, app))


def without_constants(source):
    """Python's own view of the code: all but its plain strings and numbers, and what only joins those."""
    plain = (ast.Constant, ast.JoinedStr, ast.BinOp, ast.Add, ast.List, ast.Load)
    nodes = (node for node in ast.walk(ast.parse(source)) if not isinstance(node, plain))
    return sorted(repr([type(node), *(v for _, v in ast.iter_fields(node) if isinstance(v, str))]) for node in nodes)


def proof(data):
    """The first byte picks an app, and the rest takes the place of its prompt's last sentence."""
    app = list(APPS)[sum(data[:1]) % len(APPS)]
    name, old = next((name, source) for name, source in APPS[app].items() if LAST in source)
    new = old.replace(LAST, text(data[1:]))
    with folder_with({}) as folder:
        prove(install(folder, app), read_of(app), {name: new.encode()})
    if name.endswith(".py"):
        with suppress(SyntaxError):  # Such a copy does not start, and runs nothing.
            assert without_constants(new) == without_constants(old)


def adapter(data):
    app = list(APPS)[sum(data[:1]) % len(APPS)]
    with folder_with({}) as folder:
        change = adapters.deploying(install(folder, app), read_of(app), adapters.adapter_of("v1", text(data[1:])))
        for name, content in change.items():
            (folder / name).write_bytes(content)
        removed = adapters.removing(folder)
    assert all(content is None or content.decode() == APPS[app][name] for name, content in removed.items())


def adapter_record(data):
    with folder_with({adapters.RECORD: data, "a.txt": b"Hi.\n\nFurther guidance:\nBe brief."}) as folder:
        adapters.deployed(folder)
        adapters.merging(folder)


RECORD = {"version": "v1", "text": "Be brief.", "places": [{"path": "a.txt", "line_break": "\n", "quote": ""}]}
FILES = [
    b'id,role,content,date\na,user,"Hi, you",25/03/2026\n,bot,Hello,4 Mar 2026 2:05 PM\n',
    "Title\nQuestion;Answer\nCafé?;Yes\n".encode("utf-16"),
    b'// A note\n{"id": "a", "user": "Hi", "assistant": "Hello"},\n{"messages": [{"role": "user", "content": "x"}]}',
    json.dumps({"conversations": [POSTED]}).encode(),
]
SENTENCES = [bytes([number]) + b"Give no date, and charge $5 or 10% at most." for number in range(len(APPS))]
REFUSED = (CortadError,)

TARGETS = {
    "posted": Target(posted, [json.dumps(POSTED).encode()], REFUSED),
    "posted_shapes": misshapen(posted, [POSTED]),
    "otlp_protobuf": Target(partial(otlp, is_json=False), [as_protobuf(each) for each in REQUESTS], REFUSED),
    "otlp_json": Target(otlp, [json.dumps(each).encode() for each in REQUESTS], REFUSED),
    "otlp_shapes": misshapen(otlp, REQUESTS),
    "import": Target(imported, FILES, REFUSED),
    "import_shapes": misshapen(imported, [[POSTED, {"id": "a", "role": "user", "content": "Hi", "time": 1.7e9}]]),
    "dates": Target(dates, [b"25/03/2026 14:05|3.4.26|46085.5|March 4, 2026 2:05 PM|1772633100000|2026-03-04T01:00Z"]),
    "cases": Target(cases, [json.dumps(CASES).encode()], REFUSED),
    "case_shapes": misshapen(cases, [CASES]),
    "schedule": Target(schedule, [SCHEDULE], (CortadError, tomllib.TOMLDecodeError)),
    "patch": Target(patch, [PATCH, NEW_FILE], REFUSED),
    "edited_text": Target(edited_text, [b"one\ntwo|one\n2\n", b"\xff\xfea\0\r\0\n\0|b", b"caf\xe9\r\nb\n|"]),
    "proof": Target(proof, SENTENCES, REFUSED),
    "adapter": Target(adapter, SENTENCES, REFUSED),
    "adapter_record": Target(adapter_record, [json.dumps(RECORD).encode()], REFUSED),
}
