"""Functions, classes and instances: calling them and reading their members."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from math import inf

from cortad.program.flow.builtins import entry
from cortad.program.flow.values import (
    NOTHING,
    Class,
    Closure,
    Constant,
    Frame,
    Instance,
    Items,
    Opaque,
    Options,
    Scope,
    Site,
    Table,
    Text,
    Value,
    is_leaf,
    join,
    options_of,
    walk,
)
from cortad.program.syntax import tree

# These keep the cost of one entry point bounded, and are several times what real apps need to reach their model.
MAX_CALL_DEPTH = 24
MAX_RUNS_OF_A_FUNCTION = 48
MAX_STEPS_IN_A_RUN = 120_000
# For a module, and for a function that no route reaches.
MAX_STEPS_IN_A_SHORT_RUN = 20_000
# Past its steps, an entry point only finishes the functions that it is in. No file that a person wrote needs so many.
MAX_STEPS_TO_FINISH = 200_000
# A function that gave nothing known so many times, such as a logger, is not run again for the same entry point.
MAX_FRUITLESS_RUNS = 3
# Nor is one that has taken so many steps in all without calling a model, giving a prompt or taking a function.
MAX_BARREN_STEPS = 1_500
# Longer than a log line.
MIN_PROMPT_CHARACTERS = 120
# A prompt is an argument, or is in the first few messages of one.
MAX_VALUES_TO_A_PROMPT = 50
MAX_SUBCLASSES = 16
CONSTRUCTORS = ("__init__", "constructor")
SHARED_HOLDERS = frozenset(
    {"state", "config", "locals", "extensions", "g", "ctx", "app", "current_app", "fastify", "server", "globalThis"}
    | {"global", "session", "session_state"}
)
FIELD_DECLARATIONS = ("Field", "field")


class TooMuchCode(Exception):
    """An entry point has used even its steps to finish."""


@dataclass(eq=False)
class Run:
    """The state of following one entry point: a module, a route's handler or a function that nothing calls."""

    last_step: float = inf
    """The count of evaluated expressions past which it enters no more functions."""
    fruitless: Counter[tuple[tree.Function, Value | None]] = field(default_factory=Counter)
    barren_steps: Counter[tree.Function] = field(default_factory=Counter)
    stack: list[Frame] = field(default_factory=list)
    entered: list[Closure] = field(default_factory=list)
    counts: Counter[tree.Function] = field(default_factory=Counter)
    results: dict[tree.Function, Value] = field(default_factory=dict)
    library_calls: list[Opaque] = field(default_factory=list)
    prompts: set[tuple[tree.Function, str]] = field(default_factory=set)
    """Those for whose sake a worn function was run again."""

    def takes_new_prompt(self, function: tree.Function, arguments: list[Value]) -> bool:
        known = len(self.prompts)
        self.prompts.update((function, prompt) for prompt in _prompts_in(arguments))
        return len(self.prompts) > known


