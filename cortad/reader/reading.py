"""Turns what following an app's code found into its read."""

import gc
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from cortad.config import Config, load_config
from cortad.errors import CortadError
from cortad.program.facts import Program, PromptPart, Route
from cortad.program.flow.values import default_text, is_leaf, options_of, walk
from cortad.program.following import follow
from cortad.program.sources import Sources, is_aside
from cortad.program.web.paths import ANY
from cortad.reader.acting import acting
from cortad.reader.collecting import collect, masked
from cortad.reader.unplayed import unplayed
from cortad.schema.read import Endpoint, Read, Tool
from cortad.standards.checks import check_standards

MODEL_KEYS = ("model", "model_name", "modelName", "model_id", "modelId", "azure_deployment", "deployment_name")
TAKES_MODEL_FIRST = re.compile(
    r"^(openai|anthropic|google|groq|mistral|xai|chat|responses|Agent|init_chat_model)$|Model$"
)
MODEL_NAME = re.compile(r"[\w@][\w.:/@-]{1,99}")


@contextmanager
def _uncollected() -> Iterator[None]:
    """A read makes millions of objects that last until its end. Searching them for garbage took an eighth of it."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_uncollected()
def read_folder(folder: Path) -> Read:
    if not folder.is_dir():
        raise CortadError(f"{folder} is not a folder.")
    config = load_config(folder)
    program = follow(Sources(folder, config.sources))
    named = list(_named_endpoints(program, config))
    prompts, rules = collect(_governing(program))
    return Read(
        rules=rules,
        prompts=prompts,
        endpoints=[*map(_endpoint, program.routes), *named],
        tools=_tools(program),
        standards=check_standards(program),
        libraries=program.libraries,
        models=_models(program),
        skipped=sorted(dict.fromkeys(program.sources.skipped), key=lambda each: each.path),
        unplayed=[] if named else [masked(sentence) for sentence in unplayed(program)],
    )


def _governing(program: Program) -> Iterator[tuple[PromptPart, list[str]]]:
    """Each text that a model is given, with the endpoints whose reply it governs."""
    served = {call for route in program.routes for call in route.calls}
    for route in program.routes:
        for call in route.calls:
            labels = [route.label] if call in route.answering else []
            yield from ((part, labels) for part in call.parts if not _is_sample(part, is_served=True))
            yield from ((part, [] if call.is_nested else [route.label]) for tool in call.tools for part in tool.parts)
    for call in program.calls:
        if call not in served:
            yield from ((part, []) for part in call.parts if not _is_sample(part, is_served=False))
            yield from ((part, []) for tool in call.tools for part in tool.parts)
    yield from ((part, []) for part in program.strays)


def _is_sample(part: PromptPart, *, is_served: bool) -> bool:
    """A user's fixed words are a question and no prompt, in an evaluation or as a script's one line to its model."""
    pieces = part.text.pieces
    if part.kind != "user" or "{" in str(part.text):
        return False
    return all(is_aside(piece.path) for piece in pieces if piece.path) or (not is_served and len(pieces) <= 2)


def _endpoint(route: Route) -> Endpoint:
    return Endpoint(
        method=route.method,
        path=route.path,
        file=route.site.path,
        line=route.site.line,
        framework=route.framework,
        protocol=route.protocol,
        fields=route.fields,
        tools=list(dict.fromkeys(tool.name for call in route.calls for tool in call.tools)),
    )


def _named_endpoints(program: Program, config: Config) -> Iterator[Endpoint]:
    """The routes that the user says reach a model, though they could not be followed to it.

    Any of the app's tools may be behind one. Where no model call was seen, its tools were not, so it is not played.
    """
    tools = list(dict.fromkeys(tool.name for tool in program.tools))
    followed = {route.label for route in program.routes}
    routes = {(route.method, route.path): route for route in program.other_routes}
    for label, override in config.endpoints.items() if program.calls else ():
        method, _, path = label.partition(" ")
        if not label or label in followed or override.skip:
            continue
        if route := routes.get((method, path)) or routes.get((ANY, path)):
            yield replace(_endpoint(route), method=method, tools=tools)
        elif not followed:
            yield Endpoint(method=method, path=path, tools=tools)


def _models(program: Program) -> list[str]:
    """The names that the calls ask for, those that write replies first."""
    calls = dict.fromkeys([*(call for route in program.routes for call in route.answering), *program.calls])
    named = []
    for made in (each for call in calls for each in (call.call, *call.makers)):
        tables = [made.options(), *(getattr(each, "entries", {}) for each in walk(*made.given, stop=is_leaf))]
        named += [table[key] for table in tables for key in MODEL_KEYS if key in table]
        named += made.arguments[:1] if TAKES_MODEL_FIRST.search(made.step) else []
    names = (default_text(option) for value in named for option in options_of(value))
    return list(dict.fromkeys(name for name in names if MODEL_NAME.fullmatch(name) and masked(name) == name))


def _tools(program: Program) -> list[Tool]:
    """The tap knows a tool by its name alone, so of those that share a name, one that acts stands for all."""
    tools: dict[str, Tool] = {}
    for offered in program.tools:
        acts, reason = acting(offered)
        if offered.name not in tools or (acts and not tools[offered.name].acts):
            site, description = offered.site, masked(offered.description)
            tools[offered.name] = Tool(
                name=offered.name, description=description, path=site.path, line=site.line, acts=acts, reason=reason
            )
    return list(tools.values())
