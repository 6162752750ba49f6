"""Runs the cases of an `outsize.py`."""

import resource


def run_limited(*cases, memory_bytes, cpu_seconds):
    """The limits last as long as this process. The last name that is printed is the case that failed."""
    resource.setrlimit(resource.RLIMIT_AS, (memory_bytes, memory_bytes))
    resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds))
    for case in cases:
        print(case.__name__, flush=True)
        case()
