import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
def test_outsize_input_is_refused_or_handled_within_limits_on_memory_and_cpu():
    # Each of numpy's threads reserves address space, so the limit would otherwise depend on the number of cores.
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "tests.field.outsize"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
