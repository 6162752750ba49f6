"""The code that a request passes through before and around its handler."""

import posixpath
import re

from cortad.program.facts import Route
from cortad.program.flow.values import (
    Class,
    Closure,
    Instance,
    Opaque,
    Site,
    Value,
    default_text,
    elements_of,
    options_of,
)
from cortad.standards.code import (
    CALLS,
    FUNCTIONS,
    around,
    decorated,
    find,
    part,
    parts,
    text_at,
    whole,
    within,
)
from cortad.standards.subject import Subject, sites_of

_MIDDLEWARE = frozenset(
    {"use", "add_middleware", "middleware", "before_request", "before_app_request", "addHook", "register"}
    | {"useGlobalGuards", "useGlobalPipes"}
)
_NEXT_MIDDLEWARE = ("middleware.ts", "middleware.js", "proxy.ts", "proxy.js")


def own_code(subject: Subject, route: Route) -> list[Site]:
    """The route's registration, its middleware, its class's settings and all that its handler runs but for tools."""
    closures = [each for each in (*route.handlers, *route.entered) if isinstance(each, Closure)]
    functions = sites_of(each for each in closures if each.site not in subject.tool_code)
    placing = [each.site for each in route.context if each.site]
    wrapping = [*_wrappers(route), *_own_wrappers(subject, route), *_dependencies(route)]
    return list(dict.fromkeys([*functions, *_view_settings(route), *wrapping, *placing]))


def _dependencies(route: Route) -> list[Site]:
    """The functions in `dependencies=[Depends(check)]`, on the route or on any of its routers."""
    listed = (each for call in route.context for each in elements_of(call.keywords.get("dependencies")))
    return [
        site for each in listed if isinstance(each, Opaque) for value in each.given for site in _code_of_value(value)
    ]


def _own_wrappers(subject: Subject, route: Route) -> list[Site]:
    """The definitions of the app's own decorators on the handler, which following a route does not run."""
    names = [each.name for each in route.handler.decorators if not each.module] if route.handler else []
    return [
        function
        for name in names
        for file in subject.mentioning(f"def {name}(")
        for function in within(whole(file), FUNCTIONS)
        if text_at(part(function, "name")) == name
    ]


def _view_settings(route: Route) -> list[Site]:
    handler = route.handler
    receiver = handler and handler.receiver
    cls = receiver.cls if isinstance(receiver, Instance) else receiver
    cls = cls if isinstance(cls, Class) else handler and handler.owner
    found = []
    for each in cls.lineage if cls else ():
        members = parts(part(each.site, "body"))
        found += [member for member in members if not within(member, FUNCTIONS)]
        found += [outer for outer in parts(decorated(each.site)) if outer.node.type in ("decorator", "argument_list")]
        found += filter(None, [part(each.site, "superclasses")])
    return found


def _wrappers(route: Route) -> list[Site]:
    """As in `export const POST = withAuth(async () => ...)`, and Django's `path("chat", login_required(chat))`."""
    calls = [each for each in around(route.handler.site) if each.node.type in CALLS] if route.handler else []
    callees = filter(None, (part(each, "function") for each in calls))
    return [*callees, route.site] if route.site.node.type in CALLS | {"variable_declarator"} else [*callees]


def shared_code(subject: Subject, route: Route) -> list[Site]:
    """Middleware of the route's routers and app that comes before it and takes in its path."""
    found = []
    for call in (held for each in route.context for link in each.chain() for held in link.held):
        if isinstance(call, Opaque) and call.step in _MIDDLEWARE and call.site and _applies(call, call.site, route):
            found += [call.site, *(site for value in call.given for site in _code_of_value(value))]
    if "next" in route.framework.lower():
        sources = subject.program.sources
        paths = [path for name in _NEXT_MIDDLEWARE for path in sources.named(name) if path in sources.code]
        found += [whole(sources.code[path]) for path in paths if route.site.path.startswith(posixpath.dirname(path))]
    return found


def all_code(subject: Subject, route: Route) -> list[Site]:
    return [*own_code(subject, route), *shared_code(subject, route)]


def _applies(call: Opaque, site: Site, route: Route) -> bool:
    prefix = default_text(next(iter(call.arguments), None))
    if prefix.startswith("/") and re.split(r"[*:]", prefix)[0].rstrip("/") not in route.path:
        return False
    if call.step != "use":
        return True
    # Middleware runs in the order of the source, and another router that is mounted is none.
    placed = [each.site.line for each in route.context if each.site and each.site.file is site.file]
    is_mount = any(isinstance(each, Opaque) and each.step in ("Router", "Hono") for each in call.arguments)
    return not is_mount and site.line <= max(placed, default=site.line)


def _code_of_value(value: Value) -> list[Site]:
    return [decorated(each.site) for each in options_of(value) if isinstance(each, Closure | Class)]


def django_setting(subject: Subject, name: str) -> list[Site]:
    """The entries and assignments with this name in a Django project's settings."""
    files = subject.mentioning("REST_FRAMEWORK", "MIDDLEWARE")
    entries = (each for file in files if file.is_python for each in within(whole(file), {"pair", "assignment"}))
    return [each for each in entries if find(rf"^\W?{name}\b", each)]
