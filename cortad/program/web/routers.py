"""Routes that are registered on an app or a router, with the prefixes that mounting gives them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeGuard

from cortad.program.facts import Route
from cortad.program.flow.interpreter import Interpreter
from cortad.program.flow.objects import closures_in
from cortad.program.flow.values import (
    Class,
    Closure,
    Instance,
    Items,
    Opaque,
    Table,
    Text,
    Value,
    default_text,
    elements_of,
    options_of,
)
from cortad.program.web.paths import ANY, VERBS, joined
from cortad.program.web.views import views_of, wrapped_in

FRAMEWORKS = re.compile(
    r"@?(fastapi|flask|quart|starlette|sanic|litestar|aiohttp|bottle|falcon|ninja|langserve|chalice|robyn|express|hono"
    r"|fastify|koa|elysia|restify|polka|nestjs|hapi|oak)"
)
ROUTER_NAMES = re.compile(r"(?i)(app|router|routes|server|fastify|api|bp|blueprint|instance)$")
REGISTERS = frozenset(
    {*VERBS, "all", "route", "api_route", "add_api_route", "add_url_rule", "add_route", "add_resource", "Route"}
    | {"openapi"}
    | {f"add_{verb}" for verb in VERBS}
)
MOUNTS = frozenset(
    {"include_router", "register_blueprint", "mount", "use", "route", "add_router", "add_namespace", "add_subapp"}
    | {"blueprint", "register", "Api", "init_app", "add_routes"}
)
SERVES_AN_AGENT = re.compile(r"add_routes|add_\w+_fastapi_endpoint|to_ag_ui|AGUIApp")
PREFIX_KEYS = ("prefix", "url_prefix", "path")
# A router is mounted once for each version of an API. Routers that are mounted twice on one another double without end.
MAX_PREFIXES = 16


@dataclass(eq=False)
class Router:
    made: Opaque
    routes: list[Route] = field(default_factory=list)
    mounts: list[tuple["Router", str, Opaque]] = field(default_factory=list)
    """Each router that it is mounted on, with the prefix and the call."""


class Routers:
    def __init__(self, interpreter: Interpreter) -> None:
        self._interpreter = interpreter
        self._routers: dict[Value, Router] = {}
        self._loose = Opaque()
        """Stands for the router of routes that are registered on none, as Starlette's are."""

    def __call__(self, call: Opaque) -> Value | None:
        step = call.step
        if step not in REGISTERS and step not in MOUNTS and not step.startswith(("add_", "to_ag", "AGUI")):
            return None
        if SERVES_AN_AGENT.fullmatch(step) and self._serve_agent(call):
            return call
        if not _is_of_framework(call):
            return None
        # A decorator is two calls: `app.post("/chat")`, and what that returns on the function.
        is_decorating = isinstance(call.parent, Opaque) and call.parent.site is not None
        declaration = call.parent if is_decorating and isinstance(call.parent, Opaque) else call
        if step in REGISTERS and self._register(declaration, call.arguments if is_decorating else None):
            return call
        return call if step in MOUNTS and self._mount(call) else None

    def routes(self) -> Iterator[Route]:
        for router in list(self._routers.values()):
            for prefix, context in islice(self._prefixes(router, ()), MAX_PREFIXES):
                for route in router.routes:
                    is_index = route.path == "/" and not route.site.file.is_python
                    path = prefix if is_index else joined(prefix, route.path)
                    yield Route(
                        route.method, path, route.site, route.framework, route.handlers, route.context + context
                    )

    def routes_under(self, value: Opaque, prefix: str) -> None:
        """Mounts a router where Django's `urlpatterns` put it."""
        self._router(value).mounts.append((self._router(self._loose), prefix, value))

    def _router(self, value: Opaque | Instance) -> Router:
        subclassed = value if isinstance(value, Instance) else list(value.chain())[-1].parent
        if isinstance(subclassed, Instance) and subclassed.cls.library_bases:
            return self._routers.setdefault(subclassed, Router(Opaque(keywords=subclassed.attributes)))
        assert isinstance(value, Opaque)
        links = [link for link in value.chain() if link.site or not link.parent]
        made = next((link for link in reversed(links) if link.site), links[-1] if links else value)
        return self._routers.setdefault(made, Router(made))

    def _owner(self, call: Opaque) -> Router:
        receiver = call.receiver
        is_module = isinstance(receiver, Opaque) and receiver.module and not any(e.site for e in receiver.chain())
        return self._router(receiver if _is_router(receiver) and not is_module else self._loose)

    def _register(self, call: Opaque, decorated: list[Value] | None) -> bool:
        options = call.options()
        if call.step == "openapi" and call.arguments and isinstance(described := call.arguments[0], Opaque):
            options = described.options()
        given = [each for each in call.arguments if not _is_path(each)]
        named = [options[key] for key in ("view_func", "endpoint", "handler") if key in options]
        handlers = [each for value in (*given, *named, *(decorated or ())) for each in options_of(value)]
        paths = [each for each in (*call.arguments, *map(options.get, ("path", "url", "rule"))) if _is_path(each)]
        if not handlers or not call.site or not any(map(_can_serve, handlers)):
            return False
        if call.step == "route" and not call.site.file.is_python and not named:
            return False
        listed = elements_of(options.get("methods") or options.get("method"))
        verb = call.step.removeprefix("add_")
        methods = [default_text(each).upper() for each in listed] or [verb.upper() if verb in VERBS else ANY]
        base = _base_of(call)
        if not paths and not base and not decorated:
            return False
        framework = FRAMEWORKS.match(call.module)
        for path in _paths_in(paths[0] if paths else None):
            for method, served in views_of(self._interpreter, handlers, methods):
                route = Route(method, joined(base, path), call.site, framework[1] if framework else "", served, [call])
                self._owner(call).routes.append(route)
        return True

    def _mount(self, call: Opaque) -> bool:
        options = call.options()
        prefixes = [*filter(_is_path, call.arguments), *(options[key] for key in PREFIX_KEYS if key in options)]
        prefix = _paths_in(prefixes[0])[0] if prefixes else ""
        prefix = joined(_base_of(call), prefix)
        owner = self._owner(call)
        children = [
            each for value in (*call.arguments, options.get("router"), options.get("app")) for each in options_of(value)
        ]
        if call.step in ("Api", "init_app"):
            inner = self._router(call) if call.step == "Api" else owner
            inner.mounts += [(self._router(each), "", call) for each in children if _is_router(each)]
            return True
        plugins = [each for child in children for each in self._plugins(child)] if call.step == "register" else []
        for plugin in plugins:
            instance = Opaque("fastify", "fastify", site=call.site)
            self._router(instance).mounts.append((owner, prefix, call))
            self._interpreter.enter(plugin, [instance, Table(options)], {}, call.site)
        routers = [self._router(each) for each in children if _is_router(each)]
        for router in routers:
            if router is not owner:
                router.mounts.append((owner, prefix, call))
        return bool(routers or plugins) or call.step == "use"

    def _plugins(self, value: Value) -> list[Closure]:
        if isinstance(value, Opaque):
            return closures_in(*value.arguments[:1])
        value = self._interpreter.member(value, "default") if not isinstance(value, Closure | Table) else value
        return [value] if isinstance(value, Closure) else []

    def _serve_agent(self, call: Opaque) -> bool:
        options = call.options()
        given = [*call.arguments, *(options[key] for key in ("app", "runnable", "agent") if key in options)]
        served = [each for each in given if not _is_path(each)]
        path = default_text(options.get("path") or next(filter(_is_path, given), None))
        if call.step in ("to_ag_ui", "AGUIApp"):
            router, agent = self._router(call), served[0] if call.step == "AGUIApp" and served else call.receiver
        elif len(served) >= 2 and _is_router(served[0]):
            router, agent = self._router(served[0]), served[1]
        else:
            return False
        tails = ("/invoke", "/stream") if call.step == "add_routes" else ("",)
        if agent and call.site:
            run = Opaque(call.name, call.module, agent, site=call.site, is_model_output=True)
            router.routes += [Route("POST", joined(path, tail), call.site, "fastapi", [run], [call]) for tail in tails]
        return True

    def _prefixes(self, router: Router, within: tuple[Router, ...]) -> Iterator[tuple[str, list[Opaque]]]:
        own = _own_prefix(router.made)
        mounts = [mount for mount in router.mounts if mount[0] not in within]
        if not mounts:
            yield own, [router.made]
        for parent, prefix, call in mounts:
            # Flask's prefix at registration replaces the blueprint's own, where FastAPI's is added to it.
            inner = prefix if call.step in ("register_blueprint", "add_namespace") and prefix else joined(prefix, own)
            for outer, context in self._prefixes(parent, (*within, router)):
                yield joined(outer, inner), [router.made, call, *context]


