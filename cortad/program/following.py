"""Follows an app: first its modules and its start-up, then each route, and last whatever no route reaches."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from cortad.program.answering import answering_calls
from cortad.program.facts import Program, PromptPart, Route
from cortad.program.flow.interpreter import Interpreter
from cortad.program.flow.objects import MAX_CALL_DEPTH, MAX_STEPS_IN_A_RUN, MAX_STEPS_IN_A_SHORT_RUN, Run
from cortad.program.flow.runtime import Runtime
from cortad.program.flow.values import Class, Closure, Opaque, Text
from cortad.program.imports import Imports
from cortad.program.libraries import LIBRARIES, MODEL_URL, PROTOCOLS, Library, library_of
from cortad.program.models.observer import ModelObserver
from cortad.program.sources import SourceFile, Sources
from cortad.program.strays import Strays
from cortad.program.syntax import source_of
from cortad.program.web.django import UrlPatterns
from cortad.program.web.folders import controller_routes, file_routes
from cortad.program.web.handlers import Handlers
from cortad.program.web.methods import one_for_each_label
from cortad.program.web.paths import LIKELY_PATH, normal
from cortad.program.web.routers import Routers
from cortad.program.web.servers import BARE, by_path, server_routes

# What gives away a file that talks to a model without importing a known library.
MODEL_TALK = re.compile(
    r"""role['"]?\s*[:=]\s*['"](?:system|user)['"]|[sS]ystem_?(?:[pP]rompt|[iI]nstruction)|SYSTEM_PROMPT"""
    r"|chat\.completions|generate_?[cC]ontent|invoke_model|bedrock|/api/generate|" + MODEL_URL.pattern
)
REACT = re.compile(r"""['"](use client|react)['"]""")
POSTS = re.compile(r"\.post\(|POST")
MODEL_BODY = re.compile(r"""(?:model|parts|inputs)['"]?\s*:""")
STARTS_THE_APP = re.compile(
    r"\b(global \w+|include_router|register_blueprint|add_url_rule|add_resource|add_api_route|add_routes?|lifespan"
    r"|setGlobalPrefix|def ready)\b|\.state\.\w+ =|\.(route|post)\(\s*['\"`]/"
    r"|(Flask|Quart|FastAPI|Blueprint|Hono|express|[fF]astify|Router|createServer|serve)[(<]"
    r"|session(\[.\w+.\]|\.\w+) = \["
)
MAY_CALL_A_MODEL = re.compile(
    r"(?i)(complet|generat|invoke|stream|chat|predict|query|create|parse|run|kickoff|send_?message|execute|converse|post"
    r"|fetch|request|chain|llm|agent)\w*\s*[(<]"
)
SPEAKS_OF_A_MODEL = re.compile(
    r"(?i)prompt|messages|model|llm|agent|chain|crew|engine|instruction|system|chat|complet|generat"
)
# A few seconds' work. An app that needs more has each further entry point followed only a short way.
MAX_THOROUGH_STEPS = 300_000
MAX_STEPS_IN_A_LATE_RUN = 2_000
LIBRARY_NAMES = {name for library in LIBRARIES for name in re.findall(r"\w+", library.modules)}


def follow(sources: Sources) -> Program:
    # Each call that is followed takes some forty frames.
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 100 * MAX_CALL_DEPTH))
    return Follower(sources).follow()


