"""What following an app's code finds."""

from dataclasses import dataclass, field
from typing import Literal

from cortad.program.flow.values import Closure, Frame, Opaque, Site, Text, Value
from cortad.program.sources import Sources
from cortad.schema.read import RequestField

Kind = Literal["system", "user", "tool", "schema"]
Protocol = Literal["", "vercel-ui", "chatkit", "ag-ui", "openai", "langserve"]


@dataclass(frozen=True)
class PromptPart:
    """A text that a model is given. Each of its pieces knows its file and line."""

    text: Text
    kind: Kind


@dataclass(eq=False)
class OfferedTool:
    name: str
    site: Site
    description: str = ""
    parts: list[PromptPart] = field(default_factory=list)
    """Its description, and those of its parameters."""
    function: Closure | None = None
    entered: list[Closure] = field(default_factory=list)
    """The app's functions that it runs, itself first."""
    library_calls: list[Opaque] = field(default_factory=list)
    """Each call that it makes to code outside the app."""
    is_followed: bool = False
    """Whether the code that carries it out was found."""
    made_by: str = ""
    """The library's class, for a tool that comes ready-made, such as a web search."""


@dataclass(eq=False)
class ModelCall:
    """One way of reaching a place where a model is called. A place that is reached in two ways has two of these."""

    call: Opaque
    """The call, which also stands for the model's output. `call.options()` gives its named arguments."""
    site: Site
    library: str
    """A name from `LIBRARIES`, `http` for a plain request, or `unknown`."""
    stack: tuple[Frame, ...]
    """The app's functions that it is made in, outermost first."""
    is_nested: bool = False
    """Whether a tool or a guardrail of another call makes it."""
    is_in_graph: bool = False
    """Whether it is made by a node of a graph, where any node's answer may be the last."""
    makers: list[Opaque] = field(default_factory=list)
    """The library calls that set it up: the client, the model, the agent, the chain."""
    parts: list[PromptPart] = field(default_factory=list)
    tools: list[OfferedTool] = field(default_factory=list)


@dataclass(eq=False)
class Route:
    method: str
    path: str
    site: Site
    framework: str
    handlers: list[Value]
    """What serves it, in order: any middleware given with the route, and last its own function."""
    context: list[Opaque] = field(default_factory=list)
    """The library calls that place it: its registration, then each router, mount and app outwards."""
    protocol: Protocol = ""
    fields: list[RequestField] = field(default_factory=list)
    is_validated: bool = False
    """Whether a schema checks its body."""
    entered: list[Closure] = field(default_factory=list)
    library_calls: list[Opaque] = field(default_factory=list)
    responses: list[Value] = field(default_factory=list)
    """What it returns, or writes to its response."""
    calls: list[ModelCall] = field(default_factory=list)
    answering: list[ModelCall] = field(default_factory=list)
    """The calls that write its reply, which leaves out titles, guardrails and the like."""

    @property
    def label(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def handler(self) -> Closure | None:
        return next((each for each in reversed(self.handlers) if isinstance(each, Closure)), None)


@dataclass
class Program:
    sources: Sources
    libraries: list[str] = field(default_factory=list)
    routes: list[Route] = field(default_factory=list)
    """Those that reach a model."""
    other_routes: list[Route] = field(default_factory=list)
    calls: list[ModelCall] = field(default_factory=list)
    """All of them, whether a route reaches them or not."""
    tools: list[OfferedTool] = field(default_factory=list)
    library_calls: list[Opaque] = field(default_factory=list)
    """Each call to code outside the app that was met, such as `app.add_middleware(...)`."""
    strays: list[PromptPart] = field(default_factory=list)
    """Texts that are plainly prompts and are in use, though their way to a model could not be followed."""
