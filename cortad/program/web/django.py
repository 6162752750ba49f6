"""The routes of Django's `urlpatterns`, with those of DRF's routers."""

from collections import Counter
from collections.abc import Iterator

from cortad.program.facts import Route
from cortad.program.flow.interpreter import Interpreter
from cortad.program.flow.values import (
    Class,
    Closure,
    Constant,
    Items,
    Opaque,
    Scope,
    Text,
    Value,
    default_text,
    elements_of,
    options_of,
)
from cortad.program.web.paths import ANY
from cortad.program.web.routers import MAX_PREFIXES, Routers
from cortad.program.web.views import VIEW_METHODS, declared_methods, views_of

DETAIL_ACTIONS = frozenset({"retrieve", "update", "perform_update", "partial_update", "destroy"})


class UrlPatterns:
    def __init__(self, interpreter: Interpreter, routers: Routers) -> None:
        self._interpreter, self._routers = interpreter, routers
        self._visits: Counter[Opaque] = Counter()

    def routes(self) -> list[Route]:
        """Those of each module that no other includes."""
        modules = [each for each in self._interpreter.modules.values() if "urlpatterns" in each.names]
        files = {module.file for module in modules}
        calls = (call for site, call in self._interpreter.library_calls.items() if site.file in files)
        included = {target for call in list(calls) if call.step == "include" for target in self._targets(call)}
        return [route for module in modules if module not in included for route in self._under(module, "", [])]

    def _targets(self, include: Opaque) -> list[Value]:
        first = next(iter(include.arguments), None)
        if isinstance(first, Items) and len(first.items) == 2 and isinstance(first.items[1], Text):
            first = first.items[0]
        if isinstance(first, Text) and include.site:
            return [self._interpreter.imported(default_text(first), include.site.file)]
        return list(options_of(first))

    def _under(self, value: Value, prefix: str, context: list[Opaque]) -> Iterator[Route]:
        if isinstance(value, Scope):
            value = self._interpreter.member(value, "urlpatterns")
        for entry in dict.fromkeys(elements_of(value)):
            if not isinstance(entry, Opaque) or entry in context:
                continue
            self._visits[entry] += 1
            if self._visits[entry] > MAX_PREFIXES:
                continue
            if entry.step == "urls":
                yield from self._viewsets(entry, prefix, context)
            elif entry.step in ("path", "re_path", "url") and entry.site:
                yield from self._pattern(entry, prefix, [entry, *context])
            else:
                wrapped = [each for link in entry.chain() for each in link.arguments]
                yield from self._under(
                    Items([e for each in wrapped for e in elements_of(each)]), prefix, [entry, *context]
                )

    def _pattern(self, call: Opaque, prefix: str, context: list[Opaque]) -> Iterator[Route]:
        given = [*call.arguments, *(call.keywords[key] for key in ("route", "view") if key in call.keywords)]
        path = prefix + default_text(next(iter(given), None)).lstrip("^")
        for view in options_of(given[1]) if given[1:] else ():
            if isinstance(view, Opaque) and view.step in ("include", "urls"):
                for target in self._targets(view) if view.step == "include" else [view]:
                    yield from self._under(target, path, context)
            elif call.site:
                for method, handlers in views_of(self._interpreter, [view], [ANY]):
                    yield Route(method, path, call.site, "django", handlers, context)

    def _viewsets(self, urls: Opaque, prefix: str, context: list[Opaque]) -> Iterator[Route]:
        self._routers.routes_under(urls, prefix)
        router = next((link for link in urls.chain() if link.site), urls)
        slash = "" if router.keywords.get("trailing_slash") == Constant(False) else "/"
        for call in (each for each in router.held if isinstance(each, Opaque)):
            given = [*call.arguments, *(call.keywords[key] for key in ("prefix", "viewset") if key in call.keywords)]
            if call.step != "register" or not call.site or len(given) < 2 or not isinstance(cls := given[1], Class):
                continue
            base = prefix + default_text(given[0])
            detail = f"{base}/{{{default_text(cls.member('lookup_field')) or 'pk'}}}"
            instance = self._interpreter.construct(cls, [], {})
            for name in dict.fromkeys(name for ancestor in cls.lineage for name in ancestor.members):
                if not isinstance(view := self._interpreter.member(instance, name), Closure):
                    continue
                if action := view.decorator("action"):
                    tail = default_text(action.keywords.get("url_path")) or name
                    path = f"{detail if action.keywords.get('detail') == Constant(True) else base}/{tail}"
                    methods = declared_methods(view)
                else:
                    path, methods = detail if name in DETAIL_ACTIONS else base, [VIEW_METHODS.get(name, "")]
                for method in filter(None, methods):
                    yield Route(method, path + slash, call.site, "django", [view], [call, router, *context])
