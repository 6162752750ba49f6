"""Whether earlier turns are sent to the model, and whether anything limits how many."""

import re

from cortad.program.facts import ModelCall
from cortad.program.flow.values import Site
from cortad.standards.code import CALLS, code_of, enclosing, find, matches, part, parts, pattern, within
from cortad.standards.subject import Results, Subject, met, missed, unclear
from cortad.standards.trail import MEMBERS, PAIRS, Step, Trail, Writes, callee_name, key_of

_ENDING = (
    r"(?:(?:messages|msgs|histor(?:y|ia|ial|ico|ique)|mensa[jg]e[ns]|verlauf|input_?items)\w*"
    r"|conversations?|memory|turns|transcript|chat_?log)"
)
_TURNS = rf"(?i:\w*{_ENDING})"
"""A name for earlier turns."""
_READ_FROM_OBJECT = rf"""(\.|\[["']|\.get\(["']){_TURNS}(["'](\]|(,[^()]*)?\)))?$"""
_LOADS = rf"(?i:_?a?(get|load|fetch|read|list|find|recent|retrieve)){_TURNS}|to_input_list|all_messages"
_QUERIES = (
    r"(?i)message\w*\.(objects(?!\.(get|create)\()|query|find(?!First|One|Unique|ById))"
    r"|(query|select|from)\(['\"]?\w*message|\bFROM \w*(messages|history)"
)
_GRAPH_STATE = r"state(\.|\[|\.get\()\W?messages\W*"
_CONVERSATION = r"(?i)\w*(messages|history)|input|contents"
_NOT_SENT = (
    r"(?i)model|\w*tools|context|deps|headers|(?-i:on[A-Z_])\w+|handoffs|callbacks"
    r"|\w*(config|settings|options|signal|guardrails|schema|telemetry)"
)

_CUTS = (
    r"\[\s*-[^\]:]+:\s*\]|(?<!text)(?<!content)(?<!message)\[\s*:\s*(?!-|1\])[^\]]+\]"
    r"|\[[^\]:]{0,80}\blen\([^\]]*:\s*\]"
    r"|\.slice\(\s*(-|Math|[\w.]+\.length)|\.(limit|take)\((?!1\))|\bLIMIT\s+(?!1\b)[\d?%$:{]"
    r"|\b(take|limit|maxlen|last_n|slice)\s*[:=]|\.(pop\(0\)|popleft\(|shift\(|splice\(|l[tT]rim\()|\bdel \w+\["
)
_TOO_MANY = rf"(\blen\([\w.]*{_TURNS}[^\n)]*\)|(?i:{_ENDING})\.length)\s*>=?\s*(?![01]\b)\w"
_TRIMMERS = (
    rf"\b_?(?i:(trim|truncate|prune|compact|limit|window|summari[sz]e)_?({_TURNS}|context))\("
    r"|Window(Chat)?Memory|(Summary|Token)\w*Memory|ChatMemoryBuffer|RemoveMessage|Summarization(Middleware|Node)"
)
_ENTRIES = PAIRS | {"shorthand_property_identifier"}


def history(subject: Subject) -> Results:
    writes: Writes = {}
    for call in (each for each in subject.calls if not each.is_nested):
        settings, steps = subject.settings(call), _steps(subject, call, writes)
        sources = sorted(filter(_holds_earlier_turns, steps), key=_directness)
        entry = _entry(sources) or _memory(subject, call, steps)
        if not entry:
            if settings.named("previous(response|interaction)id|conversation") and not settings.named("truncation"):
                yield unclear(call.site, "the provider keeps the history, and nothing in the source limits it")
        elif _is_limited(subject, call) or _is_cut(subject, call, steps, sources):
            yield met(entry, "the earlier turns that are sent are limited")
        elif not subject.routes_of(call) and any(_is_parameter(step.site) for step in steps):
            yield unclear(entry, "the earlier turns come from a caller that could not be found")
        else:
            yield missed(entry, "every earlier turn is sent, so cost grows until the context window overflows")


def _steps(subject: Subject, call: ModelCall, writes: Writes) -> list[Step]:
    chats = [each.site for each in subject.makers(call)[1:] if each.site and "history" in each.options()]
    starts = [
        entry
        for site in (*chats, call.site)
        for argument in parts(part(site, "arguments"))
        for entry in (parts(argument) if argument.node.type == "object" else [argument])
        if not pattern(_NOT_SENT).fullmatch(key_of(entry))
    ]
    trail = Trail(call, subject.functions_near(call), writes)
    steps = trail.follow(sorted(starts, key=lambda entry: not _is_conversation(entry)), _TURNS)
    if not any(_is_state(step.site) for step in steps):
        return steps
    # A graph's state holds what its other nodes, and whoever started it, put there.
    code = (site for site in subject.code_near(call) if find("messages", site))
    entries = [each for site in code for each in within(site, _ENTRIES) if key_of(each) == "messages"]
    return steps + trail.follow(entries, _TURNS)


