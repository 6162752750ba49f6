"""The public API as an OpenAPI description, made from the tool table and the records that the views decode."""

from typing import Any

import msgspec
from django.conf import settings

from cortad import __version__
from cortad.schema.base import Record
from cortad.schema.tools import TOOLS, Tool
from cortad_site.connect import Code, Connected
from field.schema import Posted, PostedAnswer

Json = dict[str, Any]

ABOUT = (
    "A token belongs to one project and calls its tools. An ingest key can only send production conversations."
    " Either goes in the header `Authorization: Bearer SECRET`. The same tools are served over MCP at `/mcp`."
)
ERRORS = {
    "400": "The request is malformed.",
    "401": "The token or key is missing, wrong or revoked.",
    "429": "Too many requests. `Retry-After` says when to try again.",
}
INGEST_ERRORS = ERRORS | {
    "413": "The request is over a limit.",
    "415": "The content type or encoding is not one that is taken.",
    "503": "The site is overloaded, and nothing was stored. `Retry-After` says when to try again.",
}


class Answer(Record, kw_only=True, frozen=True):
    """Every answer of a tool, and every error."""

    text: str
    data: dict[str, Any]


def openapi() -> Json:
    records = [Answer, Code, Connected, Posted, PostedAnswer]
    _, schemas = msgspec.json.schema_components(records, ref_template="#/components/schemas/{name}")
    connect = _operation(
        "connect", "Trade a short-lived connect code for a token.", _ref(Code), _ref(Connected), ERRORS
    )
    summary = "Send production conversations. A 200 means that they are stored."
    conversations = _operation("conversations", summary, _ref(Posted), _ref(PostedAnswer), INGEST_ERRORS)
    operations = {f"/api/v1/tools/{name}": _tool(name, tool) for name, tool in TOOLS.items()} | {
        "/api/v1/connect": connect | {"security": []},
        "/api/v1/field/conversations": conversations | {"security": [{"ingestKey": []}]},
        "/v1/traces": _otlp("traces"),
        "/v1/logs": _otlp("logs"),
    }
    bearer = {"type": "http", "scheme": "bearer"}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Cortad", "version": __version__, "description": ABOUT},
        "servers": [{"url": settings.SITE_URL}],
        "security": [{"token": []}],
        "paths": {path: {"post": operation} for path, operation in operations.items()},
        "components": {"schemas": schemas, "securitySchemes": {"token": bearer, "ingestKey": bearer}},
    }


def _tool(name: str, tool: Tool) -> Json:
    errors = ERRORS | {"404": "The project has no such run or finding."}
    if tool.plays:
        errors |= {"402": "The plan is spent. The text is the refusal's ledger.", "409": "The app is not connected."}
    return _operation(name, tool.summary, tool.input_schema() | {"additionalProperties": False}, _ref(Answer), errors)


def _otlp(signal: str) -> Json:
    either = {"application/json": {"schema": {"type": "object"}}, "application/x-protobuf": {}}
    statuses = {"200": "Stored. `partialSuccess` counts what was refused."} | INGEST_ERRORS
    return {
        "operationId": signal,
        "summary": f"Send OpenTelemetry {signal}, as OTLP over HTTP. The answer is in the request's own format.",
        "security": [{"ingestKey": []}],
        "requestBody": {"required": True, "content": either},
        "responses": {status: {"description": text, "content": either} for status, text in statuses.items()},
    }


def _operation(name: str, summary: str, takes: Json, gives: Json, errors: dict[str, str]) -> Json:
    def as_json(schema: Json) -> Json:
        return {"content": {"application/json": {"schema": schema}}}

    failures = {status: {"description": text} | as_json(_ref(Answer)) for status, text in sorted(errors.items())}
    return {
        "operationId": name,
        "summary": summary,
        "requestBody": {"required": True} | as_json(takes),
        "responses": {"200": {"description": "Done."} | as_json(gives)} | failures,
    }


def _ref(record: type) -> Json:
    return {"$ref": f"#/components/schemas/{record.__name__}"}
