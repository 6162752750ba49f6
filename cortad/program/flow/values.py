"""What an expression can stand for."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from tree_sitter import Node

from cortad.program.sources import SourceFile
from cortad.program.syntax import line_of, tree

# Enough for a table of prompts by language or persona, while keeping each step's cost bounded.
MAX_OPTIONS = 64
MAX_UNKNOWN_OPTIONS = 4
# More than any list of messages or tools has, or any chain of calls. What is longer is data, or keeps doubling.
MAX_ITEMS = 400


class Site(NamedTuple):
    file: SourceFile
    node: Node

    @property
    def path(self) -> str:
        return self.file.path

    @property
    def line(self) -> int:
        return line_of(self.node)


class Value:
    def parts(self) -> Sequence[Value]:
        """The values that this one holds or was made from."""
        return ()


@dataclass(frozen=True)
class Constant(Value):
    value: float | bool | None


NOTHING = Constant(None)


class Words(NamedTuple):
    """Literal text that stands on one line of a file."""

    text: str
    path: str = ""
    line: int = 0


class Hole(NamedTuple):
    """A place in a text that is filled only when the app runs."""

    name: str
    value: Value
    path: str = ""
    line: int = 0


Piece = Words | Hole


@dataclass(frozen=True)
class Text(Value):
    pieces: tuple[Piece, ...]

    def parts(self) -> Sequence[Value]:
        return [piece.value for piece in self.pieces if isinstance(piece, Hole)]

    def __str__(self) -> str:
        return self._written

    def __hash__(self) -> int:
        return hash(self._written)

    @cached_property
    def _written(self) -> str:
        return "".join(piece.text if isinstance(piece, Words) else f"{{{piece.name}}}" for piece in self.pieces)


@dataclass(eq=False)
class Items(Value):
    items: list[Value]

    def __post_init__(self) -> None:
        self.items = self.items[:MAX_ITEMS]

    def parts(self) -> Sequence[Value]:
        return self.items


@dataclass(eq=False)
class Table(Value):
    """A dict or a plain object."""

    entries: dict[str, Value]
    others: list[Value] = field(default_factory=list)
    """Values whose keys are not known."""
    merged: list[Value] = field(default_factory=list)
    """Tables that were spread into it, but whose entries are not known."""

    def parts(self) -> Sequence[Value]:
        return (*self.entries.values(), *self.others, *self.merged)


@dataclass(eq=False)
class Options(Value):
    """One of several values, depending on the path taken."""

    options: tuple[Value, ...]

    def parts(self) -> Sequence[Value]:
        return self.options


@dataclass(eq=False)
class Scope(Value):
    """The variables of a function's run or of a module. A module's scope is also the module's value."""

    file: SourceFile
    parent: Scope | None = None
    names: dict[str, Value | Callable[[], Value]] = field(default_factory=dict)
    """An import is a function, so that its module runs only if the name is used."""
    starred: list[str] = field(default_factory=list)
    outer: set[str] = field(default_factory=set)
    results: list[Value] = field(default_factory=list)
    yielded: list[Value] = field(default_factory=list)
    arguments: set[str] = field(default_factory=set)
    branch_depth: int = 0
    loop_depth: int = 0
    hurries_after: float = 0
    """The count of steps past which the loops that are running make one last pass."""

    def holder(self, name: str) -> Scope | None:
        scope: Scope | None = self
        while scope and name not in scope.names:
            scope = scope.parent
        return scope


@dataclass(eq=False)
class Closure(Value):
    function: tree.Function
    scope: Scope
    decorators: list[Opaque] = field(default_factory=list)
    owner: Class | None = None
    receiver: Value | None = None
    preset: Opaque | None = None
    """The call to `partial` that gave it some of its arguments."""

    @cached_property
    def site(self) -> Site:
        return Site(self.scope.file, self.function.node)

    def decorator(self, *steps: str) -> Opaque | None:
        return next((each for each in self.decorators if each.step in steps), None)


class Frame(NamedTuple):
    closure: Closure
    called_at: Site | None


@dataclass(eq=False)
class Class(Value):
    definition: tree.Class
    scope: Scope
    bases: list[Value]
    members: dict[str, Value] = field(default_factory=dict)
    annotations: dict[str, tree.Expr] = field(default_factory=dict)
    decorators: list[Opaque] = field(default_factory=list)
    subclasses: list[Class] = field(default_factory=list)
    lineage: list[Class] = field(init=False)
    """Itself, then each of the app's classes that it inherits from."""
    library_bases: list[Opaque] = field(init=False)

    def __post_init__(self) -> None:
        ancestors = (cls for base in self.bases if isinstance(base, Class) for cls in base.lineage)
        # A base that several share comes after all of them, as in Python's own order.
        self.lineage = [self, *reversed(dict.fromkeys(reversed(list(ancestors))))][:MAX_OPTIONS]
        self.library_bases = [base for cls in self.lineage for base in cls.bases if isinstance(base, Opaque)]

    @property
    def site(self) -> Site:
        return Site(self.scope.file, self.definition.node)

    def member(self, name: str) -> Value | None:
        for cls in self.lineage:
            if name in cls.members:
                return cls.members[name]
        return None


@dataclass(eq=False)
class Instance(Value):
    cls: Class
    attributes: dict[str, Value] = field(default_factory=dict)

    def parts(self) -> Sequence[Value]:
        return list(self.attributes.values())


