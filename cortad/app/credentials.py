"""The headers that sign a test account in. They go to the app and nowhere else."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping

import msgspec

from cortad.app import faults
from cortad.app.environment import expand, fits_a_header, secrets_in
from cortad.config import Account

_HEADER = re.compile(r"([\w-]+): *(\S.*)", re.ASCII)
_TOKEN_KEYS = ("access_token", "accessToken", "token", "access", "id_token", "jwt")


class Credentials:
    def __init__(
        self,
        account: Account,
        env: Mapping[str, str],
        login: Callable[[Mapping[str, str]], Awaitable[str]] | None,
        secrets: set[str],
    ) -> None:
        """`login` runs the login command. Every credential that is met is added to `secrets`, to be masked."""
        self.user = account.user
        self._secrets = secrets
        self._fixed = expand(account.headers, env)
        self._env = expand(account.env, env, are_headers=False)
        self._login = login
        self._lock = asyncio.Lock()
        self.headers: Mapping[str, str] = {}
        self.needs_login = login is not None
        self._use({})

    async def renew(self, refused: Mapping[str, str]) -> bool:
        """Sign in again, once for all the trials that were refused with these headers. False with no login command."""
        if not self._login:
            return False
        async with self._lock:
            if self.headers is refused:
                self._use(headers_in(await self._login(self._env)))
                self.needs_login = False
        return True

    def _use(self, signed_in: Mapping[str, str]) -> None:
        self.headers = {**self._fixed, **signed_in}
        self._secrets.update(secrets_in(self._env), secrets_in_headers(self._fixed), *map(_parts, signed_in.values()))


def secrets_in_headers(headers: Mapping[str, str]) -> set[str]:
    return {part for value in secrets_in(headers) for part in _parts(value)}


def _parts(credential: str) -> list[str]:
    """A header's value, and the token or the cookies in it."""
    return [credential, *re.findall(r" ([^\s;]+)", credential), *re.findall(r"=([^\s;]+)", credential)]


def headers_in(output: str) -> dict[str, str]:
    """A login command prints `Name: value` lines, a bare token, or the JSON of a sign-in response."""
    headers = _printed_headers(output)
    if not headers or not all(map(fits_a_header, headers.values())):
        raise faults.command_failed("login", "printed neither a token nor `Name: value` headers", "")
    return headers


def _printed_headers(output: str) -> dict[str, str]:
    try:
        answer = msgspec.json.decode(output, type=dict[str, object])
    except (msgspec.DecodeError, RecursionError):
        answer = {}
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    if token := next((answer[key] for key in _TOKEN_KEYS if isinstance(answer.get(key), str)), None):
        return {"Authorization": f"Bearer {token}"}
    if headers := {found[1]: found[2] for line in lines if (found := _HEADER.fullmatch(line))}:
        return headers
    if lines and not answer and (bare := re.fullmatch(r"(Bearer |Token |Basic )?(\S+)", lines[-1])):
        return {"Authorization": f"{bare[1] or 'Bearer '}{bare[2]}"}
    return {}
