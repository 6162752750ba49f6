"""Runs modules, and decides what a call calls."""

import posixpath
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from cortad.program.flow.builtins import Builtins, Keywords, merge
from cortad.program.flow.documents import DOCUMENT_SUFFIXES, Documents, rendered
from cortad.program.flow.evaluator import Evaluator, hold
from cortad.program.flow.objects import (
    MAX_STEPS_IN_A_RUN,
    MAX_STEPS_IN_A_SHORT_RUN,
    Run,
    TooMuchCode,
    closures_in,
    is_super,
    is_unknown,
)
from cortad.program.flow.values import (
    NOTHING,
    Class,
    Closure,
    Instance,
    Opaque,
    Options,
    Scope,
    Site,
    Table,
    Text,
    Value,
    elements_of,
    join,
    options_of,
)
from cortad.program.imports import Imports, submodule
from cortad.program.sources import SourceFile, Sources
from cortad.program.syntax import lower, tree
from cortad.schema.read import Skipped

Observer = Callable[[Opaque], Value | None]
"""Sees each call to a library. It returns the call's result to take it over, and then no callback is run."""

# Methods of so many libraries' objects that the name says nothing of the class.
COMMON_METHODS = frozenset(
    {"get", "set", "post", "put", "patch", "delete", "create", "save", "update", "add", "append", "push", "close"}
    | {"json", "send", "write", "read", "find", "filter", "map", "format", "join", "start", "stop", "log", "list"}
    | {"execute", "query", "search", "parse", "load", "clear", "connect", "info", "error", "__init__", "constructor"}
)
MAX_CLASSES_BY_METHOD = 4
ONLY_LOOKS_AT_FUNCTIONS = frozenset(
    {"wraps", "register", "isinstance", "hasattr", "callable", "type", "len", "print", "log", "debug", "signature"}
)
ITERATORS = frozenset({"map", "flatMap", "forEach", "filter", "find", "findLast", "some", "every"})


