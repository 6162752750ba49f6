"""Cortad's own parsers, as targets for a fuzzer. Each module in `targets/` lists some in its `TARGETS`."""

import importlib
import pkgutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

AREAS = [module.name for module in pkgutil.iter_modules([str(Path(__file__).with_name("targets"))])]


class Target(NamedTuple):
    """`parse` may raise only one of `refusals`. The seeds are inputs that it accepts."""

    parse: Callable[[bytes], object]
    seeds: list[bytes]
    refusals: tuple[type[Exception], ...] = ()


def targets(area):
    return importlib.import_module(f"tests.fuzz.targets.{area}").TARGETS


def text(data):
    return data.decode(errors="replace")
