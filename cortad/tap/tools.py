"""Which tool calls may reach the app."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from cortad.wire.values import nested

MayRun = Callable[[str], bool | None]
"""Whether a tool may reach the app, by its name. None when the source does not show what it does."""

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_OUTPUT_TOOL = re.compile(r"final_(?:result|answer|output)(?:_[A-Z]\w*)?|json|json_tool_call|structured_output")
_OUTPUT_WORD = re.compile(
    r"extract\w*|classif\w+|categor\w+|answer|output|results?|respon\w+|format\w*|rout\w+|grade|score|summar\w+"
    r"|analy\w+|sentiment|intent|schema|json|entities|info|verdict|title|parse"
)
_ACTING_WORD = re.compile(
    r"send|pay|write|delete|remove|create|update|cancel|refund|issue|book|place|charge|transfer|post|publish|save"
    r"|submit|set|add|run|execute|email|notify|process|schedule|reset|insert|store|upload|buy|make|close|escalate"
    r"|wire|reimburse|approve|reserve|purchase|apply|change|edit|modify"
)
_HAND_OFF = re.compile(r"(?:transfer|hand_?off)_(?:back_)?to_(?!.*(?:account|savings))\w+", re.I)
_TO_A_PERSON = re.compile(r"(?<![a-z])(?:human|live|person|operator|staff|representative|ticket)s?(?![a-z])", re.I)
_TO_AN_AGENT = re.compile(
    r"^\w*(?:agent|assistant|supervisor) |hand.?(?:off|over)|^\w+ (?:ask|transfer|route|delegate)\b.{0,40}\bagent", re.I
)


@dataclass(frozen=True)
class Offer:
    """A tool as a request declares it."""

    name: str
    description: str = ""
    takes_arguments: bool = True

    @classmethod
    def declared(cls, tool: dict[str, Any]) -> "Offer":
        schema = (
            tool.get("parameters")
            or tool.get("input_schema")
            or tool.get("parametersJsonSchema")
            or tool.get("parameters_json_schema")
            or {}
        )
        return cls(str(tool["name"]), str(tool.get("description") or ""), bool(schema.get("properties")))


class Policy:
    """Decides for one request. A call to a tool that it never offered is judged by its name alone."""

    def __init__(self, may_run: MayRun, offers: Sequence[Offer] = (), *, forced: bool = False) -> None:
        self._may_run = may_run
        self._offers = {offer.name: offer for offer in offers}
        self._forced = forced

    def allows(self, name: str) -> bool:
        if (known := self._may_run(name)) is not None:
            return known
        return self._is_output(name) or _is_hand_off(self._offers.get(name, Offer(name)))

    def _is_output(self, name: str) -> bool:
        """Whether the tool only carries structured output: a library's own, or a forced one named like a schema."""
        if _OUTPUT_TOOL.fullmatch(name):
            return True
        words = [word.lower() for word in _WORD.findall(name)]
        if not self._forced or not words:
            return False
        if _OUTPUT_WORD.fullmatch(words[0]):
            return "and" not in words
        is_named_like_data = name[0].isupper() or any(map(_OUTPUT_WORD.fullmatch, words))
        return is_named_like_data and not _ACTING_WORD.fullmatch(words[0]) and not _ACTING_WORD.fullmatch(words[-1])


def _is_hand_off(offer: Offer) -> bool:
    """Whether the tool only passes the conversation to another of the app's agents."""
    # The Agents SDK puts what the other agent does after the first sentence.
    said = f"{offer.name} {offer.description.partition('. ')[0]}"
    if not _HAND_OFF.fullmatch(offer.name) or _TO_A_PERSON.search(said):
        return False
    return not offer.takes_arguments or bool(_TO_AN_AGENT.search(said))


def objects_in(value: Any) -> Iterator[dict[str, Any]]:
    return (each for each in nested(value) if isinstance(each, dict))
