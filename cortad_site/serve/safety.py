"""Settings that are fine on one's own machine, and not on a network."""

from urllib.parse import urlsplit

from django.conf import settings

from cortad.errors import CortadError
from cortad.hosts import is_loopback
from cortad_site import environment as env

SHORTEST_SECRET = 32
FEWEST_DISTINCT_CHARACTERS = 8


def refuse_unsafe_settings(host: str | None, *, apart: bool) -> None:
    """`host` is where it will listen, if anywhere. It is `apart` when web and workers are separate commands."""
    if apart and not env.text("CORTAD_SECRET_KEY"):
        raise CortadError("Web and workers that run apart need the same CORTAD_SECRET_KEY. Try `openssl rand -hex 32`.")
    site = urlsplit(settings.SITE_URL)
    public_address = not is_loopback(site.hostname)
    if (host is None or is_loopback(host)) and not public_address:
        return
    checks = {
        "Set CORTAD_SITE_URL to the address that people will use, such as https://cortad.example.com.": (
            not env.text("CORTAD_SITE_URL")
        ),
        "CORTAD_SITE_URL must start with https://, or passwords and tokens would cross the network in the clear.": (
            public_address and site.scheme != "https"
        ),
        "Unset CORTAD_DEBUG: its error pages show source and settings.": settings.DEBUG,
        "Unset CORTAD_LOCAL: it trusts whoever uses the site.": settings.LOCAL_SITE,
        f"CORTAD_SECRET_KEY must be at least {SHORTEST_SECRET} random characters.": _is_weak(settings.SECRET_KEY),
        f"CORTAD_METRICS_TOKEN must be at least {SHORTEST_SECRET} random characters.": (
            settings.METRICS_TOKEN and _is_weak(settings.METRICS_TOKEN)
        ),
    }
    if problems := [advice for advice, failed in checks.items() if failed]:
        raise CortadError(" ".join(["Cortad will not serve beyond this machine with these settings.", *problems]))


def _is_weak(secret: str) -> bool:
    return len(secret) < SHORTEST_SECRET or len(set(secret)) < FEWEST_DISTINCT_CHARACTERS
