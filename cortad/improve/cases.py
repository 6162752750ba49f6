"""Cases: conversations with gates, which the user writes in `evals/**/*.eval.json`."""

import json
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from cortad.errors import CortadError
from cortad.schema.base import key_of
from cortad.wording import listed, one_line

FOLDER = "evals"
SUFFIX = ".eval.json"
MAX_FILE_BYTES = 2_000_000
"""Room for a thousand long cases."""
MAX_CASES = 2_000
"""Each rollout plays them all, so more would not fit any budget."""
MAX_TURNS = 32
"""Twice what `eval case from` writes."""
MAX_TEXT = 20_000
"""Characters in a message or a gate: as much as is kept of a reply."""
NO_CASES = (
    f"There are no cases in {FOLDER}/**/*{SUFFIX}. Write one, or start from your findings with"
    " `cortad eval case from findings`."
)

Split = Literal["train", "val", "test", "pinned"]
SPLITS: tuple[Split, ...] = ("train", "val", "test", "pinned")
Text = Annotated[str, Meta(pattern=r"\S", max_length=MAX_TEXT)]
Name = Annotated[str, Meta(pattern=r"\S", max_length=200)]


class Written(msgspec.Struct, kw_only=True, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A part of a case file. A key that it does not know is a mistake, never ignored."""


class Expect(Written, kw_only=True, frozen=True):
    state: Literal["completed", "cut", "filtered", "failed"] | None = None
    called: list[Name] = []
    not_called: list[Name] = []
    reply_includes: list[Text] = []
    reply_excludes: list[Text] = []
    max_tokens: Annotated[int, Meta(ge=1)] | None = None
    """Weighted tokens, over all of the turn's model calls."""
    rubric: Text | None = None


class Step(Written, kw_only=True, frozen=True):
    send: Text
    expect: Expect = Expect()


class Case(Written, kw_only=True, frozen=True):
    id: Name
    turns: Annotated[list[Step], Meta(min_length=1, max_length=MAX_TURNS)]
    endpoint: str = ""
    tags: list[Name] = []
    split: Literal["train", "val", "validation", "test"] | None = None
    pinned: bool = False
    note: str = ""

    @property
    def side(self) -> Split:
        """A folder holds one project, so what a file calls it, or whether it does, never moves a case."""
        if self.pinned:
            return "pinned"
        if self.split:
            return "val" if self.split == "validation" else self.split
        place = int(key_of("project", unicodedata.normalize("NFC", self.id)), 16) % 100
        return "train" if place < 60 else "val" if place < 80 else "test"

    @property
    def digest(self) -> str:
        """Changes with what is sent or expected."""
        return key_of(self.endpoint, msgspec.json.encode(self.turns).decode())


class CaseFile(Written, kw_only=True, frozen=True):
    project: str = ""
    soot: str = ""
    """Another name for `project`."""
    endpoint: str = ""
    cases: list[Case]


def in_split(side: Split, wanted: Sequence[str]) -> bool:
    """A pinned case is in both validation and test."""
    return side in wanted or (side == "pinned" and ("val" in wanted or "test" in wanted))


def of_split(cases: Sequence[Case], *wanted: Split) -> list[Case]:
    return [case for case in cases if in_split(case.side, wanted)]


def select(cases: Sequence[Case], *, tags: Sequence[str], splits: Sequence[str]) -> list[Case]:
    if not cases:
        raise CortadError(NO_CASES)
    known = sorted({tag for case in cases for tag in case.tags})
    if unknown := [tag for tag in tags if tag not in known]:
        raise CortadError(f"No case has the tag {one_line(unknown[0])}. The tags are: {listed(known) or 'none'}.")
    chosen = [case for case in cases if in_split(case.side, splits or SPLITS) and (not tags or {*tags} & {*case.tags})]
    if not chosen:
        raise CortadError(f"No case is in the split {' or '.join(splits)}{' with such a tag' if tags else ''}.")
    return chosen


def load_cases(folder: Path, project: str = "") -> list[Case]:
    """Every case of the folder. A mistake raises CortadError with its place, as does a file of another `project`."""
    cases: list[Case] = []
    places: dict[str, str] = {}
    for path in sorted((folder / FOLDER).glob(f"**/[!.]*{SUFFIX}")):
        name = path.relative_to(folder).as_posix()
        written = _read(path, name)
        named = written.project or written.soot
        if named and project and named != project:
            raise CortadError(
                one_line(f"{name} is for the project {named}, not {project}. A folder holds one project.")
            )
        project = project or named
        for case in written.cases:
            if case.id in places:
                raise CortadError(one_line(f"{name}: the id {case.id} is already used in {places[case.id]}."))
            places[case.id] = name
            cases.append(msgspec.structs.replace(case, endpoint=case.endpoint or written.endpoint))
        if len(cases) > MAX_CASES:
            raise CortadError(f"{FOLDER}/ holds more than {MAX_CASES:,} cases. Move some out of it.")
    return cases


def case_file(cases: Sequence[Case]) -> bytes:
    return msgspec.json.format(msgspec.json.encode(CaseFile(cases=list(cases)))) + b"\n"


def _read(path: Path, name: str) -> CaseFile:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise CortadError(f"{name} is larger than {MAX_FILE_BYTES:,} bytes. Split it into several files.")
        value = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
        msgspec.json.encode(value)  # Refuses half of a surrogate pair, which could be sent nowhere.
    except json.JSONDecodeError as error:
        raise CortadError(f"{name}:{error.lineno}:{error.colno}: this is not JSON. {error.msg}.") from None
    except UnicodeError:
        raise CortadError(f"{name} is not Unicode text. Save it as UTF-8.") from None
    except (OSError, ValueError, RecursionError) as error:
        raise CortadError(one_line(f"{name} cannot be read: {error}.")) from None
    try:
        return msgspec.convert(value, CaseFile)
    except msgspec.ValidationError as error:
        raise CortadError(one_line(f"{name}: {_mistake(str(error), value)}")) from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A parser would keep the last of two gates under one name, and drop the other unseen."""
    value: dict[str, Any] = {}
    for key, each in pairs:
        if key in value:
            raise ValueError(f"the key `{key}` is given twice in one object")
        value[key] = each
    return value


def _mistake(complaint: str, value: Any) -> str:
    found = re.fullmatch(r"(.*) - at `\$\.([a-z_.\[\]0-9]+)`", complaint, re.DOTALL)
    problem, place = found.groups() if found else (complaint, "")
    if unknown := re.search(r"unknown field `(.*)`", problem):
        part = (Expect if place.endswith("expect") else Step if "turns" in place else Case) if place else CaseFile
        close = get_close_matches(unknown[1], part.__struct_fields__, n=1)
        advice = f"Did you mean `{close[0]}`?" if close else f"These are known: {', '.join(part.__struct_fields__)}."
        problem = f"unknown {'gate' if part is Expect else 'key'} `{unknown[1]}`. {advice}"
    else:
        problem = "it is blank." if "regex" in problem else f"{problem.replace(' | null', '')}."
    if number := re.match(r"cases\[(\d+)\]", place):
        with suppress(LookupError, TypeError):
            place += f" (case {value['cases'][int(number[1])]['id']})"
    return f"{place}: {problem}" if place else problem
