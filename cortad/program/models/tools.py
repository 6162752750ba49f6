"""Reads the tools that a model is offered, however they are declared, and follows what each one does."""

import re
from collections import deque
from collections.abc import Iterator, Mapping
from functools import cache

from tree_sitter import Node

from cortad.program.facts import OfferedTool, PromptPart
from cortad.program.flow.interpreter import Interpreter
from cortad.program.flow.objects import closures_in
from cortad.program.flow.values import (
    Class,
    Closure,
    Instance,
    Items,
    Opaque,
    Options,
    Scope,
    Site,
    Table,
    Text,
    Value,
    default_text,
    is_leaf,
    options_of,
    text_of,
    walk,
)
from cortad.program.syntax import lower, source_of

NAME_KEYS = ("name_override", "tool_name", "toolName", "name", "id")
DESCRIPTION_KEYS = ("description_override", "tool_description", "toolDescription", "description", "desc")
RUN_KEYS = (
    "execute",
    "func",
    "fn",
    "coroutine",
    "async_fn",
    "function",
    "on_invoke_tool",
    "run",
    "handler",
    "generate",
)
RUN_METHODS = ("_run", "_arun", "_call", "forward", "run", "execute", "__call__")
NOT_TOOLS = frozenset({"parameters", "properties", "schema", "input_schema", "allowed_tools"})
READY_MADE = re.compile(
    r"(?i)\w*(search|retriever|query|wikipedia)\w*|(?!function|structured|dynamic|base)[a-z]+_?tool"
)
# What holds the code for one tool where the app picks it by name: a branch, a case, or an entry of a table.
DISPATCH_FIELDS = {
    "if_statement": "consequence",
    "elif_clause": "consequence",
    "case_clause": "consequence",
    "pair": "value",
}
# Tools lie in a list, in a table or in a library's wrapper, and at most a few of those are nested.
MAX_DEPTH = 8

Known = dict[tuple[Value, str], list[OfferedTool]]
"""The tools in each value that one search has met, by the key that it stood under."""


