"""Sign-in with GitHub, from the button to a signed-in person, with a fake GitHub on loopback."""

import json
import re
import runpy
from html import unescape
from urllib.parse import parse_qsl, urlsplit

import pytest
from allauth.socialaccount.providers import registry
from django.test import Client
from django.urls import include, path, reverse

from accounts.models import Role, User
from accounts.services import invitation_create
from cortad_site import settings as site_settings
from cortad_site import urls
from tests.support.loopback import LoopbackServer, QuietHandler

pytestmark = pytest.mark.django_db


class GitHub(QuietHandler):
    """One person, who keeps their address off their profile, as most do."""

    def do_POST(self):
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        right = (sent["client_id"], sent["client_secret"], sent["code"]) == ("our-id", "our-secret", "granted")
        self.answer({"access_token": "gho_1"} if right else {"error": "bad_verification_code"})

    def do_GET(self):
        assert self.headers["Authorization"] == "token gho_1"
        profile = {"id": 7, "login": "octo", "name": "Octo Cat", "email": None}
        emails = [{"email": "Octo@Example.com", "primary": True, "verified": True}]
        self.answer({"/user": profile, "/user/emails": emails}[self.path])

    def answer(self, value):
        body = json.dumps(value).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def start_site(settings, monkeypatch):
    """Takes on the settings and addresses that a site started with GitHub's variables, and any others, has."""
    server = LoopbackServer(GitHub, None)
    paths = {"authorize": "/authorize", "access_token": "/token", "profile": "/user", "emails": "/user/emails"}
    for name, each in paths.items():
        setting = f"allauth.socialaccount.providers.github.views.GitHubOAuth2Adapter.{name}_url"
        monkeypatch.setattr(setting, f"http://127.0.0.1:{server.server_port}{each}")

    def start(**variables):
        github = {"CORTAD_GITHUB_CLIENT_ID": "our-id", "CORTAD_GITHUB_CLIENT_SECRET": "our-secret"}
        for name, value in (github | variables | {"no_proxy": "127.0.0.1"}).items():
            monkeypatch.setenv(name, value)
        for name, value in runpy.run_path(site_settings.__file__).items():
            if name.startswith(("INSTALLED_APPS", "INVITE_ONLY", "ACCOUNT_", "SOCIALACCOUNT_")):
                setattr(settings, name, value)
        monkeypatch.setattr(registry, "provider_map", {})
        monkeypatch.setattr(registry, "loaded", False)
        added = path("accounts/", include("allauth.socialaccount.providers.github.urls"))
        settings.ROOT_URLCONF = (*urls.urlpatterns, added)

    yield start
    server.stop()


def through_github(client, code="granted"):
    button = re.search(r'href="([^"]+)">Continue with GitHub', client.get(reverse("account_login")).text)[1]
    asked = dict(parse_qsl(urlsplit(client.post(unescape(button)).url).query))
    assert (asked["client_id"], asked["scope"]) == ("our-id", "user:email")
    assert urlsplit(asked["redirect_uri"]).path == "/accounts/github/login/callback/"
    return client.get(asked["redirect_uri"], {"code": code, "state": asked["state"]}, follow=True)


def signed_in_as(client):
    return User.objects.filter(pk=client.session.get("_auth_user_id")).first()


def test_a_new_person_gets_one_team_however_often_they_sign_in(start_site, mailoutbox):
    start_site(CORTAD_SMTP_URL="smtp://127.0.0.1")

    for client in (Client(), Client()):
        assert "Connect your app" in through_github(client).text
        assert signed_in_as(client).email == "octo@example.com"

    assert [each.team.name for each in User.objects.get().memberships.all()] == ["octo's team"]
    assert mailoutbox == []
    assert "octo" in client.get(reverse("socialaccount_connections")).text


def test_neither_a_refused_code_nor_someone_elses_address_signs_in(start_site, client):
    start_site()
    User.objects.create_user("octo@example.com")

    assert through_github(client, code="stale").status_code == 401
    through_github(client)
    client.post(reverse("socialaccount_signup"), {"email": "octo@example.com"})

    assert (signed_in_as(client), User.objects.count()) == (None, 1)


def test_an_invite_only_site_lets_in_only_the_invited_address(start_site, client, owner):
    start_site(CORTAD_INVITE_ONLY="1")
    through_github(client)
    assert signed_in_as(client) is None

    client.get(invitation_create(team=owner.team, email="octo@example.com", role=Role.MEMBER, actor=owner.user))
    through_github(client)
    assert "Your invitation is for" in client.post(reverse("socialaccount_signup"), {"email": "other@example.com"}).text
    client.post(reverse("socialaccount_signup"), {"email": "octo@example.com"})

    assert signed_in_as(client).memberships.get().team == owner.team
