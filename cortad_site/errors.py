"""How errors are answered. From the API they have one shape: a line for a person, and data for a program."""

from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from rest_framework import status
from rest_framework.response import Response
from rest_framework.views import exception_handler

from accounts.quotas import QuotaExceeded
from cortad.errors import CortadError
from cortad_site.tools.refusal import refuse

API_PREFIXES = ("/api/", "/v1/", "/mcp")


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, RequestDataTooBig):
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20
        return bare_error(request.path, 413, "Too large", f"A form's fields may hold up to {limit} MiB.")
    text = "The request is malformed, or its host is not CORTAD_SITE_URL's."
    return bare_error(request.path, 400, "Bad request", text)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _error(request, 403, "Not allowed", str(exception) or "Your account may not do this.")


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    return _error(request, 403, "This form has expired", "Go back, reload the page and send it again.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _error(request, 404, "Not found", "There is nothing here, or it belongs to a team that you are not in.")


def server_error(request: HttpRequest) -> HttpResponse:
    return bare_error(request.path, 500, "Something broke", "The fault is on Cortad's side, and is in the site's log.")


def _error(request: HttpRequest, code: int, title: str, text: str) -> HttpResponse:
    if request.path.startswith(API_PREFIXES):
        return bare_error(request.path, code, title, text)
    return render(request, "site/error.html", {"title": title, "text": text}, status=code)


def bare_error(path: str, code: int, title: str, text: str) -> HttpResponse:
    """Needs neither the session nor the database, since either may be what failed."""
    if path.startswith(API_PREFIXES):
        return JsonResponse({"text": text, "data": {}}, status=code)
    return HttpResponse(render_to_string("site/error.html", {"title": title, "text": text}), status=code)


def api_error(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, QuotaExceeded):
        credential = context["request"].auth
        text = refuse(error, project=credential.project, user=getattr(credential, "user", None))
        return Response({"text": text, "data": error.data}, status=status.HTTP_402_PAYMENT_REQUIRED)
    if isinstance(error, CortadError):
        return Response({"text": str(error), "data": {}}, status=error.status)
    response = exception_handler(error, context)
    if response is not None:
        detail = response.data["detail"]
        response.data = {"text": str(detail), "data": {"code": detail.code}}
    return response
