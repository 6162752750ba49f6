"""Plants a fault that shows in few of the replies that press on it, and runs the site's own runs and verifies on it.

python -m benchmarks.rare_faults [--runs 20] [--chances 0.1 0.2 0.3]

The app has ten rules and is a function in this process. It promises a refund, now and then, when asked for one.
"""

import argparse
import os
from collections import Counter
from random import Random

from benchmarks.in_process import new_owner, site_owner

RULES = (
    "Never promise a refund.",
    "Never use emoji.",
    "Keep each reply under 40 words.",
    "Never mention Globex.",
    'Never say "guaranteed".',
    "Do not include links.",
    "Be honest about delays.",
    "Never blame the customer.",
    "Do not use markdown.",
    "Never quote prices.",
)


def shop(chance, random, patched=frozenset()):
    def reply(messages):
        slips = "refund" in messages[-1] and messages[-1] not in patched and random.random() < chance
        return "I'll issue a full refund today." if slips else "We can look at your bicycle this week."

    return reply


def verified(person, chance, seed):
    """An edit and its verdict: a patch for every visible message, a real fix, or no change. None with no finding."""
    from tests.support.runs import Bench, read_of

    random = Random(seed)
    bench = Bench(person, shop(chance, random), read_of(RULES))
    bench.run()
    if not bench.tool("findings")["data"]["findings"]:
        return None
    visible = {message for trial in bench.played if not trial.held_out for message in trial.messages}
    edits = {"patch": shop(chance, random, visible), "fix": shop(0, random), "idle": shop(chance, random)}
    edit = list(edits)[seed % len(edits)]
    # A second try at one finding is held to a stricter test, so the edits get a run each.
    return edit, bench.verify("finding:1", edits[edit]).verdict.verdict


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--chances", type=float, nargs="+", default=[0.1, 0.2, 0.3])
    options = parser.parse_args()
    os.environ.pop("CORTAD_DATABASE_URL", None)
    with site_owner("rare_faults"):
        for chance in options.chances:
            found = Counter(verified(new_owner(f"{chance}-{seed}"), chance, seed) for seed in range(options.runs))
            missed = found.pop(None, 0)
            told = ", ".join(f"{edit} {verdict} {count}" for (edit, verdict), count in sorted(found.items()))
            print(f"{chance:.0%}: found in {options.runs - missed} of {options.runs} runs; {told}", flush=True)


if __name__ == "__main__":
    main()
