"""Runs each `outsize.py` in a process of its own, in which it sets its limits."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MODULES = sorted(".".join(path.relative_to(ROOT).with_suffix("").parts) for path in ROOT.glob("tests/**/outsize.py"))


@pytest.mark.slow
@pytest.mark.parametrize("module", MODULES)
def test_outsize_input_is_refused_or_handled_within_limits_on_memory_and_cpu(module):
    # Each of numpy's threads reserves address space, so the limit would otherwise depend on the number of cores.
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run([sys.executable, "-m", module], cwd=ROOT, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
