"""An adapter is text added to the end of the app's prompts, in the app's own files, so production needs no Cortad.

`cortad.adapter.json` records the text and where it stands, so that any checkout can replace, remove or merge it.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import msgspec

from cortad.errors import CortadError
from cortad.improve.errors import InvalidEdit, Refused
from cortad.improve.files import Change, content_of, diff_of, own_files, rewritten, text_of
from cortad.improve.literals import literals_in, passage_at, passages_in
from cortad.improve.proof import PARSERS, prove
from cortad.improve.records import Adapter
from cortad.program.syntax import GRAMMARS, parse, source_of
from cortad.schema.base import Record, key_of
from cortad.schema.read import Prompt, Read

RECORD = "cortad.adapter.json"
HEADING = "Further guidance:"
MAX_LENGTH = 8_000
"""Characters. It is sent with every call, and a longer text belongs in the prompt itself."""


class Place(Record, kw_only=True, frozen=True):
    """A file that holds the adapter, and how text is spelled there."""

    path: str
    line_break: str = "\n"
    quote: str = ""

    def spell(self, text: str, *, heading: bool = True) -> str:
        start = f"{self.line_break.rstrip(' ')}{self.line_break}{HEADING}" if heading else ""
        spelled = self.line_break.join([start, *text.split("\n")])
        return spelled.replace(self.quote, f"\\{self.quote}") if self.quote else spelled


class Deployment(Record, kw_only=True, frozen=True):
    version: str
    text: str
    places: list[Place]


def adapter_of(version: str, text: str) -> Adapter:
    text = "\n".join(line.strip() for line in text.splitlines() if line.strip())
    if not text or len(text) > MAX_LENGTH:
        raise InvalidEdit(f"an adapter's text must be 1 to {MAX_LENGTH:,} characters long")
    return Adapter(version=version, digest=key_of(text), text=text)


def deployed(folder: Path) -> Adapter | None:
    """One whose text was edited in place is no longer the version that was tested, and has another digest."""
    if (deployment := _deployment(folder)) is None:
        return None
    digest = key_of(deployment.text, "edited") if _edited(folder, deployment) else key_of(deployment.text)
    return Adapter(version=deployment.version, digest=digest, text=deployment.text)


def _main_prompts(read: Read) -> list[Prompt]:
    """The longest system prompt of each endpoint."""
    by_length = sorted((prompt for prompt in read.prompts if prompt.kind == "system"), key=lambda each: len(each.text))
    main = {endpoint: prompt for prompt in by_length for endpoint in prompt.endpoints}
    return list({prompt.key: prompt for prompt in main.values()}.values())


def own_prompt(read: Read) -> str:
    """The app's own words: its system prompts without any adapter."""
    prompts = (prompt for prompt in read.prompts if prompt.kind == "system" and prompt.endpoints)
    return "\n\n".join(prompt.text.partition(HEADING)[0].strip() for prompt in prompts)


def text_diff(old: str, new: str) -> str:
    before, after = (f"{text.strip()}\n".lstrip().encode() for text in (old, new))
    return diff_of({"adapter": before}, {"adapter": after})


def deploying(folder: Path, read: Read, adapter: Adapter) -> Change:
    """The change that puts the adapter in, in place of any other. It is proved to add nothing but prompt text."""
    if current := _deployment(folder):
        places, change = current.places, _respelled(folder, current, adapter.text)
    else:
        places, change = _inserted(folder, read, adapter.text)
    prove(folder, read, change)
    record = Deployment(version=adapter.version, text=adapter.text, places=places)
    return change | {RECORD: msgspec.json.format(msgspec.json.encode(record)) + b"\n"}


def removing(folder: Path) -> Change:
    return _respelled(folder, _required(folder), "") | {RECORD: None}


def merging(folder: Path) -> Change:
    """The text stays, as lines of the prompt like any other."""
    current = _required(folder)
    return _respelled(folder, current, current.text, heading=False) | {RECORD: None}


def _deployment(folder: Path) -> Deployment | None:
    if (content := content_of(folder, RECORD)) is None:
        return None
    try:
        return msgspec.json.decode(text_of(content), type=Deployment)
    except (msgspec.DecodeError, RecursionError) as error:
        raise CortadError(f"{RECORD} cannot be read: {error}. Restore it from version control.") from None


