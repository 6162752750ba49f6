import pytest

from accounts.models import Membership
from accounts.plans import PUBLIC_PLANS, UNMETERED
from billing.sync import plan_assign


def test_it_is_public_and_shows_every_limit_of_every_plan(client, fake):
    page = client.get("/pricing").text

    for plan in PUBLIC_PLANS:
        assert f"${plan.price}<" in page
        assert all(f"{limit:,}" in page for limit in plan.limits.values())
    assert "/pricing?checkout=ship" in page
    assert "Unmetered" not in page


@pytest.mark.parametrize("path", ["/pricing", "/pricing?checkout=ship"])
def test_with_no_key_the_operator_assigns_plans(owner, path):
    page = owner.browser.get(path).text

    assert "operator assigns plans" in page
    assert "checkout" not in page


def test_with_no_key_the_rest_of_billing_still_answers(owner):
    billing = f"/teams/{owner.team.pk}/billing"

    assert "operator assigns plans" in owner.browser.get(billing).text
    assert "is not set" in owner.browser.get(f"{billing}/checkout/hobby", follow=True).text
    assert "No payment has arrived" in owner.browser.get(f"{billing}/return").text
    assert owner.browser.post("/billing/webhook").status_code == 404


@pytest.mark.parametrize("wanted", ["", "free", "unmetered", "%00"])
def test_an_unknown_checkout_is_the_plain_page(owner, fake, wanted):
    assert owner.browser.get(f"/pricing?checkout={wanted}").status_code == 200


def test_ship_goes_through_sign_up_to_hobbys_checkout(client, db, fake):
    sign_up = client.get("/pricing?checkout=ship").url
    back = client.post(sign_up, {"email": "new@example.com", "password1": "a long enough phrase"}).url

    url = client.get(client.get(back).url).url

    [session] = fake.account.all("cs")
    assert (url, session["_price"]["unit_amount"]) == (session["url"], 9_900)


def test_the_checkout_is_remembered_while_the_address_is_confirmed(client, db, fake, settings, mailoutbox):
    settings.ACCOUNT_EMAIL_VERIFICATION = "mandatory"
    sign_up = client.get("/pricing?checkout=ship").url
    client.post(sign_up, {"email": "new@example.com", "password1": "a long enough phrase"})
    [link] = [word for word in mailoutbox[0].body.split() if "confirm-email" in word]

    assert client.post(link).url == "/pricing?checkout=ship"


def test_a_person_with_two_teams_is_asked_which(owner, outsider, fake):
    Membership.objects.create(team=outsider.team, user=owner.user)

    page = owner.browser.get("/pricing?checkout=ship").text

    assert f"/teams/{owner.team.pk}/billing/checkout/hobby" in page
    assert f"/teams/{outsider.team.pk}/billing" not in page
    assert "Ask outsider@example.org" in page


def test_a_member_is_told_whom_to_ask(teammate, fake):
    assert "Ask owner@example.com" in teammate.browser.get("/pricing?checkout=ship").text
    assert fake.account.all("cus") == []


def test_a_team_that_was_given_a_better_plan_is_not_sold_a_worse_one(owner, fake):
    plan_assign(team=owner.team, plan=UNMETERED)

    assert "nothing to pay" in owner.browser.get("/pricing?checkout=ship", follow=True).text
    assert fake.account.all("cs") == []
