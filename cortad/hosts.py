"""Tells this machine's own addresses from others, without a lookup."""

from functools import lru_cache
from ipaddress import ip_address

USUAL_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")


@lru_cache(maxsize=64)
def is_loopback(host: str | None) -> bool:
    try:
        return ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"
