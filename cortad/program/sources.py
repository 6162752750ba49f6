"""The files of an app that its code can run or load, each read and parsed only when it is needed."""

import codecs
import os
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tree_sitter import Node

from cortad.masking import clean
from cortad.program.files import source_files
from cortad.program.syntax import GRAMMARS, parse
from cortad.schema.read import Skipped

# Far above any file that a person writes; what is larger is generated or is data.
MAX_FILE_BYTES = 1_000_000
# A bundle has long lines that are dense with calls. A prompt on one long line has few brackets.
MINIFIED_LINE_LENGTH = 2_000
MINIFIED_CALL_SPACING = 100
# An image or a key written out as text. No name or word is so long, and patterns take quadratic time over one.
MIN_BLOB_LENGTH = 300
BLOB = re.compile(rf"(?<![\w+/=.-])[\w+/=.-]{{{MIN_BLOB_LENGTH},}}", re.ASCII)

NOT_THE_APP = re.compile(
    r"(^|/)(tests?|__tests__|__mocks__|e2e|cypress|migrations|dist|coverage|storybook-static)/"
    r"|(^|/)(test_[^/]*|[^/]*_test|tests|conftest)\.py$"
    r"|(^|/)(build|out)/.*\.[cm]?js$|\.(test|spec|stories|mock|min|bundle|d)\.[cm]?[jt]sx?$"
)
ASIDE = re.compile(r"(?i)(^|/)(tests?|evals?|evaluat\w+|scripts?|benchmarks?|notebooks?|experiments?)/")


@dataclass(eq=False)
class SourceFile:
    path: str
    """Relative to the app's folder, with `/`."""
    text: str

    @property
    def is_python(self) -> bool:
        return self.path.endswith(".py")

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def root(self) -> Node:
        return parse(self.text, posixpath.splitext(self.path)[1])


class Sources:
    def __init__(self, folder: Path, also: Sequence[str] = ()) -> None:
        self.name = folder.resolve().name
        self.skipped: list[Skipped] = []
        self.locations: dict[str, Path] = {}
        """Every file, code or not, by its path relative to the app's folder."""
        for root in (folder, *(folder / extra for extra in also)):
            prefix, length = Path(os.path.relpath(root, folder)).as_posix(), len(root.parts)
            for file in source_files(root):
                path = posixpath.normpath("/".join((prefix, *file.parts[length:])))
                if path.isascii() or path == clean(path):
                    self.locations[path] = file
                else:
                    self.skipped.append(Skipped(path=clean(path), reason="its name is not UTF-8"))
        self._files: dict[str, SourceFile | None] = {}
        paths = (path for path in self.locations if posixpath.splitext(path)[1] in GRAMMARS)
        files = (self.get(path) for path in paths if not NOT_THE_APP.search(path))
        self.code = {file.path: file for file in files if file}
        """The app's own Python, JavaScript and TypeScript: no tests, bundles or migrations."""

    def get(self, path: str) -> SourceFile | None:
        """A file with its line ends made `\\n`, or None if it is missing or skipped."""
        if path not in self._files:
            self._files[path] = self._read(path) if path in self.locations else None
        return self._files[path]

    def named(self, name: str) -> list[str]:
        """The paths of the files with this name."""
        return self._by_name.get(name, [])

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for path in self.locations:
            index.setdefault(posixpath.basename(path), []).append(path)
        return index

    def _read(self, path: str) -> SourceFile | None:
        location = self.locations[path]
        try:
            if location.stat().st_size > MAX_FILE_BYTES:
                reason = f"larger than {MAX_FILE_BYTES:,} bytes"
            else:
                text = _decoded(location.read_bytes())
                if not _is_minified(path, text):
                    return SourceFile(path, text)
                reason = "minified"
        except OSError as error:
            reason = error.strerror or "unreadable"
        self.skipped.append(Skipped(path=path, reason=reason))
        return None


def _decoded(content: bytes) -> str:
    """PowerShell saves a command's output, such as a requirements file, as UTF-16."""
    text = content.decode("utf-16" if content.startswith(codecs.BOM_UTF16_LE) else "utf-8-sig", "replace")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return BLOB.sub("blob", text) if max(map(len, text.split("\n"))) >= MIN_BLOB_LENGTH else text


def _is_minified(path: str, text: str) -> bool:
    has_long_lines = len(text) > MINIFIED_LINE_LENGTH * (text.count("\n") + 5)
    return has_long_lines and path.endswith(tuple(GRAMMARS)) and text.count("(") * MINIFIED_CALL_SPACING > len(text)


def is_aside(path: str) -> bool:
    """Whether a file is one of the developers' own tools, which serves nobody."""
    return bool(ASIDE.search(path))


def nearest(paths: Sequence[str], to: str) -> str | None:
    """The path that shares the most folders with another, and then the shortest."""
    folders = to.split("/")[:-1]

    def distance(path: str) -> tuple[int, int]:
        parts = path.split("/")
        shared = next(
            (i for i, pair in enumerate(zip(folders, parts, strict=False)) if pair[0] != pair[1]), len(folders)
        )
        return -shared, len(parts)

    return min(paths, key=distance, default=None)
