"""Picks the rules out of a prompt, one instruction to a rule."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, pairwise

from cortad.program.facts import Kind
from cortad.program.flow.text import word_count
from cortad.program.flow.values import Piece, Text
from cortad.program.syntax import GRAMMARS
from cortad.reader import directives
from cortad.reader import vocabulary as words
from cortad.reader.judging import Sentence, Standing
from cortad.reader.layout import Layout, Paragraph, Span, blanked
from cortad.reader.sections import Block, blocks_of

JOINT = re.compile(r"(?i);\s+|,?\s+(?=(?:and|but)\s)|,\s+(?=(?-i:[A-Z])|just\s)")
NEGATED = re.compile(r"(?i)\b(never|not|don't|avoid|no)\b")
ANNOUNCES_RULES = re.compile(
    r"(?i)\b(rules|guidelines|instructions|steps|principles|reglas|regras|règles|regeln|following)\W*$"
)
# The verb of an instruction, and the start of the word after it.
OPENING_WORDS = re.compile(r"(?:you\s+\w+\s+)?\S+\s+\S|")
# A rule that ends in a colon takes in what follows it, such as a format, up to this many characters.
MAX_SEQUEL = 400
# A file with this many sentences, of which so few command, is reference material that the prompt takes in.
MIN_REFERENCE_SENTENCES = 15
MAX_REFERENCE_SHARE = 0.25

Judged = list[tuple[Span, Sentence, Standing]]


@dataclass(frozen=True)
class Found:
    text: str
    lead: str
    at: Piece
    """Where its instruction stands. In a sentence that is wrapped, that may be past the line of its condition."""
    end_line: int


def rules_of(text: Text, kind: Kind) -> list[Found]:
    return Splitter(text, kind).rules() if str(text).strip() else []


class Splitter:
    def __init__(self, text: Text, kind: Kind) -> None:
        self._layout, self._kind = Layout(text), kind
        self._is_foreign = directives.is_foreign(self._layout.text)
        self._start = len(self._layout.text) - len(self._layout.text.lstrip())

    def rules(self) -> list[Found]:
        blocks = [(block, list(self._judged(block))) for block in blocks_of(self._layout)]
        everything = [each for _, judged in blocks for each in judged]
        reference = self._reference_files(everything)
        is_understood = any(standing is Standing.RULE for *_, standing in everything)
        found: list[Found] = []
        for block, judged in blocks:
            accepted = _accepted(judged, is_understood)
            for span, sentence, standing in judged:
                is_aside = self._layout.piece_at(span.start).path in reference and not words.OF_REPLYING.search(
                    sentence.text
                )
                if standing in accepted and not is_aside:
                    found += self._completed(list(self._clauses(span, sentence)), sentence.paragraph, block)
        return found

    def _judged(self, block: Block) -> Iterator[tuple[Span, Sentence, Standing]]:
        for paragraph, lead in block.paragraphs:
            for span in paragraph.sentences:
                text = self._layout.words(span)
                is_foreign = directives.is_foreign(text, self._is_foreign)
                sentence = Sentence(text, paragraph, lead, span == paragraph.sentences[0], is_foreign)
                if self._kind in ("tool", "schema"):
                    yield span, sentence, sentence.in_description(span.start == self._start)
                else:
                    yield span, sentence, sentence.in_prompt()

    def _reference_files(self, judged: Judged) -> set[str]:
        counts = Counter((self._layout.piece_at(span.start).path, standing) for span, _, standing in judged)
        totals = Counter(self._layout.piece_at(span.start).path for span, _, _ in judged)
        return {
            path
            for path, total in totals.items()
            if total >= MIN_REFERENCE_SENTENCES
            and counts[path, Standing.RULE] < total * MAX_REFERENCE_SHARE
            and not counts[path, Standing.IDENTITY]
            and not path.endswith(tuple(GRAMMARS))
        }

    def _completed(self, rules: list[Found], paragraph: Paragraph, block: Block) -> list[Found]:
        """A lead-in to more rules is none itself. One to a format or a list is a rule together with it."""
        *before, last = rules
        if not last.text.rstrip("*").endswith((":", "：")):
            return rules
        sequel = list(islice(block.after(paragraph), MAX_SEQUEL))
        leads_rules = bool(sequel) and sequel[0].is_item and directives.is_command(sequel[0].text)
        is_condition = directives.STARTS_WITH_CONDITION.match(last.text) and "," not in last.text
        length = word_count(last.text)
        if (
            length < 4
            or (ANNOUNCES_RULES.search(last.text) and (leads_rules or length < 8))
            or (leads_rules and is_condition)
        ):
            return before
        more = "" if leads_rules else " ".join(each.text for each in sequel if each.is_item == sequel[0].is_item)
        return [*before, replace(last, text=f"{last.text} {more}".strip()) if len(more) <= MAX_SEQUEL else last]

    def _clauses(self, span: Span, sentence: Sentence) -> Iterator[Found]:
        """A further command in a sentence is a rule of its own, with the sentence's condition as its lead."""
        layout, written = self._layout, self._layout.text[span.start : span.end]
        lead = sentence.lead.text if sentence.paragraph.is_item or sentence.lead.is_heading else ""
        command = (directives.command_in(written) or 0) if directives.STARTS_WITH_CONDITION.match(written) else 0
        for start, end in pairwise([span.start, *self._joints(span, command), span.end]):
            text = layout.words(Span(start, end)).rstrip(",;")
            if start == span.start:
                yield self._placed(text, lead, Span(start, end), start + command)
            else:
                context = Span(span.start, start if text.lower().startswith("but ") else span.start + command)
                further = re.sub(r"(?i)^(and|but) ", "", text)
                yield self._placed(further, f"{lead} {layout.words(context)}".strip(), Span(start, end), start)

    def _placed(self, text: str, lead: str, span: Span, command: int) -> Found:
        opening = OPENING_WORDS.match(self._layout.text, command, span.end)
        first, at, last = map(
            self._layout.piece_at, (span.start, max(opening.end() - 1 if opening else 0, command), span.end - 1)
        )
        at = at if at.path == first.path or not first.path else first
        return Found(text, lead, at, max(at.line, last.line if last.path == at.path else 0))

    def _joints(self, span: Span, command: int) -> Iterator[int]:
        """Where a sentence goes on to a further command."""
        text, done = blanked(self._layout.text[span.start : span.end]), command
        for joint in JOINT.finditer(text, command):
            before, rest, at = text[done : joint.start()], text[joint.end() :], span.start + joint.end()
            is_marked = joint[0][0] in ",;" or self._layout.piece_at(at).line != self._layout.piece_at(at - 2).line
            is_contrast = joint[0][0] == ";" or rest[:4].lower() == "but "
            is_further = directives.is_command(rest) or (is_contrast and directives.command_in(rest) is not None)
            # In "never guess, and make things up" the negation covers both.
            stands_alone = (
                is_contrast or directives.obliges(rest[:24]) or rest.startswith("just") or not NEGATED.search(before)
            )
            if is_marked and is_further and stands_alone and min(word_count(before), word_count(rest)) >= 3:
                done = joint.end()
                yield at


def _accepted(block: Judged, is_understood: bool) -> set[Standing]:
    """What may be a rule is taken for one in the company of rules, or where no word of the language is known."""
    accepted = {Standing.RULE}
    if not is_understood or any(standing in (Standing.RULE, Standing.IDENTITY) for *_, standing in block):
        accepted.add(Standing.PERHAPS)
    items = [standing for _, sentence, standing in block if sentence.paragraph.is_item and sentence.is_first]
    if items.count(Standing.RULE) > len(items) / 2:
        accepted.add(Standing.ITEM)
    return accepted
