"""Evaluates expressions and statements. Both sides of a branch run, and what they assign is joined."""

import re
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from cortad.program.flow.builtins import entry, merge, path_of, store, turns
from cortad.program.flow.objects import MAX_STEPS_TO_FINISH, SHARED_HOLDERS, Objects, TooMuchCode
from cortad.program.flow.text import MAX_PIECES, concatenate, embedded, extends, fill
from cortad.program.flow.values import (
    MAX_ITEMS,
    NOTHING,
    Class,
    Closure,
    Constant,
    Instance,
    Items,
    Opaque,
    Piece,
    Scope,
    Table,
    Text,
    Value,
    Words,
    elements_of,
    join,
    options_of,
    text_of,
)
from cortad.program.syntax import line_of, source_of, tree

# Loops inside loops multiply. One that has taken so many steps takes all its remaining items in a single pass.
MAX_STEPS_IN_A_LOOP = 1_000
# Copying so much text costs about as much as evaluating an expression.
PIECES_TO_A_STEP = 50
CHARACTERS_TO_A_STEP = 1_000
FIRST_NAME = re.compile(r"[^\W\d][\w.]*")
GENERICS = frozenset({"list", "dict", "set", "tuple", "Array"})


class Evaluator(Objects):
    def __init__(self) -> None:
        super().__init__()
        kinds = tree.Expr.__subclasses__()
        self._handlers: dict[type, Callable[[Any, Scope], Value]] = {
            kind: getattr(self, f"_{kind.__name__.lower()}") for kind in kinds
        }

    @abstractmethod
    def _call(self, expr: tree.Call, scope: Scope) -> Value: ...

    @abstractmethod
    def _import(self, expr: tree.Import, scope: Scope) -> Value: ...

    @abstractmethod
    def _define(self, definition: Closure | Class, decorators: list[tree.Expr], scope: Scope) -> None: ...

    def evaluate(self, expr: tree.Expr, scope: Scope) -> Value:
        self.steps += 1
        if self.steps > self.run.last_step + MAX_STEPS_TO_FINISH:
            raise TooMuchCode
        return self._handlers[type(expr)](expr, scope)

    def counted(self, made: Value) -> Value:
        """A text that was just made, once the work and the memory that it took are counted as steps."""
        if isinstance(made, Text):
            self.steps += len(made.pieces) // PIECES_TO_A_STEP + len(str(made)) // CHARACTERS_TO_A_STEP
        return made

    def variable(self, holder: Scope, name: str) -> Value:
        value = holder.names[name]
        if not isinstance(value, Value):
            # An import is looked up each time, since a circular one may not be complete yet.
            holder.names[name] = Opaque(name)
            try:
                return value()
            finally:
                holder.names[name] = value
        return value

    def bind(self, target: tree.Expr, value: Value, scope: Scope, mode: str = "new") -> None:
        match target:
            case tree.Name(id=name):
                reaches_out = mode == "nearest" or name in scope.outer
                holder = (scope.holder(name) if reaches_out else None) or scope
                old = holder.names.get(name)
                if mode != "new" and old and (holder is not scope or scope.branch_depth):
                    value = _widened(_forced(old), value)
                holder.names[name] = value
                holder.arguments.discard(name if mode != "new" else "")
            case tree.Attribute():
                self._store(self.evaluate(target.owner, scope), target.name, value)
            case tree.Index():
                self._store(self.evaluate(target.owner, scope), text_of(self.evaluate(target.key, scope)), value)
            case tree.ListOf():
                for index, item in enumerate(target.items):
                    self.bind(item, self._item(value, Constant(float(index))), scope, mode)
            case tree.DictOf():
                for key, item in target.entries:
                    named = key and isinstance(key, str)
                    self.bind(item, self.member(value, str(key)) if named else value, scope, mode)
            case tree.Either(options=[inner, default]):
                self.bind(inner, join([value, self.evaluate(default, scope)]), scope, mode)
            case tree.Spread():
                self.bind(target.value, value, scope, mode)

    def _store(self, owners: Value, key: str | None, value: Value) -> None:
        for owner in options_of(owners):
            match owner:
                case Table():
                    store(owner, key, value)
                case Items() if len(owner.items) < MAX_ITEMS:
                    owner.items.append(value)
                case Instance():
                    owner.attributes[key or ""] = _widened(owner.attributes.get(key or "", NOTHING), value)
                case Opaque():
                    kept = self.shared if key and owner.step in SHARED_HOLDERS else owner.stored
                    kept[key or ""] = _widened(kept.get(key or "", NOTHING), value)
                case Class() if key:
                    owner.members[key] = join([owner.members.get(key), value])
                case Scope() if key:
                    owner.names[key] = join([self.exported(owner, key), value])

    def _item(self, owners: Value, key: Value) -> Value:
        name = text_of(key)
        found: list[Value] = []
        for owner in options_of(owners):
            if isinstance(owner, Items):
                at = int(key.value) if isinstance(key, Constant) and isinstance(key.value, float) else MAX_ITEMS
                found.append(join(owner.items[at : at + 1] or owner.items or [Opaque()]))
            elif isinstance(owner, Table):
                keys = [text_of(option) for option in options_of(key)]
                found.extend(entry(owner, each) for each in ([None] if None in keys else keys))
            elif isinstance(owner, Opaque) and (owner.module.startswith("typing") or owner.name in GENERICS):
                found.append(Opaque(owner.name, owner.module, owner, key.items if isinstance(key, Items) else [key]))
            elif isinstance(owner, Opaque):
                found.append(self.member(owner, name or ""))
            else:
                found.append(self.member(owner, name) if name and isinstance(owner, Instance | Scope) else owner)
        return join(found)

    def _constant(self, expr: tree.Constant, scope: Scope) -> Value:
        return NOTHING if expr.value is None else Constant(expr.value)

    def _string(self, expr: tree.String, scope: Scope) -> Value:
        pieces: list[Piece] = []
        for part in expr.parts:
            if isinstance(part, tree.Chunk):
                pieces.append(Words(part.text, scope.file.path, part.line))
            else:
                pieces.extend(_embed(self.evaluate(part, scope), part, scope)[: max(MAX_PIECES - len(pieces), 0)])
        return self.counted(concatenate(pieces))

    def _name(self, expr: tree.Name, scope: Scope) -> Value:
        if holder := scope.holder(expr.id):
            return self.variable(holder, expr.id)
        while scope.parent:
            scope = scope.parent
        return (scope.starred and self.exported(scope, expr.id)) or Opaque(expr.id)

    def _attribute(self, expr: tree.Attribute, scope: Scope) -> Value:
        owner = self.evaluate(expr.owner, scope)
        return Opaque(expr.name) if owner is NOTHING else self.member(owner, expr.name)

    def _index(self, expr: tree.Index, scope: Scope) -> Value:
        return self._item(self.evaluate(expr.owner, scope), self.evaluate(expr.key, scope))

    def _slice(self, expr: tree.Slice, scope: Scope) -> Value:
        return self.evaluate(expr.owner, scope)

    def _spread(self, expr: tree.Spread, scope: Scope) -> Value:
        return self.evaluate(expr.value, scope)

    def values(self, exprs: list[tree.Expr], scope: Scope) -> list[Value]:
        values: list[Value] = []
        for expr in exprs[:MAX_ITEMS]:
            value = self.evaluate(expr, scope)
            values.extend(elements_of(value) if isinstance(expr, tree.Spread) else [value])
        return values[:MAX_ITEMS]

    def _listof(self, expr: tree.ListOf, scope: Scope) -> Value:
        return Items(self.values(expr.items, scope))

    def _dictof(self, expr: tree.DictOf, scope: Scope) -> Value:
        table = Table({})
        for key, item in expr.entries:
            value = self.evaluate(item, scope)
            if key == "":
                merge(table, value)
            elif name := key if isinstance(key, str) else text_of(self.evaluate(key, scope)):
                table.entries[name] = value
            else:
                store(table, None, value)
        return table

    def _binary(self, expr: tree.Binary, scope: Scope) -> Value:
        left, right = self.evaluate(expr.left, scope), self.evaluate(expr.right, scope)
        kinds = {type(option) for option in (*options_of(left), *options_of(right))}
        if expr.operator == "+" and Items in kinds:
            return Items(list(dict.fromkeys(elements_of(left) + elements_of(right))))
        if expr.operator == "+" and Text in kinds:
            return self.counted(concatenate((*_embed(left, expr.left, scope), *_embed(right, expr.right, scope))))
        if expr.operator == "/" and Text in kinds:
            return self.counted(path_of([left, right]))
        if expr.operator == "%" and isinstance(left, Text):
            return self.counted(fill(left, right.entries if isinstance(right, Table) else {}, elements_of(right)))
        if expr.operator == "|" and (Class in kinds or right is NOTHING):
            return join([left, right])
        if expr.operator == "|" and kinds == {Table}:
            merge(table := Table({}), join([left, right]))
            return table
        steps = (
            each for each in (*options_of(left), *options_of(right)) if isinstance(each, Opaque) and each.is_set_up
        )
        module = next((step.module for step in steps), "")
        return Opaque(expr.operator, module, arguments=[left, right], is_set_up=bool(module))

    def _either(self, expr: tree.Either, scope: Scope) -> Value:
        return join(self.values(expr.options, scope))

    def _branch(self, expr: tree.Branch, scope: Scope) -> Value:
        outcome = self._decide(expr.test, scope) if expr.test else None
        arms = [arm for arm, taken in ((expr.then, True), (expr.otherwise, False)) if outcome in (None, taken)]
        scope.branch_depth += 1
        value = join([self.evaluate(arm, scope) for arm in arms if arm])
        scope.branch_depth -= 1
        return value

    def _decide(self, test: tree.Expr, scope: Scope) -> bool | None:
        """Decides `kind == "title"` where the caller gave `kind`. Any other variable may change between requests."""
        match test:
            case tree.Binary(operator="==", left=tree.Name(id=name), right=right) if name in scope.arguments:
                given, wanted = text_of(self.variable(scope, name)), text_of(self.evaluate(right, scope))
                return given == wanted if given and wanted else None
        self.evaluate(test, scope)
        return None

    def _loop(self, expr: tree.Loop, scope: Scope) -> Value:
        passes = turns(self.evaluate(expr.over, scope))
        if not scope.loop_depth:
            scope.hurries_after = min(self.steps + MAX_STEPS_IN_A_LOOP, self.run.last_step)
        results = []
        scope.branch_depth += 1
        scope.loop_depth += 1
        while passes:
            taken = len(passes) if self.steps > scope.hurries_after else 1
            self.bind(expr.target, join(passes[:taken]), scope)
            results.append(self.evaluate(expr.body, scope))
            passes = passes[taken:]
        scope.loop_depth -= 1
        scope.branch_depth -= 1
        return Items(results)

    def _block(self, expr: tree.Block, scope: Scope) -> Value:
        for step in expr.steps:
            try:
                value = self.evaluate(step, scope)
            except RecursionError:
                # Code that is nested too deeply to follow spoils only its own statement.
                continue
            if isinstance(step, tree.Call):
                for option in options_of(value):
                    hold(option)
        return NOTHING

    def _assign(self, expr: tree.Assign, scope: Scope) -> Value:
        if isinstance(expr.value, tree.Import) and isinstance(expr.target, tree.Name):
            imported, old = partial(self._import, expr.value, scope), scope.names.get(expr.target.id)
            scope.names[expr.target.id] = (lambda: join([_forced(old), imported()])) if old else imported
            return NOTHING
        value = self.evaluate(expr.value, scope) if expr.value else NOTHING
        self.bind(expr.target, value, scope, expr.scope)
        return value

    def _outer(self, expr: tree.Outer, scope: Scope) -> Value:
        module = scope
        while module.parent:
            module = module.parent
        for name in expr.names:
            scope.outer.add(name)
            (scope.holder(name) or module).names.setdefault(name, NOTHING)
        return NOTHING

    def _return(self, expr: tree.Return, scope: Scope) -> Value:
        (scope.yielded if expr.yields else scope.results).append(self.evaluate(expr.value, scope))
        return NOTHING

    def _function(self, expr: tree.Function, scope: Scope) -> Value:
        closure = Closure(expr, scope)
        self._define(closure, expr.decorators, scope)
        return closure

    def _class(self, expr: tree.Class, scope: Scope) -> Value:
        cls = Class(expr, scope, [base for value in self.values(expr.bases, scope) for base in options_of(value)])
        body = Scope(scope.file, scope)
        for member in expr.members:
            if isinstance(member, tree.Assign) and isinstance(member.target, tree.Name):
                name = member.target.id
                if member.annotation:
                    cls.annotations[name] = member.annotation
                if member.value:
                    value = body.names[name] = self.evaluate(member.value, body)
                    if isinstance(value, Closure) and value.scope is body:
                        value.owner, value.scope = cls, scope
                    cls.members[name] = value
        for base in cls.bases:
            if isinstance(base, Class):
                base.subclasses.append(cls)
        self._define(cls, expr.decorators, scope)
        for hook in (base.member("__init_subclass__") for base in cls.bases if isinstance(base, Class)):
            if isinstance(hook, Closure):
                self.enter(replace(hook, receiver=cls), [], {})
        return cls

    def _other(self, expr: tree.Other, scope: Scope) -> Value:
        return Opaque(arguments=self.values(expr.parts, scope))


def hold(call: Value) -> None:
    """Records a call that was made for its effect on the object that it was made on."""
    if isinstance(call, Opaque) and call.site and not call.is_model_output:
        owner = next((link for link in list(call.chain())[2:] if link.site or not link.parent), None)
        if owner and (owner.site or not owner.module) and len(owner.held) < MAX_ITEMS:
            owner.held.append(call)


def _forced(variable: Value | Callable[[], Value]) -> Value:
    return variable if isinstance(variable, Value) else variable()


def _widened(old: Value, new: Value) -> Value:
    """A variable after an assignment that may not have happened."""
    kept = [option for option in options_of(old) if not extends(new, option)] if isinstance(new, Text) else [old]
    return join([*kept, new])


def _embed(value: Value, expr: tree.Expr, scope: Scope) -> tuple[Piece, ...]:
    if isinstance(value, Text) and isinstance(expr, tree.String | tree.Binary):
        return value.pieces
    name = FIRST_NAME.search(source_of(expr.node)[:80].replace("?.", "."))
    return embedded(value, name[0].rstrip(".") if name else "value", scope.file.path, line_of(expr.node))
