"""What an app sends its model, and whether an edit shows in it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from cortad.improve.files import Change, text_of
from cortad.improve.words import Phrase, phrases_in, words_of
from cortad.wire.values import nested

CONVERSATION = ("messages", "input", "contents")
PHRASE = 3
"""Words in a row that mark an edit."""


@dataclass
class Sent:
    """What one version of the app has sent its model."""

    texts: set[str] = field(default_factory=set)
    """All but what a model or a tool said, which may hold any words."""
    settings: set[tuple[str, float]] = field(default_factory=set)
    tools: set[str] = field(default_factory=set)

    def add(self, request: Mapping[str, Any]) -> None:
        for key, value in request.items():
            if key in CONVERSATION and isinstance(value, list):
                value = [item for item in value if isinstance(item, dict) and _is_the_apps(item)]
            self.texts.update(each for each in nested(value) if isinstance(each, str))
            if type(value) in (int, float):
                self.settings.add((key, value))
        offered = [each.get("function", each) for each in request.get("tools") or [] if isinstance(each, dict)]
        self.tools.update(str(each["name"]) for each in offered if isinstance(each, dict) and "name" in each)

    def phrases(self) -> set[Phrase]:
        return {phrase for text in self.texts for phrase in _phrases(text)}


def is_seen(before: Mapping[str, bytes | None], change: Change, old: Sent, new: Sent) -> bool:
    """Whether the calls differ as the edit would have them: by words that it adds or removes, by limits or by tools."""
    if not new.texts:
        return False
    was, now = ({phrase for name in change for phrase in _phrases(text_of(side[name]))} for side in (before, change))
    sent_before, sent_now = old.phrases(), new.phrases()
    by_words = (now - was) & (sent_now - sent_before) or (was - now) & (sent_before - sent_now)
    return bool(by_words) or old.settings != new.settings or old.tools != new.tools


def _is_the_apps(item: Mapping[str, Any]) -> bool:
    return item.get("role") in ("system", "developer", "user")


def _phrases(text: str) -> Iterator[Phrase]:
    return phrases_in(words_of(text), PHRASE)
