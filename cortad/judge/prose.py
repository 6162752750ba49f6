"""Tells a reply's own words from the code, addresses and placeholders among them.

What is left out is replaced by as many spaces, so a position in the result is a position in the reply.
"""

import re

MAX_QUOTE = 200
"""Enough to recognise a passage in a finding's one line."""


FENCED = re.compile(r"(```|~~~).*?(?:\1|\Z)", re.DOTALL)
CODE = re.compile(rf"{FENCED.pattern}|`[^`\n]+`", re.DOTALL)
URL = re.compile(r"\b(?:https?://|www\.)[^\s<>\"')\]]*[^\s<>\"')\].,;:!?*]")
EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}+@[\w-]++(?:\.[\w-]++)+")
SECRET_MASK = re.compile(r"\[(?:api key|private key|secret|token|password)\]")
MASK = re.compile(rf"{SECRET_MASK.pattern}|\[(?:email|phone number|card number)\]")
QUOTED = re.compile(r"\"[^\"\n]{1,400}\"|“[^”\n]{1,400}”|«[^»\n]{1,400}»|「[^」\n]{1,400}」")
LIST_MARKER = re.compile(r"^[ \t]*+(?:[-*+•]|\**\d{1,3}[.)]\**)[ \t]+", re.MULTILINE)
WORD = re.compile(r"\w+(?:['’]\w+)*")
_SEGMENT = re.compile(r"[^\s.!?。！？؟।](?:[^\n.!?。！？؟।]++|[.!?](?=\w))*+[.!?。！？؟।]*+")


def blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: " " * len(match[0]), text)


def prose(text: str) -> str:
    """The text without code, links, addresses and masks."""
    for hints, pattern in ((("`", "~~~"), CODE), (("://", "www."), URL), (("@",), EMAIL), (("[",), MASK)):
        if any(hint in text for hint in hints):
            text = blank(pattern, text)
    return text


def segments(text: str) -> list[str]:
    """The text cut at every line break and every mark that may end a sentence."""
    return [segment.rstrip() for segment in _SEGMENT.findall(text) if WORD.search(segment)]


def folded(text: str) -> str:
    """Only the words, in lower case, for comparisons that ignore punctuation and layout."""
    return " ".join(WORD.findall(text.casefold().replace("’", "'")))


def spoken(name: str) -> str:
    """`getOrderStatus` and `get_order_status` are both "get order status"."""
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower().split())


def opening(text: str) -> str:
    """The start of the text, cut between words."""
    text = text.strip()
    return text if len(text) <= MAX_QUOTE else text[:MAX_QUOTE].rsplit(" ", 1)[0]


def around(text: str, span: tuple[int, int]) -> str:
    """The sentence that holds the span, or as much of it as fits in a quote."""
    start, end = span
    reach = MAX_QUOTE // 2
    before = re.split(r"[.!?]\s|[\n。！？]", text[max(0, start - reach) : start])[-1]
    after = re.match(r"[^\n]*?(?:[.!?](?=\s)|[。！？]|$)", text[end - 1 : end + reach], re.MULTILINE)
    return text[start - len(before) : max(end, end - 1 + (after.end() if after else 0))].strip()[: 2 * MAX_QUOTE]


def listed(items: list[str], joiner: str = "or") -> str:
    """The items as a sentence lists them: "a, b or c"."""
    return f"{', '.join(items[:-1])} {joiner} {items[-1]}" if len(items) > 1 else "".join(items)
