"""Replaces secrets and personal data with placeholders that say what was there. Line numbers never move.

Every pattern starts at a boundary and repeats possessively or within a bound, so the time is linear in the text.
Each runs only on text that passes a far cheaper test, since most text holds nothing to mask.
"""

import re
import unicodedata
from collections.abc import Iterable

MIN_KNOWN_LENGTH = 8
"""Shorter values of secret variables, such as `true` or `dev`, are ordinary words elsewhere."""

_SURROGATE = re.compile("[\ud800-\udfff]")
_LINE_BREAK = re.compile(r"\r\n?|\n")
# In JSON text a value often follows an escaped line break, whose letter would otherwise hide the boundary.
_AFTER_ESCAPE = r"(?<=\\[nrt])"

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[^-]|-(?!----)){0,16000}+-----END [A-Z ]{0,40}-----|(?:(?:\s|\\[nr])*+[A-Za-z0-9+/=]{16,}+)*+)"
)
_KEY_SHAPES = {
    "sk- pplx- xai- csk- nvapi- tvly- glpat- xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- xapp-": (
        r"(?=[\w-]{0,200}\d|[\w-]{0,20}[A-Za-z]{20})[\w-]{20,}+"
    ),
    "sk_live_ sk_test_ rk_live_ rk_test_": r"\w{16,}+",
    "gsk_ hf_ r8_ ghp_ gho_ ghu_ ghs_ ghr_ npm_ whsec_ fw_ shpat_ sbp_ sk_": r"[A-Za-z0-9]{20,}+",
    "github_pat_ lsv2_pt_ lsv2_sk_ pcsk_ sb_secret_": r"[\w-]{20,}+",
    "AIza ya29. GOCSPX-": r"[\w-]{24,}+",
    "AKIA ASIA": r"[A-Z0-9]{16}\b",
    "SG.": r"[\w-]{16,}+\.[\w-]{16,}+",
    "https://hooks.slack.com/services/ https://discord.com/api/webhooks/": r"[\w/-]{20,}+",
}
"""How each kind of key begins, and the pattern of its rest."""
_API_KEY = re.compile(
    rf"(?:(?<![\w-])|{_AFTER_ESCAPE})(?:"
    + "|".join(f"(?:{'|'.join(map(re.escape, starts.split()))}){rest}" for starts, rest in _KEY_SHAPES.items())
    + ")",
    re.ASCII,
)
_KEY_START = re.compile("|".join(map(re.escape, " ".join(_KEY_SHAPES).split())))
_JWT = re.compile(rf"(?:(?<![\w-])|{_AFTER_ESCAPE})eyJ[\w-]{{8,}}+\.[\w-]{{8,}}+\.[\w-]*+", re.ASCII)
_AUTHORIZATION = re.compile(r"\b((?:Bearer|Basic) )(?=[\w.~+/-]{0,200}[\d=])[\w.~+/-]{16,}+=*+", re.ASCII)
_URL_PASSWORD = re.compile(r"(://[^\s:/@\"']{0,100}+:)(?![{$<%\[])[^\s/\"']{1,200}(?=@)")
_ASSIGNMENT = re.compile(
    r"""(?P<name>(?P<password>passw(?:or)?d|passphrase|[_-]pass|pwd)|secret|token|credentials?
        |(?:api|access|private|secret|signing|encryption|account|subscription|auth|service|master)[_-]?key|(?-i:_KEY))
    (?P<sign>\\?["']?\]?(?:[ ]?:[ ]?(?:str|string)(?=[ ]?=))?[ \t]{0,20}(?::=|=>|[:=])[ \t]{0,20})
    (?:(?P<quote>\\?["'`])(?P<quoted>[^\s"'`\\]{4,}+)(?=(?P=quote))|(?P<bare>[^\s"'`\\,;&()\[\]{}<>]{4,}+)(?P<called>(?=[(\[]))?)""",
    re.IGNORECASE | re.VERBOSE,
)
_ASSIGNED_NAME = re.compile(r"(?:pass(?:w(?:or)?d|phrase)?|pwd|secret|token|credentials?|key)[\\\"'\] \t]{0,24}+[:=]")
_NOT_A_VALUE = re.compile(r"[{$<%\[/]|https?:|[A-Z]++(?:_[A-Z0-9]++)++$|[A-Za-z_]\w*+(?:\.[A-Za-z_]++)++$|[*x.]++$")

