import pytest
from django.urls import reverse

from accounts.model_keys import model_key_set
from accounts.models import ModelKey, User
from accounts.plans import HOBBY, Meter
from accounts.quotas import charge
from accounts.services import team_set_plan
from cortad.llm import ModelConfig
from cortad_site.admin import site


@pytest.fixture
def operator(client, db):
    client.force_login(User.objects.create_superuser("operator@example.com", "a long enough phrase"))
    return client


def test_it_is_for_operators_and_has_no_sign_in_of_its_own(owner, client):
    assert owner.browser.get("/admin/", follow=True).status_code == 403
    assert client.get("/admin/", follow=True).request["PATH_INFO"] == reverse("account_login")


def test_an_operator_assigns_a_plan_under_their_own_name(operator, owner):
    operator.post(reverse("admin:accounts_team_change", args=[owner.team.pk]), {"assigned_plan": "unmetered"})

    owner.team.refresh_from_db()
    assert owner.team.plan == "unmetered"
    assert owner.team.audit_events.first().actor == "operator@example.com"


def test_each_teams_cost_stands_beside_its_price(operator, owner):
    team_set_plan(team=owner.team, plan=HOBBY)
    charge(team=owner.team, meter=Meter.RUN_TOKENS, amount=10_000_000, key="judging")

    page = operator.get(reverse("admin:accounts_team_changelist")).text

    assert '"field-price">$99</td><td class="field-cost">$2.50</td>' in page
    assert "10,000,000 of 1,000,000,000 weighted tokens" in operator.get("/admin/").text


def test_no_page_shows_a_secret_or_deletes_a_row(operator, owner):
    model_key_set(team=owner.team, config=ModelConfig("openai", "small", key="sk-own"))
    charge(team=owner.team, meter=Meter.RUNS, amount=1, key="run")
    password = User.objects.get(is_staff=True).password
    secrets = (owner.token.digest, "sk-own", ModelKey.objects.get().encrypted_key, password.rpartition("$")[2])

    for model in site._registry:
        name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        pages = [operator.get(reverse(f"{name}_changelist"), {"q": query}) for query in ("", "Acme")]
        if row := model.objects.last():
            pages.append(operator.get(reverse(f"{name}_change", args=[row.pk])))
            assert operator.post(reverse(f"{name}_delete", args=[row.pk]), {"post": "yes"}).status_code == 403
        assert {page.status_code for page in pages} == {200}
        assert not [secret for secret in secrets for page in pages if secret in page.text]
