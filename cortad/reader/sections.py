"""Groups a prompt's paragraphs under the headings and lead-ins that they depend on."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from cortad.program.flow.text import word_count
from cortad.reader import directives
from cortad.reader import vocabulary as words
from cortad.reader.layout import Layout, Paragraph


@dataclass(frozen=True)
class Lead:
    """A heading or a lead-in, and what it says of the lines under it."""

    text: str = ""
    is_heading: bool = False
    indent: int = -1
    """That of a lead-in which is itself an item of a list."""

    @cached_property
    def holds_examples(self) -> bool:
        return bool(words.EXAMPLES.search(self.text)) and word_count(self.text) < 12

    @cached_property
    def holds_rules(self) -> bool:
        is_command = not self.is_heading and directives.command_in(self.text) is not None
        return bool(words.RULE_HEADINGS.search(self.text)) or directives.obliges(self.text, True) or is_command

    @cached_property
    def holds_facts(self) -> bool:
        return bool(words.FACT_HEADINGS.search(self.text)) and not words.RULE_HEADINGS.search(self.text)

    def ends_at(self, paragraph: Paragraph, previous: Paragraph) -> bool:
        """A heading lasts to the next one, and a lead-in to the end of its list."""
        if self.is_heading or not self.text:
            return False
        if paragraph.is_item:
            return paragraph.indent < self.indent or (
                paragraph.indent == self.indent and not previous.leads_in and paragraph.leads_in
            )
        is_past_list = previous.is_item and paragraph.indent <= previous.indent
        return not previous.leads_in and (paragraph.follows_gap or is_past_list)


@dataclass
class Block:
    """Paragraphs that stand together, with no blank line between them."""

    paragraphs: list[tuple[Paragraph, Lead]] = field(default_factory=list)

    def after(self, paragraph: Paragraph) -> Iterator[Paragraph]:
        index = bisect_right(self.paragraphs, paragraph.start, key=lambda each: each[0].start)
        return (each for each, _ in self.paragraphs[index:] if each.sentences)


def blocks_of(layout: Layout) -> Iterator[Block]:
    heading = lead = Lead()
    block = Block()
    previous: Paragraph | None = None
    for paragraph in layout.paragraphs():
        if previous and lead.ends_at(paragraph, previous):
            lead = heading
        is_heading = paragraph.is_heading and not _is_shouted_rule(paragraph)
        if block.paragraphs and (is_heading or (paragraph.follows_gap and not (previous and previous.leads_in))):
            yield block
            block = Block()
        if is_heading:
            heading = lead = Lead("" if paragraph.text.startswith("</") else _plain(paragraph.text), True)
        else:
            block.paragraphs.append((paragraph, lead))
            if paragraph.leads_in and not (heading.holds_examples and word_count(paragraph.text) < 3):
                lead = Lead(
                    _plain(layout.words(paragraph.sentences[-1])), False, paragraph.indent if paragraph.is_item else -1
                )
        previous = paragraph
    yield block


def _is_shouted_rule(heading: Paragraph) -> bool:
    """Such as "**Never share a customer's address**", which only looks like a heading."""
    text = heading.text
    is_command = directives.is_command(text) and not words.RULE_HEADINGS.search(text.split()[-1])
    is_emphasis = not text.startswith(("#", "<")) and is_command
    return word_count(text) > 3 and not heading.leads_in and (is_emphasis or directives.obliges(text, True))


def _plain(heading: str) -> str:
    text = heading.replace("**", "").strip("#=-─━*_<>[] ")
    return text.replace("_", " ") if heading.startswith("<") else text
