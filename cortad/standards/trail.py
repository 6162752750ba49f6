"""Follows an expression back to the code that it is made from.

The program's values say what flows where, but not how: to them `history[-10:]` is `history`. A trail keeps the syntax.
"""

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from cortad.program.facts import ModelCall
from cortad.program.flow.values import Closure, Site
from cortad.standards.code import (
    CALLS,
    FUNCTIONS,
    NAMES,
    around,
    code_of,
    contains,
    part,
    parts,
    pattern,
    text_at,
    whole,
    within,
)

MAX_STEPS = 150
"""Expressions on one trail. Real ones have a few dozen."""

_TARGETS = NAMES | {"shorthand_property_identifier_pattern"}
_LITERALS = frozenset({"string_content", "string_fragment", "string_start", "string_end", "escape_sequence"})
MEMBERS = frozenset({"attribute", "member_expression", "subscript", "subscript_expression"})
_BINDINGS = frozenset(
    {"assignment", "augmented_assignment", "variable_declarator", "assignment_expression", "for_in_statement"}
    | {"augmented_assignment_expression", "for_statement", "for_in_clause"}
)
PAIRS = frozenset({"pair", "keyword_argument"})
_ADDS = r"\.(append|appendleft|extend|insert|push|unshift)$"
_ONE_ITEM = r"(\[\s*(-1|[\w.?]+\.length\s*-\s*1)\s*\]|\.at\(-1\)|\.pop\(\)|\.length|\.findLast\(.*\))$"


class Step(NamedTuple):
    site: Site
    before: "Step | None" = None
    name: str = ""
    """The variable or the parameter that it is the value of."""
    is_kept: bool = False
    """Whether it is added to a variable of the module, which outlives the request."""

    def path(self) -> list["Step"]:
        """From the start of the trail to here."""
        return [*(self.before.path() if self.before else []), self]


class Write(NamedTuple):
    value: Site
    adds: bool


Writes = dict[Site, dict[str, list[Write]]]
"""What each function or module assigns or adds to each of its variables."""


