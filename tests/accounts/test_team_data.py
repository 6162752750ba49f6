import json
from io import BytesIO
from zipfile import ZipFile

import pytest
from django.apps import apps
from django.urls import reverse

from accounts.model_keys import model_key_set
from accounts.models import Project, Team, Token
from accounts.plans import HOBBY, Meter
from accounts.quotas import standing
from accounts.services import ingest_key_create, project_update, team_set_plan
from cortad.llm import ModelConfig
from tests.support.runs import Bench, obedient


@pytest.fixture
def used(owner):
    """A bench on which the owner's team has run and verified."""
    bench = Bench(owner)
    bench.run(trials=10)
    bench.verify("finding:1", obedient)
    return bench


def test_the_export_holds_the_teams_data_and_no_secret_or_stranger(owner, outsider, used):
    key, secret = ingest_key_create(project=owner.project, user=owner.user, name="Production")
    model_key_set(team=owner.team, config=ModelConfig("openai", "small", key="sk-own"))

    response = owner.browser.post(reverse("team-export", args=[owner.team.pk]))

    archive = ZipFile(BytesIO(response.getvalue()))
    team = json.loads(archive.read("team.json"))
    everything = "".join(archive.read(name).decode() for name in archive.namelist())
    assert [member["email"] for member in team["members"]] == ["owner@example.com"]
    assert {entry["meter"] for entry in team["usage"]} == {"runs", "verify_trials"}
    assert "Never use emoji." in everything
    for hidden in (secret, key.digest, owner.secret, owner.token.digest, "sk-own", "encrypted", "outsider", "Globex"):
        assert hidden not in everything


def test_deleting_a_team_leaves_only_the_amounts_that_it_used(owner, used):
    owner.browser.post(reverse("team-delete", args=[owner.team.pk]), {"confirm": "Acme"})

    ours = (model for model in apps.get_models() if model._meta.app_label in ("accounts", "runs", "field", "improve"))
    left = {model.__name__ for model in ours if model.objects.exists()}
    assert left <= {"User", "UsageEntry", "UsageTotal", "RateWindow"}
    assert not Team.objects.exists()


def test_deleting_a_project_ends_its_tokens_and_frees_its_place_but_not_its_run(owner, used):
    owner.browser.post(reverse("project-delete", args=[owner.project.pk]), {"confirm": "tutor"})

    assert Token.use(owner.secret) is None
    assert (standing(owner.team).left(Meter.PROJECTS), standing(owner.team).left(Meter.RUNS)) == (1, 0)


def test_deleting_takes_an_owner_and_the_name(owner, teammate):
    for name, subject in (("team-delete", owner.team), ("project-delete", owner.project)):
        url = reverse(name, args=[subject.pk])
        assert teammate.browser.post(url, {"confirm": subject.name}).status_code == 403
        assert "Nothing was deleted" in owner.browser.post(url, {"confirm": "wrong"}).text
    assert Project.objects.exists()


def test_a_name_that_was_cut_at_a_space_can_still_be_typed_to_confirm(owner):
    project_update(project=owner.project, name="a" * 99 + " and more", default_branch="main", actor=owner.user)

    owner.browser.post(reverse("project-delete", args=[owner.project.pk]), {"confirm": owner.project.name})

    assert not Project.objects.exists()


def test_the_audit_log_says_who_did_what_to_owners_only(owner, teammate):
    url = reverse("audit", args=[owner.team.pk])
    owner.browser.post(reverse("team", args=[owner.team.pk]), {"name": "<b>Initech</b>"})
    team_set_plan(team=owner.team, plan=HOBBY)

    events = [(event.actor, event.action, event.subject) for event in owner.browser.get(url).context["page"]]

    assert events[:2] == [
        ("", "changed the plan to", "Hobby"),
        ("owner@example.com", "renamed the team to", "<b>Initech</b>"),
    ]
    assert "<b>" not in owner.browser.get(url).text
    assert teammate.browser.get(url).status_code == 403