class Toolbox:
    def __init__(self, interpreter: Interpreter) -> None:
        self._interpreter = interpreter
        self.tools: dict[tuple[str, str], OfferedTool] = {}
        self.depth = 0
        """How many tools and guardrails are running."""

    def tools_in(self, value: Value) -> list[OfferedTool]:
        return self._within(value, "", 0, {})

    def _within(self, value: Value, key: str, depth: int, known: Known) -> list[OfferedTool]:
        if (value, key) not in known and depth <= MAX_DEPTH:
            known[value, key] = []
            known[value, key] = list(dict.fromkeys(self._search(value, key, depth + 1, known)))
        return known.get((value, key), [])

    def _search(self, value: Value, key: str, depth: int, known: Known) -> list[OfferedTool]:
        inner: Mapping[str, Value] = {}
        rest: list[Value] = []
        match value:
            case Options() | Items():
                rest = list(value.parts())
            case Closure():
                return self._declared({"func": value}, key or value.function.name, value.site)
            case Class():
                return self._declared({"parameters": value}, value.definition.name, value.site)
            case Instance():
                names = (*NAME_KEYS, *DESCRIPTION_KEYS, *RUN_METHODS, "args_schema", "schema")
                members = {
                    n: self._interpreter.member(value, n) for n in names if value.cls.member(n) or n in value.attributes
                }
                if members:
                    return self._declared(members, key or value.cls.definition.name, value.cls.site)
            case Table() if _is_declaration(value.entries):
                return self._declared(value.entries, key, self._site_of(value.entries))
            case Table():
                inner = {name: each for name, each in value.entries.items() if name not in NOT_TOOLS}
                rest = [*value.others, *value.merged]
            case Opaque() if value.site and not value.is_model_output:
                return self._made_by(value, value.site, key, depth, known)
        found = [tool for name, each in inner.items() for tool in self._within(each, name, depth, known)]
        return found + [tool for each in rest for tool in self._within(each, key, depth, known)]

    def _made_by(self, call: Opaque, site: Site, key: str, depth: int, known: Known) -> list[OfferedTool]:
        options = _labelled(call)
        functions = [each for each in options_of(options.get("func")) if isinstance(each, Closure)]
        if functions:
            return [tool for each in functions for tool in self._declared(options | {"func": each}, key, site)]
        if (_is_declaration(options) or closures_in(*options.values())) and "tools" not in options:
            found = self._declared(options, key, site)
        elif found := self._within(Items([each for each in (*call.given, call.receiver) if each]), key, depth, known):
            return found
        elif READY_MADE.fullmatch(call.step) and call.module:
            found = self._declared({}, key or call.step, site)
        for tool in found:
            tool.made_by = call.name if READY_MADE.search(call.name) else ""
        return found

    def run_nested(self, closure: Closure) -> None:
        self.depth += 1
        try:
            given = [Opaque(each.name, is_model_output=True) for each in self._interpreter.own_parameters(closure)]
            self._interpreter.enter(closure, list(given), {})
        finally:
            self.depth -= 1

    def find_implementations(self) -> None:
        """For tools that are declared as data: the branch that picks each by its name, or the function of that name."""
        functions_beside = cache(_functions_beside)
        for tool in [tool for tool in self.tools.values() if not tool.is_followed]:
            with self._interpreter.fresh_run():
                for module in list(self._interpreter.modules.values()):
                    if tool.name not in module.file.text:
                        continue
                    if function := functions_beside(module).get(tool.name):
                        self._follow(tool, function)
                    else:
                        self._follow_dispatch(tool, module)

    def _follow_dispatch(self, tool: OfferedTool, module: Scope) -> None:
        run, text = self._interpreter.run, module.file.text.encode()
        name = re.escape(tool.name.encode())
        # A pattern that starts with a literal is searched many times faster.
        for mention in re.finditer(rb"%s\b(?<![\w.]%s)" % (name, name), text):
            node = module.file.root.descendant_for_byte_range(*mention.span())
            named = self._interpreter.exported(module, tool.name) if node and node.type == "identifier" else None
            code = _dispatched(node)
            value = (
                self._interpreter.evaluate(lower(code, module.file.is_python), Scope(module.file, module))
                if code
                else named
            )
            if isinstance(value, Closure):
                self.run_nested(value)
            if isinstance(value, Closure) or (code and (run.library_calls or run.entered)):
                tool.entered, tool.library_calls, tool.is_followed = run.entered, run.library_calls, True
                tool.function = next(iter(run.entered), None)

    def _declared(self, entries: Mapping[str, Value], name: str, site: Site | None) -> list[OfferedTool]:
        functions = (option for key in (*RUN_KEYS, *RUN_METHODS) for option in options_of(entries.get(key)))
        function = next((each for each in functions if isinstance(each, Closure)), None)
        for decorator in function.decorators if function else ():
            entries = _labelled(decorator) | dict(entries)
        given = next(filter(None, (default_text(entries.get(key)) for key in NAME_KEYS)), "")
        name = given or name or (function.function.name if function else "")
        site = function.site if function and function.function.name == name else site
        if not name or not site:
            return []
        if (name, site.path) not in self.tools:
            described = [
                each for key in DESCRIPTION_KEYS for each in options_of(entries.get(key)) if isinstance(each, Text)
            ]
            others = Table({key: each for key, each in entries.items() if key not in DESCRIPTION_KEYS})
            texts = [*described, *descriptions_in(self._interpreter, others, with_doc=not described)]
            parts = [PromptPart(text, "tool") for text in dict.fromkeys(texts)]
            self.tools[name, site.path] = OfferedTool(
                name, site, str(texts[0]).strip() if texts else "", parts, function
            )
        tool = self.tools[name, site.path]
        if function:
            self._follow(tool, function)
        return [tool]

    def _follow(self, tool: OfferedTool, function: Closure) -> None:
        run = self._interpreter.run
        if run.counts[function.function]:
            return
        entered, called = len(run.entered), len(run.library_calls)
        self.run_nested(function)
        if not tool.is_followed and len(run.entered) > entered:
            tool.entered, tool.library_calls, tool.is_followed = run.entered[entered:], run.library_calls[called:], True

    def _site_of(self, entries: Mapping[str, Value]) -> Site | None:
        texts = (each for key in (*NAME_KEYS, *DESCRIPTION_KEYS) for each in options_of(entries.get(key)))
        piece = next((text.pieces[0] for text in texts if isinstance(text, Text) and text.pieces), None)
        return self._interpreter.site_at(piece.path, piece.line) if piece else None


