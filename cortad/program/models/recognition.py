"""Tells a call to a model from any other call."""

import re
from functools import cache
from itertools import islice

from cortad.program.flow.text import is_prose
from cortad.program.flow.values import (
    Instance,
    Items,
    Opaque,
    Table,
    Text,
    Value,
    default_text,
    is_leaf,
    options_of,
    walk,
)
from cortad.program.libraries import LIBRARIES, MODEL_URL, Library, ends_with, library_of
from cortad.program.models.keys import kind_of_key, role_of

HTTP_VERBS = re.compile(r"post|fetch|\$fetch|ofetch|request|Request|stream|axios|got|ky|build_request|default")
MODEL_VERBS = re.compile(
    r"(?i)a?(chat|generate|complet(e|ion)|invoke|stream|run|send|call|predict|query|ask|infer|create|respond)\w*"
    r"|pipeline|apply_chat_template"
)
RUN_VERBS = re.compile(r"a?(invoke|stream(_?[eE]vents)?|predict|generate|chat|complete)|run(_sync|_stream)?")
MODEL_NAMES = re.compile(r"(?i)(llm|(chat|language)_?model|chain|agent(_?executor)?|chat_?engine)\w*\.\w+$")
STORES = re.compile(r"(?i)\b(objects|prisma|mongoose|sequelize|supabase|db|res|reply|response|socket|ws|websocket)\b")
CONTENT_KEYS = frozenset({"messages", "prompt", "contents", "input", "inputs"})
# A chain's model is among the first values that it was made from.
MAX_VALUES_TO_A_MAKER = 600
BODY_KEYS = frozenset({"json", "data", "body", "content"})
NOT_FOR_TEXT = re.compile(r"(?i)embed|/(tags|pull|images?|audio|moderations|rerank|tokenize)\b")
SYSTEM_KEY = re.compile(r"(?i)system(_?(prompt|message|instruction))?|instructions|preamble")
SIGNATURES = "|".join(library.signatures for library in LIBRARIES if library.signatures)


def library_called(call: Opaque, uses_frameworks: bool) -> str | None:
    """The library by which a call reaches a model, or None if it reaches none."""
    own = library_of(call.name) if call.module else None
    if own and ends_with(call.name, own.calls):
        return own.name
    if ends_with(".".join(call.name.rsplit(".", 4)[-4:]), SIGNATURES):
        return (own or next(each for each in LIBRARIES if ends_with(call.name, each.signatures))).name
    if runner := _library_run(call):
        return runner.name
    if HTTP_VERBS.fullmatch(call.step) and _is_model_request(call):
        return "http"
    if own or not MODEL_VERBS.fullmatch(call.step) or STORES.search(call.name):
        return None
    if uses_frameworks and not call.module and RUN_VERBS.fullmatch(call.step) and MODEL_NAMES.search(call.name):
        return "unknown"
    if any(_is_given_a_system_prompt(link) for link in call.chain() if link.module and link.site):
        return "unknown"
    options = call.options()
    is_shaped = "model" in options and bool(CONTENT_KEYS & options.keys()) and call.step != "create"
    return "unknown" if is_shaped or any(map(_has_system_message, [*call.given, *options.values()])) else None


def _library_run(call: Opaque) -> Library | None:
    """The library whose model, agent or chain this call runs."""
    is_direct = isinstance(call.parent, Opaque) and (call.parent.site or call.parent.name == "|")
    subject, step = (call.parent, "") if is_direct else (call.receiver, call.step)
    candidates = _libraries_that_run(step)
    if not subject or not candidates or re.search(r"(?i)retriever\w*(\.\w+)?$", call.name):
        return None
    made_from = walk(subject, stop=lambda each: isinstance(each, Text | Instance) and each is not subject)
    for value in islice(made_from, MAX_VALUES_TO_A_MAKER):
        made = value.cls.library_bases if isinstance(value, Instance) and value is subject else [value]
        for maker in made:
            library = library_of(maker.name) if isinstance(maker, Opaque) and maker.module else None
            if (
                library in candidates
                and isinstance(maker, Opaque)
                and library
                and ends_with(maker.name, library.makers)
            ):
                return library
    return None


@cache
def _libraries_that_run(method: str) -> list[Library]:
    return [library for library in LIBRARIES if library.runs and re.fullmatch(library.runs, method)]


def _is_model_request(call: Opaque) -> bool:
    address = default_text(call.options().get("url") or next(iter(call.arguments), None))
    bodies = walk(*call.given, stop=is_leaf)
    if MODEL_URL.search(address):
        return bool(call.arguments[1:] or BODY_KEYS & call.options().keys()) and not NOT_FOR_TEXT.search(address)
    # An address that starts with a slash is the app's own, as its pages call it.
    is_own = isinstance(first := next(iter(call.arguments), None), Text) and str(first).startswith("/")
    if NOT_FOR_TEXT.search(address) or (is_own and not call.module) or STORES.search(call.name):
        return False
    tables = [each.entries for each in bodies if isinstance(each, Table)]
    return any(
        ("model" in entries and CONTENT_KEYS & entries.keys())
        or ("contents" in entries and any("parts" in other for other in tables))
        or ("inputs" in entries and "parameters" in entries)
        or _has_system_message(entries.get("messages"))
        or ("messages" in entries and "system" in map(kind_of_key, entries))
        for entries in tables
    )


def _is_given_a_system_prompt(call: Opaque) -> bool:
    texts = (each for key, value in call.options().items() if SYSTEM_KEY.fullmatch(key) for each in options_of(value))
    return any(isinstance(each, Text) and is_prose(each) for each in texts)


def _has_system_message(value: Value | None) -> bool:
    messages = (item for option in options_of(value) if isinstance(option, Items) for item in option.items)
    return any(isinstance(message, Table) and role_of(message.entries) == "system" for message in messages)
