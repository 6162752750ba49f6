"""Whether a sentence is a rule, in its place. Who the model is, facts, examples and slots for data are not."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from cortad.program.flow.text import word_count
from cortad.reader import directives
from cortad.reader import vocabulary as words
from cortad.reader.layout import Paragraph
from cortad.reader.matching import PLACEHOLDER
from cortad.reader.sections import Lead

CONSTRAINS_A_VALUE = re.compile(
    r"(?i)\b(only|format(ted)?|in (english|the \w+ language)|(use|call) (this|it|when|for|after|before|first))\b"
)
MAX_CANNED_WORDS = 30
# Enough of a paragraph to hold its speaker, or all of a canned reply.
OPENING_CHARACTERS = 400
# A shorter line with no full stop is a name or a title.
MIN_UNPUNCTUATED_WORDS = 5


class Standing(Enum):
    RULE = auto()
    PERHAPS = auto()
    """In a language whose commands are not all known, it reads as prose and as nothing else."""
    ITEM = auto()
    """A statement in a list, which is a rule if most of the list is."""
    IDENTITY = auto()
    OTHER = auto()


@dataclass(frozen=True)
class Sentence:
    text: str
    paragraph: Paragraph
    lead: Lead
    is_first: bool
    """In its paragraph."""
    is_foreign: bool

    def in_prompt(self) -> Standing:
        if self._is_setting:
            return Standing.RULE
        if self._is_no_statement or self._is_example or self._is_canned:
            return Standing.OTHER
        if self._obliges:
            return Standing.RULE
        if directives.is_identity(self.text):
            return Standing.IDENTITY
        is_sample = self.text.startswith(('"', "“")) and not directives.obliges(self.lead.text)
        if self.paragraph.is_item and self.is_first and self.lead.holds_rules and not is_sample:
            return Standing.RULE
        if self.is_foreign:
            return self._in_another_language()
        if self.paragraph.is_item and self.lead.holds_facts and self._label:
            return Standing.OTHER
        is_style = self._value and words.RULE_HEADINGS.search(self._label)
        commands = directives.command_in(self.text) is not None or directives.MANNER.match(self.text)
        if is_style or commands:
            return Standing.RULE
        return Standing.ITEM if self.paragraph.is_item and self.is_first and not self._label else Standing.OTHER

    def in_description(self, is_opening: bool) -> Standing:
        """A description opens by saying what the thing is or does, in the same mood as a command."""
        if self._is_no_statement or self._is_example:
            return Standing.OTHER
        if self._obliges or CONSTRAINS_A_VALUE.search(self.text):
            return Standing.RULE
        if is_opening:
            later = (clause for clause in re.split(r"[,;] (?!and|or)", self.text)[1:] if word_count(clause) > 3)
            commands = any(map(directives.is_command, later))
        elif self.is_foreign:
            commands = bool(words.COMMANDS_ELSEWHERE.match(self.text))
        else:
            commands = not self._label and directives.command_in(self.text) is not None
        return Standing.RULE if commands else Standing.OTHER

    def _in_another_language(self) -> Standing:
        commands = any(words.COMMANDS_ELSEWHERE.match(clause) for clause in (self.text, self._value))
        if commands or (self._value and words.RULE_HEADINGS.search(self._label)):
            return Standing.RULE
        is_slot = bool(self._label and PLACEHOLDER.search(self._value)) or self.text.endswith((":", "："))
        if word_count(self.text) < MIN_UNPUNCTUATED_WORDS and self.text[-1].isalnum() and not self.paragraph.is_item:
            return Standing.OTHER
        is_listed_fact = self.lead.holds_facts or words.FACT_HEADINGS.search(self._label)
        return Standing.OTHER if is_slot or is_listed_fact or directives.states_figures(self.text) else Standing.PERHAPS

    @cached_property
    def _sides(self) -> tuple[str, str]:
        return directives.labelled(self.text)

    @property
    def _label(self) -> str:
        return self._sides[0]

    @property
    def _value(self) -> str:
        return self._sides[1]

    @cached_property
    def _obliges(self) -> bool:
        return directives.obliges(self.text, self.is_foreign)

    @property
    def _is_setting(self) -> bool:
        is_given = bool(self._value) and not PLACEHOLDER.search(self._value)
        is_data = self.lead.holds_examples or self.lead.holds_facts
        return is_given and not is_data and bool(words.SETTINGS.fullmatch(self._label))

    @property
    def _is_no_statement(self) -> bool:
        """Code, a question, or a slot such as "Chat history: {history}"."""
        is_question = self.text.endswith(("?", "？")) and not directives.is_command(self.text)
        is_bare = self._value and not directives.has_words(f"{self._value} x")
        is_slot = is_bare and not (directives.is_command(self._label) and word_count(self._label) > 3)
        return not directives.has_words(self.text) or bool(is_slot) or (is_question and not self.lead.holds_rules)

    @property
    def _is_canned(self) -> bool:
        text = self.paragraph.text[:OPENING_CHARACTERS]
        stands_alone = not self.paragraph.is_item and not directives.STARTS_WITH_CONDITION.match(text)
        return stands_alone and word_count(text) < MAX_CANNED_WORDS and bool(words.CANNED.match(text))

    @property
    def _is_example(self) -> bool:
        if words.EXAMPLES.match(self.text.lstrip("*_(")) or self.text.lower().startswith("for example"):
            return True
        if self.lead.holds_examples:
            return not (self._obliges and directives.is_command(self.text))
        speaker = directives.labelled(self.paragraph.text[:OPENING_CHARACTERS])[0]
        return bool(words.SPEAKERS.fullmatch(speaker)) and not self._obliges