class Follower:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        imports = Imports(sources, LIBRARY_NAMES)
        used = {file: set(_libraries_in(file, imports)) for file in sources.code.values()}
        self._libraries = {library for libraries in used.values() for library in libraries}
        talking = dict.fromkeys(file for file in used if used[file] or _talks_to_a_model(file))
        self._focus = [file for file in imports.with_importers(talking) if file in talking or not _is_page(file)]
        self._interpreter = interpreter = Interpreter(sources, imports, self._focus)
        self._models = ModelObserver(interpreter, any(library.runs for library in self._libraries))
        self._routers, self._handlers = Routers(interpreter), Handlers(interpreter)
        self._thorough_until = MAX_THOROUGH_STEPS // 3
        self._late = Run()
        """What late entry points have learnt together of which functions are not worth running again."""
        interpreter.observers += [Runtime(interpreter), self._routers, self._handlers, self._models]

    def follow(self) -> Program:
        # Outermost first, as the app starts, which is the order in which circular imports work.
        for file in reversed(self._focus):
            self._interpreter.module(file.path)
        self._run_unreached(STARTS_THE_APP)
        routes: list[Route] = []
        with self._interpreter.fresh_run():
            routes.extend(self._routes())
        self._thorough_until = self._interpreter.steps + MAX_THOROUGH_STEPS
        routes.sort(key=lambda route: not LIKELY_PATH.search(route.path))
        routes = [each for route in routes for each in self._run(route)]
        self._run_unserved()
        self._models.toolbox.find_implementations()
        calls = [call for calls in self._models.calls.values() for call in calls]
        strays = Strays(self._sources, self._interpreter, calls).parts()
        for parts in (strays, *(call.parts for call in calls)):
            parts[:] = [_without(part, self._interpreter.documents.written) for part in parts]
        return Program(
            self._sources,
            sorted(library.name for library in self._libraries),
            one_for_each_label([route for route in routes if route.calls]),
            [route for route in routes if not route.calls],
            calls,
            list(self._models.toolbox.tools.values()),
            list(self._interpreter.library_calls.values()),
            strays,
        )

    def _routes(self) -> Iterator[Route]:
        yield from UrlPatterns(self._interpreter, self._routers).routes()
        yield from self._routers.routes()
        yield from server_routes(self._interpreter)
        for file in self._focus:
            yield from file_routes(self._interpreter, self._interpreter.module(file.path))
        for definition in list(self._interpreter.definitions.values()):
            if isinstance(definition, Class):
                yield from controller_routes(self._interpreter, definition)

    def _run(self, route: Route) -> list[Route]:
        """The route as it is once followed. A bare server's one handler may give several."""
        route.path = normal(route.path)
        with self._entry_point(MAX_STEPS_IN_A_RUN) as run:
            self._handlers.run(route)
            for served in route.handlers:
                if isinstance(served, Opaque) and served.is_model_output:
                    self._models.record(served, getattr(library_of(served.name), "name", "unknown"))
        if not (calls := self._models.calls.get(run)):
            self._handlers.note_fields(route)
            return [route]
        route.calls, route.library_calls = calls, run.library_calls
        route.entered = list({each.function: each for each in run.entered}.values())
        names = " ".join(call.name for call in (*route.context, *run.library_calls) if call.module)
        route.protocol = next((name for name, sign in PROTOCOLS.items() if sign.search(names)), "")
        routes = by_path(route) if route.framework == BARE else [route]
        for each in routes:
            each.answering = answering_calls(each)
            self._handlers.note_fields(each)
        return routes

    @contextmanager
    def _entry_point(self, steps: int) -> Iterator[Run]:
        is_late = self._interpreter.steps > self._thorough_until
        with self._interpreter.fresh_run(MAX_STEPS_IN_A_LATE_RUN if is_late else steps) as run:
            if is_late:
                run.barren_steps, run.results = self._late.barren_steps, self._late.results
            yield run
            self._models.finish_run()

    def _run_unserved(self) -> None:
        """Runs the functions that may call a model, then those that name one that did, and so on outwards."""
        self._run_unreached(MAY_CALL_A_MODEL, SPEAKS_OF_A_MODEL)
        tried: set[str] = set()
        while True:
            frames = (frame for calls in self._models.calls.values() for call in calls for frame in call.stack)
            if not (names := {frame.closure.function.name for frame in frames} - tried - {""}):
                return
            tried |= names
            self._run_unreached(re.compile(rf"\b({'|'.join(map(re.escape, names))})\b"))

    def _run_unreached(self, *signs: re.Pattern[str]) -> None:
        """Runs the functions that nothing has called, with unknown arguments. Those that take none go first."""
        interpreter = self._interpreter
        closures = [each for each in interpreter.definitions.values() if isinstance(each, Closure)]
        for closure in sorted(closures, key=lambda each: len(each.function.parameters) > bool(each.owner)):
            if closure.function not in interpreter.ever_run and all(
                sign.search(source_of(closure.function.node)) for sign in signs
            ):
                with self._entry_point(MAX_STEPS_IN_A_SHORT_RUN):
                    receiver = closure.owner and interpreter.construct(closure.owner, [], {})
                    if closure.function not in interpreter.ever_run:
                        interpreter.enter(replace(closure, receiver=receiver), [], {})


def _without(part: PromptPart, paths: set[str]) -> PromptPart:
    pieces = tuple(piece for piece in part.text.pieces if piece.path not in paths)
    return part if len(pieces) == len(part.text.pieces) else PromptPart(Text(pieces), part.kind)


def _talks_to_a_model(file: SourceFile) -> bool:
    return bool(MODEL_TALK.search(file.text) or (POSTS.search(file.text) and MODEL_BODY.search(file.text)))


def _is_page(file: SourceFile) -> bool:
    """A React component, which serves no route."""
    return file.path.endswith("sx") and bool(REACT.search(file.text))


def _is_for_types(module: str, file: SourceFile) -> bool:
    typed = re.findall(rf"""import type [^;'"]*['"]{re.escape(module)}['"]""", file.text) if _is_page(file) else []
    return bool(typed) and len(typed) == len(re.findall(rf"""['"]{re.escape(module)}['"]""", file.text))


def _libraries_in(file: SourceFile, imports: Imports) -> Iterator[Library]:
    for module in imports.named_in(file):
        if (library := library_of(module)) and not imports.resolve(module, file) and not _is_for_types(module, file):
            yield library
