"""Every command and page, at its usual size and at ten times it.

Each other module here has `jobs(scale, folder)`, which builds its inputs at that scale and yields a `Job` for each.
"""

from collections.abc import Callable
from typing import NamedTuple


class Job(NamedTuple):
    name: str
    size: str
    """What it works on at this scale, such as "200 files"."""
    run: Callable[[], object]
    """Does the job once, and raises if it was not done."""
    repeats: int = 3
