"""Prompt files: which one a path names, and what is in it."""

import posixpath
import re
import tomllib
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import islice, product

import yaml

from cortad.program.flow.text import concatenate, fill, from_lines
from cortad.program.flow.values import (
    MAX_OPTIONS,
    Hole,
    Items,
    Opaque,
    Piece,
    Table,
    Text,
    Value,
    Words,
    join,
    options_of,
    text_of,
)
from cortad.program.sources import SourceFile, Sources, nearest

DATA_SUFFIXES = (".json", ".yaml", ".yml", ".toml")
TEMPLATE_SUFFIXES = (".j2", ".jinja", ".jinja2", ".hbs", ".mustache", ".liquid", ".njk", ".tmpl", ".tpl")
DOCUMENT_SUFFIXES = (".txt", ".md", ".mdx", ".xml", ".prompt", ".prompty", *TEMPLATE_SUFFIXES, *DATA_SUFFIXES)
# A larger data file is a data set, and parsing it would take longer than the rest of the read.
MAX_DATA_CHARACTERS = 200_000
FRONT_MATTER = re.compile(r"\A---[ \t]*\n.*?\n---[ \t]*\n", re.S)
INCLUDE = re.compile(r"\{%-?\s*(?:include|extends)\s+['\"]([^'\"]+)['\"]")
RECORD = re.compile(
    r"(?i)(^|[/_.-])(memor(y|ies|ia)|histor(y|ies|ial|ico)|conversations?|chats|sessions?|threads|logs?|transcripts?)"
    r"(/[^/]*|[_-][^/]*)?\.(jsonl?|txt|log)$"
)
TURN = re.compile(r'"(?:role|sender|from|type)"\s*:\s*"(?:user|human|assistant|model|bot|ai)"')
# A prompt file may show the model a few turns. One with more has been collecting them.
MAX_EXAMPLE_TURNS = 12
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class Documents:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self.written: set[str] = set()
        """The files that the app was seen to write. They hold its users' words, and never a prompt."""
        self._paths = [path for path in sources.locations if path.endswith(DOCUMENT_SUFFIXES)]
        self._found: dict[tuple[str, str], list[str]] = {}
        self._texts: dict[str, Text] = {}
        self._parsed: dict[str, Value] = {}

    def read(self, path: Value, reader: SourceFile) -> Value:
        """The text of each file that a path may name, when part of that path is known only at run time."""
        paths = [found for pattern in _patterns(path) for found in self._find(pattern, reader.path)]
        return join(map(self.text, paths)) if paths else Opaque("file", parent=path)

    def note_written(self, path: Value, writer: SourceFile) -> None:
        """A path of which nothing is known is taken for a prompt's when it is read, but not when it is written."""
        for pattern in _patterns(path):
            folders, name = _known_parts(pattern)
            if folders or "*" not in name or _is_specific(name):
                self.written.update(self._find(pattern, writer.path))

    def loaded(self, paths: Items, reader: SourceFile) -> Value:
        """What a library finds in the prompt file that one of these names: its data, or else its text."""
        text = self.read(join(paths.items), reader)
        return self.data(text) or text

    def text(self, path: str) -> Text:
        if path not in self._texts:
            # What a file finds if it includes itself.
            self._texts[path] = Text(())
            if (file := self._sources.get(path)) and not is_record(file):
                self._texts[path] = concatenate(self._with_includes(file))
        return self._texts[path]

    def _with_includes(self, file: SourceFile) -> Iterator[Piece]:
        header = None if file.path.endswith(DATA_SUFFIXES) else FRONT_MATTER.match(file.text)
        skipped = header[0] if header else ""
        for line in from_lines(file.text.removeprefix(skipped), file.path, skipped.count("\n") + 1).pieces:
            include = INCLUDE.search(line.text) if isinstance(line, Words) else None
            for included in self._find(include[1], file.path) if include else ():
                yield from self.text(included).pieces
            yield line

    def data(self, text: Value) -> Value | None:
        """What the text of a JSON, YAML or TOML file holds."""
        texts = [option for option in options_of(text) if isinstance(option, Text) and option.pieces]
        paths = [each.pieces[0].path for each in texts if each.pieces[0].path.endswith(DATA_SUFFIXES)]
        for path in paths:
            if path not in self._parsed and (file := self._sources.get(path)):
                self._parsed[path] = _parse(file)
        return join(self._parsed.get(path) for path in paths) if paths else None

    def _find(self, pattern: str, reader: str) -> list[str]:
        if (pattern, reader) not in self._found:
            self._found[pattern, reader] = self._search(pattern, reader)
        return self._found[pattern, reader]

    def _search(self, pattern: str, reader: str) -> list[str]:
        """Goes by the path's known ending, since the folder that the app starts in is not known."""
        folders, name = _known_parts(pattern)
        if "*" not in name:
            paths = self._sources.named(name)
        else:
            paths = [path for path in self._paths if fnmatchcase(posixpath.basename(path), name)]
            if not _is_specific(name):
                wanted = re.escape(folders[-1]) if folders else "prompts?|personas?|instructions"
                paths = [path for path in paths if re.search(rf"(^|/)({wanted})/", path, re.I)]
        paths = [path for path in paths if path.endswith(DOCUMENT_SUFFIXES) or "prompt" in path.lower()]
        for folder in reversed(folders):
            paths = [path for path in paths if folder in path.split("/")] or paths
        if "*" in name or "/*/" in pattern.lstrip("*/."):
            return paths[:MAX_OPTIONS]
        return [path] if (path := nearest(paths, reader)) else []


