"""Servers with no framework, where one function takes every request and tests its path."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from cortad.program.facts import ModelCall, Route
from cortad.program.flow.interpreter import Interpreter
from cortad.program.flow.values import Class, Closure, Opaque, Site, Table, Value, options_of
from cortad.program.syntax import ancestors_of, children_of, source_of
from cortad.program.web.paths import ANY, VERBS
from cortad.program.web.views import views_of

BARE = "http"
STARTS_A_SERVER = re.compile(r"(^|\.)(createServer|serve)$")
PATH = r"""['"`](?:(?P<verb>[A-Z]+) )?(?P<path>/[\w/.:-]*)['"`]"""
METHOD = rf"""['"](?P<verb>{"|".join(VERBS).upper()})['"]"""
DIFFERS = re.compile(r"!=|\bnot\b|^\W*!")
TESTS = {"if_statement": "condition", "elif_clause": "condition", "switch_case": "value"}


def server_routes(interpreter: Interpreter) -> Iterator[Route]:
    """One for each function that takes requests. `by_path` splits it, once its model calls are known."""
    for call in list(interpreter.library_calls.values()):
        if call.site and STARTS_A_SERVER.search(call.name):
            given = [*call.arguments, call.options().get("fetch")]
            for handler in (each for value in given for each in options_of(value) if isinstance(each, Closure)):
                yield Route(ANY, "/", call.site, BARE, [handler], [call])
            yield from _listed(interpreter, call.options().get("routes"), call, call.site)
    for cls in list(interpreter.definitions.values()):
        if isinstance(cls, Class) and any(base.step.endswith("HTTPRequestHandler") for base in cls.library_bases):
            instance = interpreter.construct(cls, [], {})
            for verb in map(str.upper, VERBS):
                if isinstance(method := interpreter.member(instance, f"do_{verb}"), Closure):
                    yield Route(verb, _path_of_file(cls.site.path), method.site, BARE, [method])


def by_path(route: Route) -> list[Route]:
    calls: dict[tuple[str, str], list[ModelCall]] = {}
    for call in route.calls:
        tests = [
            test for site in (*(frame.called_at for frame in call.stack[1:]), call.site) for test in _tests_at(site)
        ]
        tests += [entry for frame in call.stack for entry in _entries_for(frame.closure)]
        paths = [found for test in tests for found in re.finditer(PATH, test)]
        methods = [found for test in tests for found in re.finditer(METHOD, test)]
        verb = next((found["verb"] for found in (*paths, *methods) if found["verb"]), route.method)
        calls.setdefault((verb, paths[0]["path"] if paths else route.path), []).append(call)
    return [replace(route, method=verb, path=path, calls=own) for (verb, path), own in calls.items()]


def _listed(interpreter: Interpreter, routes: Value | None, call: Opaque, site: Site) -> Iterator[Route]:
    """Bun's `routes: {"/chat": {POST: handler}}`."""
    for path, value in routes.entries.items() if isinstance(routes, Table) else ():
        for verb, handler in value.entries.items() if isinstance(value, Table) else [(ANY, value)]:
            for method, handlers in views_of(interpreter, [handler], [verb]):
                yield Route(method, path, site, "bun", handlers, [call])


def _tests_at(site: Site | None) -> Iterator[str]:
    """The tests that a request has passed to get there: those around it, and those before it that turn others away."""
    inner = site.node if site else None
    for node in ancestors_of(site.node) if site else ():
        if node.type in TESTS and (test := _test_of(node)):
            is_otherwise = inner in node.children_by_field_name("alternative")
            yield from [test] if bool(DIFFERS.search(test)) == is_otherwise else []
        elif node.type == "case_clause":
            yield source_of(children_of(node)[0])
        elif node.type in ("block", "statement_block") and inner:
            earlier = (each for each in children_of(node) if each.end_byte <= inner.start_byte)
            guards = (each for each in earlier if each.type == "if_statement" and "return" in source_of(each))
            yield from filter(DIFFERS.search, map(_test_of, guards))
        inner = node


def _test_of(node: Node) -> str:
    return source_of(node.child_by_field_name(TESTS[node.type]))


def _entries_for(closure: Closure) -> list[str]:
    """A function's key in a table of routes, such as `{"POST /chat": chat}`."""
    name = closure.function.name
    if "/" in name:
        return [f'"{name}"']
    entries = re.finditer(rf"{PATH}\s*:\s*(?:self\.)?{re.escape(name)}\b", closure.scope.file.text) if name else ()
    return [entry[0] for entry in entries]


def _path_of_file(path: str) -> str:
    """A host of functions serves `api/chat.py` at `/api/chat`."""
    return f"/{path.removesuffix('.py').removesuffix('/index')}" if path.startswith("api/") else "/"
