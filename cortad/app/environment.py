"""The environment that the app would have had in the user's shell, and the secrets in it."""

import os
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from dotenv import dotenv_values

from cortad.errors import CortadError
from cortad.masking import MIN_KNOWN_LENGTH
from cortad.simulated import RESOURCE_ATTRIBUTE

# Later files win, as in Next.js and Vite. Production files are never read.
ENV_FILES = (".flaskenv", ".env", ".env.development", ".env.local", ".env.development.local")
VIRTUALENVS = (".venv", "venv", "env", ".env")

_SECRET_NAME = re.compile(r"KEY|SECRET|TOKEN|PASS|PWD_|CREDENTIAL|AUTH|COOKIE|DSN|SALT|PRIVATE|WEBHOOK|SIGN", re.I)
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^@\s]{1,500})@")
_OPAQUE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+=]{20,}")
_CODE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+=!#$%&*~-]{12,}")
_PUBLIC_NAME = re.compile(r"MODEL|LLM|EMBED|DEPLOYMENT|ENGINE|VERSION|REGION|NAME|HOST|PUBLIC|PROMO|COUPON", re.I)


def shell_environment(folder: Path) -> dict[str, str]:
    """This process's environment, less all that belongs to Cortad."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("CORTAD_")}
    if env.get("DJANGO_SETTINGS_MODULE", "").startswith("cortad_site"):
        del env["DJANGO_SETTINGS_MODULE"]
    prefix = Path(sys.prefix)
    if sys.prefix != sys.base_prefix and not _is_the_users(prefix, folder):
        entries = env.get("PATH", os.defpath).split(os.pathsep)
        env["PATH"] = os.pathsep.join(entry for entry in entries if Path(entry).parent.resolve() != prefix.resolve())
        if "VIRTUAL_ENV" in env and Path(env["VIRTUAL_ENV"]).resolve() == prefix.resolve():
            del env["VIRTUAL_ENV"]
    return env | {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": "1", "NO_COLOR": "1", "BROWSER": "none"}


def marked_as_simulated(env: Mapping[str, str]) -> dict[str, str]:
    """The variables that keep an app's telemetry of its trials out of the Field. Being set, no env file sets them."""
    name = "OTEL_RESOURCE_ATTRIBUTES"
    attributes = filter(None, (env.get(name), f"{RESOURCE_ATTRIBUTE}=true"))
    return {name: ",".join(attributes), "CORTAD_INGEST_KEY": ""}


def _is_the_users(virtualenv: Path, folder: Path) -> bool:
    """Whether Cortad was installed into the app's virtualenv: one in its folder, or one that the user activated."""
    is_active = "VIRTUAL_ENV_PROMPT" in os.environ and "UV_RUN_RECURSION_DEPTH" not in os.environ
    return is_active or virtualenv.is_relative_to(folder)


def virtualenv_in(folder: Path) -> Path | None:
    """The usual names first, then any other folder that is one."""
    usual = (_followed(folder / name) for name in VIRTUALENVS)
    others = (marker.parent for marker in sorted(folder.glob("*/pyvenv.cfg")))
    return next((place for place in (*usual, *others) if (place / "bin" / "python").is_file()), None)


def _followed(place: Path) -> Path:
    """Where pipenv keeps a virtualenv elsewhere, `.venv` is a file that holds its path."""
    if place.name != ".venv" or not place.is_file():
        return place
    return place.parent / place.read_text(errors="replace").partition("\n")[0].strip()


def activated(env: Mapping[str, str], folder: Path) -> dict[str, str]:
    """The environment with the folder's own virtualenv active, as a command that says `python` expects."""
    if "VIRTUAL_ENV" in env or not (virtualenv := virtualenv_in(folder)):
        return dict(env)
    return {**env, "VIRTUAL_ENV": str(virtualenv), "PATH": f"{virtualenv}/bin{os.pathsep}{env.get('PATH', os.defpath)}"}


def project_folders(folder: Path) -> list[Path]:
    """The folder, then its parents up to the root of its repository: where a monorepo keeps what it shares."""
    chain = [folder, *folder.parents]
    root = next((index for index, parent in enumerate(chain) if (parent / ".git").exists()), 0)
    return chain[: root + 1]


def env_files(folder: Path) -> list[Path]:
    """The env files that an app run in this folder may load, the weakest first."""
    paths = (parent / name for parent in reversed(project_folders(folder)) for name in ENV_FILES)
    return [path for path in paths if path.is_file()]


def file_values(paths: Iterable[Path]) -> dict[str, str]:
    values: dict[str, str] = {}
    for path in paths:
        with path.open(encoding="utf-8-sig", errors="replace") as stream:
            found = dotenv_values(stream=stream).items()
            # No process can be given such a name, or a NUL, which every value has in a file that was saved as UTF-16.
            values |= {name: value for name, value in found if value and "=" not in name and "\0" not in name + value}
    return values


def secrets_in(env: Mapping[str, str], *, in_file: bool = False) -> set[str]:
    """The values that must never leave the machine, told by their names or their looks.

    An env file is where people keep secrets, so there any code counts, unless its name says what else it is.
    """
    secrets = {value for name, value in env.items() if _SECRET_NAME.search(name) or _OPAQUE.fullmatch(value)}
    if in_file:
        secrets.update(value for name, value in env.items() if _CODE.fullmatch(value) and not _PUBLIC_NAME.search(name))
    secrets.update(password for value in env.values() for password in _URL_PASSWORD.findall(value))
    return {secret for secret in secrets if len(secret) >= MIN_KNOWN_LENGTH}


def expand(values: Mapping[str, str], env: Mapping[str, str], *, are_headers: bool = True) -> dict[str, str]:
    """Fill in each `${NAME}`, so that `cortad.toml` can be committed without the credential."""

    def lookup(reference: re.Match[str]) -> str:
        if reference[1] not in env:
            raise CortadError(f"cortad.toml uses {reference[0]}, which is not set. Export it, or add it to .env.")
        return env[reference[1]]

    filled = {name: re.sub(r"\$\{(\w+)\}", lookup, value) for name, value in values.items()}
    for name, value in filled.items():
        if are_headers and not fits_a_header(value):
            raise CortadError(f"The header {name} of cortad.toml has a line break or a control character. Remove it.")
    return filled


def fits_a_header(value: str) -> bool:
    return value.expandtabs().isprintable()
