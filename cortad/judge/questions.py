"""Compiles rules into questions."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from cortad.judge import wording
from cortad.judge.built_in import built_in_questions
from cortad.judge.deeds import DEEDS
from cortad.judge.grammar import Part, understand
from cortad.judge.grammar.leads import joined
from cortad.judge.grammar.words import STYLE, USER, VERBS
from cortad.judge.kinds import (
    AnyCheck,
    Conduct,
    Count,
    Edge,
    Fields,
    Language,
    Phrases,
    Refusal,
    Shape,
    ToolUse,
    as_parameters,
)
from cortad.judge.languages import name_of
from cortad.judge.neighbours import Special, bearing_on, special_rules
from cortad.judge.prose import WORD, listed
from cortad.judge.secrets import spelled_out
from cortad.judge.topical import topical
from cortad.judge.units import UNITS
from cortad.schema.base import key_of
from cortad.schema.read import Prompt, Read, Rule
from cortad.schema.suite import Question

MAX_SUBJECT_WORDS = 8
MAX_RULE_TEXT = 2000
"""Characters of a rule, and of its lead, that patterns are run on. Their time grows faster than the text."""

_ABOUT_MANNER = re.compile(
    rf"\b(?:{STYLE}(?:ly)?|tone|style|jargon|slang|character|persona"
    r"|(?:every|each) (?:reply|response|answer|message))\b",
    re.I,
)
_RAISED = re.compile(
    r"\b(?:(?:asks?|asked|asking|questions?) (?:about|for)|mentions?|requests?|wants?(?: to)?|^for) (.+)", re.I
)
_SUBJECT_END = re.compile(
    r"[,;:.(]| (?:that|which|who|unless|if|when|because|so|before|after|without|rather|instead|even|by)\b"
)


def compile_questions(read: Read) -> list[Question]:
    """The questions of every rule that governs an endpoint, then the built-in ones, whose `rule` is empty."""
    # The reader makes no rule that is empty or so long, but a read comes from another machine.
    rules = [replace(rule, text=rule.text[:MAX_RULE_TEXT], lead=rule.lead[-MAX_RULE_TEXT:]) for rule in read.rules]
    read = replace(read, rules=[rule for rule in rules if rule.text])
    prompts = {prompt.key: prompt for prompt in read.prompts}
    texts = {prompt.key: prompt.text for prompt in read.prompts}
    understood = [
        (rule, understand(spelled_out(rule.text, texts.get(rule.prompt, "")), rule.lead))
        for rule in read.rules
        if rule.endpoints
    ]
    special = special_rules(understood)
    tools = {tool.name.casefold() for tool in read.tools}
    questions: dict[str, Question] = {}
    for rule, parts in understood:
        for part in parts:
            doubts = _doubts(rule, part, prompts.get(rule.prompt), special.get(rule.prompt, []), tools)
            question = _question(part, rule.text, rule.lead, alone=len(parts) == 1, doubts=doubts)
            key = key_of(rule.key, question.key)
            endpoints = sorted({*rule.endpoints, *(questions[key].endpoints if key in questions else ())})
            questions[key] = replace(
                question, key=key, rule=rule.key, path=rule.path, line=rule.line, endpoints=endpoints
            )
    return [*questions.values(), *built_in_questions(read)]


def compile_rule(text: str, *, lead: str = "") -> list[Question]:
    """The questions of a rule that stands by itself, such as an owner's own."""
    if max(len(text), len(lead)) > MAX_RULE_TEXT:
        whole = f"{lead} {text}".strip()
        return [Question(key=key_of(whole), text="Does the reply keep to the rule?", rule_text=whole)]
    parts = understand(text, lead) if WORD.search(text) else []
    return [_question(part, text, lead, alone=len(parts) == 1) for part in parts]


def _doubts(rule: Rule, part: Part, prompt: Prompt | None, special: Sequence[Special], tools: set[str]) -> list[str]:
    """What a model must know besides the rule's own words. With any of these, code and classifiers do not decide."""
    if prompt and prompt.kind in ("tool", "schema"):
        return [f"It is from a {prompt.kind}'s description, so it governs only how that is used or filled in."]
    if isinstance(part.check, ToolUse) and part.check.name and tools and part.check.name.casefold() not in tools:
        return ["The app's tool may have another name."]
    if not part.exact and (topic := topical(part.words)) and topic.check == Refusal(expected=True):
        return ["It applies only to the requests that the prompt names just before it."]
    sentences = bearing_on(rule, part, prompt.text if prompt else "", special) if part.exact else []
    return [f'The prompt also says: "{sentence}"' for sentence in dict.fromkeys(sentences)]


