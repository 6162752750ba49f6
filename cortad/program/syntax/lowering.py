"""What lowering has in common between the languages."""

import re
from collections.abc import Callable, Iterable

from tree_sitter import Node

from cortad.program.syntax import tree
from cortad.program.syntax.tree import Chunk, Expr, children_of, line_of, source_of

ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|U(000[0-9a-fA-F]{5})|x([0-9a-fA-F]{2})|(.))", re.S)
LINE = re.compile(r"[^\n]+\n?|\n")
"""Only `\\n` ends one, as in an editor. `str.splitlines` knows more breaks."""
SIMPLE_ESCAPES = {"n": "\n", "t": "\t", "r": "", "\n": "", **{mark: mark for mark in "\\'\"`$/"}}
CONSTANTS = {"true": True, "false": False, "none": None, "null": None, "undefined": None}
# A longer sum, such as a prompt of hundreds of joined lines, is split in halves to keep it shallow.
MAX_NESTED_TERMS = 40
# A larger number is no index, length or setting, and may be infinite.
MAX_NUMBER = 2**53
ALTERNATIVES = frozenset({"or", "||", "??"})


class Lowering:
    """Turns a node of type `x` into an expression with the method `_x`."""

    transparent: frozenset[str]
    """Nodes that stand for their first child."""
    blocks: frozenset[str]

    def lower(self, node: Node) -> Expr:
        kind = node.type
        method: Callable[[Node], Expr] | None = getattr(self, f"_{kind}", None)
        if method:
            return method(node)
        if kind in CONSTANTS:
            return tree.Constant(node, CONSTANTS[kind])
        parts = self.lower_all(children_of(node))
        if parts and kind in self.transparent:
            return parts[0]
        return tree.Block(node, parts) if kind in self.blocks else tree.Other(node, parts)

    def lower_all(self, nodes: Iterable[Node]) -> list[Expr]:
        return [self._unless_too_deep(node) for node in nodes]

    def _unless_too_deep(self, node: Node) -> Expr:
        try:
            return self.lower(node)
        except RecursionError:
            return tree.Other(node, [])

    def optional(self, node: Node, field: str) -> Expr | None:
        child = node.child_by_field_name(field)
        return self.lower(child) if child else None

    def field(self, node: Node, field: str) -> Expr:
        """A child that only a syntax error can leave out."""
        return self.optional(node, field) or tree.Other(node, [])

    def first(self, node: Node) -> Expr:
        children = children_of(node)
        return self.lower(children[0]) if children else tree.Constant(node, None)

    def number(self, node: Node) -> Expr:
        try:
            value = float(source_of(node))
        except ValueError:
            return tree.Other(node, [])
        return tree.Constant(node, value) if value < MAX_NUMBER else tree.Other(node, [])

    def binary(self, node: Node) -> Expr:
        operator = field_text(node, "operator").removesuffix("=" if "assignment" in node.type else "")
        if len(terms := _terms_of(node)) > MAX_NESTED_TERMS:
            return _sum(node, self.lower_all(terms))
        left, right = self.field(node, "left"), self.field(node, "right")
        if operator in ALTERNATIVES:
            return tree.Either(node, [left, right])
        if operator in ("and", "&&"):
            return tree.Branch(node, left, right)
        return tree.Binary(node, operator.replace("===", "=="), left, right)

    def perhaps(self, node: Node) -> Expr:
        return tree.Branch(node, None, tree.Block(node, self.lower_all(children_of(node))))

    def _identifier(self, node: Node) -> Expr:
        return tree.Name(node, source_of(node))

    def _return_statement(self, node: Node) -> Expr:
        return tree.Return(node, self.first(node))


def _terms_of(node: Node) -> list[Node]:
    terms: list[Node | None] = []
    left: Node | None = node
    while left and field_text(left, "operator") == "+" and left.type == node.type:
        terms.append(left.child_by_field_name("right"))
        left = left.child_by_field_name("left")
    return [term for term in (left, *reversed(terms)) if term]


def _sum(node: Node, terms: list[Expr]) -> Expr:
    half = len(terms) // 2
    return tree.Binary(node, "+", _sum(node, terms[:half]), _sum(node, terms[half:])) if half else terms[0]


def field_text(node: Node, field: str) -> str:
    return source_of(node.child_by_field_name(field))


def chunks(node: Node, *, raw: bool = False) -> list[Chunk]:
    lines = LINE.findall(source_of(node))
    return [Chunk(text if raw else _unescape(text), line) for line, text in enumerate(lines, line_of(node))]


def _unescape(text: str) -> str:
    if "\\" not in text:
        return text
    # Going through UTF-16 joins the halves of a character that was written as two escapes.
    return ESCAPE.sub(_character, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _character(escape: re.Match[str]) -> str:
    if escape[5] is not None:
        return SIMPLE_ESCAPES.get(escape[5], escape[0])
    return chr(int(next(filter(None, escape.groups())), 16))
