"""Library calls that hand the app its own objects back: reflection, containers, shared state and promises."""

from cortad.program.flow.interpreter import Interpreter
from cortad.program.flow.objects import SHARED_HOLDERS
from cortad.program.flow.values import (
    NOTHING,
    Class,
    Closure,
    Instance,
    Items,
    Opaque,
    Scope,
    Text,
    Value,
    default_text,
    join,
    options_of,
    plain,
    text_of,
)


class Runtime:
    def __init__(self, interpreter: Interpreter) -> None:
        self._interpreter = interpreter

    def __call__(self, call: Opaque) -> Value | None:
        interpreter = self._interpreter
        match call.step, call.arguments:
            case "decorate" | "set", [key, value] if _is_holder(call.receiver) and (name := text_of(key)):
                interpreter.shared[name] = value
            case "get" | "resolve" | "inject", [Class() as cls]:
                return interpreter.stand_in(cls)
            case "get", [key, *default] if _is_holder(call.receiver) and text_of(key) in interpreter.shared:
                return join([interpreter.shared[str(key)], *default])
            case "Promise", [Closure() as executor]:
                return self._resolved(executor, call)
            case "getmembers", [Instance() as instance, *_]:
                return self._marked_methods(instance)
            case "getattr", [owner, key, *default]:
                return join([self._any_member(owner, key), *default])
            case "import_string", [dotted] if call.site:
                paths = [default_text(each).rpartition(".") for each in options_of(dotted)]
                modules = [(interpreter.imported(path, call.site.file), last) for path, _, last in paths if path]
                return join(interpreter.member(module, last) for module, last in modules) if modules else None
            case "import_module", [dotted] if call.site and (module := text_of(dotted)):
                return interpreter.imported(module, call.site.file)
            case "__init__" | "constructor", _ if isinstance(call.receiver, Instance):
                call.receiver.attributes |= call.options()
                return NOTHING
        return None

    def _resolved(self, executor: Closure, promise: Opaque) -> Value:
        resolve, calls = Opaque("resolve"), self._interpreter.run.library_calls
        earlier = len(calls)
        self._interpreter.enter(executor, [resolve], {}, promise.site)
        return join(
            [value for call in calls[earlier:] if call.parent is resolve for value in call.arguments] or [promise]
        )

    def _marked_methods(self, instance: Instance) -> Value:
        """Whoever searches an object's members is after those that a decorator has marked as tools."""
        members = {name: member for cls in instance.cls.lineage for name, member in cls.members.items()}
        methods = {name: member for name, member in members.items() if isinstance(member, Closure)}
        marked = [
            name for name, each in methods.items() if any("tool" in mark.step.lower() for mark in each.decorators)
        ]
        return Items([Items([plain(name), self._interpreter.member(instance, name)]) for name in marked])

    def _any_member(self, owner: Value, key: Value) -> Value:
        names = [text_of(option) for option in options_of(key)]
        found = [self._interpreter.member(owner, name) for name in names if name]
        if None in names and isinstance(owner, Class | Scope):
            members = owner.members if isinstance(owner, Class) else owner.names
            found += [member for member in members.values() if isinstance(member, Text)]
        return join(found or [Opaque(parent=owner)])


def _is_holder(value: Value | None) -> bool:
    return isinstance(value, Opaque) and value.step.lower() in (*SHARED_HOLDERS, "express")