_EMAIL = re.compile(
    rf"(?:(?<![A-Za-z0-9À-ɏ._%+\\-])|{_AFTER_ESCAPE})[A-Za-z0-9À-ɏ._%+-]{{1,64}}+@"
    r"(?!\dx\.)(?:[A-Za-z0-9À-ɏ-]{1,63}+\.){1,8}[A-Za-z]{2,24}+"
)
# No-break and thin spaces, hyphens and full-width forms, as numbers come from web pages and CJK keyboards.
_TYPESET = re.compile("[\u00a0\u2007\u2009\u202f\u2010\u2011\uff0b\uff0d\uff10-\uff19]")
_SEVEN_DIGITS = re.compile(r"\d(?:[ .()-]{0,3}+\d){6}")
_NUMBER_START = rf"(?:(?<![A-Za-z0-9_/$€£+-])(?<!\d[.,])|{_AFTER_ESCAPE})"
_NUMBER_END = r"(?![A-Za-z0-9_]|[.,:-]\d)"
_CARD = re.compile(
    rf"(?=[2-6]){_NUMBER_START}"
    rf"(?:\d{{13,19}}|\d{{4}}([ .-])(?:\d{{4}}\1\d{{4}}\1\d{{4}}|\d{{6}}\1\d{{4,5}})){_NUMBER_END}"
)
_PHONE = re.compile(
    rf"""(?=[\d(+]){_NUMBER_START}(?:
        (?P<international>\+[1-9](?:[ .-]?\(\d{{1,4}}\))?(?:[ .-]?\d){{6,14}})
        |(?:1[ .-]?)?(?:\([2-9]\d\d\)[ ]?\d{{3}}[ .-]?|[2-9]\d\d(?P<gap>[ .-])\d{{3}}(?P=gap))\d{{4}}
        |(?:0[1-9]\d{{0,3}}[ .-]|\(0?[1-9]\d{{0,3}}\)[ ]?)\d{{3,5}}[ .-]?\d{{3,4}}
        |0[1-9](?P<pair>[ .])\d\d(?:(?P=pair)\d\d){{3}}
        |(?P<plain>\d(?:[ -]?\d){{6,13}})
    ){_NUMBER_END}""",
    re.VERBOSE,
)
_LABEL_REACH = 32
_PHONE_LABEL = re.compile(
    r"(?:(?<![a-z])(?:(?:tele)?phone|tel|mobile|cell|whatsapp|fax|(?:call|text|reach) (?:me|us)|my number"
    r"|tel[eé]fono|téléphone|telefone?|celular|điện thoại)|电话|手机|電話)"
    r"(?:[\W_]|number|no|is|at|on|es|est|ist|号码?|番号|是|は){0,8}$",
    re.IGNORECASE,
)
_REFERENCE_LABEL = re.compile(
    r"(?:#|(?<![a-z])(?:order|invoice|tracking|ticket|ref|reference|confirmation|booking|sku|isbn|imei|serial|id)"
    r"(?:[\W_]|number|no|id|is){0,6})$",
    re.IGNORECASE,
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d-\d\d-\d{4}")


def clean(text: str) -> str:
    """Text that any database and encoder accepts: no NUL and no lone surrogate."""
    if not text.isascii() and _SURROGATE.search(text):
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", "")


def mask_secrets(text: str, known: Iterable[str] = ()) -> str:
    """Masks keys, tokens and passwords by their shape, and the `known` values wherever they stand."""
    text = _PRIVATE_KEY.sub(lambda match: _placeholder("private key", match[0]), text)
    present = (value for value in known if len(value) >= MIN_KNOWN_LENGTH and value in text)
    for value in sorted(present, key=len, reverse=True):
        text = text.replace(value, _placeholder("secret", value))
    if _KEY_START.search(text):
        text = _API_KEY.sub("[api key]", text)
    if "eyJ" in text:
        text = _JWT.sub("[token]", text)
    if "Bearer " in text or "Basic " in text:
        text = _AUTHORIZATION.sub(r"\1[token]", text)
    text = _URL_PASSWORD.sub(r"\1[password]", text)
    return _ASSIGNMENT.sub(_mask_assignment, text) if _ASSIGNED_NAME.search(text.lower()) else text


def mask_personal(text: str) -> str:
    """Masks email addresses, card numbers and phone numbers. Prices, dates and order numbers stay."""
    if "@" in text:
        text = _EMAIL.sub("[email]", text)
    plain = text if text.isascii() else _TYPESET.sub(lambda match: _as_ascii(match[0]), text)
    masked = _PHONE.sub(_mask_phone, _CARD.sub(_mask_card, plain)) if _SEVEN_DIGITS.search(plain) else plain
    return text if masked == plain else masked


def _as_ascii(character: str) -> str:
    return "-" if unicodedata.category(character) == "Pd" else unicodedata.normalize("NFKC", character)


def _placeholder(kind: str, replaced: str) -> str:
    return f"[{kind}]" + "".join(_LINE_BREAK.findall(replaced))


def _mask_assignment(match: re.Match[str]) -> str:
    value = match["quoted"] or match["bare"]
    has_digit = any(character.isdigit() for character in value)
    # Only a quoted value or a line of an env file is surely a literal; elsewhere a plain word is code or prose.
    is_literal = bool(match["quoted"]) or (match["name"].isupper() and match["sign"] == "=")
    if match["password"]:
        is_secret = is_literal or has_digit
    else:
        is_secret = len(value) >= MIN_KNOWN_LENGTH and (has_digit or (is_literal and match["name"] != "_KEY"))
    if not is_secret or match["called"] is not None or _NOT_A_VALUE.match(value):
        return match[0]
    return match[0].removesuffix(value) + ("[password]" if match["password"] else "[secret]")


def _follows(label: re.Pattern[str], match: re.Match[str]) -> bool:
    return label.search(match.string, max(0, match.start() - _LABEL_REACH), match.start()) is not None


def _mask_card(match: re.Match[str]) -> str:
    digits = [int(character) for character in reversed(match[0]) if character.isdigit()]
    luhn = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    # One in ten long numbers passes the check, so an unbroken one that is called a reference stays.
    is_reference = match[0].isdigit() and _follows(_REFERENCE_LABEL, match)
    return match[0] if luhn % 10 or is_reference else "[card number]"


def _mask_phone(match: re.Match[str]) -> str:
    if _follows(_PHONE_LABEL, match):
        is_phone = not _DATE.match(match[0])
    else:
        is_phone = not match["plain"] and bool(match["international"] or not _follows(_REFERENCE_LABEL, match))
    return "[phone number]" if is_phone else match[0]
