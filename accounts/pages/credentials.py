"""Tokens and ingest keys. A new secret is in the answer to its form and nowhere else, not even in the session."""

from collections.abc import Callable

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from accounts import services
from accounts.access import is_owner, project_required, require_owner, signed_in_user
from accounts.forms import NameForm
from accounts.models import Credential, IngestKey, Project, Token
from accounts.pages.helpers import page_of, posted


@never_cache
@project_required
def tokens(request: HttpRequest, project: Project) -> HttpResponse:
    return _list_and_create(request, project, _tokens(request, project), services.token_create, "accounts/tokens.html")


@never_cache
@project_required
def ingest_keys(request: HttpRequest, project: Project) -> HttpResponse:
    keys = _ingest_keys(request, project)
    return _list_and_create(request, project, keys, services.ingest_key_create, "accounts/ingest_keys.html")


@require_POST
@project_required
def revoke_token(request: HttpRequest, project: Project, id: int) -> HttpResponse:
    _revoke(request, get_object_or_404(_tokens(request, project), pk=id))
    return redirect("tokens", project.pk)


@require_POST
@project_required
def revoke_ingest_key(request: HttpRequest, project: Project, id: int) -> HttpResponse:
    _revoke(request, get_object_or_404(_ingest_keys(request, project), pk=id))
    return redirect("ingest-keys", project.pk)


def _tokens(request: HttpRequest, project: Project) -> QuerySet[Token]:
    """Everyone's for an owner, and a member's own for a member."""
    user = signed_in_user(request)
    live = project.tokens.filter(revoked=None).select_related("user")
    return live if is_owner(user, project.team) else live.filter(user=user)


def _ingest_keys(request: HttpRequest, project: Project) -> QuerySet[IngestKey]:
    require_owner(signed_in_user(request), project.team)
    return project.ingest_keys.filter(revoked=None)


def _list_and_create(
    request: HttpRequest,
    project: Project,
    credentials: QuerySet[Token] | QuerySet[IngestKey],
    create: Callable[..., tuple[Credential, str]],
    template: str,
) -> HttpResponse:
    form, secret = NameForm(posted(request)), None
    if form.is_valid():
        _, secret = create(project=project, user=signed_in_user(request), name=form.cleaned_data["name"])
        form = NameForm()
    page = page_of(request, credentials)
    return render(request, template, {"project": project, "page": page, "form": form, "secret": secret})


def _revoke(request: HttpRequest, credential: Token | IngestKey) -> None:
    services.credential_revoke(credential=credential, actor=signed_in_user(request))
    messages.success(request, f"Revoked {credential.name}.")
