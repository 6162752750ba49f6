"""What the languages' own functions and methods do to texts, lists, tables and paths."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import islice

from cortad.program.flow.documents import TEMPLATE_SUFFIXES, Documents, rendered
from cortad.program.flow.text import concatenate, embedded, fill, substitute
from cortad.program.flow.values import (
    MAX_ITEMS,
    NOTHING,
    Closure,
    Hole,
    Instance,
    Items,
    Opaque,
    Piece,
    Site,
    Table,
    Text,
    Value,
    Words,
    default_text,
    elements_of,
    join,
    options_of,
    plain,
    text_of,
)
from cortad.program.syntax import source_of

Apply = Callable[[Value, list[Value]], Value]
"""Calls a function of the app."""

# A loop over more items than a list of tools or of a prompt's sections has is over data, and makes a single pass.
MAX_KNOWN_PASSES = 24
MAX_PASSES = 32
# Last names of functions whose result is, for our purpose, their first argument.
PASS_THROUGH = frozenset(
    {"dedent", "cleandoc", "indent", "stripIndent", "stripIndents", "outdent", "str", "String", "Template", "_"}
    | {"gettext", "gettext_lazy", "from_string", "deepcopy", "copy", "structuredClone", "freeze", "list", "tuple"}
    | {"sorted", "reversed", "deque", "Context", "cache", "mark_safe", "fileURLToPath", "abspath", "realpath"}
    | {"promisify", "sync_to_async", "async_to_sync", "Promise.resolve", "Promise.all", "Array.from", "json.dumps"}
    | {"JSON.stringify", "Handlebars.compile", "handlebars.compile", "asyncio.run", "asyncio.wait_for", "Set", "set"}
)
PATH_BUILDERS = re.compile(r"(^|\.)(path\.(join|resolve)|Path|PurePath|joinpath|resources\.files)$")
FILE_READERS = frozenset(
    {"open", "readFileSync", "readFile", "readTextFile", "readTextFileSync", "Bun.file", "get_template", "read_text"}
    | {"OmegaConf.load", "toml.load"}
)
FILE_WRITERS = frozenset(
    {"write_text", "write_bytes", "writeFile", "writeFileSync", "appendFile", "appendFileSync", "writeTextFile"}
    | {"createWriteStream", "writeJson", "writeJsonSync"}
)
FILE_RENDERERS = frozenset({"render_to_string", "render_template", "renderFile"})
DATA_PARSERS = re.compile(r"(json5?|ya?ml|toml\w*|tomli)\.(safe_load|full_load|loads?|parse|safeLoad)$", re.I)
RUNS_ARGUMENT = frozenset({"to_thread", "run_in_threadpool", "run_in_executor", "submit", "add_task"})
SAME_TEXT = re.compile(
    r"[lr]?strip|trim\w*|lower|upper|to\w+Case|toString|encode|decode|read|text|resolve|absolute|expanduser"
    r"|slice|substring|normalize|as_posix|remove(pre|suf)fix"
)
FILLS_TEXT = frozenset({"format", "format_map", "render", "render_async", "substitute", "safe_substitute"})
SAME_LIST = frozenset({"slice", "filter", "copy", "reverse", "sort", "flat", "toReversed", "toSorted", "values"})
ADDS_TO_LIST = frozenset({"append", "appendleft", "push", "unshift", "insert", "splice", "add"})
CALLS_A_FUNCTION = frozenset({"call", "delay", "invoke", "ainvoke", "stream", "astream"})
ROLE_TEST = re.compile(r"""=>\s*\w+\.role ([=!])==? ['"](\w+)['"]$""")
SAME_OBJECT = frozenset({"copy", "dict", "model_dump", "model_copy", "to_dict", "_asdict"})


