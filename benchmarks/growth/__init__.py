"""Every command and page, at its usual size and at ten times it.

Each other module here has `jobs(scale, folder)`, which builds its inputs at that scale and yields a `Job` for each.
"""

import importlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from timeit import repeat
from typing import NamedTuple


class Job(NamedTuple):
    name: str
    size: str
    """What it works on at this scale, such as "200 files"."""
    run: Callable[[], object]
    """Does the job once, and raises if it was not done."""
    repeats: int = 3


def timed(area, scale):
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CORTAD_HOME"] = str(Path(folder, "home"))
        jobs = importlib.import_module(f"benchmarks.growth.{area}").jobs(scale, Path(folder))
        return {job.name: (job.size, min(repeat(job.run, number=1, repeat=job.repeats))) for job in jobs}
