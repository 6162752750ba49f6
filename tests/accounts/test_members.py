from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from threading import Barrier

import pytest
from django.db import connection
from django.urls import reverse

from accounts.models import Invitation, Membership, Role, Token, User
from accounts.rate_limits import INVITATIONS
from accounts.services import (
    connect_code_create,
    connect_code_redeem,
    invitation_create,
    member_remove,
    member_set_role,
    token_create,
)
from cortad.errors import CortadError


def membership(person):
    return Membership.objects.get(team=person.team, user=person.user)


def invite(owner, email="outsider@example.org", role=Role.MEMBER):
    return invitation_create(team=owner.team, email=email, role=role, actor=owner.user)


def post(actor, name, person, **data):
    return actor.browser.post(reverse(name, args=[person.team.pk, membership(person).pk]), data, follow=True)


def test_an_invitation_is_mailed_and_works_once(owner, outsider, mailoutbox):
    owner.browser.post(reverse("members", args=[owner.team.pk]), {"email": "Outsider@Example.org", "role": "member"})
    [link] = [word for word in mailoutbox[0].body.split() if "/invitations/" in word]

    outsider.browser.post(link)

    assert outsider.user.memberships.count() == 2
    assert outsider.browser.post(link).status_code == 404


def test_a_newcomer_who_follows_an_invitation_joins_that_team_and_gets_no_other(client, owner):
    client.get(invite(owner, "new@example.com"))
    client.post(reverse("account_signup"), {"email": "new@example.com", "password1": "a long enough phrase"})

    assert [each.team for each in User.objects.get(email="new@example.com").memberships.all()] == [owner.team]


def test_an_invitation_is_for_one_address(owner, outsider):
    assert "Sign in with that address" in outsider.browser.post(invite(owner, "someone@example.com")).text
    assert outsider.user.memberships.count() == 1


def test_an_invitation_expires(owner, outsider, clock):
    link = invite(owner)
    clock.advance(days=7)

    assert outsider.browser.post(link).status_code == 404


def test_inviting_again_or_withdrawing_ends_the_earlier_link(owner, outsider):
    first, second = invite(owner), invite(owner)
    assert outsider.browser.get(first).status_code == 404
    assert outsider.browser.get(second).status_code == 200

    owner.browser.post(reverse("invitation-withdraw", args=[owner.team.pk, Invitation.objects.get().pk]))

    assert outsider.browser.get(second).status_code == 404


def test_invitations_cannot_send_bulk_mail(owner, monkeypatch):
    monkeypatch.setattr(INVITATIONS, "limit", 1)
    invite(owner)

    with pytest.raises(CortadError, match="invitations a day"):
        invite(owner, "another@example.com")


@pytest.mark.parametrize(("action", "data"), [("member-remove", {}), ("member-role", {"role": "member"})])
def test_the_last_owner_stays(owner, teammate, action, data):
    assert "A team needs an owner" in post(owner, action, owner, **data).text
    assert membership(owner).is_owner


@pytest.mark.django_db(transaction=True)
def test_of_owners_who_all_leave_at_once_one_stays(owner):
    for number in range(3):
        Membership.objects.create(
            team=owner.team, user=User.objects.create_user(f"{number}@example.com"), role=Role.OWNER
        )
    together = Barrier(4)

    def leave(each):
        together.wait()
        with closing(connection), suppress(CortadError):
            member_remove(membership=each, actor=each.user)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(leave, list(Membership.objects.select_related("team", "user"))))

    last = Membership.objects.get()
    assert last.is_owner
    assert last.team.sponsor == last.user


def test_a_member_who_leaves_loses_their_tokens_and_codes_in_that_team_only(owner, outsider):
    joined = Membership.objects.create(team=owner.team, user=outsider.user)
    _, secret = token_create(project=owner.project, user=outsider.user, name="Laptop")
    code = connect_code_create(project=owner.project, user=outsider.user)

    outsider.browser.post(reverse("member-remove", args=[owner.team.pk, joined.pk]))
    Membership.objects.create(team=owner.team, user=outsider.user)

    assert Token.use(secret) is None
    with pytest.raises(CortadError):
        connect_code_redeem(code=code, name="Laptop")
    assert Token.use(outsider.secret)


def test_an_owner_who_is_demoted_leaves_no_invitation_behind(owner, teammate, outsider):
    member_set_role(membership=membership(teammate), role=Role.OWNER, actor=owner.user)
    link = invite(teammate, role=Role.OWNER)

    post(owner, "member-role", teammate, role="member")

    assert outsider.browser.post(link).status_code == 404


def test_a_member_manages_nobody(owner, teammate):
    invited = teammate.browser.post(reverse("members", args=[owner.team.pk]), {"email": "a@b.co", "role": "owner"})

    assert invited.status_code == 403
    assert post(teammate, "member-role", teammate, role="owner").status_code == 403
    assert post(teammate, "member-remove", owner).status_code == 403


def test_an_owner_cannot_reach_another_teams_member_through_their_own(owner, outsider):
    url = reverse("member-remove", args=[outsider.team.pk, membership(owner).pk])

    assert outsider.browser.post(url).status_code == 404


def test_a_person_with_several_teams_sees_the_one_last_opened(owner, outsider):
    Membership.objects.create(team=outsider.team, user=owner.user)
    browser = owner.browser

    browser.get(reverse("project-open", args=[outsider.project.pk]))
    assert browser.get("/usage").context["team"] == outsider.team

    owner.user.memberships.filter(team=outsider.team).delete()
    assert browser.get("/usage").context["team"] == owner.team


def test_a_long_list_of_members_comes_in_pages_with_the_invitations_last(owner):
    for number in range(50):
        owner.team.memberships.create(user=User.objects.create_user(f"member{number}@example.com"))
    invitation_create(team=owner.team, email="guest@example.com", role=Role.MEMBER, actor=owner.user)

    first, last = (owner.browser.get(reverse("members", args=[owner.team.pk]), {"page": n}).text for n in (1, 2))

    assert [each in first for each in ("member48@", "member49@", "guest@")] == [True, False, False]
    assert [each in last for each in ("member48@", "member49@", "guest@")] == [False, True, True]
