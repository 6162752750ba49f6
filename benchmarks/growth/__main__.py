"""Times every command and page at its usual size and at ten times it.

    uv run python -m benchmarks.growth [AREA ...]

Each area and scale has a process and a home of its own. A time is the least of a job's repeats.
"""

import argparse
import multiprocessing
import pkgutil
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.growth import timed

AREAS = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]) if module.name != "__main__"]
SCALES = (1, 10)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("areas", nargs="*", default=AREAS)
    print(f"{'':<40}{'usual size':<32}{'ms':>8}{'at 10×':>8}{'growth':>8}")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as apart:
        for area in parser.parse_args().areas:
            usual, larger = (apart.submit(timed, area, scale).result() for scale in SCALES)
            for name, (size, seconds) in usual.items():
                grown = larger[name][1]
                print(f"{name:<40}{size:<32}{1000 * seconds:>8.0f}{1000 * grown:>8.0f}{grown / seconds:>7.1f}×")


if __name__ == "__main__":
    main()
