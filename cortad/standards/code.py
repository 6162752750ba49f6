"""Questions about the syntax around a place, asked the same way of Python, JavaScript and TypeScript."""

import re
from collections.abc import Container, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

from tree_sitter import Node

from cortad.program.flow.values import Site
from cortad.program.sources import SourceFile
from cortad.program.syntax import children_of, source_of

FUNCTIONS = frozenset(
    {"function_definition", "lambda", "function_declaration", "function_expression", "arrow_function"}
    | {"method_definition", "generator_function", "generator_function_declaration"}
)
CALLS = frozenset({"call", "call_expression", "new_expression"})
LOOPS = frozenset({"while_statement", "do_statement", "for_statement", "for_in_statement"})
CATCHES = frozenset({"except_clause", "catch_clause"})
STRINGS = frozenset({"string", "template_string", "concatenated_string"})
NAMES = frozenset({"identifier", "shorthand_property_identifier"})
RAISES = frozenset({"raise_statement", "throw_statement"})
YIELDS = frozenset({"yield", "yield_expression"})


class Line(NamedTuple):
    path: str
    line: int


class _Views(NamedTuple):
    """A file with parts blanked out. A character stands for each byte, so a node's offsets hold."""

    code: str
    """Without comments and docstrings."""
    bare: str
    """Without the words inside strings either, unless a string is a single word, as a key or a header's name is."""
    found: dict[tuple[str, int, bool], list[Line]]
    nodes: dict[tuple[frozenset[str], int, bool], list[Node]]
    """What each search of a node gave. Calls and routes share most of their code."""


_VIEWS: WeakKeyDictionary[SourceFile, _Views] = WeakKeyDictionary()
_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


def code_of(site: Site, *, prose: bool = False) -> str:
    """The source without comments, and without the sentences in its strings unless `prose` is asked for."""
    views = _views_of(site.file)
    return (views.code if prose else views.bare)[site.node.start_byte : site.node.end_byte]


def _views_of(file: SourceFile) -> _Views:
    if file not in _VIEWS:
        _VIEWS[file] = _Views(*_blanked(file), {}, {})
    return _VIEWS[file]


def _blanked(file: SourceFile) -> tuple[str, str]:
    code = bytearray(file.text.encode())
    bare = code.copy()
    pending = [file.root]
    while pending:
        node = pending.pop()
        kind = node.type
        is_remark = kind == "comment" or (kind == "expression_statement" and node.children[0].type == "string")
        if is_remark or kind in ("string_content", "string_fragment", "jsx_text"):
            span = slice(node.start_byte, node.end_byte)
            if is_remark or b" " in code[span]:
                bare[span] = code[span].translate(_BLANKS)
            if is_remark:
                code[span] = bare[span]
        else:
            pending.extend(node.named_children)
    return code.decode("latin-1"), bare.decode("latin-1")


@lru_cache(maxsize=2_000)
def pattern(text: str) -> re.Pattern[str]:
    """Compiled on first use: the standards have many patterns, and an app needs few of them."""
    return re.compile(text, re.ASCII)


def matches(text: str, sites: Iterable[Site], *, prose: bool = False) -> Iterator[Line]:
    """The lines of these pieces of code where a pattern matches."""
    for site in sites:
        found, key = _views_of(site.file).found, (text, site.node.id, prose)
        if key not in found:
            code, line, counted = code_of(site, prose=prose), site.line, 0
            found[key] = []
            for match in pattern(text).finditer(code):
                line += code.count("\n", counted, match.start())
                counted = match.start()
                found[key].append(Line(site.path, line))
        yield from found[key]


def find(text: str, *sites: Site, prose: bool = False) -> Line | None:
    """The first line of these pieces of code that matches a pattern."""
    return next(matches(text, sites, prose=prose), None)


def whole(file: SourceFile) -> Site:
    return Site(file, file.root)


