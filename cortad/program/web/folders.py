"""Routes that take their path from the file that they are in, or from the decorators of a controller."""

import re
from collections.abc import Iterator

from cortad.program.facts import Route
from cortad.program.flow.interpreter import Interpreter
from cortad.program.flow.values import Class, Closure, Opaque, Scope, Site, default_text, options_of
from cortad.program.web.paths import ANY, VERBS, joined
from cortad.program.web.views import views_of

ENDING = r"\.[cm]?[jt]sx?"
# Each names a framework, and matches the paths of its route files. The first that matches decides.
ROUTE_FILES = (
    ("next", re.compile(rf"(?:.*?/)??app/(?P<path>(?:.*/)?)route{ENDING}")),
    ("sveltekit", re.compile(rf"(?:.*?/)??routes/(?P<path>(?:.*/)?)\+server{ENDING}")),
    ("expo", re.compile(rf"(?:.*?/)??app/(?P<path>.*)\+api{ENDING}")),
    ("next", re.compile(rf"(?:.*?/)??pages/(?P<path>api/.*?)(?:/index)?{ENDING}")),
    ("nuxt", re.compile(rf"(?:.*?/)??server/(?P<path>api/.*?)(?:/index)?(?:\.(?P<verb>{'|'.join(VERBS)}))?{ENDING}")),
    ("vercel", re.compile(rf"(?P<path>api/.*?)(?:/index)?{ENDING}")),
)
# Folders that group routes, or name a slot, without being part of the path.
UNSEEN_FOLDER = re.compile(r"(?<![^/])(\([^/]*\)|@[^/]*)/")


def file_routes(interpreter: Interpreter, module: Scope) -> Iterator[Route]:
    matches = ((name, pattern.fullmatch(module.file.path)) for name, pattern in ROUTE_FILES)
    framework, match = next((each for each in matches if each[1]), ("", None))
    if not match:
        return
    path = UNSEEN_FOLDER.sub("", match["path"]).rstrip("/")
    exports = {verb.upper(): verb.upper() for verb in VERBS}
    if "api/" in match["path"] and not module.file.path.rpartition("/")[2].startswith("route."):
        exports["default"] = (match.groupdict().get("verb") or ANY).upper()
    for name, declared in exports.items():
        for handler in options_of(interpreter.exported(module, name)):
            is_unknown = isinstance(handler, Opaque) and not handler.site
            for method, handlers in () if is_unknown else views_of(interpreter, [handler], [declared]):
                site = getattr(handlers[-1], "site", None) or Site(module.file, module.file.root)
                yield Route(method, path, site, framework, handlers)


def controller_routes(interpreter: Interpreter, cls: Class) -> Iterator[Route]:
    """NestJS: `@Controller("chat")` on a class, and `@Post("stream")` on its methods."""
    controller = next((each for each in cls.decorators if each.step == "Controller"), None)
    if not controller:
        return
    calls = interpreter.library_calls.values()
    prefix = next((_first_text(call) for call in calls if call.step == "setGlobalPrefix"), "")
    instance = interpreter.construct(cls, [], {})
    for name in cls.members:
        view = interpreter.member(instance, name)
        for decorator in view.decorators if isinstance(view, Closure) else ():
            verb = "get" if decorator.step == "Sse" else decorator.step.lower()
            if verb in VERBS and decorator.site:
                path = joined(prefix, _first_text(controller), _first_text(decorator))
                yield Route(verb.upper(), path, decorator.site, "nestjs", [view], [decorator, controller])


def _first_text(call: Opaque) -> str:
    return default_text(call.options().get("path") or next(iter(call.arguments), None))
