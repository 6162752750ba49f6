"""Decide how to reach the app: start it, attach to it, or play against a staging address. Nothing is started here."""

import json
import os
import re
import shlex
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
from yarl import URL

from cortad.app import ports
from cortad.app.commands import Command, guess_command
from cortad.app.environment import activated, env_files, file_values, secrets_in, shell_environment
from cortad.app.faults import app_fault, no_endpoints
from cortad.app.providers import Providers, scan_providers
from cortad.app.snapshots import is_earlier_copy
from cortad.app.tools import Permissions
from cortad.config import FILE_NAME, Config, Options, load_config
from cortad.errors import CortadError
from cortad.masking import mask_secrets
from cortad.schema.read import Read
from cortad.tap import Meter, Tap, find_upstreams

LOCAL_CONCURRENCY = 16
STAGING_CONCURRENCY = 4
STAGING_REQUESTS_PER_MINUTE = 60  # About what a few people would send: staging is shared.


@dataclass(frozen=True)
class Launch:
    folder: Path
    read: Read
    config: Config
    """`cortad.toml` with the flags laid over it."""
    command: Command | None = None
    address: URL | None = None
    """Where the app is already up, when there is no command."""
    evidence: str = ""

    @property
    def permissions(self) -> Permissions:
        return Permissions(self.read, self.config.allow_tools)

    @property
    def running_tools(self) -> list[str]:
        return self.permissions.running()

    @property
    def withheld_tools(self) -> list[str]:
        return self.permissions.withheld()

    @property
    def concurrency(self) -> int:
        return self.config.concurrency or (STAGING_CONCURRENCY if self.config.url else LOCAL_CONCURRENCY)

    @property
    def requests_per_minute(self) -> float | None:
        return self.config.requests_per_minute or (STAGING_REQUESTS_PER_MINUTE if self.config.url else None)

    @property
    def env_files(self) -> list[Path]:
        return list(
            dict.fromkeys(env_files(self.folder) + env_files(self.command.folder if self.command else self.folder))
        )

    def app_environment(self) -> dict[str, str]:
        """What the app would see once it has loaded its env files."""
        return file_values(self.env_files) | shell_environment(self.folder) | self._overriding_values()

    def _overriding_values(self) -> dict[str, str]:
        nearest = [path for path in self.env_files if path.name == ".env"][-1:]
        return file_values(nearest) if self._loader_switches else {}

    @property
    def _loader_switches(self) -> dict[str, str]:
        """For each loader that lets `.env` win over the app's variables, the variable that switches it off."""
        in_use = {
            "PYTHON_DOTENV_DISABLED": self._providers.plainly_overrides,
            "PIPENV_DONT_LOAD_ENV": self.command and "pipenv run" in self.command.line,
        }
        return {switch: "1" for switch, is_used in in_use.items() if is_used}

    def start_environment(self) -> dict[str, str]:
        """What the app is started with. One that loads no env file itself is given those that lie beside it."""
        folders = self.folder, self.command.folder if self.command else self.folder
        beside = [] if self._providers.loads_env_files else [path for path in self.env_files if path.parent in folders]
        env = activated(file_values(beside) | shell_environment(self.folder), self.folder)
        values = self._overriding_values()
        # Loaded again, the file would lead the app back round the tap.
        return env | values | self._loader_switches if values.keys() & self._upstreams.keys() else env

    def secrets(self) -> set[str]:
        return secrets_in(os.environ).union(*(secrets_in(file_values([path]), in_file=True) for path in self.env_files))

    def tap(self, meter: Meter | None) -> Tap:
        return Tap(
            self.tap_environment(), may_run=self.permissions.may_run, also=self._providers.variables, meter=meter
        )

    @cached_property
    def _upstreams(self) -> dict[str, URL]:
        return find_upstreams(self.tap_environment(), self._providers.variables)

    def tap_environment(self) -> dict[str, str]:
        return self._providers.fallbacks | self.app_environment()

    @cached_property
    def _providers(self) -> Providers:
        return scan_providers(self.folder)

    @property
    def provider(self) -> str:
        """The hosts that the app's model calls go to, as far as its variables tell."""
        env, upstreams = self.tap_environment(), self._upstreams
        in_use = [name for name in upstreams if env.get(name)] or [
            name for name in upstreams if env.get(f"{name.removeprefix('GOOGLE_').partition('_')[0]}_API_KEY")
        ]
        hosts = dict.fromkeys(str(upstreams[name].host_port_subcomponent) for name in in_use)
        return " and ".join(hosts) if hosts and not self.bypass else "your app's model provider"

    @property
    def bypass(self) -> str:
        """Why the app's model calls are expected to go round the tap. Empty when they are not."""
        if not self.command:
            return "Cortad did not start the app"
        if self._providers.hard_coded:
            return f"{self._providers.hard_coded[0]} hard-codes a model's address"
        in_files = file_values(self.env_files).keys() & self._upstreams.keys()
        if self._providers.overriding and in_files:
            return f"{self._providers.overriding[0]} lets an env file override {min(in_files)}"
        return ""

    @property
    def summary(self) -> str:
        if self.command:
            inside = os.path.relpath(self.command.folder, self.folder)
            line = self._line.replace("{python}", shlex.quote(sys.executable))
            return f"start `{line}`{'' if inside == '.' else f' in {inside}'}"
        if self.config.url:
            return f"play against {self.address}, at most {self.requests_per_minute:g} requests a minute"
        return f"attach to the app that is already up on port {self.address and self.address.port}"

    @property
    def _line(self) -> str:
        return mask_secrets(self.command.line, self.secrets()) if self.command else ""

    def explain(self) -> list[str]:
        """Each guess, its evidence, and the line of `cortad.toml` that would change it."""
        lines = _guess(f"Cortad will {self.summary}", self.evidence, self._launch_setting())
        if self.command:
            offered = "passed as {port}" if "{port}" in self.command.line else "offered as PORT"
            evidence = "you gave it" if self.config.port else f"a free one is {offered}, but apps often pick their own"
            port = self.config.port or "whichever the app listens on"
            lines += _guess(f"Port: {port}", evidence, f"port = {self.config.port or 8000}")
            files = ", ".join(os.path.relpath(path, self.folder) for path in self.env_files)
            evidence = self.bypass or f"your shell's variables{files and f', {files}'} and the defaults in the source"
            lines += [f"Model calls go to {self.provider}.", f"  Why: {evidence}."]
        for endpoint in self.read.endpoints:
            shape = endpoint.protocol or ", ".join(field.name for field in endpoint.fields) or "found by probing"
            setting = f'endpoints.{json.dumps(endpoint.label)}.json = {{ message = "{{message}}" }}'
            lines += _guess(f"Request of {endpoint.label}: {shape}", f"{endpoint.file}:{endpoint.line}", setting)
        for tool in self.read.tools:
            if not self.permissions.may_run(tool.name):
                setting = f"allow_tools = {json.dumps([*self.config.allow_tools, tool.name], ensure_ascii=False)}"
                lines += _guess(f"Tool {tool.name} is withheld", tool.reason or "it may act", setting)
            else:
                reason = f"{FILE_NAME} allows it" if tool.acts else tool.reason or "it only looks things up"
                lines += [f"Tool {tool.name} runs.", f"  Why: {reason}."]
        return lines

    def _launch_setting(self) -> str:
        if not self.command:
            return f'url = "{self.address}"' if self.config.url else 'start = "COMMAND"'
        inside = os.path.relpath(self.command.folder, self.folder)
        line = self._line if inside == "." else f"cd '{inside}' && {self._line}"
        return f"start = {json.dumps(line, ensure_ascii=False)}"


