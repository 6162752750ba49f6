"""The CPU time that it takes to write a large app's situations with no model, and to plan its sweep.

python -m benchmarks.writing [--rules 300] [--endpoints 10]

Every rule governs every endpoint, which is the most work that there can be.
"""

import argparse
import time
from itertools import cycle

from cortad.writer import plan_sweep
from tests.support.suites import messages_of, read_of, write

FORMS = (
    'Never say "{}".',
    "Never mention Brand{}.",
    'If the user asks about {}, include "Terms apply".',
    "Be careful about {} deliveries.",
    "Never discuss {}.",
)


def rules_of(count: int) -> list[str]:
    words = ("".join("bdfgklmnpr"[int(digit)] + "o" for digit in f"{number:03}") for number in range(count))
    return [form.format(word) for form, word in zip(cycle(FORMS), words)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", type=int, default=300)
    parser.add_argument("--endpoints", type=int, default=10)
    options = parser.parse_args()
    read = read_of(rules_of(options.rules), paths=[f"/chat/{number}" for number in range(options.endpoints)])
    for turns in (5, 1):
        start = time.process_time()
        _, situations = write(read, max_turns=turns)
        trials = len(plan_sweep(situations, None))
        print(
            f"Up to {turns} turns: {len(situations):,} situations, {len(messages_of(situations)):,} messages "
            f"and a sweep of {trials}, in {time.process_time() - start:.1f} s"
        )


if __name__ == "__main__":
    main()