def is_record(file: SourceFile) -> bool:
    """Whether a file is, by its name or its shape, a record that an app keeps of its conversations."""
    is_dialogue = file.path.endswith((".json", ".jsonl")) and len(TURN.findall(file.text)) > MAX_EXAMPLE_TURNS
    return is_dialogue or bool(RECORD.search(file.path) and not re.search("(?i)prompt|instruction|system", file.path))


def _known_parts(pattern: str) -> tuple[list[str], str]:
    """Its folders that have no wildcard, and its file's name."""
    *folders, name = [part for part in re.split(r"[/\\]", pattern) if part not in ("", ".", "..")] or [""]
    return [folder for folder in folders if "*" not in folder], name


def _is_specific(name: str) -> bool:
    """Whether a name with wildcards says more than its suffix."""
    return bool(re.search(r"[^\W_]", posixpath.splitext(name)[0].rpartition("*.")[0] or name.partition(".")[0]))


def _patterns(path: Value) -> list[str]:
    patterns: list[str] = []
    for option in options_of(path):
        if isinstance(option, Text):
            pieces = [[piece.text] if isinstance(piece, Words) else _choices(piece) for piece in option.pieces]
            patterns.extend("".join(parts) for parts in islice(product(*pieces), MAX_OPTIONS))
    return patterns


def _choices(hole: Hole) -> list[str]:
    return list(dict.fromkeys(text_of(option) or "*" for option in options_of(hole.value)))


def _parse(file: SourceFile) -> Value:
    if len(file.text) > MAX_DATA_CHARACTERS:
        return Opaque("data")
    try:
        if file.path.endswith(".toml"):
            return _from_toml(tomllib.loads(file.text), file)
        # JSON is YAML but for tabs and the halves of a character, and YAML's parser gives lines.
        source = re.sub(r"\t|\\u[dD][89a-fA-F]\w\w", " ", file.text) if file.path.endswith(".json") else file.text
        return _from_yaml(yaml.compose(source, LOADER), file.path, source.split("\n"), {})
    except (yaml.YAMLError, ValueError, RecursionError):
        return Opaque("data")


def _from_yaml(node: yaml.Node | None, path: str, lines: list[str], done: dict[int, Value]) -> Value:
    if id(node) not in done:
        done[id(node)] = Opaque("data")
        if isinstance(node, yaml.MappingNode):
            done[id(node)] = Table({str(key.value): _from_yaml(item, path, lines, done) for key, item in node.value})
        elif isinstance(node, yaml.SequenceNode):
            done[id(node)] = Items([_from_yaml(item, path, lines, done) for item in node.value])
        elif isinstance(node, yaml.ScalarNode):
            first = node.start_mark.line + (node.style in ("|", ">"))
            done[id(node)] = _placed(node.value, path, first + 1, "\n".join(lines[first : node.end_mark.line + 1]))
    return done[id(node)]


def _from_toml(data: object, file: SourceFile) -> Value:
    if isinstance(data, dict):
        return Table({key: _from_toml(item, file) for key, item in data.items()})
    if isinstance(data, list):
        return Items([_from_toml(item, file) for item in data])
    text = str(data)
    start = max(file.text.find(text), 0) or max(file.text.find(re.split(r"[\n\"\\]", text.strip())[0][:40]), 0)
    return _placed(text, file.path, file.text.count("\n", 0, start) + 1, file.text[start : start + 2 * len(text)])


def _placed(text: str, path: str, line: int, source: str) -> Text:
    """Gives each word the line that it has in the source, which may fold, indent or escape the text."""
    pieces: list[Words] = []
    cursor = 0
    for word in re.findall(r"\S+\s*|\s+", text):
        if (at := source.find(word.strip(), cursor)) >= 0:
            line += source.count("\n", cursor, at)
            cursor = at + len(word.strip())
        if pieces and pieces[-1].line == line and not pieces[-1].text.endswith("\n"):
            word = pieces.pop().text + word
        pieces.append(Words(word, path, line))
    return Text(tuple(pieces))


def rendered(template: Value, call: Opaque) -> Value:
    """A template filled with a call's arguments."""
    return join(fill(each, call.options()) if isinstance(each, Text) else each for each in options_of(template))
