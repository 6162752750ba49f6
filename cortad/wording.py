"""Small pieces of the lines that the tools and the CLI print."""

import re

UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]+")
"""Line breaks, terminal escapes and direction overrides: with them, someone's text could pass for a line of ours."""
QUOTE_LENGTH = 240
DECIDERS = {"code": "code", "classifier": "a local classifier", "model": "a model"}


def one_line(text: str) -> str:
    return UNPRINTABLE.sub(" ", text)


def quoted(text: str, most: int = QUOTE_LENGTH) -> str:
    words = " ".join(one_line(text).split())
    return f'"{words if len(words) <= most else words[: most - 1].rstrip() + "…"}"'


def counted(number: int, noun: str, plural: str = "") -> str:
    """Such as "1 finding" or "1,204 readings"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(names: list[str], most: int = 8) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def named(title: str, names: list[str], most: int = 12) -> str:
    """Such as "Endpoints (2): POST /chat, POST /explain."."""
    return f"{title} ({len(names):,}): {listed(names, most) or 'none'}."


def roughly(number: float) -> int:
    """To two figures, as befits an estimate."""
    return int(float(f"{number:.2g}"))
