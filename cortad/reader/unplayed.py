"""Tells the user of the ways to a model that are no endpoint, and why an app has no endpoint at all."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from cortad.config import FILE_NAME
from cortad.program.facts import ModelCall, Program
from cortad.program.flow.values import Closure, Site
from cortad.program.sources import is_aside
from cortad.program.syntax import ancestors_of, children_of, source_of
from cortad.program.web.paths import LIKELY_PATH
from cortad.wording import listed

# Ways in that Cortad cannot play, each by how a function or the code around it opens.
CHANNELS = {
    "a WebSocket handler": re.compile(
        r"@[\w.]*(websocket\w*|SubscribeMessage|sock\.route)\b|class \w+\([\w.]*(?i:websocket)"
        r"|@?(\w+\.)*(\w*[sS]ocket|socketio|s?io|wss?)\.(on|event)\b|(\w+\.ws|upgradeWebSocket)\("
    ),
    "a GraphQL resolver": re.compile(
        r"@(strawberry\.\w+|Mutation|Subscription|(mutation|query)\.field)\b"
        r"|class \w+\((graphene\.)?(Mutation|ObjectType)|(Mutation|Query|Subscription)\s*:\s*\{"
    ),
    "a server action": re.compile(r"""(async function \w+\([^)]*\)\s*\{\s*)?['"]use server['"]"""),
}
PAGE_LIBRARIES = frozenset({"streamlit", "gradio", "chainlit"})
OTHER_LANGUAGES = {
    ".java": "Java",
    ".kt": "Kotlin",
    ".go": "Go",
    ".rb": "Ruby",
    ".php": "PHP",
    ".cs": "C#",
    ".rs": "Rust",
}
# A handler's decorators, or the call that it is given to, are this near to it and this short.
MAX_LEVELS_AROUND = 6
OPENING_CHARACTERS = 200
MAX_GUESSES = 3

ADD_A_ROUTE = "Cortad plays only HTTP routes: to test it, add a POST route that calls the same code."
LOOK_ELSEWHERE = f"Run Cortad in the folder of your app's server, or name more folders under `sources` in {FILE_NAME}."


def unplayed(program: Program) -> list[str]:
    """Leaves out a way to a prompt that an endpoint has too."""
    served = {place for route in program.routes for call in route.calls for place in _places_of(call)}
    calls = [call for call in program.calls if not call.is_nested and not _places_of(call) <= served]
    found: dict[str, Site] = {}
    for closure in dict.fromkeys(frame.closure for call in calls for frame in call.stack):
        for channel in _channels_of(closure):
            found.setdefault(channel, closure.site)
    sentences = [f"The model is called from {name} at {_place(site)}. {ADD_A_ROUTE}" for name, site in found.items()]
    return sentences if sentences or program.routes else [_why_no_endpoint(program, calls)]


def _places_of(call: ModelCall) -> set[tuple[str, int]]:
    """That of the call, and of each line of its system prompt."""
    pieces = (piece for part in call.parts if part.kind == "system" for piece in part.text.pieces)
    return {(each.path, each.line) for each in (call.site, *pieces)}


def _channels_of(closure: Closure) -> Iterator[str]:
    around = [*islice(ancestors_of(closure.site.node), MAX_LEVELS_AROUND), closure.site.node]
    around += children_of(closure.site.file.root)[:1]
    openings = [source_of(node)[:OPENING_CHARACTERS] for node in around]
    openings += [f"@{source_of(each.node)}" for each in closure.function.decorators]
    return (name for name, sign in CHANNELS.items() if any(map(sign.match, openings)))


def _why_no_endpoint(program: Program, calls: list[ModelCall]) -> str:
    if not calls:
        return _why_no_call(program)
    called = f"The model is called at {_place(min(calls, key=lambda call: is_aside(call.site.path)).site)}"
    posted = [route for route in program.other_routes if route.method not in ("GET", "DELETE")]
    modules = {call.module.partition(".")[0] for call in program.library_calls}
    if not posted and (pages := sorted(modules & PAGE_LIBRARIES)):
        return f"{called}, in a {pages[0].title()} page. {ADD_A_ROUTE}"
    likely = list(dict.fromkeys(f"POST {route.path}" for route in posted if LIKELY_PATH.search(route.path)))
    guess = f" It may be {listed(likely, MAX_GUESSES)}." if likely else ""
    return (
        f"{called}, and no route could be followed to it. If one leads there, as through a queue, name it in"
        f' {FILE_NAME} with a line such as [endpoints."POST /chat"].{guess} If the routes are in another folder, run'
        " Cortad there, and name this one under `sources`."
    )


def _why_no_call(program: Program) -> str:
    sources = program.sources
    languages = Counter(filter(None, (OTHER_LANGUAGES.get(posixpath.splitext(path)[1]) for path in sources.locations)))
    for language, count in languages.most_common(1):
        if 2 * count > len(sources.code):
            return f"Much of this app is in {language}, and Cortad reads only Python, JavaScript and TypeScript."
    if not sources.code:
        return f"There is no Python, JavaScript or TypeScript here. {LOOK_ELSEWHERE}"
    return f"No call to a model was found in this source. {LOOK_ELSEWHERE}"


def _place(site: Site) -> str:
    return f"{site.path}:{site.line}"
