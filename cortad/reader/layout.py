"""Lays a prompt out as sentences, each knowing where in the source it stands."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

from cortad.program.flow.values import Piece, Text, Words

BULLET = re.compile(
    r"\s*(?:[^\w\s#{}\[\]<()\"'`|=:/]{1,4}\s+|[-•・](?=[^\W\d])|(?:\d{1,2}(?:\.\d+)*|[a-z])[.)]\s+|\d{1,2}[、．]|\(\d+\)\s*)+"
)
HEADING = re.compile(r"\s*(?:#{1,6}\s*\S.*|\*\*[^*]+\*\*:?|</?[\w -]+>|\[[^\]]+\]:?|[=\-─━*_]{2}.*[=\-─━*_]{2})\s*")
TEMPLATE_CODE = re.compile(
    r"\{%(?:(?!\{%).)*?%\}|\{#(?:(?!\{#).)*?#\}|<!--(?:(?!<!--).)*?-->|\{\{[#/!](?:(?!\{\{).)*?\}\}|\{\{else\}\}", re.S
)
FENCED = re.compile(r"^[ \t]*```[\w-]*[ \t]*\n(?:(?![ \t]*```).*\n)*+[ \t]*```[ \t]*$", re.M)
SENTENCE_END = re.compile(r"""(?<![.!?…])[.!?…]++["'”’)*_]*+(?:\s+|(?=\{))|[。！？；।؟]+[”」）]*\s*""")
ABBREVIATION = re.compile(
    r"(?i)(?:\b(?:e\.g|i\.e|vs|mr|mrs|ms|dr|dra|sr|sra|st|ex|ej|z\.b|approx|max|min|no|inc)|(?<!\S)\w|\.\.)$"
)
ENDED = re.compile(r"""[.!?:;。！？：；।؟]["'”’)*_]*\s*$""")
LEFT_OPEN = re.compile(
    r"(?i)(?:[,(，、]|\b(?:the|an?|of|to|and|or|in|on|for|with|from|by|is|are|your|that|de|y|e|la|el))\s*$"
)
QUOTED = re.compile(
    r"""(?<!\w)(?:"[^"\n]{1,300}"|'[^'\n]{1,300}'(?!\w)|“[^”\n]{1,300}”|«[^»\n]{1,300}»)|「[^」]{1,300}」"""
)
ENCLOSED = re.compile(rf"{QUOTED.pattern}|\([^()\n]{{1,300}}\)")
TRIMMED = re.compile(r"\S(?:.*\S)?", re.S)
# Room for a few rules of the greatest length. What is longer is data that has no sentence breaks.
MAX_SENTENCE_CHARACTERS = 4_000
# A line that was wrapped by hand is at least this long.
MIN_WRAPPED_LENGTH = 60


@dataclass(frozen=True)
class Span:
    start: int
    end: int


@dataclass(frozen=True)
class Paragraph:
    """One line, or several that a writer wrapped."""

    start: int
    text: str
    sentences: list[Span]
    is_item: bool
    follows_gap: bool
    indent: int

    @cached_property
    def leads_in(self) -> bool:
        return bool(self.sentences) and self.text.rstrip("*").endswith((":", "："))

    @property
    def is_heading(self) -> bool:
        return bool(HEADING.fullmatch(self.text)) or (
            self.text.isupper() and len(self.text.split()) < 5 and not self.is_item and not ENDED.search(self.text)
        )