@dataclass(eq=False)
class Opaque(Value):
    """A value from outside the app's code. It remembers how it was made: `OpenAI(timeout=9).chat` knows the 9."""

    name: str = ""
    """The dotted names that led to it, such as `openai.OpenAI.chat`."""
    module: str = ""
    """The library that it comes from, when that is known."""
    parent: Value | None = None
    arguments: list[Value] = field(default_factory=list)
    keywords: dict[str, Value] = field(default_factory=dict)
    site: Site | None = None
    """Where it was called, if it is the result of a call."""
    stored: dict[str, Value] = field(default_factory=dict)
    """What the app assigned to its attributes or items."""
    held: list[Value] = field(default_factory=list)
    """Calls that were made on it for their effect, such as `graph.add_node(...)`."""
    is_model_output: bool = False
    stack: tuple[Frame, ...] = ()
    """The app's functions that it was called in, outermost first."""
    is_set_up: bool = False
    """Whether it is something that a model library made: a client, a prompt, an agent, a graph."""
    step: str = field(init=False)
    """The last of its dotted names."""

    def __post_init__(self) -> None:
        self.step = self.name.rpartition(".")[2]

    @property
    def receiver(self) -> Value | None:
        """What a method was called on."""
        return self.parent.parent if isinstance(self.parent, Opaque) else None

    @property
    def given(self) -> list[Value]:
        return [*self.arguments, *self.keywords.values()]

    def parts(self) -> Sequence[Value]:
        own = (*self.arguments, *self.keywords.values(), *self.stored.values(), *self.held)
        return (self.parent, *own) if self.parent else own

    def child(self, name: str) -> Value:
        """Its attribute, or with no name one of its items."""
        return self.stored.get(name) or (self.method(name) if name else Opaque(self.name, self.module, self))

    def method(self, name: str) -> Opaque:
        return Opaque(f"{self.name[-160:]}.{name}", self.module, self)

    def answer(self, method: str, arguments: list[Value]) -> Value | None:
        """What a method returns, for a subclass that knows."""
        return None

    def chain(self) -> Iterator[Opaque]:
        """Itself, then each value that it was taken from."""
        link: Value | None = self
        for _ in range(MAX_ITEMS):
            if not isinstance(link, Opaque):
                return
            yield link
            link = link.parent

    def options(self) -> dict[str, Value]:
        """A call's keyword arguments, and the entries of the options objects that stand for them in JavaScript."""
        found: dict[str, Value] = {}
        for table in (option for argument in self.arguments for option in options_of(argument)):
            if isinstance(table, Table):
                found = table.entries | found
        return found | self.keywords


LEAVES = (Opaque, Instance, Text)


def options_of(value: Value | None) -> tuple[Value, ...]:
    return value.options if isinstance(value, Options) else (value,) if value else ()


def join(values: Iterable[Value | None]) -> Value:
    """The value that may be any of these."""
    given = [value for value in values if value is not None and value is not NOTHING]
    if len(given) <= 1:
        return given[0] if given else NOTHING
    options = list(dict.fromkeys(chain.from_iterable(map(options_of, given))))
    if len(options) <= MAX_UNKNOWN_OPTIONS:
        return Options(tuple(options)) if options[1:] else options[0]
    unknown = [each for each in options if type(each) is Opaque and not each.is_model_output and not each.is_set_up]
    if len(unknown) > MAX_UNKNOWN_OPTIONS:
        surplus = set(sorted(unknown, key=lambda each: not each.module)[MAX_UNKNOWN_OPTIONS:])
        options = [option for option in options if option not in surplus]
    return Options(tuple(options[:MAX_OPTIONS]))


def elements_of(value: Value | None) -> list[Value]:
    """What a loop over the value can meet."""
    found: list[Value] = []
    for option in options_of(value):
        if isinstance(option, Items):
            found.extend(option.items)
        elif isinstance(option, Table):
            found.extend([*map(plain, option.entries), *option.merged] or [Opaque(parent=option)])
        else:
            found.append(option.child("") if isinstance(option, Opaque) else option)
    return found


def plain(text: str) -> Text:
    return Text((Words(text),))


def text_of(value: Value | None) -> str | None:
    """The value's text if it is fully known."""
    known = isinstance(value, Text) and all(isinstance(piece, Words) for piece in value.pieces)
    return str(value) if known else None


def default_text(value: Value | None) -> str:
    """The text that a setting has when nothing outside the source overrides it."""
    if (known := text_of(value)) is not None:
        return known
    return "".join(islice(_default_words(value), MAX_ITEMS))


def _default_words(value: Value | None) -> Iterator[str]:
    pending: list[Piece] = [Hole("", value)] if value else []
    while pending:
        piece = pending.pop()
        if isinstance(piece, Hole):
            texts = [option for option in options_of(piece.value) if isinstance(option, Text)]
            pending.extend(reversed(texts[0].pieces[:MAX_ITEMS]) if texts else ())
        yield piece.text if isinstance(piece, Words) else ""


def is_leaf(value: Value) -> bool:
    """Stops a walk at whatever is not a list, a table or a choice."""
    return isinstance(value, LEAVES)


def walk(*values: Value, stop: Callable[[Value], bool] = lambda _: False) -> Iterator[Value]:
    """The values and all that they were made from, but not what a model's output or a `stop` was made from."""
    pending, seen = list(reversed(values)), set()
    while pending:
        value = pending.pop()
        if value not in seen:
            seen.add(value)
            yield value
            if not stop(value) and not (isinstance(value, Opaque) and value.is_model_output):
                pending.extend(reversed(value.parts()))
