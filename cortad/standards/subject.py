"""What the checks are given, and what they give back."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from typing import Literal, NamedTuple, Protocol, TypeVar

from cortad.program.facts import ModelCall, Program, PromptPart, Route
from cortad.program.flow.objects import CONSTRUCTORS
from cortad.program.flow.values import Closure, Frame, Opaque, Site
from cortad.program.sources import SourceFile, is_aside
from cortad.standards.code import Line, decorated, find, part, pattern, text_at, whole
from cortad.standards.settings import Settings

T = TypeVar("T")

MAX_WAYS = 3
"""Of reaching one call through the same callers, or one prompt. Loops and branches make hundreds that say the same."""

Verdict = Literal["met", "missed", "unclear"]


class Place(Protocol):
    @property
    def path(self) -> str: ...

    @property
    def line(self) -> int: ...


class Result(NamedTuple):
    verdict: Verdict
    place: Place
    reason: str
    excerpt: str = ""


Results = Iterator[Result]


def met(place: Place, reason: str) -> Result:
    return Result("met", place, reason)


def missed(place: Place, reason: str) -> Result:
    return Result("missed", place, reason)


def unclear(place: Place, reason: str) -> Result:
    return Result("unclear", place, reason)


class Subject:
    """An app's facts, with the look-ups that several checks share."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.routes, self.tools = program.routes, program.tools
        self._routes_of: dict[ModelCall, list[Route]] = {}
        for route in self.routes:
            for call in route.calls:
                self._routes_of.setdefault(call, []).append(route)
        # The run of a graph whose nodes call the model is no further call.
        runs = {site for call in program.calls if not call.is_nested for site in way_to(call)[1:]}
        calls = [call for call in program.calls if not (call.library == "langgraph" and call.site in runs)]
        routed = [call for call in calls if self.routes_of(call)]
        sites = {call.site for call in routed}
        served = routed + [call for call in calls if call.site not in sites and not is_aside(call.site.path)]
        self.calls = _first_few(served or program.calls, lambda call: tuple(way_to(call)[:3]))
        parts = ((call, part) for call in served or program.calls for part in call.parts)
        self.prompts = _first_few((each for each in parts if each[1].kind in ("system", "user")), _place_of_text)
        self._mentions: dict[tuple[str, ...], list[SourceFile]] = {}
        self._settings: dict[ModelCall, Settings] = {}
        self._near: dict[ModelCall, list[Site]] = {}

    def routes_of(self, call: ModelCall) -> list[Route]:
        return self._routes_of.get(call, [])

    def makers(self, call: ModelCall) -> list[Opaque]:
        """The call and the library calls that set it up, among them any graph that it is a node of."""
        runners = [self._graph_runs[site] for site in way_to(call)[1:] if site in self._graph_runs]
        links = (link for each in (call.call, *call.makers, *runners) for link in each.chain() if link.site)
        return list(dict.fromkeys(links))

    @cached_property
    def _graph_runs(self) -> dict[Site, Opaque]:
        return {each.site: each for each in self.library_calls if each.site and "langgraph" in each.module}

    def settings(self, call: ModelCall) -> Settings:
        if call not in self._settings:
            self._settings[call] = Settings(*self.makers(call))
        return self._settings[call]

    def functions_near(self, call: ModelCall) -> list[Closure]:
        """Those that it is made in, and all that run in the same request."""
        entered = [closure for route in self.routes_of(call) for closure in route.entered]
        return [*(frame.closure for frame in reversed(call.stack)), *entered]

    def code_near(self, call: ModelCall) -> list[Site]:
        if call not in self._near:
            self._near[call] = sites_of(self.functions_near(call)) or [call.site]
        return self._near[call]

    def mentioning(self, *words: str) -> list[SourceFile]:
        """The source files with any of these words, which spares a large app's other files from being parsed."""
        if words not in self._mentions:
            files = self.program.sources.code.values()
            self._mentions[words] = [file for file in files if any(word in file.text for word in words)]
        return self._mentions[words]

    def find_anywhere(self, text: str, *words: str) -> Line | None:
        """The first match of a pattern in the files that have any of these words."""
        return find(text, *(whole(file) for file in self.mentioning(*words) if pattern(text).search(file.text)))

    def source_line(self, place: Place) -> str:
        file = self.program.sources.get(place.path)
        return "".join(file.lines[place.line - 1 : place.line]) if file else ""

    @cached_property
    def tool_code(self) -> set[Site]:
        return {closure.site for tool in self.tools for closure in tool.entered}

    @cached_property
    def library_calls(self) -> list[Opaque]:
        of_tools = [call for tool in self.tools for call in tool.library_calls]
        of_routes = [call for route in self.routes for call in route.library_calls]
        return list(dict.fromkeys([*self.program.library_calls, *of_routes, *of_tools]))


def _first_few(items: Iterable[T], key: Callable[[T], Hashable]) -> list[T]:
    seen: Counter[Hashable] = Counter()
    kept = []
    for item in items:
        seen[kind := key(item)] += 1
        if seen[kind] <= MAX_WAYS:
            kept.append(item)
    return kept


def _place_of_text(prompt: tuple[ModelCall, PromptPart]) -> Hashable:
    return prompt[1].kind, frozenset((piece.path, piece.line) for piece in prompt[1].text.pieces)


def sites_of(closures: Iterable[Closure]) -> list[Site]:
    return [decorated(site) for site in dict.fromkeys(closure.site for closure in closures)]


def place_of(route: Route) -> Site:
    """Where a route's own faults are mended: in Django that is its view, and not its line in `urls.py`."""
    return route.handler.site if route.handler and "urlpatterns" in route.site.file.text else route.site


def is_called_by_name(frame: Frame) -> bool:
    """As against being handed to a library, which runs it when and where it likes."""
    function, caller = frame.closure.function, frame.called_at
    callee = text_at(caller and part(caller, "function", "constructor"))
    return bool(function.name) and (function.name in CONSTRUCTORS or callee.rpartition(".")[2] == function.name)


def way_to(call: ModelCall) -> list[Site]:
    """The call, then each call that led to it."""
    return [call.site, *(frame.called_at for frame in reversed(call.stack) if frame.called_at)]
