"""Tells whether an app's source is still the one that a trace was played on."""

import os
import re
from contextlib import suppress
from functools import lru_cache
from hashlib import sha256
from pathlib import Path, PurePosixPath

from cortad.improve.cases import SUFFIX
from cortad.improve.files import own_files
from cortad.improve.proof import PARSERS, PLAIN_TEXT
from cortad.program.sources import MAX_FILE_BYTES
from cortad.program.syntax import GRAMMARS

_FILE_NAME = re.compile(rb"[\w.\x80-\xff-]+")


def fingerprint(folder: Path) -> str:
    """Of its code, and of the text files that the code names, or whose folder it does.

    A new case or a saved report leaves it as it was.
    """
    stamps = []
    for name in sorted(own_files(folder)):
        if name.endswith((*GRAMMARS, *PARSERS, *PLAIN_TEXT)) and not name.endswith(SUFFIX):
            with suppress(FileNotFoundError):
                status = (folder / name).stat()
                stamps += [(name, status.st_ctime_ns, status.st_size)] * (status.st_size <= MAX_FILE_BYTES)
    return _digest(folder, tuple(stamps))


@lru_cache(maxsize=1)
def _digest(folder: Path, stamps: tuple[tuple[str, int, int], ...]) -> str:
    """Cached by the files' stamps, since a connector asks every few seconds."""
    contents = {}
    for name, _, _ in stamps:
        with suppress(OSError):
            contents[name] = (folder / name).read_bytes()
    code = {name for name in contents if name.endswith(tuple(GRAMMARS))}
    named = {word for name in code for word in _FILE_NAME.findall(contents[name])}
    named |= {word for dotted in named for word in dotted.split(b".")}
    digest = sha256()
    for name, content in contents.items():
        mentions = (_FILE_NAME.findall(os.fsencode(part)) for part in PurePosixPath(name).parts[-2:])
        if name in code or any(map(named.issuperset, mentions)):
            digest.update(os.fsencode(name) + sha256(content).digest())
    return digest.hexdigest()