def _guess(guess: str, evidence: str, setting: str) -> list[str]:
    return [f"{guess}.", f"  Why: {evidence}.", f"  In {FILE_NAME}: {setting}"]


def plan_launch(folder: Path, read: Read, options: Options) -> Launch:
    """Raises CortadError when the flags or `cortad.toml` are wrong, or nothing tells how to start the app."""
    folder = folder.resolve()
    config = _with_flags(load_config(folder), options, is_copy=is_earlier_copy(folder))
    if is_earlier_copy(folder):
        config = _for_copy(config)
    if config.url:
        return Launch(folder, read, config, address=_staging_address(config.url), evidence="you gave the address")
    if config.start:
        source = "--start" if options.start else FILE_NAME
        return Launch(folder, read, config, Command(config.start, folder, ""), evidence=f"{source} gives the command")
    if config.port and (address := ports.answering(config.port)):
        return Launch(folder, read, config, address=address, evidence="you gave the port, and it answers")
    if command := guess_command(folder, read, shell_environment(folder)):
        return Launch(folder, read, config, command, evidence=command.evidence)
    if attached := already_up(folder, read, config):
        return attached
    if not read.endpoints:
        raise no_endpoints(read)
    remedy = 'Give the command with --start "COMMAND", or start the app yourself and give its port with --port.'
    raise app_fault("no-command", "Cortad found no command that starts your app.", remedy, fatal=True)


def already_up(folder: Path, read: Read, config: Config) -> Launch | None:
    """The launch that attaches to the one server at work in the app's folder. A copy is never attached to."""
    listening = [] if is_earlier_copy(folder) else ports.ports_of(ports.running_in(folder))
    if len(listening) != 1 or not (address := ports.answering(listening[0])):
        return None
    return Launch(folder, read, config, address=address, evidence="a process in this folder listens there")


def _with_flags(config: Config, options: Options, *, is_copy: bool) -> Config:
    if options.url and (options.start or options.port):
        raise CortadError("--url plays against an app that runs elsewhere. Give it without --start and --port.")
    flags = {name: value for name, value in msgspec.structs.asdict(options).items() if value is not None}
    if options.start or options.port:
        flags["url"] = ""
    if (
        options.port
        and not options.start
        and not is_copy
        and 0 < options.port < 2**16
        and ports.answering(options.port)
    ):
        flags["start"] = ""
    try:
        return msgspec.convert(msgspec.to_builtins(config) | flags, Config)
    except msgspec.ValidationError as error:
        raise CortadError(re.sub(r"(.*) - at `\$\.(\w+)`", r"--\2 is wrong. \1.", str(error))) from None


def _for_copy(config: Config) -> Config:
    """An app that is already up runs the edited source, so a copy of the earlier source must be started."""
    if config.url:
        cause = "Cortad cannot run the earlier source at a staging address."
        raise app_fault("no-earlier", cause, "Run again before the edit, then verify.", fatal=True)
    return msgspec.structs.replace(config, port=None) if config.port and ports.answering(config.port) else config


def _staging_address(url: str) -> URL:
    try:
        address = URL(url.strip())
    except ValueError:
        address = URL()
    if address.scheme not in ("http", "https") or not address.host or address.query or address.user or address.password:
        raise CortadError(
            "The staging address must look like https://staging.example.com, with no query or password. "
            f"Credentials go under [headers] in {FILE_NAME}."
        )
    return address.with_fragment(None)
