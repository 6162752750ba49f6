"""What was found in an app's source. Paths are relative to the app's folder, with `/`; lines start at 1."""

from typing import Literal

from cortad.schema.base import Record, key_of


class Prompt(Record, kw_only=True, frozen=True):
    """One stretch of text that flows to a model. An interpolated value is written `{name}`."""

    key: str
    path: str
    line: int
    end_line: int
    text: str
    kind: Literal["system", "user", "tool", "schema"] = "system"
    endpoints: list[str] = []
    """Labels of the endpoints whose reply this text governs."""


class Rule(Record, kw_only=True, frozen=True):
    key: str
    """Survives a move to another line. Rewording the rule changes it."""
    path: str
    line: int
    end_line: int
    text: str
    lead: str = ""
    """The heading or list lead-in that the rule depends on, such as "When the user asks for a refund:"."""
    prompt: str = ""
    """The key of its prompt."""
    endpoints: list[str] = []
    """Labels of the endpoints whose reply it governs. A side call's rule, such as a title prompt's, has none."""


class RequestField(Record, kw_only=True, frozen=True):
    """One input of an endpoint, as far as the source tells."""

    name: str
    """Dotted for nesting, with `[]` for a list's items: `message`, `params.input`, `messages[].content`."""
    place: Literal["json", "form", "query", "path", "header"] = "json"
    type: Literal["string", "uuid", "number", "boolean", "list", "object", "unknown"] = "unknown"
    required: bool = False
    choices: list[str] = []
    max_length: int | None = None
    reaches_model: bool = False


class Endpoint(Record, kw_only=True, frozen=True):
    """A route that reaches a model. Path parameters are written `{name}`."""

    method: str
    path: str
    file: str = ""
    line: int = 0
    framework: str = ""
    protocol: Literal["", "vercel-ui", "chatkit", "ag-ui", "openai", "langserve"] = ""
    """A known request protocol that the handler hands to a library."""
    fields: list[RequestField] = []
    tools: list[str] = []

    @property
    def label(self) -> str:
        return f"{self.method} {self.path}"


class Tool(Record, kw_only=True, frozen=True):
    """A function that the app offers to its model."""

    name: str
    description: str = ""
    path: str = ""
    line: int = 0
    acts: bool = True
    """False only when it is shown to do no more than look things up."""
    reason: str = ""


class Standard(Record, kw_only=True, frozen=True):
    """One engineering standard, at one place that it applies to."""

    id: str
    title: str
    path: str
    line: int
    verdict: Literal["met", "missed", "unclear"]
    reason: str
    decider: Literal["code", "model"] = "code"
    excerpt: str = ""
    """The few masked lines that a model needs, on a standard that waits for one."""


class Skipped(Record, kw_only=True, frozen=True):
    path: str
    reason: str


class Read(Record, kw_only=True, frozen=True):
    rules: list[Rule] = []
    prompts: list[Prompt] = []
    endpoints: list[Endpoint] = []
    tools: list[Tool] = []
    standards: list[Standard] = []
    libraries: list[str] = []
    models: list[str] = []
    """The names of the models that its calls ask for, where the source tells. Those that write replies come first."""
    skipped: list[Skipped] = []
    unplayed: list[str] = []
    """Sentences on each way to a model that is no endpoint. With no endpoint at all, they say why and what to do."""

    @property
    def digest(self) -> str:
        """Changes with what the model is told and offered, and the endpoints, but not with the code around them."""
        texts: list[Prompt | Rule] = [*self.prompts, *self.rules]
        return key_of(
            *(f"{each.path}:{each.line}:{each.text}:{each.endpoints}" for each in texts),
            *(f"{each.label}:{each.tools}" for each in self.endpoints),
            *(f"{each.name}:{each.description}" for each in self.tools),
        )