def _is_of_framework(call: Opaque) -> bool:
    if call.module:
        return (
            bool(FRAMEWORKS.match(call.module)) and "ClientSession" not in call.name and "test" not in call.name.lower()
        )
    is_decorating = isinstance(call.parent, Opaque) and call.parent.site and any(map(_is_path, call.parent.arguments))
    return bool(is_decorating) or any(ROUTER_NAMES.search(link.name) for link in call.chain())


def _is_router(value: Value | None) -> TypeGuard[Opaque | Instance]:
    return isinstance(value, Opaque) or (isinstance(value, Instance) and bool(value.cls.library_bases))


def _is_path(value: Value | None) -> bool:
    first = value.items[0] if isinstance(value, Items) and value.items else value
    return any(isinstance(option, Text) for option in options_of(first))


def _paths_in(value: Value | None) -> list[str]:
    return (
        [default_text(each) for each in value.items]
        if isinstance(value, Items) and value.items
        else [default_text(value)]
    )


def _can_serve(value: Value) -> bool:
    return any(
        isinstance(each.receiver if isinstance(each, Opaque) else each, Class) or closures_in(each)
        for each in wrapped_in(value)
    )


def _base_of(call: Opaque) -> str:
    """The path of `router.route("/chat").post(...)` or `new Hono().basePath("/api").post(...)`."""
    links = [link for link in list(call.chain())[1:] if link.step in ("route", "basePath") and len(link.arguments) == 1]
    return joined(
        *(default_text(link.arguments[0]) for link in reversed(links) if link.site and not link.site.file.is_python)
    )


def _own_prefix(made: Opaque) -> str:
    options = made.options()
    prefix = next((default_text(options[key]) for key in PREFIX_KEYS if key in options), "")
    return prefix or (f"/{default_text(made.arguments[0])}" if made.step == "Namespace" and made.arguments else "")