class Builtins:
    def __init__(self, documents: Documents, apply: Apply) -> None:
        self._documents = documents
        self._apply = apply

    def function(self, call: Opaque, site: Site) -> Value | None:
        """The result of a library function that is known, or None."""
        arguments, step = call.arguments, call.step
        names = {step, ".".join(call.name.split(".")[-2:])}
        first = arguments[0] if arguments else None
        if step in ("dict", "SimpleNamespace", "Map") or "Object.assign" in names:
            table = first if isinstance(first, Table) and step == "assign" else Table({})
            for argument in (*arguments, Table(call.keywords)):
                merge(table, argument)
            return table
        if first is None:
            return None
        if step in ("getenv", "config", "env") or "environ.get" in names:
            return join([call, call.keywords.get("default"), *arguments[1:2]])
        if PATH_BUILDERS.search(call.name):
            return path_of([Opaque(), *arguments] if step == "joinpath" else arguments)
        if step == "URL" and len(arguments) == 2:
            return path_of([arguments[1], first])
        if step in FILE_WRITERS or (step == "open" and _opens_to_write(call, 1)):
            self._documents.note_written(first, site.file)
            return None
        if names & FILE_READERS:
            text = self._documents.read(arguments[-1] if step == "read_text" else first, site.file)
            return self._documents.data(text) if step == "load" else text
        if step in FILE_RENDERERS and default_text(first).endswith((".txt", ".md", *TEMPLATE_SUFFIXES)):
            return rendered(self._documents.read(first, site.file), call)
        if DATA_PARSERS.search(call.name):
            return self._documents.data(first) or (first if step == "loads" or "JSON" in call.name else None)
        if step in ("render", "renderString", "render_template_string") and isinstance(first, Text):
            return rendered(first, call)
        if names & PASS_THROUGH:
            return first
        return self._higher_order(call, first)

    def _higher_order(self, call: Opaque, first: Value) -> Value | None:
        match call.step, call.arguments:
            case "wraps", [Closure()] if isinstance(call.parent, Opaque) and call.parent.site:
                return first
            case "cast", [_, value]:
                return value
            case "enumerate", _:
                return Items([Items([Opaque(), item]) for item in elements_of(first)])
            case "choice" | "next", _ if isinstance(first, Items):
                return join(first.items)
            case "values" | "entries", [Table() as table]:
                return self._table_method(table, call)
            case "sub", [_, _, Text() as text, *_]:
                return text
            case "partial", [Closure() | Opaque(), *_]:
                return replace(first, preset=call) if isinstance(first, Closure) else first
            case "defaultdict", [Closure()]:
                return Table({}, [self._apply(first, [])])
            case step, arguments if step in RUNS_ARGUMENT:
                for index, argument in enumerate(arguments):
                    if isinstance(argument, Closure | Opaque) and (index or step != "run_in_executor"):
                        return self._apply(argument, [*arguments[index + 1 :], Keywords(call.keywords)])
        return None

    def method(self, receiver: Value, call: Opaque, site: Site) -> Value | None:
        """The result of a method that is known, or None."""
        if call.step == "then" and call.arguments:
            return self._apply(call.arguments[0], [receiver])
        if call.step in ("catch", "finally"):
            return receiver
        match receiver:
            case Text():
                return self._text_method(receiver, call, site)
            case Items():
                return self._list_method(receiver, call, site)
            case Table():
                return self._table_method(receiver, call)
            case Closure() if call.step == "bind":
                return receiver
            case Closure() if call.step in CALLS_A_FUNCTION:
                return self._apply(receiver, [*call.arguments[call.step == "call" :], Keywords(call.keywords)])
            case Instance() if call.step in SAME_OBJECT:
                return Table(dict(receiver.attributes))
        return None

    def _text_method(self, text: Text, call: Opaque, site: Site) -> Value | None:
        match call.step, call.arguments:
            case step, _ if SAME_TEXT.fullmatch(step):
                return text
            case step, arguments if step in FILLS_TEXT:
                return fill(text, call.options(), arguments)
            case "join", [items]:
                return _joined(elements_of(items), text, site)
            case "concat", arguments:
                return _joined([text, *arguments], plain(""), site)
            case "replace" | "replaceAll", [old, new, *_]:
                known = text_of(old)
                return (
                    substitute(text, re.compile(re.escape(known)), lambda _: new) if known and known.strip() else text
                )
            case "split" | "splitlines" | "readlines", _:
                return Items([text])
            case step, _ if step in FILE_WRITERS or (step == "open" and _opens_to_write(call, 0)):
                self._documents.note_written(text, site.file)
            case "read_text" | "read_bytes" | "open", _:
                return self._documents.read(text, site.file)
            case "json", _:
                return self._documents.data(text)
            case "joinpath" | "with_name" | "glob" | "rglob", arguments:
                return path_of([text, *arguments])
            case "with_suffix", [suffix]:
                return _joined([text, suffix], plain(""), site)
        return None

    def _list_method(self, items: Items, call: Opaque, site: Site) -> Value | None:
        match call.step, call.arguments:
            case step, arguments if step in ADDS_TO_LIST or step == "extend":
                added = elements_of(join(arguments)) if step == "extend" else arguments
                added = added[{"insert": 1, "splice": 2}.get(step, 0) :]
                at = 0 if step in ("unshift", "insert", "appendleft") else len(items.items)
                fresh = (item for item in added if item not in items.items)
                items.items[at:at] = list(islice(fresh, MAX_ITEMS - len(items.items)))
                return NOTHING
            case "concat", arguments:
                return Items([*items.items, *elements_of(join(arguments))])
            case "join", arguments:
                return _joined(items.items, arguments[0] if arguments else plain(","), site)
            case "map" | "flatMap" | "forEach", [function, *_]:
                return Items([self._apply(function, [item]) for item in turns(items)])
            case "find" | "findLast" | "filter", [Closure() as test] if found := _with_role(items, test):
                return Items(found) if call.step == "filter" else join(found)
            case "find" | "findLast" | "at" | "pop" | "shift", _:
                return join(items.items)
            case step, _ if step in SAME_LIST:
                return items
        return None

    def _table_method(self, table: Table, call: Opaque) -> Value | None:
        match call.step, call.arguments:
            case step, _ if step in SAME_OBJECT:
                return table
            case "get" | "pop", [key, *default]:
                return join([entry(table, text_of(key)), *default])
            case "set" | "setdefault", [key, value]:
                store(table, text_of(key), value)
                return entry(table, text_of(key))
            case "update", arguments:
                for argument in (*arguments, Table(call.keywords)):
                    merge(table, argument)
                return NOTHING
            case "values", _:
                return Items([*table.entries.values(), *table.others])
            case "items" | "entries", _:
                return Items([Items([plain(key), value]) for key, value in table.entries.items()])
        return None