class Trail:
    def __init__(self, call: ModelCall, functions: Sequence[Closure], writes: Writes) -> None:
        """`writes` starts empty, and is shared by the trails of one app."""
        self._callers = {frame.closure.site: frame.called_at for frame in call.stack}
        self._functions = {closure.function.name: closure.site for closure in functions}
        self._writes = writes

    def follow(self, starts: Sequence[Site], promising: str) -> list[Step]:
        """Looks first at what is nearest to a start, or to a variable with a `promising` name.

        What is only asked for its last item or its length is not followed.
        """
        order = count()
        pending = [(0, next(order), Step(start)) for start in starts]
        steps: dict[tuple[Site, str], Step] = {}
        while pending and len(steps) < MAX_STEPS:
            distance, _, step = heappop(pending)
            if steps.setdefault((step.site, step.name), step) is step:
                for source in self._sources(step):
                    is_promising = source.name and pattern(promising).fullmatch(source.name)
                    heappush(pending, (0 if is_promising else distance + 1, next(order), source))
        return list(steps.values())

    def _sources(self, step: Step) -> Iterator[Step]:
        site, kind = step.site, step.site.node.type
        if kind in MEMBERS | CALLS and pattern(_ONE_ITEM).search(code_of(site)[-80:]):
            return
        if kind in NAMES:
            yield from self._values_of(step)
            return
        if kind in CALLS and (function := self._functions.get(text_at(callee_name(site)))):
            yield from (Step(result, step) for result in results_of(function))
        if kind in PAIRS:
            inner = [part(site, "value")]
        elif kind in MEMBERS:
            inner = [part(site, "object", "value")]
        else:
            inner = list(results_of(site) if kind in FUNCTIONS else parts(site))
        yield from (Step(each, step) for each in inner[:MAX_STEPS] if each and each.node.type not in _LITERALS)

    def _values_of(self, step: Step) -> Iterator[Step]:
        name = text_at(step.site)
        adds: list[Site] = []
        for scope in around(step.site, beyond=True):
            is_module = scope.node.parent is None
            if not is_module and scope.node.type not in FUNCTIONS:
                continue
            writes = self._writes_in(scope).get(name, [])
            given = [] if is_module else self._given(scope, name)
            bound = [write.value for write in writes if not write.adds] + given
            if is_module:
                yield from (Step(value, step, name, is_kept=bool(bound)) for value in adds)
            if bound or is_module:
                added = [write.value for write in writes if write.adds]
                is_kept = any(map(self._is_from_module, bound))
                yield from (Step(value, step, name, is_kept) for value in (*added, *adds))
                yield from (Step(value, step, name) for value in bound)
                return
            adds += [write.value for write in writes]

    def _is_from_module(self, value: Site) -> bool:
        """As `store[user]` is, where `store` is a variable of the module. A copy of it is not."""
        store = pattern(r"(\w+)(\[[^\]:]+\]|\.(get|setdefault)\(.*\))(\s*(\|\||\?\?|or\b).*)?").fullmatch(
            code_of(value)
        )
        return bool(store and store[1] in self._writes_in(whole(value.file)))

    def _writes_in(self, scope: Site) -> dict[str, list[Write]]:
        if scope not in self._writes:
            found = self._writes[scope] = {}
            for site in within(scope, _BINDINGS | CALLS):
                for name, write in _writes_of(site):
                    found.setdefault(name, []).append(write)
        return self._writes[scope]

    def _given(self, function: Site, name: str) -> list[Site]:
        """What the caller gave for a parameter, or the parameter itself where the caller is a framework."""
        parameters = [each for each in parts(part(function, "parameters")) if text_at(each) not in ("self", "cls")]
        for index, parameter in enumerate(parameters or filter(None, [part(function, "parameter")])):
            target = part(parameter, "pattern", "name") or parameter
            if name not in map(text_at, within(target, _TARGETS)):
                continue
            caller = self._callers.get(function)
            if not caller or contains(caller, function):
                return [parameter]
            arguments = parts(part(caller, "arguments"))
            if target.node.type == "object_pattern" and arguments[index:] and arguments[index].node.type == "object":
                return [each for each in parts(arguments[index]) if key_of(each) == name] or [parameter]
            by_name = [each for each in arguments if each.node.type in PAIRS and key_of(each) == name]
            return by_name or [each for each in arguments[index : index + 1] if each.node.type not in PAIRS] or [target]
        return []


def _writes_of(site: Site) -> Iterator[tuple[str, Write]]:
    if site.node.type in CALLS:
        callee, arguments = code_of(part(site, "function") or site), part(site, "arguments")
        if arguments and pattern(_ADDS).search(callee[-20:]) and (owner := pattern(r"\w+").match(callee)):
            yield owner[0], Write(arguments, adds=True)
        return
    target, value = part(site, "left", "name"), part(site, "right", "value")
    if target and value and target.node.type in MEMBERS:
        owner = pattern(r"\w+(?=\[)").match(code_of(target))
        yield from [(owner[0], Write(value, adds=True))] if owner else []
    elif target and value:
        yield from ((text_at(name), Write(value, adds=False)) for name in within(target, _TARGETS))


def callee_name(call: Site) -> Site | None:
    callee = part(call, "function", "constructor")
    return callee and (part(callee, "attribute", "property") or callee)


def key_of(entry: Site) -> str:
    """The name of a keyword argument, or of an entry of a dict or an object."""
    is_entry = entry.node.type in PAIRS or entry.node.type == "shorthand_property_identifier"
    return text_at(part(entry, "key", "name") or entry).strip("\"'") if is_entry else ""


def results_of(function: Site) -> list[Site]:
    body = part(function, "body")
    if body and body.node.type not in ("block", "statement_block"):
        return [body]
    return [value for statement in within(function, {"return_statement"}) for value in parts(statement)]
