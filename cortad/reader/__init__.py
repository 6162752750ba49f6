"""Reads an app's source: its prompts, rules, endpoints and tools.

The parsers are imported only by the functions that read a folder, since the site needs none of them.
"""

from pathlib import Path

from cortad.program.files import source_files
from cortad.reader.matching import rules_in, successor
from cortad.schema.read import Read

__all__ = ["NO_CODE", "read_app", "read_sent", "rules_in", "source_files", "successor"]

NO_CODE = "the code that carries it out was not found"
"""The `reason` of a tool that was declared but not followed. The tap treats such a tool in a way of its own."""


def read_app(folder: Path) -> Read:
    """What a folder's source says, as corrected by its `cortad.toml`. No code runs, and secrets are masked."""
    from cortad.reader.reading import read_folder

    return read_folder(folder)


def read_sent(folder: Path, text: str, *, endpoint: str, known: Read) -> Read:
    """The read `known`, with the rules that it lacks of a prompt that the endpoint's model was sent."""
    from cortad.reader.sent import with_sent

    return with_sent(folder, text, endpoint, known)
