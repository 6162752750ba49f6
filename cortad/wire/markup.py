"""Reads a reply out of an HTML fragment, as an htmx app returns one."""

import re
from collections import Counter
from html import unescape
from html.parser import HTMLParser
from typing import NamedTuple

MAX_HTML = 1_000_000
"""Characters of a page that is searched for a reply. The parser reads about so many a second."""

_UNSEEN_TAGS = ("script", "style", "head", "template", "form", "button", "nav", "svg", "time")
_BLOCK_TAGS = ("p", "div", "br", "li", "tr", "pre", "blockquote", "section", "article", "h1", "h2", "h3", "h4")
_VOID_TAGS = ("br", "hr", "img", "input", "meta", "link")
_ASSISTANTS = re.compile(r"\b(?:assistant|bot|ai|answer|reply|response)\b")
_TAG = re.compile(r"<[^<>]*>")
_ERRORS = re.compile(r"\b(?:error|alert-danger)\b")


class _Element(NamedTuple):
    """Each of its marks holds for all that is inside it."""

    tag: str = ""
    is_unseen: bool = False
    is_error: bool = False
    is_assistants: bool = False


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.chunks: list[tuple[str, _Element]] = []
        """Each stretch of visible text, with the element that it is in."""
        self._open = [_Element()]
        self._counts: Counter[str] = Counter()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag not in _VOID_TAGS:
            outer, classes = self._open[-1], dict(attrs).get("class") or ""
            self._counts[tag] += 1
            self._open.append(
                _Element(
                    tag,
                    is_unseen=outer.is_unseen or tag in _UNSEEN_TAGS,
                    is_error=outer.is_error or bool(_ERRORS.search(classes)),
                    is_assistants=outer.is_assistants or bool(_ASSISTANTS.search(classes)),
                )
            )
        if tag in _BLOCK_TAGS:
            self.handle_data("\n- " if tag == "li" else "\n")

    def handle_endtag(self, tag: str) -> None:
        if tag in _BLOCK_TAGS and tag not in _VOID_TAGS:
            self.handle_data("\n")
        closed = None
        while self._counts[tag] and closed != tag:
            closed = self._open.pop().tag
            self._counts[closed] -= 1

    def handle_data(self, data: str) -> None:
        if not self._open[-1].is_unseen:
            self.chunks.append((data, self._open[-1]))


def read_html(markup: str, sent: str) -> tuple[str, str]:
    """The visible text after the user's own message, and the text of any error box. Raises ValueError."""
    if len(markup) > MAX_HTML:
        raise ValueError(f"it is HTML of over {MAX_HTML:,} characters.")
    page = _Page()
    try:
        # The last tag brings out the last text. So would `close`, but it takes quadratic time over unfinished tags.
        page.feed(f"{markup}<br>")
    except AssertionError as error:
        raise ValueError(error) from None
    words = sent.split()
    echoes = [index for index, (text, _) in enumerate(page.chunks) if words and text.split() == words]
    chunks = page.chunks[echoes[-1] + 1 if echoes else 0 :]
    errors = [text for text, element in chunks if element.is_error]
    marked = [text for text, element in chunks if element.is_assistants]
    return _tidy(marked or [text for text, _ in chunks]), _tidy(errors)


def shows(markup: str, text: str) -> bool:
    """Whether a page holds all of a text, which it may have escaped or rendered from Markdown."""
    wanted = _letters(text)
    return bool(wanted) and wanted in _letters(unescape(_TAG.sub("", markup)))


def _letters(text: str) -> str:
    # A rendered list has lost its numbers.
    return "".join(filter(str.isalpha, text))


def _tidy(chunks: list[str]) -> str:
    return "\n".join(filter(None, map(str.strip, "".join(chunks).splitlines())))