def _holds_earlier_turns(step: Step) -> bool:
    site, kind, is_named = step.site, step.site.node.type, bool(pattern(_TURNS).fullmatch(step.name))
    if step.is_kept:
        return is_named or bool(find(r"(?i)\b(role|user|human\w*)\b", site, prose=True))
    if is_named and (_is_parameter(site) or _is_taken_apart(site)):
        return True
    name = callee_name(site) if kind in CALLS else None
    if name and (pattern(_LOADS).fullmatch(code_of(name)) or find(_QUERIES, site, prose=True)):
        return True
    is_read = kind in MEMBERS | CALLS and pattern(_READ_FROM_OBJECT).search(code_of(site)[-100:])
    return bool(is_read and site.node.parent and site.node.parent.child_by_field_name("function") != site.node)


def _directness(step: Step) -> tuple[bool, int]:
    path = step.path()
    return not _is_conversation(path[0].site), len(path)


def _entry(sources: list[Step]) -> Site | None:
    """Where earlier turns are put into what is sent: an argument, or the line of a graph's node that loads them."""
    for source in sources:
        path = [each.site for each in source.path()]
        if not any(map(_is_state, path)):
            statement = enclosing(path[0], CALLS | {"return_statement"})
            is_argument = statement and statement.node.type in CALLS
            return next(filter(_is_conversation, path), path[0]) if is_argument else source.site
    return None


def _memory(subject: Subject, call: ModelCall, steps: list[Step]) -> Site | None:
    """The call, if a library is told to keep the conversation itself."""
    if subject.settings(call).named("checkpointer|checkpointsaver|memory|session|getmessagehistory"):
        return call.site
    # LangGraph's own server gives a checkpointer to each graph that its configuration lists.
    if subject.program.sources.named("langgraph.json") and any(_is_state(step.site) for step in steps):
        return call.site
    for maker in subject.makers(call):
        is_chat = maker.step in ("start_chat", "startChat") or maker.name.endswith("chats.create")
        if maker.step == "RunnableWithMessageHistory" or (is_chat and not maker.stack):
            return call.site
    return None


def _is_limited(subject: Subject, call: ModelCall) -> bool:
    """By a library's setting, a function that trims, a test of its length, or the request's schema."""
    code, makers = subject.code_near(call), [each.site for each in subject.makers(call) if each.site]
    fields = [field for route in subject.routes_of(call) for field in route.fields]
    return bool(
        subject.settings(call).named("historyprocessors|tokenlimit|premodelhook")
        or any(field.max_length and pattern(_TURNS).fullmatch(field.name) for field in fields)
        or find(_TRIMMERS, *code, *makers)
        or find(_TOO_MANY, *code)
    )


def _is_cut(subject: Subject, call: ModelCall, steps: list[Step], sources: list[Step]) -> bool:
    """On its way to the model, where it is loaded, or on any line of the request's code that names it."""
    kept = {step.name for step in sources if step.is_kept}
    way = [each.site for step in sources for each in step.path()] + [step.site for step in steps if step.name in kept]
    loaders = [each.site for each in subject.functions_near(call) if pattern(_LOADS).fullmatch(each.function.name)]
    if find(_CUTS, *(site for site in way if site.node.type in CALLS | {"subscript"}), *loaders, prose=True):
        return True
    named = "|".join([rf"(?i:{_ENDING})", *(rf"\b{re.escape(name)}\b" for name in sorted(kept))])
    return any(
        re.search(named, subject.source_line(each)) for each in matches(_CUTS, subject.code_near(call), prose=True)
    )


def _is_conversation(entry: Site) -> bool:
    return bool(pattern(_CONVERSATION).fullmatch(key_of(entry)))


def _is_state(site: Site) -> bool:
    return site.node.type in MEMBERS | CALLS and bool(pattern(_GRAPH_STATE).fullmatch(code_of(site)))


def _is_parameter(site: Site) -> bool:
    return bool(site.node.parent and site.node.parent.type in ("parameters", "formal_parameters"))


def _is_taken_apart(value: Site) -> bool:
    """As in `const { messages } = await request.json()`."""
    target = value.node.parent and value.node.parent.child_by_field_name("name")
    return bool(target and target.type == "object_pattern")
