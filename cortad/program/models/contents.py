"""Gathers all that one model call is given: its texts, its tools, and whatever set it up."""

import re
from collections.abc import Mapping

from cortad.program.facts import ModelCall, PromptPart
from cortad.program.flow.builtins import store
from cortad.program.flow.documents import rendered
from cortad.program.flow.interpreter import Interpreter
from cortad.program.flow.text import alternatives, is_prose
from cortad.program.flow.values import (
    Class,
    Closure,
    Constant,
    Hole,
    Instance,
    Items,
    Opaque,
    Options,
    Table,
    Text,
    Value,
    default_text,
    options_of,
)
from cortad.program.libraries import library_of
from cortad.program.models.keys import Use, kind_of_key, role_named, role_of
from cortad.program.models.tools import Toolbox, descriptions_in
from cortad.program.web.inputs import Input

PROMPT_HELPER = re.compile(r"(?i)^[|+]?$|prompt|message|template|agent|llm|instruct|chain|\.(render|format|compile)$")
IDENTIFIER = re.compile(r"[!-~]*")
ROLE_LINE = re.compile(r"(?im)^\s*(?:#\s*)?(system|user|assistant)\s*:\s*$|\{\{\s*role ['\"](\w+)")
ADDRESSES_A_MODEL = re.compile(r"(?i)\byou(?: are|'re| must| should)\b|\byour (task|job|role)\b")

# Past so many values, those that came through unrelated libraries are data, and not worth searching for a prompt.
MAX_DOUBTFUL_VALUES = 1_500


