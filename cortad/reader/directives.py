"""Whether one sentence tells the model what to do, and where in it the telling starts."""

import re

from cortad.program.flow.text import word_count
from cortad.reader import vocabulary as words
from cortad.reader.layout import QUOTED, blanked
from cortad.reader.matching import PLACEHOLDER

# In English prose, about a third of the words are in the short list of common ones.
MIN_ENGLISH_SHARE = 0.08
# Characters before the end of a command's verb: its markup, a few softeners and the word after it.
MAX_OPENING = 200
DECORATION = r"(?:<\w+>|[\W_])*"
OPENING = re.compile(rf"{DECORATION}(?:{words.SOFTENERS}[\s,*_]+)*(?P<verb>[\w-]+)[*_]*(?P<after>:|\s*[^\s]*)", re.I)
STARTS_WITH_CONDITION = re.compile(rf"{DECORATION}(?:{words.SOFTENERS},? )?{words.CONDITION}", re.I)
CLAUSE_BREAK = re.compile(r"[,;:]\**\s+|\s[-–—]+\s|—|\s{0,8}(?:→|->|=>)\s*|\s(?=then\s)")
LABEL = re.compile(rf"{DECORATION}(?P<label>[^:：.!?]{{1,48}}?)[*_]*[:：][*_]*\s*(?P<value>.*)", re.S)
ADDRESSED = re.compile(
    r"(?i)\byou(?:'ll| will| can| may| are| also| only| \w+ly)* (?P<verb>\w+)"
    r"|\byour (?:\w+ ){0,2}?(?:task|job|goal|role|purpose|mission|objective|aim|responsibility|tone|style|answers?|"
    r"responses?|repl(?:y|ies)|output)\b.{0,30}?\b(?:is|are|will)\b"
    r"|\bthe (?:response|answer|output|reply)(?: format is| will)\b"
    r"|^[^\w(]*(?:no(?!.*\b(?:found|available|provided|yet|results?|history)\W*$)|only|max(?:imum)?)\b(?!:)"
)
# Before "the" or "your", a capitalised word with no other ending is a verb, listed or not.
UNLISTED_VERB = re.compile(
    r"(?!(?:Here|There|What|Where|Which|Who|Why|How|About|Below|Above|Both|All|Under|Over|Within|Inside|Into|Like|Not"
    r"|Today|Now|Although|Though|Until|That|Then|Among|Between|Beyond|Per|Are|Were|Can|Could|Would|Will|Did|Had)$)"
    r"[A-Z][a-z]{2,}(?<!s)(?<!ed)(?<!ing)"
)
NOT_DOING = frozenset({"have", "get", "be", "find", "work"})
MANNER = re.compile(r"(?i)you(?: are|'re) (?:very |extremely )?(?!an?\b|the\b)(?-i:[a-z]+)(?:,| and |\W*$)")
FIGURES = re.compile(r"[$€£¥₹]\s*\d|\d\s*[$€£¥₹%元円]|\d{1,2}[:h]\d\d|\d{3,}|https?://|www\.|\w@\w")
NOT_PROSE = re.compile(
    r"""^\s*(?:[|{}\[\]]|["'][^"']*["']\s*(?::|,?\s*$)|(?:def|class|import|const|function) \w+\W*[(=:;]|//)"""
    r"""|^\s*(?:SELECT\b.*\bFROM|CREATE TABLE|INSERT INTO)\b"""
    r"""|[){}];\s*$|^\s*return \w+\s*$|^\s*\w+\(.*\)\s*$"""
)


def has_words(sentence: str) -> bool:
    """Whether it is neither code, data nor a bare placeholder."""
    fixed = PLACEHOLDER.sub("", sentence)
    return word_count(" ".join(re.findall(r"[^\W\d]+", fixed))) >= 2 and not NOT_PROSE.search(fixed)


def is_foreign(text: str, usually: bool | None = None) -> bool:
    """Whether it is in another language than English. A sentence that hardly shows follows its prompt, `usually`."""
    tokens = re.findall(r"[^\W\d_]+(?:'\w+)?", PLACEHOLDER.sub("", _unquoted(text)).lower())
    english = sum(token in words.ENGLISH for token in tokens)
    other = sum(token in words.OTHER_LANGUAGES if token.isascii() else word_count(token) for token in tokens)
    if usually is None:
        return other > english or english < len(tokens) * MIN_ENGLISH_SHARE
    return other > english if abs(other - english) > 1 or (english > 1 and is_command(text)) else usually


def is_identity(sentence: str) -> bool:
    start = re.match(DECORATION, sentence)
    is_named = words.IDENTITY.match(sentence, start.end() if start else 0)
    return bool(is_named) and not MANNER.match(sentence) and not re.search(r"(?i)\bonly\b", sentence)


def obliges(sentence: str, is_foreign: bool = False) -> bool:
    """Whether it has a word such as "never" or "must", outside any quotation."""
    text = _unquoted(sentence)
    return bool(words.OBLIGES.search(text) or (is_foreign and words.OBLIGES_ELSEWHERE.search(text)))


def command_in(sentence: str) -> int | None:
    """Where an English command starts: at the front, or after a condition or a label."""
    text = _unquoted(sentence)
    is_conditional = STARTS_WITH_CONDITION.match(text)
    starts = [0, *(each.end() for each in CLAUSE_BREAK.finditer(text) if is_conditional or each[0].strip() != ",")]
    for start in starts:
        if is_command(text[start:]):
            return start
    for found in ADDRESSED.finditer(text):
        if not found["verb"] or (found["verb"].lower() in words.VERBS and found["verb"].lower() not in NOT_DOING):
            return found.start()
    # People leave out the comma: "If you are unsure say so".
    lacks_comma = re.match(r"(?i)\W*(if|when|whenever|unless)\b", text) and word_count(text) > 5 and "," not in text
    return 0 if lacks_comma else None


def is_command(clause: str) -> bool:
    found = OPENING.match(clause, 0, MAX_OPENING)
    if not found:
        return False
    verb, after = found["verb"].lower(), found["after"].strip().lower()
    if verb in ("never", "always", "don") or (verb == "you" and after.strip("*") in ("must", "should")):
        return True
    if verb in words.ALSO_NOUNS and re.match(r"\s+(is|are|was|has|have|takes?|costs?)\b", clause[found.end() :]):
        return False
    if verb not in words.VERBS and after in words.OBJECT_OPENERS:
        return bool(UNLISTED_VERB.fullmatch(found["verb"])) and not STARTS_WITH_CONDITION.match(verb)
    if verb == "note":
        return after not in ("that", "the", ":")
    return (
        verb in words.VERBS
        and bool(after)
        and after != ":"
        and after not in words.AFTER_A_NOUN
        and after[0] not in "&(="
    )


def labelled(sentence: str) -> tuple[str, str]:
    """The two sides of "Tone: warm and brief". Both are empty if it has no label."""
    found = LABEL.fullmatch(sentence)
    return (found["label"], found["value"]) if found and word_count(found["label"]) <= 4 else ("", "")


def states_figures(sentence: str) -> bool:
    return bool(FIGURES.search(sentence))


def _unquoted(sentence: str) -> str:
    return blanked(sentence.replace("’", "'"), QUOTED)
