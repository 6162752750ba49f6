import random
from contextlib import suppress

import pytest

from tests.fuzz import AREAS, targets

TARGETS = {f"{area}.{name}": target for area in AREAS for name, target in targets(area).items()}
MUTANTS = 100


def mutant(seeds, chance):
    """A seed with one stretch of it replaced: by nothing, by a random byte, or by a stretch of any seed."""

    def cut(seed):
        start = chance.randint(0, len(seed))
        end = start + chance.choice([0, 1, 4, 32])
        return seed[:start], seed[start:end], seed[end:]

    before, _, after = cut(chance.choice(seeds))
    return before + chance.choice([b"", chance.randbytes(1), cut(chance.choice(seeds))[1]]) + after


@pytest.mark.parametrize("name", TARGETS)
def test_a_parser_accepts_its_seeds_and_has_only_its_own_refusal_for_their_mutants(name):
    target, chance = TARGETS[name], random.Random(name)
    for seed in target.seeds:
        target.parse(seed)
    for _ in range(MUTANTS):
        with suppress(*target.refusals):
            target.parse(mutant(target.seeds, chance))
