"""Which of a route's model calls write its reply."""

import re
from collections.abc import Callable

from cortad.program.facts import ModelCall, Route
from cortad.program.flow.values import MAX_UNKNOWN_OPTIONS, Opaque, Value, walk
from cortad.program.syntax import source_of

SIDE_WORK = re.compile(
    r"(?i)title|summar|guard|moderat|classif|intent|rout(er|ing)|rewrit|rephras|reformul|contextuali|condens|standalone"
    r"|extract|suggest|follow_?up|grad(e|ing)|evaluat|sentiment|categori|keyword|detect|memor(y|ies)|history_?aware"
)
SENDS = re.compile(r"json|send\w*|write\w*|end|merge|enqueue|pipe\w*|text|body|render|emit|\w*Response|jsonify")


def answering_calls(route: Route) -> list[ModelCall]:
    sent = [each for call in route.library_calls if SENDS.fullmatch(call.step) for each in call.parts()]
    in_reply = _outputs_in([*route.responses, *sent])
    calls = _narrowed(route.calls, lambda call: not call.is_nested)
    calls = _narrowed(calls, lambda call: not _is_side_work(call, route))
    # A value remembers only a few of its origins, so among many calls, absence from the reply shows nothing.
    if len({call.site for call in calls}) <= MAX_UNKNOWN_OPTIONS:
        calls = _narrowed(calls, lambda call: call.call in in_reply)
    if all(call.is_in_graph for call in calls):
        return calls
    preparing = _preparing(calls)
    return _narrowed(calls, lambda call: call.is_in_graph or call not in preparing)


def _narrowed(calls: list[ModelCall], test: Callable[[ModelCall], bool]) -> list[ModelCall]:
    """Those that pass the test, unless that would leave none."""
    return [call for call in calls if test(call)] or calls


def _is_side_work(call: ModelCall, route: Route) -> bool:
    own = route.handler and route.handler.function
    names = [frame.closure.function.name for frame in call.stack if frame.closure.function is not own]
    names += [frame.closure.owner.definition.name for frame in call.stack[-1:] if frame.closure.owner]
    written = source_of(call.site.node).partition("(")[0]
    holder = call.site.node.parent
    while holder and holder.type in ("await", "await_expression", "attribute", "member_expression"):
        holder = holder.parent
    target = holder and (holder.child_by_field_name("left") or holder.child_by_field_name("name"))
    return bool(SIDE_WORK.search(" ".join([*names, written, source_of(target)])))


def _preparing(calls: list[ModelCall]) -> set[ModelCall]:
    """The calls that only prepare another. A turn of a tool loop does not, for they share their prompt."""
    by_output = {call.call: call for call in calls}
    found = set()
    for later in calls if len({call.site for call in calls}) > 1 else ():
        holes = [value for part in later.parts for value in part.text.parts()]
        for earlier in filter(None, map(by_output.get, _outputs_in([*later.call.parts(), *holes]))):
            if earlier.site != later.site and set(earlier.parts).isdisjoint(later.parts):
                found.add(earlier)
    return found


def _outputs_in(values: list[Value]) -> set[Opaque]:
    return {value for value in walk(*values) if isinstance(value, Opaque) and value.is_model_output}
