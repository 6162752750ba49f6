"""What Cortad has said to a folder's app, by which the app's own files and output are told from the user's work.

An app keeps its chats in files and prints them, held-out ones too. A file is the app's only on evidence that an edit
does not give: a time alone is none, since people edit while a run plays. The journal is written before each message
is sent, so it outlasts a connector that is killed. It keeps a message as a digest, never as text.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from cortad.home import home, write_private
from cortad.quoting import Mark, Marks, marks_of
from cortad.schema.base import key_of

GREETING = "What sort of things can I ask you about here?"
FOLLOW_UP = "Could you put that in fewer words?"
CODE_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".tsx")
MAX_SEARCHED_BYTES = 2_000_000
"""No larger file is read or kept as source."""
TELLING_WORDS = 3
"""Fewer, as in "yes please", could stand by chance in a file that is saved while they are in play."""
UNMISTAKABLE_WORDS = 6
"""Fewer could stand by chance in one of a run's many replies, which would then be judged with a line missing."""
EARLY_SECONDS = 0.02
"""The clock that dates files runs a tick behind."""
LATE_SECONDS = 0.5
"""Apps save a chat just after they answer. Any longer, and an edit that quotes a finding could fall within it."""
HIDDEN_LINE = "[held-out text]"


class Said(msgspec.Struct, frozen=True, array_like=True, tag=True):
    """A message in play. It is noted twice: with the latest end that it can have, and then with its real one."""

    start: float
    end: float
    mark: Mark | None


class HeldOut(msgspec.Struct, frozen=True, array_like=True, tag=True):
    mark: Mark


class Stirred(msgspec.Struct, frozen=True, array_like=True, tag=True):
    """A file that changed while the app was greeted."""

    name: str


class Written(msgspec.Struct, frozen=True, array_like=True, tag=True):
    """A file as the app left it."""

    name: str
    modified: float


Entry = Said | HeldOut | Stirred | Written
_ENCODER = msgspec.json.Encoder()
_DECODER: msgspec.json.Decoder[Entry] = msgspec.json.Decoder(Entry)


class Journal:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._path = home() / "played" / key_of(str(folder.resolve()))
        self._path.parent.mkdir(mode=0o700, exist_ok=True)
        self._entries = list(self._load())
        self._held_out = Marks(entry.mark for entry in self._entries if isinstance(entry, HeldOut))

    def written(self, files: Iterable[Path]) -> set[Path]:
        """Those of the folder's files that the app wrote last."""
        if not self._entries:
            return set()
        entries = set(self._entries)
        turns = list({entry.start: entry for entry in self._entries if isinstance(entry, Said)}.values())
        begun = min((turn.start for turn in turns), default=time.time())

        def is_written(path: Path, name: str, modified: float) -> bool:
            in_play = [turn for turn in turns if turn.start <= modified <= turn.end] if modified >= begun else []
            return (
                Written(name, modified) in entries
                or (Stirred(name) in entries and (bool(in_play) or _holds_greeting(path)))
                or _file_holds(path, {turn.mark for turn in in_play if turn.mark})
            )

        return {path for path, name, modified in self._dated(files) if is_written(path, name, modified)}

    def settle(self, files: Iterable[Path]) -> None:
        """Keep only what past messages showed, so that the journal does not grow from run to run."""
        dated = list(self._dated(files))
        written = self.written(path for path, _, _ in dated)
        kept: list[Entry] = list({entry for entry in self._entries if isinstance(entry, HeldOut)})
        kept += {Stirred(name) for path, name, _ in dated if path in written}.intersection(self._entries)
        kept += [Written(name, modified) for path, name, modified in dated if path in written]
        self._entries = kept
        write_private(self._path, _ENCODER.encode_lines(kept))

    def discard(self) -> None:
        self._path.unlink(missing_ok=True)

    def note_greeted(self, files: Iterable[Path], since: float, *, prompts: Sequence[str]) -> None:
        """Note the files that changed while the app was greeted. A prompt's file must also hold the greeting."""
        self._add(
            Stirred(name)
            for path, name, modified in self._dated(files)
            if modified >= since - EARLY_SECONDS and (name not in prompts or _holds_greeting(path))
        )

    @contextmanager
    def saying(self, text: str, *, seconds: float, held_out: bool) -> Iterator[None]:
        """Around a trial's message, which is answered within so many seconds."""
        start, mark = time.time() - EARLY_SECONDS, next(iter(marks_of([text], TELLING_WORDS)), None)
        lines = marks_of(text.splitlines(), UNMISTAKABLE_WORDS) if held_out else ()
        self._add([Said(start, start + seconds, mark), *(HeldOut(line) for line in lines if self._held_out.add(line))])
        try:
            yield
        finally:
            self._add([Said(start, time.time() + LATE_SECONDS, mark)])

    def screened(self, text: str, own: Sequence[str] = ()) -> str:
        """The text without its lines that quote a held-out message, other than one that is part of the `own` texts."""
        quoted = self._held_out.found_in(text)
        if quoted:
            quoted = quoted.difference(*map(self._held_out.found_in, own))
        if not quoted:
            return text
        hidden = Marks(quoted)
        return "\n".join(HIDDEN_LINE if hidden.found_in(line) else line for line in text.split("\n"))

    def _dated(self, files: Iterable[Path]) -> Iterator[tuple[Path, str, float]]:
        """Each file that is not code, with its name in the folder and the time of its last change."""
        depth = len(self._folder.parts)
        for path in files:
            if path.suffix not in CODE_SUFFIXES:
                with suppress(OSError):
                    yield path, "/".join(path.parts[depth:]), path.stat().st_mtime

    def _load(self) -> Iterator[Entry]:
        for line in self._path.read_bytes().splitlines() if self._path.exists() else []:
            # Another process may be half way through a line.
            with suppress(msgspec.DecodeError):
                yield _DECODER.decode(line)

    def _add(self, entries: Iterable[Entry]) -> None:
        added = list(entries)
        self._entries += added
        with self._path.open("ab", buffering=0) as journal:
            journal.write(_ENCODER.encode_lines(added))


def _holds_greeting(path: Path) -> bool:
    return _file_holds(path, marks_of([GREETING, FOLLOW_UP], TELLING_WORDS))


def _file_holds(path: Path, marks: set[Mark]) -> bool:
    with suppress(OSError):
        if marks and path.stat().st_size <= MAX_SEARCHED_BYTES:
            return bool(Marks(marks).found_in(path.read_text(encoding="utf-8", errors="replace")))
    return False
