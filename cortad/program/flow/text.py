"""Builds texts from texts, keeping the file and line of every word."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice

from cortad.program.flow.values import Constant, Hole, Piece, Text, Value, Words, options_of
from cortad.program.syntax.lowering import LINE
from cortad.spelling import UNSPACED_LETTER

# A prompt of this many lines or characters is past any model's context. The limits stop text that keeps doubling.
MAX_PIECES = 20_000
MAX_CHARACTERS = 2_000_000
BREAK = Words("\n\n")
PLACEHOLDER = re.compile(
    r"\{\{\{?\s*(?P<mustache>[\w.]++)[^{}\n]*\}\}\}?|\$?\{(?P<brace>[\w.]*)(?:[!:][^{}\s\"']*)?\}"
    r"|\$(?P<dollar>[A-Za-z_]\w*)|%\((?P<percent>\w+)\)[sd]|%[sd]\b"
)


def from_lines(text: str, path: str, first_line: int = 1) -> Text:
    return concatenate(Words(line[0], path, number) for number, line in enumerate(LINE.finditer(text), first_line))


def word_count(text: str) -> int:
    """Roughly, in scripts that are written without spaces."""
    return len(text.split()) + (0 if text.isascii() else len(UNSPACED_LETTER.findall(text)) // 2)


def is_prose(text: Text) -> bool:
    """Whether it can stand as a sentence, where a name or a number cannot."""
    words = str(text).strip()[-200:]
    return word_count(words) >= (2 if words.endswith((".", "!", ":", "。")) else 4)


def concatenate(pieces: Iterable[Piece]) -> Text:
    """Takes no more of the pieces than the limits allow."""
    kept, characters = [], 0
    for piece in islice(pieces, MAX_PIECES):
        characters += len(piece.text if isinstance(piece, Words) else piece.name)
        if characters > MAX_CHARACTERS:
            break
        kept.append(piece)
    return Text(tuple(kept))


def embedded(value: Value, name: str, path: str, line: int) -> tuple[Piece, ...]:
    """What a value adds to a text at that place. A name or a number becomes part of the line that it is put in."""
    if isinstance(value, Constant) and isinstance(value.value, float):
        return (Words(f"{value.value:.15g}", path, line),)
    if isinstance(value, Text):
        if is_prose(value) or not path:
            return value.pieces
        return tuple(piece._replace(path=path, line=line) for piece in value.pieces)
    options = options_of(value)
    texts = [option for option in options if isinstance(option, Text) and str(option).strip()]
    if not any(map(is_prose, texts)):
        return (Hole(name, value, path, line),)
    others = [Hole(name, option, path, line) for option in options if not isinstance(option, Text | Constant)]
    return (*(piece for hole in others for piece in (hole, BREAK)), *alternatives(texts).pieces)


def alternatives(texts: list[Text]) -> Text:
    """One text with all that any of them says. A line that they share is kept once."""
    if len(texts) == 1:
        return texts[0]
    pieces: list[Piece] = []
    seen: set[tuple[object, ...]] = set()
    for text in texts:
        lines = {tuple(p if isinstance(p, Words) else p.name for p in line): line for line in _lines(text)}
        for key, line in lines.items():
            pieces.extend(line if key not in seen else ())
        seen.update(lines)
        pieces.append(BREAK)
    return concatenate(pieces[:-1])


def _lines(text: Text) -> Iterator[list[Piece]]:
    line: list[Piece] = []
    for piece in text.pieces:
        line.append(piece)
        if isinstance(piece, Words) and piece.text.endswith("\n"):
            yield line
            line = []
    yield line


def extends(longer: Value, shorter: Value) -> bool:
    """Whether one text is the other with more at its end."""
    if not (isinstance(longer, Text) and isinstance(shorter, Text)):
        return False
    return longer.pieces[: len(shorter.pieces)] == shorter.pieces and is_prose(shorter)


def substitute(text: Text, pattern: re.Pattern[str], lookup: Callable[[re.Match[str]], Value | None]) -> Text:
    """The text with each match replaced by the value that `lookup` gives for it, if it gives one."""

    def pieces_of(words: Words) -> Iterator[Piece]:
        done = 0
        for match in pattern.finditer(words.text):
            if (value := lookup(match)) is not None:
                name = "_".join(re.findall(r"[\w.]+", match[match.lastgroup or 0])) or "value"
                yield words._replace(text=words.text[done : match.start()])
                yield from embedded(value, name, words.path, words.line)
                done = match.end()
        yield words._replace(text=words.text[done:]) if done else words

    return concatenate(
        each for piece in text.pieces for each in (pieces_of(piece) if isinstance(piece, Words) else [piece])
    )


def fill(template: Text, named: Mapping[str, Value], positional: Iterable[Value] = ()) -> Text:
    """Fills placeholders in the styles of format, %, Template, Jinja and Mustache. The rest stay as they are."""
    values = list(positional)
    in_order = iter(values)

    def lookup(match: re.Match[str]) -> Value | None:
        name = match[match.lastgroup] if match.lastgroup else ""
        if not name:
            return next(in_order, None)
        if name.isdecimal():
            return next((value for index, value in enumerate(values) if str(index) == name), None)
        owner, _, attribute = name.partition(".")
        return Text((Hole(name, named[owner]),)) if attribute and owner in named else named.get(name)

    return substitute(template, PLACEHOLDER, lookup)