def _required(folder: Path) -> Deployment:
    if (current := _deployment(folder)) is None:
        raise CortadError("No adapter is deployed.")
    return current


def _edited(folder: Path, current: Deployment) -> list[str]:
    return [
        each.path for each in current.places if each.spell(current.text) not in text_of(content_of(folder, each.path))
    ]


def _respelled(folder: Path, current: Deployment, text: str, *, heading: bool = True) -> Change:
    if edited := _edited(folder, current):
        raise Refused(
            "adapter_edited",
            f"The adapter's text in {edited[0]} was changed by hand. Undo that, or delete {RECORD} to keep the text"
            " as part of the prompt.",
        )
    change: Change = {}
    for place in current.places:
        content = change.get(place.path) or content_of(folder, place.path)
        new = place.spell(text, heading=heading) if text else ""
        change[place.path] = rewritten(content, text_of(content).replace(place.spell(current.text), new))
    return change


def _inserted(folder: Path, read: Read, text: str) -> tuple[list[Place], Change]:
    own = own_files(folder)
    # From the bottom of each file up, so that the lines of the prompts above stay as the read has them.
    prompts = sorted((each for each in _main_prompts(read) if each.path in own), key=lambda each: -each.line)
    if not prompts:
        raise CortadError("Cortad found no system prompt in the app's own files to add an adapter to.")
    places: list[Place] = []
    change: Change = {}
    for prompt in prompts:
        content = change.get(prompt.path) or content_of(folder, prompt.path)
        source = text_of(content)
        refusal = InvalidEdit(f"the end of the prompt at {prompt.path}:{prompt.line} was not found")
        for end, place in _endings(source, prompt, read):
            edited = rewritten(content, source[:end] + place.spell(text) + source[end:])
            try:
                prove(folder, read, {prompt.path: edited})
            except InvalidEdit as error:
                refusal = error
                continue
            change[prompt.path] = edited
            places += [place] * (place not in places)
            break
        else:
            raise refusal
    return places, change


def _endings(source: str, prompt: Prompt, read: Read) -> Iterator[tuple[int, Place]]:
    """Where the prompt's text ends, with each way that more of it may be spelled there."""
    path, suffix = prompt.path, PurePosixPath(prompt.path).suffix
    if suffix in GRAMMARS:
        passages = [each for each in passages_in(read, path) if each.lines == range(prompt.line, prompt.end_line + 1)]
        for literal in [each for each in literals_in(parse(source, suffix)) if passage_at(each, passages)][-1:]:
            quote = source_of(literal.children[-1])
            head = source.encode()[: literal.children[-1].start_byte].decode()
            while (trimmed := head.removesuffix("\\\n").removesuffix("\\n").rstrip(" \t").removesuffix("\n")) != head:
                head = trimmed
            spans_lines = len(quote) == 3 or quote == "`"
            line_break = _line_break(source_of(literal).splitlines()[1:]) if spans_lines else "\\n"
            yield len(head), Place(path=path, line_break=line_break, quote=quote[0])
    elif suffix in PARSERS:
        last = prompt.text.strip().rpartition("\n")[2].strip()
        for spelled in dict.fromkeys([last, json.dumps(last, ensure_ascii=False)[1:-1], json.dumps(last)[1:-1]]):
            with suppress(ValueError):
                end = source.index(spelled, len("".join(source.splitlines(True)[: prompt.line - 1]))) + len(spelled)
                if source[end : end + 1] != '"' or source[end : end + 3] == '"""':
                    yield end, Place(path=path, line_break=_line_break(source[:end].splitlines()[-1:]))
                yield end, Place(path=path, line_break="\\n", quote='"')
    else:
        yield len(source.rstrip()), Place(path=path)


def _line_break(lines: list[str]) -> str:
    """With the indent that the lines have in common, which `dedent` or YAML takes off again."""
    return "\n" + min((line[: len(line) - len(line.lstrip())] for line in lines if line.strip()), key=len, default="")
