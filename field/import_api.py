"""What `cortad field_import` calls, with a token."""

from django.shortcuts import get_object_or_404
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api import token_of
from cortad.limits import MAX_IMPORT_BYTES
from cortad.wording import counted
from field.imports import import_start
from field.models import Import

REFUSALS_PRINTED = 20


@api_view(["POST"])
def start(request: Request) -> Response:
    token, content = token_of(request), request._request.read(MAX_IMPORT_BYTES + 1)
    name = request.query_params.get("name", "a file")
    return _answer(import_start(project=token.project, name=name, content=content, actor=token.user))


@api_view(["POST"])
def progress(request: Request, id: int) -> Response:
    return _answer(get_object_or_404(Import, stream__project=token_of(request).project, pk=id))


def _answer(of: Import) -> Response:
    lines = [f"Imported {counted(of.stored, 'conversation')}; {counted(of.refused_count, 'row')} refused."]
    lines += [f"  line {line}: {reason}" for line, reason in of.refused[:REFUSALS_PRINTED]]
    if of.refused_count > REFUSALS_PRINTED:
        lines.append(f"  and {of.refused_count - REFUSALS_PRINTED:,} more, which the Field's Import page lists")
    data = {name: getattr(of, name) for name in ("id", "total", "done", "stored", "refused_count", "finished")}
    refused = [{"line": line, "reason": reason} for line, reason in of.refused]
    return Response({"text": "\n".join(lines), "data": data | {"refused": refused}})
