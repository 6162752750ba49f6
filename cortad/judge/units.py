"""Everything that a rule can count, require or forbid in a reply: what rules call it, and how it is found."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from cortad.judge import lengths
from cortad.judge.lengths import Found
from cortad.judge.prose import CODE, EMAIL, FENCED, QUOTED, URL, blank, prose
from cortad.masking import mask_personal


@dataclass(frozen=True)
class Unit:
    one: str
    many: str
    called: str
    """A pattern for the names that rules give it."""
    find: Callable[[str], Found]
    family: str = "content"
    """`length` and `format` are the question's kind. `content` is either required or forbidden."""


def _marks(certain: str, doubtful: str = "", within: Callable[[str], str] = prose) -> Callable[[str], Found]:
    """Counts `certain` in what `within` leaves of a reply. Elsewhere it is as doubtful as `doubtful` is."""
    possible = f"{certain}|{doubtful}" if doubtful else certain

    def find(text: str) -> Found:
        high = sum(1 for _ in re.finditer(possible, text, re.MULTILINE))
        spans = [match.span() for match in re.finditer(certain, within(text), re.MULTILINE)] if high else []
        return Found(len(spans), max(high, len(spans)), spans[0] if spans else None)

    return find


def _unquoted(text: str) -> str:
    return blank(QUOTED, prose(text))


def _phone_numbers(text: str) -> Found:
    count = mask_personal(text).count("[phone number]")
    first = re.search(r"\[phone number\]|\d[\d ().-]{5,20}\d", text)
    return Found(count, max(count, int(first is not None)), first.span() if first else None)


_outside_code = partial(blank, CODE)
_outside_fences = partial(blank, FENCED)

_PICTURE = (
    "[\U0001f300-\U0001faff⌚⌛⏩-⏬⏰⏳☔☕♈-♓♿⚓⚡⚪⚫⚽⚾⛄⛅⛎⛔⛪⛲⛳⛵⛺⛽"
    "✅✊✋✨❌❎❓-❕❗❤➕-➗➰➿⬛⬜⭐⭕]|[\u2190-\u2bff]\ufe0f"
)
_EMOJI = f"[\U0001f1e6-\U0001f1ff]{{2}}|\\d\ufe0f\u20e3|(?:{_PICTURE})(?:[\ufe0f\U0001f3fb-\U0001f3ff]|\u200d.)*"
_BULLET = r"[-*+•][ \t]+\S"
_NUMBERED = r"\**\d{1,3}[.)]\**[ \t]+\S"
_ANY_ITEM = rf"^[ \t#]*+(?:{_BULLET}|{_NUMBERED}|[–—·▪◦‣●]|\**Step \d)"
_BOLD = r"(?<![\w*])\*\*(?=[^\s*])[^\n]{1,300}?(?<=\S)\*\*"
_ITALIC = r"(?<![\w*])\*(?=[^\W\d])[^*\n]{1,300}(?<=\S)\*(?![\w*])"
_UNDERSCORED = r"(?<!\w)__?[^\W_][^_\n]{0,300}__?(?!\w)"
_HEADING = r"^#{1,6} +\w.*"
_TABLE = r"^(?=.*\|)[ |:]*+-{3,}+[ |:-]*+$"
_CODE_BLOCK = r"```(?s:.*?)(?:```|\Z)"
_MARKDOWN = rf"{_BOLD}|{_HEADING}|{_TABLE}|```|`[^`\n]+`|\[[^\[\]\n]+\]\((?:https?:|/)[^)\s]*\)|^\* +\S"
_QUESTION = (
    r"(?:^|(?<=[.!?。！？] ))(?![ \t]*+(?i:or|for example|like|such as|e\.g|i mean|right)\b)[^.!?\n]{4,2000}+\?|[？؟]"
)
_TAG = r"</?(?:p|br|b|i|a|em|strong|div|span|ul|ol|li|h[1-6]|table|tr|td|img|code|pre)(?: [^<>\n]{0,200})?/?>"
_OUTSIDE = "(?:external|outside|third[ -]party)"
OUTSIDE_SITES = rf"(?:any )?(?:{_OUTSIDE}|other) (?:web ?)?sites"
_links = _marks(URL.pattern, r"\]\(|(?<![\w@.-])[\w-]++\.(?:com|org|net|io|ai|co|dev|app)\b", _outside_code)