class Interpreter(Evaluator):
    def __init__(self, sources: Sources, imports: Imports, focus: list[SourceFile]) -> None:
        """`focus` is the files that may lead to a model."""
        super().__init__()
        self.observers: list[Observer] = []
        self.documents = Documents(sources)
        self.modules: dict[str, Scope] = {}
        self.definitions: dict[tree.Expr, Closure | Class] = {}
        """The functions and classes of the files in focus, as first defined."""
        self.library_calls: dict[Site, Opaque] = {}
        """The first call that was seen at each place."""
        self._sources, self._imports, self._focus = sources, imports, set(focus)
        self._builtins = Builtins(self.documents, self.apply)
        self._classes_by_method: dict[str, list[Class]] = {}
        self._site: Site | None = None

    @contextmanager
    def fresh_run(self, steps: int = MAX_STEPS_IN_A_RUN) -> Iterator[Run]:
        """Starts an entry point. Code that cannot be followed ends that one alone, and the read names its file."""
        outer, self.run = self.run, Run(self.steps + steps)
        try:
            yield self.run
        except RecursionError:
            pass
        except Exception as error:
            path, line = (self._site.path, self._site.line) if self._site else (".", 0)
            cause = "it takes too many steps" if isinstance(error, TooMuchCode) else type(error).__name__
            reason = f"the code near line {line} could not be followed ({cause})"
            self._sources.skipped.append(Skipped(path=path, reason=reason))
        finally:
            # A module that is loaded on the way costs the outer run no more than the steps that it was given.
            outer.last_step += max(self.steps - self.run.last_step, 0)
            self.run = outer

    def module(self, path: str) -> Scope:
        if path not in self.modules:
            file = self._sources.code.get(path) or SourceFile(path, "")
            scope = self.modules[path] = Scope(file)
            if not file.is_python:
                exports = Table({})
                scope.names |= {"exports": exports, "module": Table({"exports": exports})}
            if file.text:
                with self.fresh_run(MAX_STEPS_IN_A_SHORT_RUN):
                    self.evaluate(lower(file.root, file.is_python), scope)
        return self.modules[path]

    def site_at(self, path: str, line: int) -> Site | None:
        """The code at a line. For a line of a data file, it is where that file is being used."""
        if not (file := self._sources.code.get(path)):
            return self._site
        column = len(file.lines[line - 1].encode().rstrip(b" ,;")) - 1
        return Site(file, file.root.descendant_for_point_range((line - 1, column), (line - 1, column)) or file.root)

    def imported(self, module: str, importer: SourceFile) -> Value:
        path = self._imports.resolve(module, importer)
        if path is None:
            name = module.removeprefix("node:").removeprefix("npm:")
            return Opaque(name.replace("fs/promises", "fs"), "" if module.startswith(".") else name)
        if path.endswith(DOCUMENT_SUFFIXES):
            text = self.documents.text(path)
            return self.documents.data(text) or text
        return self.module(path)

    def _import(self, expr: tree.Import, scope: Scope) -> Value:
        if expr.member == "*":
            scope.starred.append(expr.module)
            return NOTHING
        if (expr.module, expr.member) == ("django.conf", "settings") and (settings := self._django_settings()):
            return settings
        module = self.imported(expr.module, scope.file)
        if not isinstance(module, Scope):
            return module if expr.member in ("", "default") else self.member(module, expr.member)
        if not expr.member:
            return _commonjs_exports(module) or module
        found = self.exported(module, expr.member) if module is not scope else None
        if not found and scope.file.is_python:
            found = self.imported(submodule(expr.module, expr.member), scope.file)
        return found or Opaque(expr.member)

    def _django_settings(self) -> Value | None:
        files = (file for file in self._sources.code.values() if "settings" in file.path or "config" in file.path)
        path = next((file.path for file in files if "INSTALLED_APPS" in file.text), None)
        return self.module(path) if path else None

    def exported(self, module: Scope, name: str) -> Value | None:
        return self._exported(module, name, {module})

    def _exported(self, module: Scope, name: str, searched: set[Scope]) -> Value | None:
        if name in module.names:
            return self.variable(module, name)
        if exports := _commonjs_exports(module):
            return exports if name == "default" else self.member(exports, name)
        for other in (self.imported(each, module.file) for each in list(module.starred)):
            if isinstance(other, Scope) and other not in searched:
                searched.add(other)
                if found := self._exported(other, name, searched):
                    return found
        if posixpath.basename(module.file.path) == "__init__.py":
            inner = self.imported(f".{name}", module.file)
            return inner if isinstance(inner, Scope) else None
        return None

    def _define(self, definition: Closure | Class, decorators: list[tree.Expr], scope: Scope) -> None:
        expr = definition.function if isinstance(definition, Closure) else definition.definition
        if scope.file in self._focus and expr not in self.definitions:
            self.definitions[expr] = definition
            if isinstance(definition, Class):
                for name in definition.members.keys() - COMMON_METHODS:
                    self._classes_by_method.setdefault(name, []).append(definition)
        # A decorator is taken to leave what it decorates as it is, and is kept for what it says of it.
        for decorator in decorators:
            callee = decorator.callee if isinstance(decorator, tree.Call) else decorator
            own = self.evaluate(callee, scope)
            if isinstance(own, Closure | Class):
                value = self._own_decorator(own, decorator, definition, scope)
            else:
                value = own if callee is decorator else self.evaluate(decorator, scope)
            for option in options_of(value):
                if isinstance(option, Opaque):
                    definition.decorators.append(option)
                    call = Opaque(
                        option.name, option.module, option, [definition], site=Site(scope.file, decorator.node)
                    )
                    hold(call)
                    self._observe(call)

    def _own_decorator(self, own: Closure | Class, expr: tree.Expr, definition: Closure | Class, scope: Scope) -> Value:
        """Runs it for its effect, which may be to put the function in a registry or on a route."""
        site = Site(scope.file, expr.node)
        mark = Opaque(own.function.name if isinstance(own, Closure) else own.definition.name, site=site)
        applied: Value = own
        if isinstance(expr, tree.Call):
            mark.arguments = self.values(expr.arguments, scope)
            mark.keywords = {name: self.evaluate(value, scope) for name, value in expr.keywords.items()}
            applied = self.call(own, mark.arguments, mark.keywords, site)
        for option in options_of(applied):
            if isinstance(option, Closure):
                self.enter(option, [definition], {}, site)
        return mark

    def _call(self, expr: tree.Call, scope: Scope) -> Value:
        spread = Table({})
        positional = []
        for argument in expr.arguments:
            if isinstance(argument, tree.Spread) and argument.keywords:
                merge(spread, self.evaluate(argument, scope))
            else:
                positional.append(argument)
        is_method = isinstance(expr.callee, tree.Attribute)
        target = self.evaluate(expr.callee.owner if isinstance(expr.callee, tree.Attribute) else expr.callee, scope)
        arguments = self.values(positional, scope)
        keywords = spread.entries | {name: self.evaluate(value, scope) for name, value in expr.keywords.items()}
        if spread.merged:
            keywords["**"] = join(spread.merged)
        site = Site(scope.file, expr.node)
        if not is_method:
            return self.call(target, arguments, keywords, site)
        assert isinstance(expr.callee, tree.Attribute)
        if target is NOTHING:
            owner = expr.callee.owner
            target = Opaque(owner.name if isinstance(owner, tree.Attribute) else getattr(owner, "id", ""))
        owners = options_of(target)
        if any(isinstance(each, Instance) and each.cls.member(expr.callee.name) for each in owners):
            owners = tuple(each for each in owners if not is_unknown(each))
        return join([self._method(each, expr.callee.name, arguments, keywords, site) for each in owners])

    def _method(self, owner: Value, name: str, arguments: list[Value], keywords: dict[str, Value], site: Site) -> Value:
        self._site = site
        self.steps += 1 + (len(owner.pieces) // 4 if isinstance(owner, Text) else 0)
        if isinstance(owner, Opaque):
            if answer := owner.answer(name, arguments):
                return answer
            classes = [] if owner.module else self._classes_by_method.get(name, [])
            if 0 < len(classes) <= MAX_CLASSES_BY_METHOD and not any(link.is_model_output for link in owner.chain()):
                # The object came through code that cannot be followed, and few of the app's classes have this method.
                methods = self.member(self.stand_in(join(classes)) or NOTHING, name)
                if found := [method for method in options_of(methods) if isinstance(method, Closure)]:
                    # A part of the request stays itself, so that the method is seen to read its fields.
                    found = [each if is_unknown(owner) else replace(each, receiver=owner) for each in found]
                    return self.call(join(found), arguments, keywords, site)
        defines = (isinstance(owner, Table) and name in owner.entries) or (
            isinstance(owner, Instance) and owner.cls.member(name)
        )
        known = None if defines else self._builtins.method(owner, Opaque(name, "", None, arguments, keywords), site)
        if known:
            return known if known is owner else self.counted(known)
        if isinstance(owner, Opaque) and name not in owner.stored and name not in self.shared:
            method: Value = owner.method(name)
        elif isinstance(owner, Table) and not defines and not owner.others:
            method = Opaque(name, parent=owner)
        else:
            method = self.member(owner, name)
        return self.call(method, arguments, keywords, site)

    def apply(self, function: Value, arguments: list[Value]) -> Value:
        """Calls a function on behalf of the library function that is being called."""
        keywords = arguments.pop() if arguments and isinstance(arguments[-1], Keywords) else None
        assert self._site
        return self.call(function, arguments, keywords.entries if isinstance(keywords, Table) else {}, self._site)

    def call(self, callee: Value, arguments: list[Value], keywords: dict[str, Value], site: Site) -> Value:
        if not isinstance(callee, Options):
            return self._call_one(callee, arguments, keywords, site)
        return join([self._call_one(option, arguments, keywords, site) for option in callee.options])

    def _call_one(self, callee: Value, arguments: list[Value], keywords: dict[str, Value], site: Site) -> Value:
        self._site = site
        match callee:
            case Closure():
                return self.enter(callee, arguments, keywords, site)
            case Class():
                instance = self.construct(callee, arguments, keywords, site)
                for base in callee.library_bases[:1]:
                    if result := self._observe(Opaque(base.name, base.module, instance, arguments, keywords, site)):
                        return result
                return instance
            case Instance() if isinstance(method := callee.cls.member("__call__"), Closure):
                return self.enter(replace(method, receiver=callee), arguments, keywords, site)
            case Text():
                return rendered(callee, Opaque(arguments=arguments, keywords=keywords))
            case Opaque():
                return self._call_library(Opaque(callee.name, callee.module, callee, arguments, keywords, site), site)
        if is_super(callee):
            if site.file.is_python:
                return callee
            return self.call(self.member(callee, "constructor"), arguments, keywords, site)
        return Opaque(parent=callee, arguments=arguments, keywords=keywords)

    def _call_library(self, call: Opaque, site: Site) -> Value:
        call.stack = tuple(self.run.stack)
        self.run.library_calls.append(call)
        self.library_calls.setdefault(site, call)
        if result := self._observe(call) or self._builtins.function(call, site):
            return result
        # Outside a function, a callback is being registered for later; inside one, it is part of the work.
        if (self.run.stack and call.step not in ONLY_LOOKS_AT_FUNCTIONS) or call.step in ("listen", "once"):
            for callback in closures_in(*call.given):
                given = join(elements_of(call.receiver)) if call.step in ITERATORS else Opaque(parent=call.receiver)
                arguments: list[Value] = [given] * min(len(self.own_parameters(callback)), 2)
                call.held += [given, self.enter(callback, arguments, {}, site)]
        return call

    def _observe(self, call: Opaque) -> Value | None:
        for observer in self.observers:
            if result := observer(call):
                return result
        return None


def _commonjs_exports(module: Scope) -> Value | None:
    holder = module.names.get("module")
    exports = options_of(holder.entries.get("exports")) if isinstance(holder, Table) else ()
    filled = [each for each in exports if not isinstance(each, Table) or each.entries or each.merged]
    return join(filled) if filled else None
