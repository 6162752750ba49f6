"""The local site's stand-in for signing up: whoever can read its key file is its one user.

None of these addresses exists on a shared site.
"""

import secrets
from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import NAMESPACE_OID, uuid5

from django.conf import settings
from django.contrib.auth import login
from django.core.cache import cache
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET
from rest_framework.decorators import api_view, authentication_classes, permission_classes
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import switch_to
from accounts.api import body_of, token_of
from accounts.authentication import bearer_secret
from accounts.model_keys import model_key_set
from accounts.models import Project, Token, User
from accounts.plans import UNMETERED
from accounts.services import team_create, token_create
from accounts.services.names import tidy_name
from cortad.client.local_site import local_key
from cortad.llm import ModelConfig
from cortad.schema.base import Record
from cortad.schema.protocol import Name

LOCAL_EMAIL = "you@cortad.localhost"
SIGN_IN_SECONDS = 3600


class Folder(Record, kw_only=True, frozen=True):
    workspace: Name
    name: Name


def local_only(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        if not settings.LOCAL_SITE:
            raise Http404
        return view(request, **kwargs)

    return guarded


@local_only
@api_view(["POST"])
@authentication_classes([])
@permission_classes([])
def open_project(request: Request) -> Response:
    """Give a token for a folder's project, which is made the first time."""
    given = bearer_secret(request)
    if not secrets.compare_digest(given.encode(), local_key().encode()):
        raise PermissionDenied("That is not this site's key.")
    folder = body_of(request, Folder)
    with transaction.atomic():
        user = User.objects.filter(email=LOCAL_EMAIL).first() or User.objects.create_user(LOCAL_EMAIL)
        membership = user.memberships.first()
        team = membership.team if membership else team_create(owner=user, name="This machine", plan=UNMETERED)
        project, _ = Project.objects.get_or_create(
            pk=uuid5(NAMESPACE_OID, folder.workspace), team=team, defaults={"name": tidy_name(folder.name)}
        )
        return Response({"token": token_create(project=project, user=user, name="This machine")[1]})


@local_only
@api_view(["POST"])
def set_model(request: Request) -> Response:
    token = token_of(request)
    model_key_set(team=token.project.team, config=body_of(request, ModelConfig), actor=token.user)
    return Response({})


@local_only
@api_view(["POST"])
def sign_in_link(request: Request) -> Response:
    code = secrets.token_urlsafe(24)
    cache.set(f"sign-in:{code}", token_of(request).pk, SIGN_IN_SECONDS)
    return Response({"url": settings.SITE_URL + reverse("local-sign-in", args=[code])})


@local_only
@require_GET
def sign_in(request: HttpRequest, code: str) -> HttpResponse:
    """The link works once, since it stays in the terminal and in the browser's history."""
    key = f"sign-in:{code[:64]}"
    token_id = cache.get(key)
    if cache.delete(key) and token_id:
        token = get_object_or_404(Token, pk=token_id)
        login(request, token.user, backend=settings.AUTHENTICATION_BACKENDS[0])
        switch_to(request, token.project.team, token.project)
    elif not request.user.is_authenticated:
        notice = {"title": "This link has been used", "text": "Run `cortad lab` in your app's folder for a new one."}
        return render(request, "site/error.html", notice, status=403)
    return redirect("/lab")
