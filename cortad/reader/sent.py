"""Reads a prompt that the tap saw: one from a database, a prompt service or another programming language."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from cortad.config import load_config
from cortad.program.flow.documents import DOCUMENT_SUFFIXES, is_record
from cortad.program.flow.text import from_lines
from cortad.program.sources import NOT_THE_APP, SourceFile, Sources
from cortad.reader.collecting import MAX_RULE_CHARACTERS, keyed, masked
from cortad.reader.matching import fixed_parts, is_within, rules_in, squeezed, stand_in_order, words_of
from cortad.reader.splitting import Found, rules_of
from cortad.schema.read import Prompt, Read, Rule

NO_FILE = "(sent prompt)"
"""The path of a rule whose words are in no file, at an endpoint that is in none either."""
COPIES = re.compile(r"(?i)(^|/)(docs?/|(readme|changelog|agents|claude|contributing)[^/]*$)")
NOT_WRITTEN_BY_HAND = re.compile(
    r"(?i)\.(png|jpe?g|gif|webp|ico|pdf|zip|gz|woff2?|ttf|mp[34]|wav|sqlite3?|db|bin|pyc|so|jar|class|log|lock|snap)$"
)
# So many words in a row are not there by chance, and are few enough to fit between two placeholders.
TELLING_WORDS = 6
MAX_RUNS_SOUGHT = 40
ESCAPED_SPACE = re.compile(r"\\[nrt]")

Governor = TypeVar("Governor", Rule, Prompt)


class Place(NamedTuple):
    path: str
    line: int
    end_line: int


class Searched:
    """A file in any language, where spaces, quotes, joins and escapes may stand between the words of a prompt."""

    def __init__(self, file: SourceFile) -> None:
        self.path, self._text = file.path, file.text.casefold()

    def place_of(self, words: list[str]) -> Place | None:
        # Most files lack the longest word, and are spared from being squeezed.
        if max(words, key=len) not in self._text:
            return None
        (letters, ends), wanted = self._squeezed, "".join(words)
        if (at := letters.find(wanted)) < 0:
            return None
        return Place(self.path, bisect_right(ends, at) + 1, bisect_right(ends, at + len(wanted) - 1) + 1)

    @cached_property
    def _squeezed(self) -> tuple[str, list[int]]:
        """Its letters, and where among them each line ends."""
        lines = [squeezed(line) for line in ESCAPED_SPACE.sub(" ", self._text).split("\n")]
        return "".join(lines), list(accumulate(map(len, lines)))


def with_sent(folder: Path, text: str, endpoint: str, known: Read) -> Read:
    present = set(rules_in(text, known.rules))
    owners = {rule.prompt for rule in known.rules if rule.key in present}
    rules = [_governing(rule, endpoint) if rule.key in present else rule for rule in known.rules]
    prompts = [_governing(prompt, endpoint) if prompt.key in owners else prompt for prompt in known.prompts]
    fresh = _unfamiliar(text, known)
    files = list(_searchable(Sources(folder, load_config(folder).sources))) if fresh else []
    # Around a prompt that the source has, the rest was retrieved: it is a rule only if code or a prompt file has it.
    sent = squeezed(text)
    is_beside_known = any(is_within(prompt.text, sent) for prompt in known.prompts if prompt.key in owners)
    if is_beside_known:
        files = [
            each
            for each in files
            if not each.path.endswith((*DOCUMENT_SUFFIXES, ".csv", ".html")) or "prompt" in each.path
        ]
    routes = (
        Place(each.file, each.line, each.line) for each in known.endpoints if each.label == endpoint and each.file
    )
    fallback = next(routes, None)
    added = []
    for found in fresh:
        if (place := _place(found.text, files)) or not is_beside_known:
            place = place or fallback or Place(NO_FILE, found.at.line, found.end_line)
            added.append(Rule(key="", **place._asdict(), text=found.text, lead=found.lead, endpoints=[endpoint]))
    return replace(known, rules=[*rules, *keyed(added, known.rules)], prompts=prompts)


def _unfamiliar(text: str, known: Read) -> list[Found]:
    """A sentence of a prompt that was read is no news, whether or not it was taken for a rule."""
    whole = squeezed("\n".join(prompt.text for prompt in known.prompts))
    lines = [line for prompt in known.prompts for line in prompt.text.splitlines() if len(words_of(line)) > 3]
    templates = [fixed_parts(each) for each in (*lines, *(rule.text for rule in known.rules))]

    def is_new(sentence: str) -> bool:
        return sentence not in whole and not any(stand_in_order(parts, sentence) for parts in templates)

    found = rules_of(from_lines(masked(text), NO_FILE), "system")
    return [each for each in found if len(each.text) <= MAX_RULE_CHARACTERS and is_new(squeezed(each.text))]


def _governing(record: Governor, endpoint: str) -> Governor:
    return replace(record, endpoints=sorted({*record.endpoints, endpoint}))


def _searchable(sources: Sources) -> Iterator[Searched]:
    """Those that may only hold a copy of a prompt come last."""
    paths = sorted(sources.locations, key=lambda path: bool(COPIES.search(path) or NOT_THE_APP.search(path)))
    files = (sources.get(path) for path in paths if not NOT_WRITTEN_BY_HAND.search(path))
    return (Searched(file) for file in files if file and not is_record(file))


def _place(sentence: str, files: list[Searched]) -> Place | None:
    """Where the whole sentence stands, or else the first run of its words, since a template may fill in the rest."""
    words = words_of(sentence)
    runs = [words, *(words[start : start + TELLING_WORDS] for start in range(len(words) - TELLING_WORDS + 1))]
    return next(filter(None, (file.place_of(run) for run in runs[:MAX_RUNS_SOUGHT] for file in files)), None)
