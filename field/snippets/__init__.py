"""The lines that send an app's replies to Cortad, for the framework that the read found.

Each is a sender, which needs only its language's standard library, and the place in a handler that calls it. What
stands in «these marks» is only for TypeScript.
"""

import re
from dataclasses import dataclass
from importlib.resources import files
from urllib.parse import urlsplit

from django.conf import settings

from cortad import simulated
from cortad.hosts import is_loopback
from cortad.schema.read import Endpoint, Read
from cortad.wording import one_line

UNREACHABLE = (
    "This site runs on your own machine, and production needs a server that it can reach: run `cortad serve` there,"
    " and set CORTAD_SERVER to it. The lines below work for an app on this machine."
)

# By the word that the read has in a framework's name: its title, and the files of the lines at the top of the source.
FRAMEWORKS = {
    "fastapi": ("FastAPI", ["python_sender"]),
    "flask": ("Flask", ["flask_imports", "python_sender"]),
    "django": ("Django", ["python_sender"]),
    "python": ("Python", ["python_sender"]),
    "next": ("Next.js", ["next_imports", "node_sender"]),
    "express": ("Express", ["node_sender"]),
    "node": ("JavaScript", ["node_sender"]),
}
TYPESCRIPT = (".ts", ".tsx", ".mts", ".cts")
_TYPES = re.compile("«([^»]*)»")


@dataclass(frozen=True)
class Snippet:
    framework: str
    title: str
    sender: str
    handler: str
    place: str
    """The file and line of the endpoint's handler, where it is known."""

    @property
    def code(self) -> str:
        return f"{self.sender}\n{self.handler}"


def snippet_for(read: Read | None, framework: str = "") -> Snippet:
    """For the endpoint with the most rules. `framework` asks for another's lines than those of the one found."""
    endpoint = max(read.endpoints, key=lambda each: _rules_of(each, read), default=None) if read else None
    framework = framework if framework in FRAMEWORKS else _framework_of(endpoint)
    title, tops = FRAMEWORKS[framework]
    is_typed = endpoint is not None and endpoint.file.endswith(TYPESCRIPT)
    values = {
        "CORTAD_URL": f"{settings.SITE_URL}/api/v1/field/conversations",
        "SIMULATED_HEADER": simulated.HEADER.lower(),
        # The label stands in a string literal of the user's code, which nothing in it may end.
        "ENDPOINT_LABEL": one_line(endpoint.label).replace("\\", "").replace('"', "") if endpoint else "",
    }
    place = f"{endpoint.file}:{endpoint.line}" if endpoint and endpoint.file else ""
    sender = "".join(_filled(name, values, is_typed) for name in tops)
    return Snippet(framework, title, sender, _filled(f"{framework}_handler", values, is_typed), place)


def otel_settings() -> str:
    return (
        f"OTEL_EXPORTER_OTLP_ENDPOINT={settings.SITE_URL}\n"
        "OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf\n"
        'OTEL_EXPORTER_OTLP_HEADERS="Authorization=Bearer%20$CORTAD_INGEST_KEY"\n'
        "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only"
    )


def is_unreachable() -> bool:
    return bool(settings.LOCAL_SITE) or is_loopback(urlsplit(settings.SITE_URL).hostname)


def _rules_of(endpoint: Endpoint, read: Read) -> int:
    return sum(endpoint.label in rule.endpoints for rule in read.rules)


def _framework_of(endpoint: Endpoint | None) -> str:
    if endpoint is None:
        return "python"
    if "next" in endpoint.framework and "pages/api/" in endpoint.file:
        return "express"  # Next.js's older router has Express's `req` and `res`, and no `after`.
    language = "python" if endpoint.file.endswith(".py") else "node"
    return next((name for name in FRAMEWORKS if name in endpoint.framework.lower()), language)


def _filled(name: str, values: dict[str, str], is_typed: bool) -> str:
    text = _TYPES.sub(r"\1" if is_typed else "", (files(__package__) / f"{name}.txt").read_text(encoding="utf-8"))
    for placeholder, value in values.items():
        text = text.replace(placeholder, value)
    return text
