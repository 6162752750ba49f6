"""The folder that holds all of Cortad's data and keys."""

import os
import tempfile
from pathlib import Path

from platformdirs import user_data_path


def home_path() -> Path:
    """`CORTAD_HOME`, or the user's data folder."""
    return Path(os.environ.get("CORTAD_HOME") or user_data_path("cortad")).expanduser()


def home() -> Path:
    """The home, which is made on first use, for its owner alone."""
    folder = home_path().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def write_private(path: Path, content: bytes) -> None:
    """Replace a file in one step, readable by its owner alone."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
        draft.write(content)
    Path(draft.name).replace(path)
