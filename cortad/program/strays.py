"""Finds prompts whose way to a model could not be followed, as when it leads through a queue or an unknown SDK."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from tree_sitter import Node

from cortad.program.facts import ModelCall, PromptPart
from cortad.program.flow.documents import DOCUMENT_SUFFIXES
from cortad.program.flow.interpreter import Interpreter
from cortad.program.flow.text import is_prose, word_count
from cortad.program.flow.values import Scope, Text, Value, is_leaf, walk
from cortad.program.sources import SourceFile, Sources
from cortad.program.syntax import ancestors_of, lower, source_of

# Each ends inside the opening of a literal that is a system prompt by its name, its role or its first words.
OPENING = re.compile(
    rb"""(?:(?:ystem|YSTEM|sys|SYS)_?(?:[pP]rompt|PROMPT|[mM]essage|MESSAGE|[iI]nstruction|INSTRUCTION)\w*['"]?(?::\s*\w+)?\s*[:=]"""
    rb"""|system['"],\s*['"]?content['"]?\s*[:=])[\s(]*[frFR]?(['"`])"""
    rb"""|(['"`])[\s\\]*(?:You are|You're) (?:an?|the|[A-Z]\w+,) """
)
MAY_OPEN = re.compile(r"ystem|YSTEM|sys_|SYS_|You are|You're")
NAMES_A_PROMPT = re.compile(r"(?i)prompt|instruction|system|persona|template|preamble")
PROMPT_FILE = re.compile(r"(?i)(^|/)(prompts?|personas?)/|(system|prompt|persona)[^/]*$")
FOR_PEOPLE_OR_EDITORS = re.compile(r"(?i)(^|/)(\.|docs?/|tests?/|readme)")
SHOWN_TO_PEOPLE = frozenset({"example", "examples", "placeholder", "help_text", "label"})
JOINS = frozenset({"concatenated_string", "binary_operator", "binary_expression", "parenthesized_expression"})
IMPORT_OR_EXPORT = re.compile(
    r"^[ \t]*(?:(?:from \S+ )?import\s+(?:\([^()]*\)|\{[^{}]*\}|.*)|(?:export|module\.exports =) \{[^{}]*\}"
    r"|(?:#|//).*)",
    re.M,
)
# Anything shorter that opens with "You are" is as likely to be a message for a person.
MIN_WORDS = 12


class Strays:
    def __init__(self, sources: Sources, interpreter: Interpreter, calls: list[ModelCall]) -> None:
        self._sources, self._interpreter, self._calls = sources, interpreter, calls
        parts = {
            id(part): part for call in calls for part in (*call.parts, *(p for tool in call.tools for p in tool.parts))
        }
        self._followed = {(piece.path, piece.line) for part in parts.values() for piece in part.text.pieces}

    def parts(self) -> list[PromptPart]:
        values = [
            value
            for file in self._sources.code.values()
            if MAY_OPEN.search(file.text)
            for value in self._literals(file)
        ]
        texts = (each for each in walk(*values, *self._files(), stop=is_leaf) if isinstance(each, Text))
        fresh = (
            text for text in texts if not any((piece.path, piece.line) in self._followed for piece in text.pieces[:2])
        )
        return [PromptPart(text, "system") for text in fresh if word_count(str(text)) >= MIN_WORDS]

    def _literals(self, file: SourceFile) -> Iterator[Value]:
        for found in OPENING.finditer(file.text.encode()):
            node = file.root.descendant_for_byte_range(*found.span(found.lastindex or 0))
            node = node and node.parent
            if not node or node.type not in ("string", "template_string") or not node.parent:
                continue
            while node.parent and node.parent.type in JOINS:
                node = node.parent
            names = list(_names_around(node))
            is_named = (found[1] or any(map(NAMES_A_PROMPT.search, names))) and names[0] not in SHOWN_TO_PEOPLE
            if is_named and node.parent and node.parent.type != "expression_statement" and self._is_used(node):
                module = self._interpreter.modules.get(file.path)
                with self._interpreter.fresh_run():
                    yield self._interpreter.evaluate(lower(node, file.is_python), Scope(file, module))

    def _is_used(self, literal: Node) -> bool:
        """Whether the variable or the function that holds it is named anywhere else."""
        holders = [(node, name) for node in ancestors_of(literal) if (name := _declared(node))]
        return all(self._mentions[name] > 1 or _is_entry(node, name) for node, name in holders[:2])

    def _files(self) -> Iterator[Value]:
        """Prompt files that the code names, if some model's prompt is still unaccounted for."""
        if all(any(part.kind == "system" and is_prose(part.text) for part in call.parts) for call in self._calls):
            return
        loaded = {path for path, _ in self._followed}
        for path in self._sources.locations:
            if path.endswith(DOCUMENT_SUFFIXES) and PROMPT_FILE.search(path) and not FOR_PEOPLE_OR_EDITORS.search(path):
                stem = re.escape(posixpath.basename(path).partition(".")[0])
                named = re.compile(rf"""['"`/]{stem}(\.\w+)*['"`]""")
                if path not in loaded and any(named.search(file.text) for file in self._sources.code.values()):
                    text = self._interpreter.documents.text(path)
                    yield self._interpreter.documents.data(text) or text

    @cached_property
    def _mentions(self) -> Counter[str]:
        texts = (IMPORT_OR_EXPORT.sub("", file.text) for file in self._sources.code.values())
        return Counter(name for text in texts for name in re.findall(r"\w{3,}", text))


def _declared(node: Node) -> str:
    if node.type in (
        "assignment",
        "variable_declarator",
        "function_definition",
        "function_declaration",
        "method_definition",
    ):
        return source_of(node.child_by_field_name("left") or node.child_by_field_name("name")).rpartition(".")[2]
    return ""


def _is_entry(node: Node, name: str) -> bool:
    """Whether a framework, and not the app, would call the function or read the attribute."""
    is_member = (
        any(each.type == "class_definition" for each in islice(ancestors_of(node), 3)) and node.type == "assignment"
    )
    is_decorated = node.parent is not None and node.parent.type == "decorated_definition"
    return is_member or is_decorated or name in ("POST", "handler", "post", "__init__", "constructor")


def _names_around(node: Node) -> Iterator[str]:
    for ancestor in islice(ancestors_of(node), 6):
        yield _declared(ancestor) or source_of(
            ancestor.child_by_field_name("key") or ancestor.child_by_field_name("name")
        )
