"""The settings of a call, wherever they were given: on the call, its client, its model or its agent."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cortad.program.flow.values import NOTHING, Instance, Opaque, Table, Value, options_of
from cortad.standards.values import is_input, is_output

# What a model is sent, where a key such as `timeout` is data, and the other agents that one can call on.
_CONTENT = re.compile(
    r"messages?|inputs?|contents?|prompt|userprompt|system\w*|instructions?|\w*history|tools|functions|context|deps"
    r"|\w*schema|outputtype|\w*guardrails|handoffs|retriever"
)
_HOLDS_SETTINGS = re.compile(r"\w*(config|settings|options|kwargs|params|parameters|httpclient)|json|body")
_MAKES_SETTINGS = re.compile(r"[A-Z]\w*|stringify|dumps")
_BODIES = frozenset({"json", "body", "data", "generationconfig"})
MAX_DEPTH = 5
"""A setting lies at most this deep, as in `config.http_options.client_args.timeout`."""


class Setting(NamedTuple):
    name: str
    """In lower case and without underscores, so that both languages' spellings are one."""
    value: Value
    under: tuple[str, ...]


class Settings:
    def __init__(self, *calls: Opaque) -> None:
        self.all: list[Setting] = []
        self._unknown: set[tuple[str, ...]] = set()
        """The keys under which settings come from a value that could not be followed."""
        self._seen: set[int] = set()
        for call in calls:
            known = set(self._unknown)
            self._read(call, ())
            # What runs a graph or a chain takes callbacks and thread ids, and none of its model's settings.
            if "langgraph" in call.module:
                self._unknown = known
            elif "langchain" in call.module:
                self._unknown -= {("config",)} - known

    def may_hide(self, *, in_body: bool) -> bool:
        """Whether an absent setting may yet be there. One that is not `in_body` cannot hide in a request's body."""
        return any(in_body or _BODIES.isdisjoint(under) for under in self._unknown)

    def named(self, names: str) -> list[Setting]:
        """Those whose name fits a pattern, but for any that are set to nothing."""
        return [each for each in self.all if each.value is not NOTHING and re.fullmatch(names, each.name)]

    def turns_off(self, names: str) -> bool:
        return any(each.value is NOTHING and re.fullmatch(names, each.name) for each in self.all)

    def _read(self, value: Value, under: tuple[str, ...]) -> None:
        if id(value) in self._seen or len(under) > MAX_DEPTH:
            return
        self._seen.add(id(value))
        for key, entry in self._entries(value, under):
            name = key.replace("_", "").lower()
            self.all.append(Setting(name, entry, under))
            for option in options_of(entry) if not _CONTENT.fullmatch(name) else ():
                is_unknown = isinstance(option, Opaque) and not (option.site and _MAKES_SETTINGS.fullmatch(option.step))
                if is_unknown and (name == "**" or _HOLDS_SETTINGS.fullmatch(name)):
                    self._unknown.add((*under, name))
                elif not isinstance(option, Opaque) or option.module:
                    self._read(option, (*under, name))

    def _entries(self, value: Value, under: tuple[str, ...]) -> Iterator[tuple[str, Value]]:
        match value:
            case Table():
                if any(not is_input(each) and not is_output(each) for each in value.merged):
                    self._unknown.add(under)
                yield from value.entries.items()
            case Instance():
                yield from value.attributes.items()
            case Opaque() if value.site:
                for argument in (option for each in value.arguments for option in options_of(each)):
                    if isinstance(argument, Table):
                        self._read(argument, under)
                yield from value.keywords.items()
                yield from value.stored.items()