class Keywords(Table):
    """The last of a list of arguments, when it holds those given by name."""


def _opens_to_write(call: Opaque, position: int) -> bool:
    mode = call.keywords.get("mode") or next(iter(call.arguments[position:]), None)
    return bool(re.fullmatch(r"[rbt]*[wax+][bt+]*", default_text(mode)))


def _with_role(messages: Items, test: Closure) -> list[Value]:
    """The messages that pass `m => m.role === "system"`, or its opposite. Empty for any other test."""
    found = ROLE_TEST.search(source_of(test.function.node))
    if not found:
        return []
    roles = (text_of(getattr(each, "entries", {}).get("role")) for each in messages.items)
    return [
        each
        for each, role in zip(messages.items, roles, strict=True)
        if not role or (role == found[2]) == (found[1] == "=")
    ]


def turns(value: Value) -> list[Value]:
    """What a loop's variable is in each pass that is worth making."""
    elements = elements_of(value)
    known: list[Value] = [each for each in elements if not isinstance(each, Opaque)]
    if 0 < len(known) <= MAX_KNOWN_PASSES and len(elements) <= MAX_PASSES:
        return elements
    return [join(elements) if elements else Opaque()]


def entry(table: Table, key: str | None) -> Value:
    if key in table.entries:
        return table.entries[key]
    candidates = [*table.others, *(table.entries.values() if key is None else ())]
    candidates += [each.child(key or "") for each in table.merged if isinstance(each, Opaque)]
    return join(candidates) if candidates else Opaque(key or "")


def store(table: Table, key: str | None, value: Value) -> None:
    if key is not None:
        table.entries[key] = join([table.entries.get(key), value])
    elif len(table.others) < MAX_ITEMS:
        table.others.append(value)


def merge(table: Table, source: Value) -> None:
    for option in options_of(source):
        if isinstance(option, Table) and option is not table:
            for key, value in option.entries.items():
                store(table, key, value)
            table.others = list(dict.fromkeys(table.others + option.others))[:MAX_ITEMS]
            table.merged = list(dict.fromkeys(table.merged + option.merged))[:MAX_ITEMS]
        elif isinstance(option, Instance):
            merge(table, Table(option.attributes))
        elif isinstance(option, Items):
            for pair in option.items:
                if isinstance(pair, Items) and len(pair.items) == 2:
                    store(table, text_of(pair.items[0]), pair.items[1])
                elif isinstance(pair, Table):
                    merge(table, pair)
        elif isinstance(option, Opaque):
            table.merged.append(option)


def path_of(parts: list[Value]) -> Text:
    return _separated((part.pieces if isinstance(part, Text) else (Hole("path", part),) for part in parts), "/")


def _joined(items: list[Value], separator: Value, site: Site) -> Text:
    texts = (item.pieces if isinstance(item, Text) else embedded(item, "value", site.path, site.line) for item in items)
    return _separated(texts, default_text(separator))


def _separated(texts: Iterable[tuple[Piece, ...]], separator: str) -> Text:
    return concatenate(islice((piece for pieces in texts for piece in (Words(separator), *pieces)), 1, None))