def descriptions_in(interpreter: Interpreter, schema: Value, with_doc: bool = True) -> Iterator[Text]:
    """The descriptions in a schema, whether it is JSON Schema, zod, a class or a function's signature."""
    pending: deque[tuple[str, Value]] = deque([("", schema)])
    seen: dict[int, Value] = {}
    while pending:
        key, value = pending.popleft()
        if id(value) in seen:
            continue
        seen[id(value)] = value
        match value:
            case Text() if key in DESCRIPTION_KEYS:
                yield value
            case Options() | Items():
                pending += [(key, each) for each in value.parts()]
            case Table():
                pending += value.entries.items()
            case Opaque() if not value.is_model_output:
                described = "description" if value.step in ("describe", "Annotated") else ""
                pending += [*((described, each) for each in value.arguments), *value.keywords.items()]
                pending += [("", value.parent)] if value.parent else []
            case Class():
                doc, hints = value.definition.doc, [e for cls in value.lineage for e in cls.annotations.values()]
                pending += [("description", interpreter.evaluate(doc, value.scope))] if doc else []
                pending += [("", interpreter.evaluate(hint, value.scope)) for hint in hints]
                pending += [("", each) for each in value.members.values() if isinstance(each, Opaque)]
            case Closure() if key in (*RUN_KEYS, *RUN_METHODS):
                doc = value.function.doc if with_doc else None
                pending += [("description", interpreter.evaluate(doc, value.scope))] if doc else []
                hints = [e for p in value.function.parameters for e in (p.annotation, p.default) if e]
                hints = [hint for hint in hints if not re.search("Context|State|Config", source_of(hint.node)[:40])]
                pending += [("", interpreter.evaluate(hint, value.scope)) for hint in hints]


def _labelled(call: Opaque) -> dict[str, Value]:
    """The arguments of a call that declares a tool, with names for those that are given by position."""
    texts = [each for each in call.arguments if isinstance(each, Text) and "tool" in call.name.lower()]
    named: dict[str, Value] = {"description" if " " in str(each) else "name": each for each in texts}
    for argument in call.arguments:
        if isinstance(first := options_of(argument)[0], Closure | Class):
            named["func" if isinstance(first, Closure) else "parameters"] = argument
    return named | call.options()


def _is_declaration(entries: Mapping[str, Value]) -> bool:
    is_described = any(isinstance(each, Text) for key in DESCRIPTION_KEYS for each in options_of(entries.get(key)))
    return is_described or isinstance(entries.get("name"), Text) or isinstance(entries.get("execute"), Closure)


def _functions_beside(module: Scope) -> dict[str | None, Closure]:
    """The function of each object such as `{definition: {name}, handler}`, by each of the object's texts."""
    found: dict[str | None, Closure] = {}
    values = (value for value in module.names.values() if isinstance(value, Value))
    for table in (each for each in walk(*values, stop=is_leaf) if isinstance(each, Table)):
        functions = [each for key in RUN_KEYS if isinstance(each := table.entries.get(key), Closure)]
        for each in walk(table, stop=is_leaf) if functions else ():
            found.setdefault(text_of(each), functions[0])
    return found


def _dispatched(mention: Node | None) -> Node | None:
    """The code that a tool's name leads to, if the name stands in a test or as a key."""
    node = mention
    for _ in range(5):
        if not node or not (parent := node.parent) or parent.type in ("block", "statement_block"):
            return None
        if parent.type == "switch_case":
            return parent if node == parent.child_by_field_name("value") else None
        if field := DISPATCH_FIELDS.get(parent.type):
            code = parent.child_by_field_name(field)
            return code if code != node else None
        node = parent
    return None