class Objects(ABC):
    def __init__(self) -> None:
        self.run = Run()
        self.steps = 0
        self.model_calls = 0
        self.ever_run: set[tree.Function] = set()
        self.provided: dict[str, Value] = {}
        """What stands for a library's global, such as `flask.request`, by its dotted name."""
        self.shared: dict[str, Value] = {}
        """What the app keeps on its framework's objects, as in `app.state.agent`."""
        self._stand_ins: dict[Class, Value] = {}

    @abstractmethod
    def evaluate(self, expr: tree.Expr, scope: Scope) -> Value: ...

    @abstractmethod
    def bind(self, target: tree.Expr, value: Value, scope: Scope, mode: str = "new") -> None: ...

    @abstractmethod
    def exported(self, module: Scope, name: str) -> Value | None: ...

    def optional(self, expr: tree.Expr | None, scope: Scope) -> Value | None:
        return self.evaluate(expr, scope) if expr else None

    def enter(
        self, closure: Closure, arguments: list[Value], keywords: dict[str, Value], site: Site | None = None
    ) -> Value:
        """Runs a function of the app, and gives what it may return."""
        run, function = self.run, closure.function
        if closure.preset:
            arguments, keywords = [*closure.preset.arguments[1:], *arguments], closure.preset.keywords | keywords
        is_worn = (
            run.counts[function] >= MAX_RUNS_OF_A_FUNCTION
            or run.fruitless[function, closure.receiver] >= MAX_FRUITLESS_RUNS
            or run.barren_steps[function] >= MAX_BARREN_STEPS
        )
        if (
            len(run.stack) >= MAX_CALL_DEPTH
            or self.steps > run.last_step
            or (is_worn and not run.takes_new_prompt(function, [*arguments, *keywords.values()]))
            or any(f.closure.function is function and f.closure.receiver is closure.receiver for f in run.stack)
        ):
            return run.results.get(function) or Opaque(function.name, arguments=arguments, keywords=keywords)
        run.counts[function] += 1
        run.entered.append(closure)
        self.ever_run.add(function)
        scope, steps, model_calls = Scope(closure.scope.file, closure.scope), self.steps, self.model_calls
        run.stack.append(Frame(closure, site))
        try:
            self._bind_parameters(closure, list(arguments), dict(keywords), scope)
            self.evaluate(function.body, scope)
        finally:
            run.stack.pop()
        result = join(scope.results)
        if scope.yielded:
            # A context manager or a dependency hands over the one thing that it yields.
            result = join(scope.yielded) if closure.decorators else Items(scope.yielded)
        if run.stack and self.model_calls == model_calls:
            if not _prompts_in([result]) and not any(isinstance(each, Closure | Class) for each in arguments):
                run.barren_steps[function] += self.steps - steps
            if _takes_no_object(arguments, keywords) and all(map(_says_nothing, options_of(result))):
                run.fruitless[function, closure.receiver] += 1
        run.results[function] = result if result is not NOTHING else Opaque(function.name)
        return run.results[function]

    def own_parameters(self, closure: Closure) -> list[tree.Parameter]:
        """Those that a caller fills, which leaves out `self`."""
        takes_self = closure.receiver and closure.scope.file.is_python and not closure.decorator("staticmethod")
        return closure.function.parameters[1 if takes_self else 0 :]

    def _bind_parameters(
        self, closure: Closure, arguments: list[Value], keywords: dict[str, Value], scope: Scope
    ) -> None:
        parameters, receiver = self.own_parameters(closure), closure.receiver
        if receiver:
            has_self = len(parameters) < len(closure.function.parameters)
            scope.names[closure.function.parameters[0].name if has_self else "this"] = receiver
            if closure.owner:
                scope.names["super"] = _Super(closure.owner, receiver)
        unknown_keywords = keywords.pop("**", None)
        for parameter in parameters:
            name = parameter.name
            if parameter.gathers == "*":
                value, arguments = join([Items(arguments)]), []
            elif parameter.gathers == "**":
                value = Table(keywords, merged=list(options_of(unknown_keywords)))
            elif arguments or name in keywords:
                value = arguments.pop(0) if arguments else keywords.pop(name)
                scope.arguments.add(name)
                if parameter.default and is_unknown(value):
                    value = join([value, self.evaluate(parameter.default, scope)])
            else:
                default = self.optional(parameter.default, scope)
                value = join([default, unknown_keywords and self.member(unknown_keywords, name)])
            if value is NOTHING or is_unknown(value):
                value = self._typed(parameter, value, scope)
            self.bind(parameter.target, value, scope)
            if closure.function.name == "constructor" and isinstance(receiver, Instance):
                receiver.attributes.setdefault(name, value)

    def _typed(self, parameter: tree.Parameter, value: Value, scope: Scope) -> Value:
        if value is NOTHING and parameter.default:
            return value
        typed = self.stand_in(self.optional(parameter.annotation, scope))
        return join([typed, value]) if typed or value is not NOTHING else Opaque(parameter.name)

    def stand_in(self, kind: Value | None) -> Value | None:
        """An object of an annotated type, for a value that comes from a framework or a container."""
        found: list[Value] = []
        for option in options_of(kind):
            if isinstance(option, Class) and _has_behaviour(option):
                if option not in self._stand_ins:
                    self._stand_ins[option] = NOTHING
                    classes = dict.fromkeys(islice(_descendants(option), MAX_SUBCLASSES))
                    self._stand_ins[option] = join(self.construct(cls, [], {}) for cls in classes)
                found.append(self._stand_ins[option])
            elif isinstance(option, Opaque) and option.step in ("Optional", "Annotated", "Union"):
                found.extend(options_of(self.stand_in(join(option.arguments[:1]))))
            elif isinstance(option, Opaque) and option.module and not option.module.startswith("typing"):
                found.append(Opaque(option.name, option.module, option))
        return join(found) if found else None

    def construct(
        self, cls: Class, arguments: list[Value], keywords: dict[str, Value], site: Site | None = None
    ) -> Value:
        instance = Instance(cls)
        initializer = next(filter(None, map(cls.member, CONSTRUCTORS)), None)
        if isinstance(initializer, Closure):
            self.enter(replace(initializer, receiver=instance), arguments, keywords, site)
        else:
            fields = [name for ancestor in reversed(cls.lineage) for name in ancestor.annotations]
            instance.attributes = dict(zip(fields, arguments, strict=False)) | keywords
        if isinstance(finisher := cls.member("__post_init__"), Closure):
            self.enter(replace(finisher, receiver=instance), [], {}, site)
        return instance

    def member(self, owner: Value, name: str) -> Value:
        if not isinstance(owner, Options):
            return self._member(owner, name)
        return join([self._member(option, name) for option in owner.options])

    def _member(self, owner: Value, name: str) -> Value:
        found: Value | None = None
        match owner:
            case Opaque():
                kept = self.shared.get(name) if owner.step in SHARED_HOLDERS else None
                return kept or self.provided.get(f"{owner.name}.{name}") or owner.child(name)
            case Table():
                return self._bound(entry(owner, name), owner)
            case Scope():
                found = self.exported(owner, name)
            case Instance():
                found = self._instance_member(owner, name)
            case Class():
                found = self._bound(owner.member(name) or _inherited(owner, owner, name), owner)
            case _Super():
                ancestors = (base.member(name) for base in owner.cls.bases if isinstance(base, Class))
                inherited = next(filter(None, ancestors), None) or _inherited(owner.cls, owner.receiver, name)
                found = self._bound(inherited, owner.receiver)
            case Text() if name == "value":
                return owner
            case Closure() if name == "__doc__" and owner.function.doc:
                found = self.evaluate(owner.function.doc, owner.scope)
        return found or Opaque(name, parent=owner)

    def _instance_member(self, instance: Instance, name: str) -> Value:
        own = instance.attributes.get(name, NOTHING)
        declared = instance.cls.member(name)
        if isinstance(declared, Opaque) and declared.step in FIELD_DECLARATIONS:
            factory = declared.keywords.get("default_factory")
            made = self.enter(factory, [], {}) if isinstance(factory, Closure) else None
            declared = join([*declared.arguments[:1], declared.keywords.get("default"), made])
        if own is not NOTHING:
            return join([own, declared]) if is_unknown(own) else own
        if declared and declared is not NOTHING:
            return self._bound(declared, instance)
        for cls in instance.cls.lineage:
            if name in cls.annotations and (typed := self.stand_in(self.evaluate(cls.annotations[name], cls.scope))):
                return typed
        if "**" in instance.attributes:
            return self.member(instance.attributes["**"], name)
        return _inherited(instance.cls, instance, name)

    def _bound(self, member: Value, receiver: Value) -> Value:
        if not isinstance(member, Closure) or member.receiver:
            return member
        if member.scope.file.is_python and not member.owner:
            return member
        if member.scope.file.is_python and isinstance(receiver, Class) and not member.decorator("classmethod"):
            return member
        method = replace(member, receiver=receiver)
        return self.enter(method, [], {}) if member.function.is_getter else method


