"""What load balancers and Prometheus ask."""

import secrets

from django.conf import settings
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from accounts.authentication import bearer_secret
from cortad_site.metrics import REGISTRY


@require_safe
def alive(request: HttpRequest) -> HttpResponse:
    """Says nothing of the database, since starting this process again would not mend that."""
    return _answer("ok")


@require_safe
def ready(request: HttpRequest) -> HttpResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error:
        return _answer("The database does not answer.", status=503)
    return _answer("ok")


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return _answer("This site has no CORTAD_METRICS_TOKEN, and so no metrics.", status=404)
    given = bearer_secret(request)
    if not secrets.compare_digest(given.encode(), settings.METRICS_TOKEN.encode()):
        return _answer("Send `Authorization: Bearer $CORTAD_METRICS_TOKEN`.", status=401)
    return HttpResponse(generate_latest(REGISTRY), content_type=CONTENT_TYPE_LATEST)


def _answer(text: str, status: int = 200) -> HttpResponse:
    return JsonResponse({"text": text, "data": {}}, status=status)
