from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from accounts import services
from accounts.access import owner_required, require_owner, signed_in_user, switch_to, team_required
from accounts.forms import InvitationForm, RoleForm
from accounts.models import Team
from accounts.pages.helpers import errors_as_messages, page_of, posted
from accounts.signup import INVITATION_SESSION_KEY


@never_cache
@team_required
def index(request: HttpRequest, team: Team) -> HttpResponse:
    user = signed_in_user(request)
    form, link = InvitationForm(posted(request)), None
    if form.is_bound:
        require_owner(user, team)
    if form.is_valid():
        with errors_as_messages(request):
            link = services.invitation_create(team=team, actor=user, **form.cleaned_data)
            form = InvitationForm()
    page = page_of(request, team.memberships.select_related("user"))
    return render(request, "accounts/members.html", {"team": team, "form": form, "link": link, "page": page})


@require_POST
@owner_required
def set_role(request: HttpRequest, team: Team, id: int) -> HttpResponse:
    membership = get_object_or_404(team.memberships, pk=id)
    form = RoleForm(request.POST)
    if form.is_valid():
        with errors_as_messages(request):
            services.member_set_role(membership=membership, actor=signed_in_user(request), **form.cleaned_data)
    return redirect("members", team.pk)


@require_POST
@team_required
def remove(request: HttpRequest, team: Team, id: int) -> HttpResponse:
    """Anyone may leave. Only an owner may remove someone else."""
    user = signed_in_user(request)
    membership = get_object_or_404(team.memberships, pk=id)
    leaving = membership.user == user
    if not leaving:
        require_owner(user, team)
    with errors_as_messages(request):
        services.member_remove(membership=membership, actor=user)
        if leaving:
            messages.success(request, f"You left {team}.")
            return redirect("settings")
        messages.success(request, f"{membership.user} was removed, and their tokens were revoked.")
    return redirect("members", team.pk)


@require_POST
@owner_required
def withdraw_invitation(request: HttpRequest, team: Team, id: int) -> HttpResponse:
    services.invitation_revoke(invitation=get_object_or_404(team.invitations, pk=id), actor=signed_in_user(request))
    return redirect("members", team.pk)


@never_cache
def invitation(request: HttpRequest, secret: str) -> HttpResponse:
    found = services.invitation_find(secret)
    if found is None:
        return render(request, "accounts/invitation.html", status=404)
    if not request.user.is_authenticated:
        request.session[INVITATION_SESSION_KEY] = secret
        if request.method == "POST":
            return redirect_to_login(request.path)
    elif request.method == "POST":
        with errors_as_messages(request):
            services.invitation_accept(invitation=found, user=signed_in_user(request))
            switch_to(request, found.team)
            messages.success(request, f"You joined {found.team}.")
            return redirect("members", found.team_id)
    return render(request, "accounts/invitation.html", {"invitation": found})
