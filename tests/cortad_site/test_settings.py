import re
from pathlib import Path

import pytest

from cortad.errors import CortadError
from cortad_site import environment as env
from cortad_site.serve.safety import refuse_unsafe_settings
from tests.support.site import Shell

ROOT = Path(__file__).parents[2]
PACKAGES = ("accounts", "billing", "cortad", "cortad_site", "field", "improve", "runs")
KEY = "0123456789abcdef" * 4
PUBLIC = "https://cortad.example.com"


@pytest.fixture
def hosted(settings, monkeypatch):
    monkeypatch.setenv("CORTAD_SITE_URL", PUBLIC)
    settings.SITE_URL, settings.SECRET_KEY = PUBLIC, KEY
    return settings


@pytest.mark.parametrize("host", ["0.0.0.0", "127.0.0.1", None])
@pytest.mark.parametrize(
    ("name", "value", "named"),
    [
        ("SITE_URL", "http://cortad.example.com", "https://"),
        ("DEBUG", True, "CORTAD_DEBUG"),
        ("LOCAL_SITE", True, "CORTAD_LOCAL"),
        ("SECRET_KEY", "change-me", "CORTAD_SECRET_KEY"),
        ("SECRET_KEY", "x" * 64, "CORTAD_SECRET_KEY"),
        ("METRICS_TOKEN", "metrics", "CORTAD_METRICS_TOKEN"),
    ],
)
def test_a_public_site_refuses_each_unsafe_setting_even_behind_a_proxy(hosted, host, name, value, named):
    refuse_unsafe_settings(host, apart=False)
    setattr(hosted, name, value)

    with pytest.raises(CortadError, match=named):
        refuse_unsafe_settings(host, apart=False)


def test_the_defaults_serve_loopback_alone_and_in_one_piece():
    refuse_unsafe_settings("127.0.0.1", apart=False)
    with pytest.raises(CortadError, match="Set CORTAD_SITE_URL"):
        refuse_unsafe_settings("0.0.0.0", apart=False)
    with pytest.raises(CortadError, match="the same CORTAD_SECRET_KEY"):
        refuse_unsafe_settings(None, apart=True)


def test_djangos_deployment_checks_are_clean_behind_a_tls_proxy(tmp_path):
    shell = Shell(tmp_path, tmp_path, CORTAD_SITE_URL=PUBLIC, CORTAD_SECRET_KEY=KEY)

    assert "no issues (0 silenced)" in shell.run("manage", "check", "--deploy", "--fail-level", "WARNING").stdout


def test_with_no_mail_server_links_stay_out_of_a_public_or_collected_log(tmp_path, monkeypatch):
    assert "filebased" in env.mail_server(tmp_path, public=True)["EMAIL_BACKEND"]
    assert "console" in env.mail_server(tmp_path, public=False)["EMAIL_BACKEND"]
    monkeypatch.setenv("CORTAD_LOG_FORMAT", "json")
    assert "filebased" in env.mail_server(tmp_path, public=False)["EMAIL_BACKEND"]


@pytest.mark.parametrize(
    ("name", "value", "read"),
    [
        ("CORTAD_DATABASE_URL", "postgres://cortad:hunter2/x@db/cortad", env.database),
        ("CORTAD_DATABASE_URL", "mysql://cortad:hunter2@db/cortad", env.database),
        ("CORTAD_SMTP_URL", "smtp://me:hunter2/x@mail", lambda home: env.mail_server(home, public=True)),
        ("CORTAD_SITE_URL", "https://me:hunter2@cortad.example.com", lambda _: env.site_url()),
        ("CORTAD_SITE_URL", "https://cortad.example.com:port", lambda _: env.site_url()),
        ("CORTAD_SITE_URL", "https://[::1", lambda _: env.site_url()),
        ("CORTAD_DEBUG", "flase", lambda _: env.flag("CORTAD_DEBUG")),
        ("CORTAD_WORKERS", "0", lambda _: env.number("CORTAD_WORKERS", 4, least=1)),
    ],
)
def test_a_mistyped_setting_is_named_and_its_password_is_not(monkeypatch, tmp_path, name, value, read):
    monkeypatch.setenv(name, value)

    with pytest.raises(CortadError, match=name) as refusal:
        read(tmp_path)

    assert "hunter2" not in str(refusal.value)


def test_a_setting_may_be_typed_as_the_docs_show_it(monkeypatch):
    monkeypatch.setenv("CORTAD_SITE_TOKEN_CAP", "1,000,000,000")
    monkeypatch.setenv("CORTAD_SITE_URL", "HTTPS://Cortad.Example.com/")

    assert (env.number("CORTAD_SITE_TOKEN_CAP", 0), env.site_url()) == (10**9, PUBLIC)


def test_the_docs_list_every_variable_in_the_source_and_no_other():
    source = "\n".join(path.read_text() for package in PACKAGES for path in (ROOT / package).rglob("*.py"))
    variable = re.compile(r"\bCORTAD_[A-Z_]*[A-Z]\b")
    # CORTAD_URL is a placeholder in the Field's snippets.
    used = set(variable.findall(source)) - {"CORTAD_URL"}
    used |= {f"CORTAD_STRIPE_{name}" for name in re.findall(r'_setting\("(\w+)"\)', source)}

    assert set(variable.findall((ROOT / "docs" / "settings.md").read_text())) == used
