"""Writes every framework's paths in one way."""

import re

VERBS = ("get", "post", "put", "patch", "delete")
ANY = "ANY"
"""The method of a route that names none, until its handler shows which it expects."""

LIKELY_PATH = re.compile(r"(?i)chat|ask|messag|complet|generat|agent|assist|query|stream|\bai\b")
"""That of a route which may well lead to a model."""
PARAMETER = re.compile(
    r"\(\?P<(\w+)>(?:[^()]|\([^()]*\))*\)|<(?:[^<>:]+:)?(\w+)>|\{(\w+)(?::[^}]*)?\}|\[{1,2}(?:\.{3})?(\w+)\]{1,2}"
    r"|(?<=/):(\w+)(?:\([^)]*\)|\{[^}]*\})?[?*+]?"
)


def joined(*parts: str) -> str:
    """The parts as one path. An empty part adds nothing, and a trailing slash is kept."""
    return re.sub(r"/+", "/", "/".join(part for part in parts if part))


def normal(path: str) -> str:
    """With a leading slash, and each parameter written `{name}`."""
    named = PARAMETER.sub(lambda match: f"{{{match[match.lastindex or 0]}}}", joined("/", path))
    return joined(re.sub(r"[\^$\\]|(?<=/)\?", "", named))


def parameters_of(path: str) -> list[str]:
    return re.findall(r"\{(\w+)\}", path)
