"""The languages that a rule can name, and which of them a text is written in."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from cortad.judge.prose import QUOTED, blank, prose
from cortad.spelling import UNSPACED_LETTER

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

SAMPLE_LENGTH = 400
"""The identifier's time grows with the text, and its answer no longer does."""
CERTAIN = 0.6
"""The share of the probability that a language and its near relatives need before anything is held against a reply."""
RULED_OUT = 0.12

# Each language's English name, then what rules and users call it in the major languages.
_NAMES = {
    "en": (
        "English inglés ingles inglês anglais englisch inglese engels английском английский anh"
        " inggris 英语 英文 英語 영어"
    ),
    "es": "Spanish español espanol castellano espanhol espagnol spanisch spagnolo испанском 西班牙语 スペイン語",
    "fr": "French francés francês français francais französisch francese frans французском 法语 フランス語",
    "de": "German alemán alemão allemand deutsch tedesco duits немецком 德语 ドイツ語",
    "pt": "Portuguese portugués português portugues portugais portugiesisch portoghese",
    "it": "Italian italiano italien italienisch",
    "nl": "Dutch nederlands",
    "ru": "Russian ruso russo russe russisch русском русский 俄语",
    "zh": "Chinese mandarin chino chinês chinois chinesisch 中文 汉语 中国語",
    "ja": "Japanese japonés japonês japonais japanisch 日本語 日语",
    "ko": "Korean coreano coréen 한국어 韩语",
    "ar": "Arabic árabe arabe arabisch العربية",
    "hi": "Hindi हिंदी हिन्दी",
    "tr": "Turkish türkçe",
    "vi": "Vietnamese việt",
    "id": "Indonesian indonesia",
    "pl": "Polish polsku",
    "uk": "Ukrainian українською",
    "sv": "Swedish svenska",
    "fa": "Persian farsi",
    "tl": "Tagalog filipino",
    **{"th": "Thai", "he": "Hebrew", "el": "Greek", "cs": "Czech", "sk": "Slovak", "da": "Danish", "no": "Norwegian"},
    **{"fi": "Finnish", "hu": "Hungarian", "ro": "Romanian", "bg": "Bulgarian", "hr": "Croatian", "sr": "Serbian"},
    **{"ms": "Malay", "bn": "Bengali", "ur": "Urdu", "ta": "Tamil", "te": "Telugu", "mr": "Marathi", "ne": "Nepali"},
    **{"gu": "Gujarati", "kn": "Kannada", "ml": "Malayalam", "pa": "Punjabi", "sw": "Swahili", "ca": "Catalan"},
    **{"lt": "Lithuanian", "lv": "Latvian", "et": "Estonian", "sl": "Slovenian", "ka": "Georgian", "hy": "Armenian"},
}
CODES = {name.casefold(): code for code, names in _NAMES.items() for name in names.split()}
NAME = "|".join(sorted(CODES, key=len, reverse=True))
# The identifier confuses these on short texts, so none of them counts against another.
_RELATIVES = (
    {"id", "ms"},
    {"da", "no", "sv"},
    {"hr", "sr", "sl"},
    {"cs", "sk"},
    {"hi", "mr", "ne"},
)
_ONLY_ENGLISH = {"the", "of", "is", "are", "you", "your", "and", "that", "this", "with", "what", "how", "can", "it"}
_KANA = re.compile("[\u3040-\u30ff]")
_NOT_LATIN = re.compile(r"[^\W\d_a-zA-Z\u00aa-\u024f\u1e00-\u1eff]")
_LATIN_WORD = re.compile(r"[a-zA-Z\u00c0-\u024f]+")


class Guess(NamedTuple):
    language: str
    odds: dict[str, float]
    size: float
    """About how many words the guess rests on."""

    def chance(self, language: str) -> float:
        """The probability of the language, or of one too close to tell from it."""
        return sum(self.odds[code] for code in next((r for r in _RELATIVES if language in r), {language}))

    @property
    def certain(self) -> bool:
        enough_words = self.size >= (2 if self.language != "en" else 3)
        return enough_words and self.chance(self.language) >= CERTAIN


def name_of(code: str) -> str:
    return _NAMES[code].split()[0]


def named_in(text: str) -> set[str]:
    """The languages that the text mentions."""
    pattern = rf"(?<![a-z])(?:{NAME})(?![a-z])"
    return {CODES[name] for name in re.findall(pattern, text.casefold())}


def may_be_english(text: str) -> bool:
    guess = identify(own_words(text))
    return guess is None or guess.chance("en") > RULED_OUT or (not guess.certain and text.isascii())


def has_small_words(text: str) -> bool:
    """Whether it has two of the words that hold an English sentence together."""
    return len(_ONLY_ENGLISH.intersection(text.lower().split())) >= 2


def own_words(text: str) -> str:
    """What shows the writer's language: no code and no addresses, nor quotations unless there is little else."""
    text = prose(text)
    unquoted = blank(QUOTED, text)
    return unquoted if len(unquoted.split()) >= 3 else text


@lru_cache(maxsize=1024)
def identify(text: str) -> Guess | None:
    """The likeliest language of a text's start. None when it has no letters."""
    sample = " ".join(re.sub(r"[\d*#_|>=~]+", " ", text[: 4 * SAMPLE_LENGTH]).split())[:SAMPLE_LENGTH]
    foreign = len(_NOT_LATIN.findall(sample))
    latin = _LATIN_WORD.findall(sample)
    if not foreign and not latin:
        return None
    # Texts in other scripts borrow names and terms in Latin letters, which say nothing of their language.
    if foreign > 2 * len(latin):
        sample = _LATIN_WORD.sub("", sample)
    odds = dict(_identifier().rank(sample))
    language = next(iter(odds))
    if language == "en" and has_small_words(sample):
        # Names spread a short text's odds over many languages, but its small words leave no doubt.
        odds = {code: float(code == "en") for code in odds}
    if language in ("zh", "ja") and not _KANA.search(sample) and foreign < 8:
        odds["zh"] = odds["ja"] = (odds["zh"] + odds["ja"]) / 2
    return Guess(language, odds, len(sample.split()) + len(UNSPACED_LETTER.findall(sample)) / 2)


@cache
def _identifier() -> "LanguageIdentifier":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(list(_NAMES))
    # The model is stored as 16-bit floats, which numpy would convert again for every text.
    identifier.nb_ptc = identifier.nb_ptc.astype("float32", order="C")
    return identifier
