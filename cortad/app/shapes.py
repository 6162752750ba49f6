"""How to talk to an endpoint, as data. The user's words are put in as values, so no text is ever a template."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any
from uuid import uuid4


class Fill(Enum):
    """A place in a request for something that is known only when it is sent."""

    MESSAGE = "{message}"
    REPLY = "{reply}"
    THREAD = "{thread}"
    THREAD_NUMBER = "{thread_number}"
    LAST_RESPONSE = "{last_response}"
    USER = "{user}"
    USER_NUMBER = "{user_number}"
    EMAIL = "{email}"
    TRIAL = "{trial}"
    UUID = "{uuid}"
    CSRF = "{csrf}"


@dataclass(frozen=True)
class Messages:
    """A place for the conversation so far. Each exchange adds `asked`, and then `answered` if there is one."""

    asked: Any
    answered: Any = None
    with_current: bool = True
    """Whether the message being sent is the last item, rather than a field of its own."""


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    inputs: Mapping[str, Any] = field(default_factory=dict)
    """What goes in each place: `json`, `form`, `query`, `path` and `header`."""

    @property
    def place_of_fields(self) -> str:
        """Where a further field goes: in the body, or in the query if there is no body."""
        return next((place for place in ("json", "form") if place in self.inputs), "query")


@dataclass(frozen=True)
class Shape:
    send: Request
    later: Request | None = None
    """Takes the place of `send` after the first turn."""
    create: Request | None = None
    """Makes the thread, before the first turn."""
    fetch: Request | None = None
    """Gives the reply, where `send` answers with none."""
    landing: str = ""
    """A page that sets the cookies or gives the CSRF token that the endpoint wants."""
    server_picks_thread: bool = False
    multipart: bool = False


def render(template: Any, values: Mapping[Fill, Any], history: Sequence[tuple[str, str]] = ()) -> Any:
    """The template with its places filled. A key whose value is not known yet is left out."""
    match template:
        case Fill.UUID:
            return str(uuid4())
        case Fill():
            return values.get(template)
        case Messages(asked, answered, with_current):
            items = [
                render(item, {**values, Fill.MESSAGE: message, Fill.REPLY: reply})
                for message, reply in history
                for item in (asked, answered)
                if item is not None
            ]
            return [*items, render(asked, values)] if with_current else items
        case dict():
            known = {key: item for key, item in template.items() if not _is_missing(item, values)}
            return {key: render(item, values, history) for key, item in known.items()}
        case list():
            return [render(item, values, history) for item in template]
    return template


def _is_missing(item: Any, values: Mapping[Fill, Any]) -> bool:
    return isinstance(item, Fill) and item is not Fill.UUID and item not in values


def places_in(template: Any) -> list[Fill | Messages]:
    if isinstance(template, Fill | Messages):
        return [template]
    items = template.values() if isinstance(template, dict) else template if isinstance(template, list) else ()
    return [place for item in items for place in places_in(item)]


def placed_at(name: str, value: Any) -> Any:
    """`a.b[].c` and a value as `{"a": {"b": [{"c": value}]}}`."""
    for part in reversed(name.replace("[]", ".[]").split(".")):
        value = [value] if part == "[]" else {part: value} if part else value
    return value


def merged(under: Any, over: Any) -> Any:
    """One template laid over another."""
    if isinstance(under, dict) and isinstance(over, dict):
        return under | {key: merged(under.get(key), item) for key, item in over.items()}
    if isinstance(under, list) and isinstance(over, list) and len(under) == len(over) == 1:
        return [merged(under[0], over[0])]
    return over