@dataclass(eq=False)
class _Super(Value):
    cls: Class
    receiver: Value


def is_super(value: Value) -> bool:
    return isinstance(value, _Super)


def closures_in(*values: Value) -> list[Closure]:
    """The functions among some arguments, and in their lists and tables."""
    found = walk(*[value for value in values if not is_leaf(value)], stop=is_leaf)
    return [value for value in found if isinstance(value, Closure)]


def _inherited(cls: Class, receiver: Value, name: str) -> Opaque:
    """A member that the app's class does not define, and so may have from a library's."""
    base = next(iter(cls.library_bases), Opaque())
    return Opaque(f"{base.name}.{name}", base.module, receiver)


def is_unknown(value: Value) -> bool:
    return type(value) is Opaque and not value.module


def _prompts_in(values: list[Value]) -> list[str]:
    near = islice(walk(*values, stop=is_leaf), MAX_VALUES_TO_A_PROMPT)
    return [str(each) for each in near if isinstance(each, Text) and len(str(each)) >= MIN_PROMPT_CHARACTERS]


def _says_nothing(result: Value) -> bool:
    return isinstance(result, Constant) or (type(result) is Opaque and not result.is_set_up)


def _takes_no_object(arguments: list[Value], keywords: dict[str, Value]) -> bool:
    """A function that is given one may be there to register it or to add to it."""
    return not any(isinstance(each, Closure | Class | Instance | Items) for each in (*arguments, *keywords.values()))


def _has_behaviour(cls: Class) -> bool:
    return any(each.members for each in (*cls.lineage, *cls.subclasses))


def _descendants(cls: Class) -> Iterator[Class]:
    yield cls
    for subclass in cls.subclasses:
        yield from _descendants(subclass)
