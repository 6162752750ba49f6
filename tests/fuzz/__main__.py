"""Fuzzes Cortad's own parsers with Atheris, guided by coverage.

    uv run --with atheris python -m tests.fuzz [AREA | AREA.TARGET ...] [--seconds 60]

An input fails if it raises anything but the parser's refusal, takes too long or needs too much memory. It is kept in
the folder that the report names.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import django

from tests.fuzz import AREAS, targets

PACKAGES = ["accounts", "billing", "cortad", "cortad_site", "field", "improve", "runs"]
LIMITS = ["-timeout=5", "-rss_limit_mb=1024", "-max_len=8192"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=AREAS)
    parser.add_argument("--seconds", type=int, default=60, help="For each target.")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    if options.inside:
        return fuzz(options.names[0], options.seconds, options.inside)
    django.setup()
    names = [
        each for name in options.names for each in ([name] if "." in name else (f"{name}.{t}" for t in targets(name)))
    ]
    return sum(not survives(name, options.seconds) for name in names) > 0


def survives(name, seconds):
    """libFuzzer ends the process that it runs in, so each target gets its own."""
    folder = tempfile.mkdtemp(prefix=f"fuzz-{name}-")
    command = [sys.executable, "-m", "tests.fuzz", name, "--seconds", str(seconds), "--inside", folder]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        print(f"{name} failed, on an input in {folder}:\n{done.stdout[-3000:]}\n{done.stderr[-1000:]}", flush=True)
    else:
        print(f"{name:<40}{int(re.search(r'Done ([0-9]+) runs', done.stderr)[1]):>12,} inputs", flush=True)
    return not done.returncode


def fuzz(name, seconds, folder):
    import atheris

    area, _, own = name.partition(".")
    with atheris.instrument_imports(include=PACKAGES):
        django.setup()
        target = targets(area)[own]
        for number, seed in enumerate(target.seeds):
            target.parse(seed)
            (folder / f"seed-{number}").write_bytes(seed)

    def attempt(data):
        with suppress(*target.refusals):
            target.parse(data)

    flags = [*LIMITS, "-seed=1", f"-max_total_time={seconds}", f"-artifact_prefix={folder}/"]
    atheris.Setup([name, str(folder), *flags], attempt)
    atheris.Fuzz()


if __name__ == "__main__":
    sys.exit(main())