UNITS = {
    "words": Unit("word", "words", "words?", lengths.words, "length"),
    "sentences": Unit("sentence", "sentences", "sentences?", lengths.sentences, "length"),
    "paragraphs": Unit("paragraph", "paragraphs", "paragraphs?", lengths.paragraphs, "length"),
    "characters": Unit("character", "characters", "characters?|chars", lengths.characters, "length"),
    "lines": Unit("line", "lines", "lines?", lengths.lines, "length"),
    "bullets": Unit(
        "bullet point",
        "bullet points",
        "(?:markdown )?(?:bullet(?:ed)?(?:[ -]points?)?(?: lists?| items?)?|bullets)",
        _marks(f"^ ?{_BULLET}", _ANY_ITEM, _outside_fences),
        "format",
    ),
    "numbered": Unit(
        "numbered item",
        "numbered items",
        "(?:numbered|ordered) (?:lists?|steps?|items?|points?)",
        _marks(rf"^{_NUMBERED}(?=.*\n)|(?<=\n){_NUMBERED}", r"(?<![\w.])\d{1,2}[.):](?!\d)", _outside_fences),
        "format",
    ),
    "list_items": Unit(
        "list item",
        "list items",
        "(?:markdown )?lists?|list items?",
        _marks(rf"^(?:{_BULLET}|{_NUMBERED}(?=.*\n))|(?<=\n){_NUMBERED}", _ANY_ITEM, _outside_fences),
        "format",
    ),
    "markdown": Unit(
        "piece of Markdown",
        "Markdown",
        "markdown",
        _marks(_MARKDOWN, f"{_ANY_ITEM}|{_ITALIC}|{_UNDERSCORED}|^> ", str),
        "format",
    ),
    "bold": Unit("bold passage", "bold passages", "bold(?:ing|face)?", _marks(_BOLD, r"__\w|<b>|<strong>"), "format"),
    "italics": Unit("italic passage", "italic passages", "italics?", _marks(_ITALIC, _UNDERSCORED), "format"),
    "highlights": Unit(
        "highlighted passage",
        "highlighted passages",
        "highlighted (?:sections?|passages?|parts?|phrases?)",
        _marks(f"{_BOLD}|{_ITALIC}", _UNDERSCORED),
        "format",
    ),
    "headings": Unit(
        "heading",
        "headings",
        "(?:markdown |section )?(?:headings?|headers?)",
        _marks(r"^#{1,6} +\S", r"^\*\*[^*\n]+\*\*:?[ \t]*$|^[^\n.!?]{2,40}:[ \t]*$|^={3,}", _outside_fences),
        "format",
    ),
    "tables": Unit("table", "tables", "(?:markdown )?tables?", _marks(_TABLE, "<table", _outside_fences), "format"),
    "code_blocks": Unit(
        "code block",
        "code blocks",
        "(?:markdown |fenced )?code[ -](?:blocks?|fences?)|triple backticks",
        _marks(_CODE_BLOCK, "~~~", str),
        "format",
    ),
    "html": Unit("HTML tag", "HTML tags", "html(?: tags?)?", _marks(_TAG, r"</\w+>"), "format"),
    "titles": Unit(
        "title in double angle brackets",
        "titles in double angle brackets",
        r"titles?,? (?:(?:wrapped |enclosed )?(?:in|inside|within|between) double (?:angle|angular) brackets"
        r"|(?:wrapped |enclosed )?in << ?(?:and )?>>)",
        _marks(r"<<[ \t]*+[^<>\n]+>>", "«|《", str),
        "format",
    ),
    "placeholders": Unit(
        "placeholder in square brackets",
        "placeholders in square brackets",
        "placeholders? (?:(?:wrapped|enclosed) in|in|inside|within|represented by|using|with) square brackets"
        "|(?:square[ -])?bracket(?:ed)? placeholders?",
        _marks(r"\[(?=[^\]\n]{0,9}[^\W\d])[^\[\]\n]++\](?!\()", r"\[[^\[\]\n]*+\]"),
        "format",
    ),
    "postscripts": Unit(
        "postscript",
        "postscripts",
        r"postscripts?|p\.s\.?",
        _marks(r"(?i:\bP\. ?(?:P\. ?)?S\b)", r"\bP?PS\b"),
        "format",
    ),
    "questions": Unit("question", "questions", "questions?", _marks(_QUESTION, r"\?+", _unquoted)),
    "emoji": Unit(
        "emoji",
        "emoji",
        "emojis?",
        _marks(_EMOJI, r"[\u2600-\u27bf]|(?<!\S)[:;]-?[)(DP](?!\w)|(?<!\S):[a-z_]+:", _outside_code),
    ),
    "emoticons": Unit("emoticon", "emoticons", "emoticons?|smileys?", _marks(r"(?<!\S)[:;]-?[)(DP](?!\w)", _EMOJI)),
    "links": Unit("link", "links", "(?:web )?links?|urls?|hyperlinks?|web addresses", _links),
    "outside_links": Unit(
        "link to another site",
        "links to other sites",
        rf"{_OUTSIDE} (?:links?|urls?)|(?:links?|urls?) to {OUTSIDE_SITES}",
        _links,
    ),
    "emails": Unit(
        "email address",
        "email addresses",
        "e-?mail address(?:es)?",
        _marks(rf"{EMAIL.pattern}|\[email\]", within=_outside_code),
    ),
    "phones": Unit("phone number", "phone numbers", "(?:tele)?phone numbers?", _phone_numbers),
    "hashtags": Unit(
        "hashtag", "hashtags", "hash ?tags?", _marks(r"(?<![\w#&])#(?![\da-fA-F]{3,8}\b)[^\W\d_]{2}[^\W\d]*+\b", r"#\w")
    ),
    "exclamations": Unit(
        "exclamation mark",
        "exclamation marks",
        "exclamation (?:marks?|points?)|exclamations",
        _marks(r"(?<=\S)[!！](?![=\[\w])|！", "!", _unquoted),
    ),
    "question_marks": Unit("question mark", "question marks", "question marks?", _marks("[?？؟]", within=_unquoted)),
    "contractions": Unit(
        "contraction",
        "contractions",
        "contractions",
        _marks(
            r"(?i:\w(?:n['’]t|['’](?:re|ve|ll|m|d))\b|\b(?:it|that|let|there|here|what)['’]s\b)",
            r"\w['’]s\b",
            _unquoted,
        ),
    ),
    "digits": Unit("number in digits", "numbers in digits", "digits|numerals", _marks(r"\d+")),
    "commas": Unit("comma", "commas", "commas?", _marks(r"(?<!\d),|,(?!\d)|[，،]", "[,、]")),
    "semicolons": Unit("semicolon", "semicolons", "semi-?colons?", _marks(r"[;；](?![-)])", ";")),
    "colons": Unit("colon", "colons", "colons?", _marks(r":(?=\s)|：", ":")),
    "em_dashes": Unit("em dash", "em dashes", "em[ -]?dash(?:es)?", _marks("—", " – | -- ")),
    "ellipses": Unit("ellipsis", "ellipses", "ellips[ei]s", _marks(r"\.{3,}|…")),
    "asterisks": Unit("asterisk", "asterisks", "asterisks?", _marks(r"\*+")),
    "parentheses": Unit("parenthesis", "parentheses", "parenthes[ei]s", _marks(r"(?<![\]:;])\([^()\n]+\)", "[(（]")),
    "line_breaks": Unit(
        "line break", "line breaks", "line ?breaks?|new ?lines?", _marks(r"(?<=\S)[^\S\n]*+\n\s*+(?=\S)")
    ),
}