class Contents:
    def __init__(self, interpreter: Interpreter, toolbox: Toolbox, call: ModelCall) -> None:
        self._interpreter, self._toolbox, self._call = interpreter, toolbox, call
        self._seen: dict[tuple[int, Use, bool], Value] = {}
        self._state = Table({})
        """What a graph's nodes or a chain's steps hand to one another."""
        self._lists: list[tuple[Items, int, Use, bool]] = []
        self._inputs: dict[str, Value] = {}

    def gather(self) -> None:
        call = self._call.call
        for given in (option for argument in call.arguments[:1] for option in options_of(argument)):
            self._hand_on(given)
        self._inputs = call.options() | getattr(call.options().get("inputs"), "entries", {})
        if call.parent:
            self._visit(call.parent, "user")
        for argument in call.arguments:
            self._visit(argument, "user")
        self._visit_entries(call.keywords, "user")
        self._call.parts = list(dict.fromkeys(self._call.parts))

    def gather_later_messages(self) -> None:
        for items, length, use, doubtful in list(self._lists):
            messages = [each for each in items.items[length:] if isinstance(each, Table | Opaque)]
            self._visit(Items(list(messages)), use, doubtful)

    def _visit(self, value: Value, use: Use, doubtful: bool = False) -> None:
        """A value is doubtful once it has passed through a library that may do anything with it."""
        if use == "nothing" or isinstance(value, Constant | Input) or (id(value), use, doubtful) in self._seen:
            return
        self._seen[id(value), use, doubtful] = value
        try:
            self._take(value, use, doubtful)
        except RecursionError:
            # A value that was made in thousands of steps must not cost the call the rest of what it is given.
            return

    def _take(self, value: Value, use: Use, doubtful: bool) -> None:
        if use == "tools":
            tools = self._toolbox.tools_in(value)
            self._call.tools += [tool for tool in tools if tool not in self._call.tools]
            return
        if use == "schema" or (isinstance(value, Class) and not doubtful and _is_schema(value)):
            self._call.parts += [PromptPart(text, "schema") for text in descriptions_in(self._interpreter, value)]
            return
        match value:
            case Text():
                self._text(value, use, doubtful)
            case Options():
                self._options(value, use, doubtful)
            case Items(items=[role, *rest]) if rest and isinstance(role, Text) and (named := role_named(role)):
                self._visit(Items(rest), named, doubtful)
            case Items():
                self._lists.append((value, len(value.items), use, doubtful))
                for item in list(value.items):
                    self._visit(item, use, doubtful)
            case Table():
                self._visit_entries(value.entries, use, doubtful)
                self._visit(Items([*value.others, *value.merged]), use, doubtful)
            case Instance() if value.cls.library_bases or "content" in value.attributes:
                self._visit_entries(value.attributes, use, doubtful)
            case Closure() if not doubtful:
                self._function(value, use)
            case Opaque() if not value.is_model_output:
                self._opaque(value, use, doubtful)

    def _options(self, value: Options, use: Use, doubtful: bool) -> None:
        texts = [each for each in value.options if isinstance(each, Text)]
        merged = len(texts) > 1 and len({each.pieces[0] for each in texts if each.pieces}) == 1
        for option in [alternatives(texts), *(o for o in value.options if o not in texts)] if merged else value.options:
            self._visit(option, use, doubtful)

    def _visit_entries(self, entries: Mapping[str, Value], use: Use, doubtful: bool = False) -> None:
        role = role_of(entries) if entries else None
        for key, value in list(entries.items()):
            named = kind_of_key(key)
            if doubtful and named in ("schema", "tools"):
                continue
            self._visit(value, named or role or use, doubtful and "system" not in (role, named))

    def _text(self, text: Text, use: Use, doubtful: bool) -> None:
        if not is_prose(text) and default_text(text).endswith((".prompty", ".prompt")):
            self._visit(self._interpreter.documents.read(text, self._call.site.file), "system")
        elif ADDRESSES_A_MODEL.search(str(text)) or (
            use in ("system", "user") and not doubtful and not IDENTIFIER.fullmatch(str(text))
        ):
            text = self._filled(text)
            self._call.parts += _by_role(text, use)
        for value in (option for filling in text.parts() for option in options_of(filling)):
            if isinstance(value, Items) or (isinstance(value, Opaque) and _is_helper(value)):
                self._visit(value, use, doubtful)

    def _filled(self, template: Text) -> Text:
        """A template that a library fills gets the call's inputs, which tells where the user's words go."""
        inputs = {name: value for name, value in self._inputs.items() if isinstance(value, Opaque)}
        filled = rendered(template, Opaque(keywords=dict(inputs))) if inputs else template
        return filled if isinstance(filled, Text) else template

    def _function(self, closure: Closure, use: Use) -> None:
        if use == "guardrail":
            self._toolbox.run_nested(closure)
            return
        parameters = self._interpreter.own_parameters(closure)
        given: Value = self._state if use == "user" else Opaque(parent=self._call.call if use == "callback" else None)
        result = self._interpreter.enter(closure, [given][: len(parameters)], {}, self._call.site)
        if use == "callback":
            return
        for option in options_of(result):
            self._hand_on(option)
        # A graph's node returns state, of which only some is for a model; its own model calls say which.
        self._visit(result, use, doubtful=self._call.library == "langgraph" and use == "user")

    def _hand_on(self, update: Value) -> None:
        if isinstance(update, Opaque) and update.step == "Command":
            update = update.options().get("update", update)
        if isinstance(update, Opaque):
            self._state.merged.append(update)
        entries = update.attributes if isinstance(update, Instance) else getattr(update, "entries", {})
        for key, value in list(entries.items()):
            store(self._state, key, value)

    def _opaque(self, value: Opaque, use: Use, doubtful: bool) -> None:
        is_known = bool(value.module and library_of(value.name))
        named = kind_of_key(value.step) if value.site else None
        if named == "nothing" and (is_known or value.step not in ("format", "type")):
            return
        if is_known and value.site:
            self._call.makers.append(value)
        trusted = is_known or (not doubtful and _is_helper(value))
        if not trusted and (doubtful or use == "assistant") and len(self._seen) > MAX_DOUBTFUL_VALUES:
            return
        if value.parent:
            self._visit(value.parent, use, doubtful and not is_known)
        inner = named if named and trusted and value.step != "format" else use
        if (is_known and value.step.endswith("Agent")) or value.step.endswith("_agent"):
            inner = "system"
        if value.step.startswith("from_file") or value.step in ("load_prompt", "from_template_file"):
            self._visit(self._interpreter.documents.loaded(Items(value.given), self._call.site.file), inner)
        arguments = [each for each in value.arguments if not self._is_tool_list(each)]
        if arguments:
            self._visit(Items(arguments), inner, not trusted)
        self._visit_entries(value.keywords, inner, not trusted)
        self._visit_entries(value.stored, use, not trusted)
        for held in list(value.held):
            self._visit(held, use, doubtful)

    def _is_tool_list(self, value: Value) -> bool:
        """Takes in the tools of `create_agent(model, tools)`, which no name marks."""
        items = value.items if isinstance(value, Items) else []
        is_tools = any(
            (isinstance(item, Closure) and item.decorators)
            or (isinstance(item, Opaque) and "tool" in item.name.lower())
            for item in items
        )
        if is_tools:
            self._visit(value, "tools")
        return is_tools


def _is_helper(value: Value) -> bool:
    return not isinstance(value, Opaque) or bool(PROMPT_HELPER.search(".".join(value.name.split(".")[-2:])))


def _is_schema(cls: Class) -> bool:
    return any(base.step == "Signature" for base in cls.library_bases)


def _by_role(text: Text, use: Use) -> list[PromptPart]:
    """A prompt file may hold several messages, each under a line that names its role."""
    if not text.pieces or not text.pieces[0].path.endswith((".prompty", ".prompt")):
        return [PromptPart(text, "user" if use == "user" else "system")]
    parts, start, role = [], 0, "system"
    for index, piece in enumerate(text.pieces):
        if not isinstance(piece, Hole) and (header := ROLE_LINE.match(piece.text)):
            parts.append((role, text.pieces[start:index]))
            start, role = index + 1, (header[1] or header[2]).lower()
    parts.append((role, text.pieces[start:]))
    return [
        PromptPart(Text(pieces), "user" if role == "user" else "system")
        for role, pieces in parts
        if pieces and role in ("system", "user")
    ]
