"""Watches the interpreter for model calls."""

import re
from collections import defaultdict

from tree_sitter import Node

from cortad.program.facts import ModelCall
from cortad.program.flow.interpreter import Interpreter
from cortad.program.flow.objects import Run
from cortad.program.flow.values import Closure, Instance, Opaque, Value, join
from cortad.program.libraries import library_of
from cortad.program.models.contents import Contents
from cortad.program.models.recognition import library_called
from cortad.program.models.tools import Toolbox
from cortad.program.syntax import ancestors_of

# The methods by which a library's base class hands over to the app's subclass.
HANDS_OVER = re.compile(r"process|a?(run|invoke|kickoff|stream)\w*")


class ModelObserver:
    def __init__(self, interpreter: Interpreter, uses_frameworks: bool) -> None:
        self._interpreter, self._uses_frameworks = interpreter, uses_frameworks
        self.toolbox = Toolbox(interpreter)
        self.calls: defaultdict[Run, list[ModelCall]] = defaultdict(list)
        self._repeated: list[Contents] = []

    def __call__(self, call: Opaque) -> Value | None:
        if any(link.is_model_output for link in call.chain()):
            return None
        if library := library_called(call, self._uses_frameworks):
            return self.record(call, library)
        own = library_of(call.name) if call.module else None
        call.is_set_up = own is not None
        if own and isinstance(call.receiver, Instance) and HANDS_OVER.fullmatch(call.step):
            return self._hand_over(call.receiver, call)
        if isinstance(call.parent, Instance):
            return None
        # What is given to a model library runs when the model is called, and not when an agent is put together.
        return call if own and re.search(r"(?i)tool|agent|graph|chain|runnable", call.name) else None

    def record(self, call: Opaque, library: str) -> Value:
        assert call.site
        run = self._interpreter.run
        found = ModelCall(call, call.site, library, tuple(run.stack), is_nested=self.toolbox.depth > 0)
        call.is_model_output = True
        self._interpreter.model_calls += 1
        before = len(self.calls[run])
        contents = Contents(self._interpreter, self.toolbox, found)
        contents.gather()
        if any(site and _is_in_loop(site.node) for site in (call.site, *(frame.called_at for frame in run.stack))):
            self._repeated.append(contents)
        inner = [each for each in self.calls[run][before:] if not each.is_nested]
        if inner and not any(maker.step.lower().endswith("agent") for maker in found.makers):
            # A graph or a chain of the app's own functions: the calls that those make are the model calls.
            for each in inner:
                each.is_in_graph = library == "langgraph"
                each.tools += [tool for tool in found.tools if tool not in each.tools]
            if library == "langgraph":
                inner[-1].parts += [part for part in found.parts if part not in inner[-1].parts]
                return Opaque(call.name, call.module, arguments=[each.call for each in inner])
        self.calls[run].append(found)
        return call

    def finish_run(self) -> None:
        """A call that is made in a loop also gets the messages that are added after it."""
        while self._repeated:
            self._repeated.pop().gather_later_messages()

    def _hand_over(self, instance: Instance, call: Opaque) -> Value:
        names = [name for cls in instance.cls.lineage for name in cls.members if not name.startswith("_")]
        methods = [self._interpreter.member(instance, name) for name in names]
        results = [self._interpreter.enter(each, [], {}, call.site) for each in methods if isinstance(each, Closure)]
        return Opaque(call.name, call.module, join(results))


def _is_in_loop(node: Node) -> bool:
    return any(each.type.startswith(("while_", "for_", "do_")) for each in ancestors_of(node))
