"""Reads the `CORTAD_*` variables that the settings are made from."""

import os
import re
import secrets
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

import dj_database_url
from filelock import FileLock

from cortad.errors import CortadError
from cortad.home import write_private
from cortad.hosts import is_loopback

KEY_FILE = "secret.key"

# Writers queue at the start of a transaction, so that none fails halfway through when another process got in first.
SQLITE_OPTIONS = {
    "transaction_mode": "IMMEDIATE",
    "timeout": 20,
    "init_command": "PRAGMA journal_mode=WAL;PRAGMA synchronous=NORMAL",
}


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def flag(name: str) -> bool:
    return choice(name, "0", "1", "false", "true", "no", "yes", "off", "on") in ("1", "true", "yes", "on")


def choice(name: str, *choices: str) -> str:
    """The first choice is the default."""
    value = text(name, choices[0]).lower()
    if value not in choices:
        raise CortadError(f"{name} must be one of {', '.join(choices)}; it is {value!r}.")
    return value


def number(name: str, default: int, *, least: int = 0) -> int:
    value = text(name, str(default))
    if not re.fullmatch(r"\d{1,18}|\d{1,3}(,\d{3}){1,5}", value):
        raise CortadError(f"{name} must be a whole number, such as {default}; it is {value!r}.")
    if (whole := int(value.replace(",", ""))) < least:
        raise CortadError(f"{name} must be at least {least}.")
    return whole


def secret_key(home: Path) -> str:
    """`CORTAD_SECRET_KEY`, or a key that is made once and kept in the home folder."""
    if given := text("CORTAD_SECRET_KEY"):
        return given
    path = home / KEY_FILE
    with FileLock(home / "secret.lock"):
        if not path.exists():
            write_private(path, secrets.token_urlsafe(50).encode())
    return path.read_text().strip()


def site_url() -> str:
    url = text("CORTAD_SITE_URL", "http://127.0.0.1:8000").rstrip("/").lower()
    if not _address(url, "http", "https") or not re.fullmatch(r"\w+://[^/?#@\s]+", url):
        raise CortadError("CORTAD_SITE_URL must be an address with no path, such as https://cortad.example.com.")
    return url


def database(home: Path) -> dict[str, Any]:
    url = text("CORTAD_DATABASE_URL")
    if url and not url.startswith(("postgres://", "postgresql://", "sqlite://")):
        raise CortadError("CORTAD_DATABASE_URL must start with postgres:// or sqlite://.")
    try:
        given = dj_database_url.parse(url, conn_health_checks=True) if url else {"NAME": str(home / "cortad.sqlite3")}
    except ValueError:
        raise CortadError("CORTAD_DATABASE_URL is malformed. Percent-encode any / ? # or @ in it.") from None
    if url.startswith("postgres"):
        return dict(given)
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": given["NAME"],
        "OPTIONS": SQLITE_OPTIONS,
        # On disk, because threads share an in-memory database through locks that the real one does not have.
        "TEST": {"NAME": str(home / "test.sqlite3")},
    }


def mail_server(home: Path, *, public: bool) -> dict[str, Any]:
    """Django's mail settings, from `CORTAD_SMTP_URL`.

    Without it, mail is printed for the one person who is watching. A site that is public, or whose log is collected as
    JSON, writes it to files instead, since its links must stay out of the log.
    """
    if not text("CORTAD_SMTP_URL"):
        printed = not public and text("CORTAD_LOG_FORMAT").lower() != "json"
        backend = f"django.core.mail.backends.{'console' if printed else 'filebased'}.EmailBackend"
        return {"EMAIL_BACKEND": backend, "EMAIL_FILE_PATH": home / "mail"}
    if not (url := _address(text("CORTAD_SMTP_URL"), "smtp", "smtps")):
        raise CortadError("CORTAD_SMTP_URL must look like smtp://USER:PASSWORD@HOST:587 or smtps://USER:PASSWORD@HOST.")
    return {
        "EMAIL_HOST": url.hostname,
        "EMAIL_PORT": url.port or (465 if url.scheme == "smtps" else 587),
        "EMAIL_HOST_USER": unquote(url.username or ""),
        "EMAIL_HOST_PASSWORD": unquote(url.password or ""),
        "EMAIL_USE_SSL": url.scheme == "smtps",
        "EMAIL_USE_TLS": url.scheme == "smtp" and not is_loopback(url.hostname),
        "EMAIL_TIMEOUT": 10,
    }


def _address(url: str, *schemes: str) -> SplitResult | None:
    try:
        parts = urlsplit(url)
        return parts if parts.scheme in schemes and parts.hostname and parts.port != 0 else None
    except ValueError:
        return None
