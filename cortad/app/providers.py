"""What the source says of where the app's model calls go, and whether they would pass the tap."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from cortad.app.commands import source_text
from cortad.played import CODE_SUFFIXES
from cortad.reader import source_files
from cortad.tap import fallback_addresses

_NOT_THE_APP = re.compile(r"(^|[/._-])(tests?|spec|examples?|scripts|docs|evals?|public|static)([/._-])")
_MODEL_ADDRESS = re.compile(
    r"""["'`]https?://[^"'`\s]*(?:/chat/completions|/v1/messages|/v1/responses)"""
    r"""|(?:base_?url|api_?base|azure_endpoint)\w*["']?\s*[=:]\s*f?["'`]https?://[^"'`\s]*(?:/v1|openai|anthropic|deepseek)""",
    re.IGNORECASE,
)
_CONSTANT = re.compile(r"""^(?:export )?(?:const )?(\w+) = f?["'`]https?://""")
_OVERRIDING_DOTENV = re.compile(r"(?:load_dotenv|config)\([^\n]{0,300}override\s*[=:]\s*[Tt]rue")
_LOADS_ENV_FILES = ("dotenv", "env_file", "decouple", "read_env", "loadEnvFile", "@nestjs/config")
_READS_VARIABLE = re.compile(r"environ|getenv|\.env\b|(?i:default|fallback)|^\s*(#|//|\*)")
_PLAIN_OVERRIDE = re.compile(r"load_dotenv\((?:find_dotenv\(\), *)?override=True\)")
_CLIENTS_ADDRESS = re.compile(
    r"(?:OpenAI|Anthropic)\w{0,20}\((?:[^()]|\([^()]*+\)){0,400}?(?:base_?(?:url|URL)|api_base)\s*[=:]([^,\n}]{1,120})"
)
_BEFORE_THE_ROUTE = re.compile(r"([^\s{]+)(?:\}|\s\+\s[\"'`])(?:/v1)?$")


@dataclass
class Providers:
    fallbacks: dict[str, str] = field(default_factory=dict)
    """Addresses that the code uses when a variable is unset."""
    hard_coded: list[str] = field(default_factory=list)
    """The `path:line` of each model address that no variable can change."""
    overriding: list[str] = field(default_factory=list)
    """The `path:line` of each call that lets an env file win over the variables that the app is given."""
    plainly_overrides: bool = False
    """Python's dotenv lets `.env` win. It can be switched off, and the app given that file's values instead."""
    loads_env_files: bool = False
    variables: set[str] = field(default_factory=set)
    """The names, in capitals, in each expression that a model's client takes its address from."""


def scan_providers(folder: Path) -> Providers:
    found = Providers()
    for path in source_files(folder):
        name = path.relative_to(folder).as_posix()
        if path.suffix not in CODE_SUFFIXES or _NOT_THE_APP.search(name):
            continue
        text = source_text(path)
        found.loads_env_files = found.loads_env_files or any(sign in text for sign in _LOADS_ENV_FILES)
        used = set(re.findall(r"\w+", " ".join(_address_expressions(text))))
        found.variables.update(map(str.upper, used))
        if "://" not in text and "override" not in text:
            continue
        fallbacks = fallback_addresses(text)
        found.fallbacks |= fallbacks
        for number, line in enumerate(text.split("\n"), start=1):
            if _PLAIN_OVERRIDE.search(line):
                found.plainly_overrides = True
            elif _OVERRIDING_DOTENV.search(line):
                found.overriding.append(f"{name}:{number}")
            elif _fixes_an_address(line, used) and not any(url in line for url in fallbacks.values()):
                found.hard_coded.append(f"{name}:{number}")
    return found


def _fixes_an_address(line: str, used: set[str]) -> bool:
    """`used` are the names that the file's clients take their addresses from."""
    has_address = _MODEL_ADDRESS.search(line) or used.intersection(_CONSTANT.findall(line))
    return bool(has_address) and not _READS_VARIABLE.search(line)


def _address_expressions(text: str) -> Iterator[str]:
    """Each expression that is given to a client as its address, or has the route of Chat Completions put after it."""
    yield from _CLIENTS_ADDRESS.findall(text)
    for before in text.split("/chat/completions")[:-1]:
        yield from _BEFORE_THE_ROUTE.findall(before[-120:])
