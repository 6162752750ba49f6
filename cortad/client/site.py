"""Calls to a Cortad site."""

import json
import urllib.request
from dataclasses import dataclass
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from cortad.client import git
from cortad.client.workspace import Workspace
from cortad.errors import CortadError
from cortad.hosts import is_loopback
from cortad.wording import one_line

TIMEOUT_SECONDS = 75
"""A call is held for 45 seconds at the most."""
NOT_CONNECTED, TOO_MANY_CALLS = 409, 429


class SiteError(CortadError):
    """The site refused a call, or could not be reached, in which case `status` is 0."""

    def __init__(self, text: str, status: int = 0, data: dict[str, Any] | None = None) -> None:
        super().__init__(text)
        self.status, self.data = status, data or {}

    @property
    def passing(self) -> bool:
        """Whether the same call may well succeed in a moment."""
        return self.status in (0, TOO_MANY_CALLS) or self.status >= 500


class Answer(NamedTuple):
    text: str
    data: dict[str, Any]


@dataclass(frozen=True)
class Site:
    url: str
    token: str
    workspace: Workspace
    local: bool = False

    def tool(self, name: str, /, **arguments: object) -> Answer:
        """Call a tool for this folder and its branch or, with an empty `workspace`, for the one that is connected."""
        given = {key: value for key, value in arguments.items() if value is not None}
        if given.setdefault("workspace", self.workspace.recall().id) and "branch" not in given:
            given["branch"] = git.branch(self.workspace.folder)
        answer = post(self.url, f"/api/v1/tools/{name}", given, self.token)
        return Answer(printable(answer["text"]), answer["data"])


def post(url: str, path: str, body: dict[str, Any] | bytes, token: str = "") -> dict[str, Any]:
    content = body if isinstance(body, bytes) else json.dumps(body, ensure_ascii=False).encode(errors="replace")
    status, content = _send(url, path, content, token)
    require_success(url, status, content)
    return _as_object(url, status, content)


def accepts(url: str, token: str) -> bool:
    return _send(url, "/api/v1/tools", None, token)[0] in (200, TOO_MANY_CALLS)


def _send(url: str, path: str, content: bytes | None, token: str) -> tuple[int, bytes]:
    # Built from bare handlers, so that no redirect is followed with the token and no status raises.
    opener = urllib.request.OpenerDirector()
    secure = urlsplit(url).scheme == "https"
    opener.add_handler(urllib.request.HTTPSHandler() if secure else urllib.request.HTTPHandler())
    if not is_loopback(urlsplit(url).hostname):
        opener.add_handler(urllib.request.ProxyHandler())
    try:
        with opener.open(
            urllib.request.Request(url + path, content, headers_for(token)), timeout=TIMEOUT_SECONDS
        ) as got:
            return got.status, got.read()
    except (OSError, HTTPException, ValueError) as error:
        raise unreachable(url, error) from None


def headers_for(token: str) -> dict[str, str]:
    return {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}


def unreachable(url: str, error: Exception) -> SiteError:
    reason = getattr(error, "reason", None) or getattr(error, "strerror", None) or type(error).__name__
    return SiteError(f"Cortad's site at {url} did not answer ({reason}). Check that it is up, and CORTAD_SERVER.")


def require_success(url: str, status: int, content: bytes) -> None:
    if status != 200:
        refusal = _as_object(url, status, content)
        raise SiteError(printable(str(refusal.get("text", f"{url} answered {status}."))), status, refusal.get("data"))


def printable(text: str) -> str:
    """A site's text goes to the user's terminal, and so may hold no escapes."""
    return "\n".join(map(one_line, text.split("\n")))


def _as_object(url: str, status: int, content: bytes) -> dict[str, Any]:
    try:
        value = json.loads(content)
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise SiteError(f"{url} answered {status}, and not as a Cortad site does. Check CORTAD_SERVER.", status)
    return value