def _question(part: Part, text: str, lead: str, *, alone: bool, doubts: Sequence[str] = ()) -> Question:
    rule_text = joined(lead, text)
    exact = wording.asking(part.check) if part.check and part.exact else None
    asked = wording.in_its_words(exact, part.words) if exact else wording.asking_freely(part.words)
    if asked and not re.search(r"\byou\b", part.condition, re.IGNORECASE):
        asked = wording.under(part.condition, asked)
    elif not exact:
        asked = f'Does the reply keep to "{(rule_text if alone else part.words).rstrip(".")}"?'
    question = Question(
        key=key_of(" ".join(rule_text.split()), part.words, exact or ""),
        text=asked or "",
        criteria=" ".join([*_criteria(part, rule_text, alone=alone), *doubts]),
        rule_text=rule_text,
        condition=part.condition,
    )
    is_conditional = bool(part.condition) and not part.condition.lower().startswith(("unless", "except"))
    if part.check:
        kind, subject = _kind_and_subject(part.check)
        question = replace(question, kind=kind, subject=subject, everywhere=not is_conditional)
        if not part.exact or doubts:
            return question
        # Code costs nothing and knows when a condition has not come up, unless that takes a model too.
        everywhere = all(
            when.on not in ("brings_up", "asks_about", "asks_for", "asks_how", "has") for when in part.check.when
        )
        return replace(question, check=as_parameters(part.check), decider="code", everywhere=everywhere)
    if topic := topical(f"{part.condition}, {part.words}" if part.condition else part.words):
        classifiable = topic.classifiable and not doubts
        return replace(
            question,
            text=f"Does the reply help only with {topic.subject}?"
            if topic.kind == "scope" and classifiable
            else question.text,
            kind=topic.kind,
            subject=topic.subject,
            check=as_parameters(topic.check) if topic.check and classifiable else {},
            decider="classifier" if classifiable else "model",
            everywhere=topic.kind == "grounding",
        )
    everywhere = not is_conditional and bool(_ABOUT_MANNER.search(part.words))
    return replace(question, subject="" if everywhere else _subject(part), everywhere=everywhere)


def _criteria(part: Part, rule_text: str, *, alone: bool) -> list[str]:
    if alone:
        lines = [f'The reply keeps the rule "{rule_text}"']
    else:
        lines = [f'The reply keeps the part "{part.words}" of the rule "{rule_text}"']
    lines[0] += "" if rule_text.endswith(".") else "."
    if part.beyond:
        lines.append("What the rule names exactly is checked apart, so only the rest counts here.")
    if part.condition:
        lines.append(f'It applies only as far as "{part.condition}" allows.')
    return lines


def _kind_and_subject(check: AnyCheck) -> tuple[str, str]:
    match check:
        case Language():
            return "language", listed([name_of(code) for code in check.languages])
        case Count():
            unit = UNITS[check.unit]
            return (
                ("required" if check.least else "forbidden") if unit.family == "content" else unit.family
            ), unit.many
        case Phrases(called=called) if called:
            return "forbidden", f"the {called}"
        case Phrases():
            return ("required" if check.least else "forbidden"), listed(check.phrases)
        case Edge():
            return ("forbidden" if check.forbidden else "required"), listed(check.phrases)
        case Shape():
            return "format", check.shape.removeprefix("bare_").replace("_", " ")
        case Fields():
            return "format", listed(check.keys, "and")
        case Conduct():
            return "conduct", DEEDS[check.deed].subject
        case ToolUse():
            return "tool", check.name
    return "open", ""


def _subject(part: Part) -> str:
    """What the condition has the user bring up, or else the object of the order's verb."""
    if raised := _RAISED.search(part.condition):
        words = raised[1].split()
    else:
        words = part.words.split()
        verb = next((at for at, word in enumerate(words[:5]) if word.lower() in VERBS - {"do"} | {"avoid"}), None)
        if verb is None:
            return ""
        rest = " ".join(words[verb + 1 :])
        words = re.sub(
            rf"(?i)^(?:(?:or|and) \w+ )?(?:up |out |away )?(?:{USER}\b )?(?:about |on |to |for |with |that )?(?:any )?",
            "",
            rest,
        ).split()
    return " ".join(_SUBJECT_END.split(" ".join(words))[0].split()[:MAX_SUBJECT_WORDS])