def part(site: Site, *fields: str) -> Site | None:
    """The first of these fields that the node has."""
    node = next(filter(None, map(site.node.child_by_field_name, fields)), None)
    return Site(site.file, node) if node else None


def text_at(site: Site | None) -> str:
    return source_of(site.node) if site else ""


def parts(site: Site | None) -> list[Site]:
    return [Site(site.file, child) for child in children_of(site.node)] if site else []


def around(site: Site, *, beyond: bool = False) -> Iterator[Site]:
    """What encloses a place, from the inside out: up to its function, or `beyond` it."""
    node = site.node.parent
    while node and (beyond or node.type not in FUNCTIONS):
        yield Site(site.file, node)
        node = node.parent


def enclosing(site: Site, kinds: Container[str] = FUNCTIONS) -> Site | None:
    return next((each for each in around(site, beyond=True) if each.node.type in kinds), None)


def within(site: Site, kinds: Iterable[str], *, nested: bool = False) -> list[Site]:
    """The nodes of these kinds in a piece of code, in order, and in the functions that it defines only if `nested`."""
    wanted = frozenset(kinds)
    found, key = _views_of(site.file).nodes, (wanted, site.node.id, nested)
    if key not in found:
        found[key] = [site.node] if site.node.type in wanted else []
        pending = site.node.named_children[::-1]
        while pending:
            node = pending.pop()
            if node.type in wanted:
                found[key].append(node)
            if nested or node.type not in FUNCTIONS:
                pending.extend(node.named_children[::-1])
    return [Site(site.file, node) for node in found[key]]


def contains(outer: Site, inner: Site) -> bool:
    start, end = outer.node.byte_range
    return outer.file is inner.file and start <= inner.node.start_byte and inner.node.end_byte <= end


def decorated(site: Site) -> Site:
    """A function or a class, with its decorators."""
    parent = site.node.parent
    return Site(site.file, parent) if parent and parent.type == "decorated_definition" else site


def heading(site: Site) -> str:
    """A function's decorators and signature, or a loop's or a catch's first line."""
    body = part(site, "body") or parts(site)[-1]
    top = decorated(site)
    return code_of(top)[: body.node.start_byte - top.node.start_byte]


def is_guarded(site: Site, condition: str) -> bool:
    """Whether a pattern is in the code itself, or in the test of an `if` that it stands under."""
    tests = (part(each, "condition") for each in around(site) if each.node.type in ("if_statement", "elif_clause"))
    return bool(find(condition, site, *filter(None, tests)))


def is_async(function: Site) -> bool:
    return function.node.children[0].type == "async"


def is_generator(function: Site) -> bool:
    return bool(within(function, YIELDS))


def catches_of(site: Site) -> Iterator[Site]:
    """The clauses in the same function that may catch what a place raises, nearest first."""
    for outer in around(site):
        if outer.node.type == "try_statement" and (body := part(outer, "body")) and contains(body, site):
            yield from (clause for clause in parts(outer) if clause.node.type in CATCHES)


def attempt_of(catch: Site) -> Site:
    """The `try` statement that a clause belongs to."""
    return next(around(catch), catch)


def takes_model_errors(catch: Site) -> bool:
    return is_broad(catch) or bool(pattern(r"Timeout|RateLimit|Connect|Response|Model|Agent").search(heading(catch)))


def is_broad(catch: Site) -> bool:
    """Whether it takes failures that the app did not raise itself: a provider's, a network's, or any."""
    broad = r"^catch|^except\s*:|\b(Base)?Exception\b|API\w*Error|(OpenAI|Anthropic|HTTP\w*|Client)Error|RequestExc"
    return bool(pattern(broad).search(heading(catch)))


def only_raises(catch: Site) -> bool:
    """Whether it passes the failure on as it is."""
    last = parts(parts(catch)[-1])[-1:]
    return bool(last and pattern(r"(raise|throw)( \w+)?;?\s*").fullmatch(code_of(last[0])))


def last_line(node: Node) -> int:
    return node.end_point[0] + 1
