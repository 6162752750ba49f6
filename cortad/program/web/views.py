"""Finds the functions behind whatever a route was given: a function, a wrapped function, or a class of views."""

from collections.abc import Iterator

from cortad.program.flow.interpreter import Interpreter
from cortad.program.flow.objects import closures_in
from cortad.program.flow.values import Class, Closure, Instance, Opaque, Value, default_text, elements_of, options_of
from cortad.program.web.paths import ANY, VERBS

# The methods of Django's, DRF's and Falcon's view classes that stand for a verb.
VIEW_METHODS = {
    **{name: verb.upper() for verb in VERBS for name in (verb, f"on_{verb}")},
    **dict.fromkeys(("create", "perform_create", "form_valid"), "POST"),
    **dict.fromkeys(("list", "retrieve", "get_context_data"), "GET"),
    **{"update": "PUT", "perform_update": "PUT", "partial_update": "PATCH", "destroy": "DELETE"},
}
REQUIRES = {"require_POST": "POST", "require_GET": "GET", "require_safe": "GET"}

View = tuple[str, list[Value]]
"""A method and its handlers."""


def views_of(interpreter: Interpreter, handlers: list[Value], methods: list[str]) -> Iterator[View]:
    *before, last = (each for handler in handlers for each in _unwrapped(handler))
    made = last if isinstance(last, Opaque) and last.step == "as_view" else None
    cls = made.receiver if made else last
    if isinstance(cls, Class | Instance):
        instance = interpreter.construct(cls, [], {}) if isinstance(cls, Class) else cls
        actions = (
            {default_text(name): verb.upper() for verb, name in made.options().items() if verb in VERBS} if made else {}
        )
        for name, method in (actions or VIEW_METHODS).items():
            if isinstance(view := interpreter.member(instance, name), Closure):
                yield method, [*before, view]
        return
    if methods == [ANY] and isinstance(last, Closure):
        methods = declared_methods(last) or methods
    for method in methods:
        if method not in ("OPTIONS", "HEAD"):
            yield method, [*before, last]


def declared_methods(view: Closure) -> list[str]:
    """From `@require_POST`, `@api_view(["POST"])` and their kin."""
    for decorator in view.decorators:
        if decorator.step in REQUIRES:
            return [REQUIRES[decorator.step]]
        if decorator.step in ("api_view", "require_http_methods", "action"):
            listed = decorator.keywords.get("methods") or next(iter(decorator.arguments), None)
            return [default_text(each).upper() for each in elements_of(listed)] or ["GET"]
    return []


def wrapped_in(value: Value) -> Iterator[Value]:
    """The value, and what it wraps if it is a library's wrapper such as `login_required(view)`, and so on inwards."""
    pending, seen = [value], set()
    while pending:
        if (each := pending.pop()) not in seen:
            seen.add(each)
            yield each
            given = each.arguments if isinstance(each, Opaque) and each.step != "as_view" else []
            pending.extend(option for argument in reversed(given) for option in reversed(options_of(argument)))


def _unwrapped(value: Value) -> list[Value]:
    """A wrapper counts as middleware in front of what it wraps."""
    inner = [
        view
        for each in wrapped_in(value)
        for view in ([each] if getattr(each, "step", "") == "as_view" else closures_in(each))
    ]
    return list(dict.fromkeys([value, *inner]))