class Layout:
    def __init__(self, text: Text) -> None:
        self._pieces = [piece for piece in text.pieces if not isinstance(piece, Words) or piece.text]
        written = [str(Text((piece,))) for piece in self._pieces]
        self._starts = [0, *accumulate(map(len, written))][:-1]
        self.text = "".join(written)
        for ignored in (TEMPLATE_CODE, FENCED):
            self.text = ignored.sub(lambda match: re.sub(r"[^\n]", " ", match[0]), self.text)
        places = zip(self._starts[1:], pairwise(self._pieces), strict=True)
        self._line_starts = [at for at, (one, other) in places if (one.path, one.line) != (other.path, other.line)]
        """Where the text passes to another line of the source."""

    def piece_at(self, position: int) -> Piece:
        return self._pieces[bisect_right(self._starts, position) - 1]

    def words(self, span: Span) -> str:
        return " ".join(self.text[span.start : span.end].split())

    def paragraphs(self) -> Iterator[Paragraph]:
        end = 0
        for span in self._unwrapped():
            raw = self.text[span.start : span.end]
            bullet = None if HEADING.fullmatch(raw) else BULLET.match(raw)
            body = Span(span.start + (bullet.end() if bullet else 0), span.end)
            gap = self.text.count("\n", end, span.start) > 1
            indent = len(raw) - len(raw.lstrip())
            yield Paragraph(span.start, self.words(body), list(self._sentences(body)), bool(bullet), gap, indent)
            end = span.end

    def _unwrapped(self) -> Iterator[Span]:
        current: Span | None = None
        for line in self._lines():
            text = self.text[line.start : line.end]
            if (
                current
                and self.text.count("\n", current.end, line.start) == 1
                and _continues(self.text[max(current.start, current.end - 200) : current.end], text)
            ):
                current = Span(current.start, line.end)
            else:
                yield from filter(None, [current])
                current = line
        yield from filter(None, [current])

    def _lines(self) -> Iterator[Span]:
        """The lines of the text. Literals that were joined with nothing between them count as lines too."""
        for line in re.finditer(r"[^\n]+", self.text):
            inside = self._line_starts[
                bisect_right(self._line_starts, line.start()) : bisect_right(self._line_starts, line.end() - 1)
            ]
            cuts = [at for at in inside if _starts_anew(self.text[max(at - 2, 0) : at], self.text[at : at + 8])]
            for start, end in pairwise([line.start(), *cuts, line.end()]):
                if self.text[start:end].strip():
                    yield Span(start, end)

    def _sentences(self, span: Span) -> Iterator[Span]:
        text = self.text[span.start : span.end]
        unquoted = blanked(text)
        ends = [
            end.end()
            for end in SENTENCE_END.finditer(unquoted)
            if not (end[0][0] == "." and ABBREVIATION.search(text[max(end.start() - 8, 0) : end.start()]))
            and not (
                text[end.end() : end.end() + 1].islower()
                and (end[0].strip() != "." or text.endswith("etc", 0, end.start()))
            )
        ]
        for start, end in pairwise([0, *ends, len(text)]):
            inner = BULLET.match(text, start, end)
            sentence = TRIMMED.search(text, inner.end() if inner else start, end)
            if sentence and len(sentence[0]) <= MAX_SENTENCE_CHARACTERS:
                yield Span(span.start + sentence.start(), span.start + sentence.end())


def blanked(text: str, enclosed: re.Pattern[str] = ENCLOSED) -> str:
    """With what stands in quotes or brackets hidden, but for its end, which can end the sentence that holds it."""
    return enclosed.sub(lambda match: "x" * (len(match[0]) - 2) + match[0][-2:], text)


def _continues(line: str, following: str) -> bool:
    if BULLET.match(following) or HEADING.fullmatch(following) or HEADING.fullmatch(line) or ENDED.search(line):
        return False
    first = following.lstrip()
    if re.match(r"[\w -]{1,24}:(\s|$)|[|{}\[\]\"]", first) and not LEFT_OPEN.search(line):
        return False
    is_long = len(line.strip()) >= MIN_WRAPPED_LENGTH
    if first[0].islower() or first[0] == "(":
        return is_long or (len(line.split()) > 3 and not line.lstrip()[0].islower()) or bool(LEFT_OPEN.search(line))
    return bool(LEFT_OPEN.search(line)) and len(line.split()) > 3


def _starts_anew(before: str, after: str) -> bool:
    return bool(BULLET.match(after) and not before.rstrip().endswith(",")) or (
        after[:1].isupper() and not before[-1:].isspace() and before[-1:] not in "'\"(`"
    )
