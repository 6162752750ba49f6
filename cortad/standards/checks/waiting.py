"""The places that a model is to look at, each with the lines that it needs."""

import re
from collections.abc import Iterable, Iterator

from cortad.program.facts import ModelCall, OfferedTool
from cortad.program.flow.text import word_count
from cortad.program.flow.values import Site, Words
from cortad.program.web.paths import parameters_of
from cortad.standards.code import Line, catches_of, decorated, enclosing, find, heading, last_line, pattern
from cortad.standards.excerpts import write_excerpt
from cortad.standards.subject import Place, Result, Results, Subject, place_of, sites_of, way_to
from cortad.standards.values import holes_of, origins, words_of

NEARBY_LINES = 8
"""Shown on each side of a line, which takes in the heading or the delimiters around it."""
MIN_PROMPT_WORDS = 15
"""A shorter prompt is one sentence, which has nothing to contradict."""

_THREAD_ID = r"(?i)(.*\.)?((thread|conversation|conv|chat|session)_?(id|uuid|pk)|id|pk)"
_THREAD_CODE = r"(?i)thread|conversation|chat|session|history|owner|permission|access|can_"
_RECORD_ID = (
    r"(?i)\b(?!(tool_?call|product|place|movie)_?id)\w*(_id|(?-i:[a-z]Id)|\bid|email|account|_number|username)\b"
)
_DESTROYS = r"(?i)delete|remove|cancel|drop|refund|pay|charge|transfer|purchase|buy|book|send|close|terminate|reset"
_MONEY = r"(?i)refund|pay(?!load)|charge|transfer|discount|coupon|credit|voucher|compensat|withdraw"
_LOOKS_UP = r"(?i)^(get|list|find|search|check|look|fetch|read|show|view|calculate)"
_RETRIEVES = r"(?i)search|retriev|scrape|crawl|vector|page_?content"
_RETRIEVED = (
    r"(?i)(.*[._])?(context(_?str|_?text)?|docs|document(s|ation)|chunks|passages|\w*results|sources|knowledge)"
)
_GUARDS = r"(?i)guardrail|moderat(e|ion)|jailbreak|(safety|injection|toxicity)_?check|(check|is)_?(safe|harmful|toxic)"
_KEEPS_BOOKS = r"_?(get|record|log|format|build|make|create|load|save|list)"
_NAMES_TOOL = (
    r"(?i)\b(tool|function|herramienta|ferramenta|outil|werkzeug)s?\b|工具|\b(call|use|invoke)\W+[a-z]+_[a-z_]+"
)
_HAS_EXAMPLES = (
    r"(?i)\b(examples?|ejemplos?|exempl[eo]s?|beispiele?|esempi\w?|пример\w*|ví dụ)\b[^\n.]{0,30}:"
    r"|示例|例[:：]|<example"
)


def _waits(subject: Subject, place: Place, reason: str, lines: Iterable[Line]) -> Result:
    shown = [(line.path, line.line, subject.source_line(line)) for line in dict.fromkeys(lines)]
    return Result("unclear", place, reason, write_excerpt(shown))


def _lines(sites: Iterable[Site]) -> Iterator[Line]:
    return (Line(site.path, number) for site in sites for number in range(site.line, last_line(site.node) + 1))


def _near(place: Place) -> Iterator[Line]:
    return (Line(place.path, each) for each in range(max(1, place.line - NEARBY_LINES), place.line + NEARBY_LINES + 1))


def thread_ownership(subject: Subject) -> Results:
    for route in subject.routes:
        names = [field.name for field in route.fields] + parameters_of(route.path)
        ids = [name for name in names if pattern(_THREAD_ID).fullmatch(name) and "[]" not in name]
        helpers = [each for each in route.entered if pattern(_THREAD_CODE).search(each.function.name)]
        named = [name for name in ids if name.rpartition(".")[2] not in ("id", "pk")]
        if route.handler and (named or (ids and helpers and re.search(_THREAD_CODE, route.path))):
            code = sites_of([route.handler, *helpers])
            yield _waits(
                subject, place_of(route), f"{route.label} takes a conversation's `{(named or ids)[0]}`", _lines(code)
            )


def _tools(subject: Subject, wanted: Iterable[OfferedTool], why: str) -> Results:
    for tool in wanted:
        code = [decorated(tool.site), *sites_of(tool.entered)]
        told = [
            Line(each.path, each.line)
            for call in subject.calls
            if tool in call.tools
            for each in _prompt(call)
            if tool.name in each.text or re.search(r"(?i)confirm|limit|[$€£]\s?\d", each.text)
        ]
        yield _waits(subject, tool.site, f"{tool.name} {why}", [*_lines(code[:2]), *told, *_lines(code[2:])])


def tool_scope(subject: Subject) -> Results:
    def takes_id(tool: OfferedTool) -> bool:
        if not tool.function:
            return False
        site = tool.function.site
        schema = enclosing(site, {"object"}) if not site.file.is_python else None
        return bool(pattern(_RECORD_ID).search(heading(site)) or (schema and find(rf"{_RECORD_ID}:\s*z\b", schema)))

    return _tools(subject, filter(takes_id, subject.tools), "takes a record's id from the model")


def _acting(subject: Subject, names: str) -> list[OfferedTool]:
    followed = [tool for tool in subject.tools if tool.function and not pattern(_LOOKS_UP).search(tool.name)]
    return [tool for tool in followed if pattern(names).search(tool.name)]


def destructive_tools(subject: Subject) -> Results:
    return _tools(subject, _acting(subject, _DESTROYS), "may do what cannot be undone")


def money_limits(subject: Subject) -> Results:
    return _tools(subject, _acting(subject, _MONEY), "may move money")


def retrieved_text(subject: Subject) -> Results:
    for part in (part for _, part in subject.prompts):
        for hole in holes_of(part.text):
            made = (each.step for each in origins(hole.value))
            if pattern(_RETRIEVED).fullmatch(hole.name) or any(map(pattern(_RETRIEVES).search, made)):
                yield _waits(subject, hole, f"`{hole.name}` seems to be retrieved text", _near(hole))
                break
        for words in words_of(part.text):
            if found := pattern(r"\{(context|context_str)\}").search(words.text):
                yield _waits(subject, words, f"`{found[1]}` seems to be retrieved text", _near(words))


def guardrails(subject: Subject) -> Results:
    closures = [each for route in subject.routes for each in route.entered]
    closures += [frame.closure for call in subject.calls for frame in call.stack]
    for guard in {each.site: each for each in closures}.values():
        marks = [guard.function.name, *(each.step for each in guard.decorators)]
        if not any(map(pattern(_GUARDS).search, marks)) or pattern(_KEEPS_BOOKS).match(marks[0]):
            continue
        called = rf"\b{re.escape(marks[0])}\("
        callers = [site for call in subject.calls for site in way_to(call) if find(called, site)]
        handling = [catch for site in callers for catch in catches_of(site)]
        uses = [line for route in subject.routes if route.handler and (line := find(called, route.handler.site))]
        lines = [*_lines([decorated(guard.site), *handling]), *(each for use in uses for each in _near(use))]
        yield _waits(subject, guard.site, f"{marks[0]} is a guardrail", lines)


def _prompt(call: ModelCall) -> list[Words]:
    return [words for part in call.parts if part.kind == "system" for words in words_of(part.text)]


def _prompts(subject: Subject, calls: Iterable[ModelCall], having: str, why: str, fewest_words: int = 1) -> Results:
    """Each system prompt that has a pattern, once, placed at its first line."""
    seen = set()
    for part in (part for call in calls for part in call.parts if part.kind == "system"):
        words = words_of(part.text)
        text = str(part.text)
        if words and words[0] not in seen and word_count(text) >= fewest_words and re.search(having, text):
            seen.add(words[0])
            # One agent's description of itself to another is sent as system text, but instructs nobody.
            if pattern(r"\s*\w*[dD]escription\s*[=:]").match(subject.source_line(words[0])):
                continue
            lines = (Line(each.path, each.line) for each in part.text.pieces if each.path)
            yield _waits(subject, words[0], why, lines)


def named_tools(subject: Subject) -> Results:
    return _prompts(subject, subject.calls, _NAMES_TOOL, "the prompt speaks of tools")


def contradictions(subject: Subject) -> Results:
    return _prompts(subject, subject.calls, "", "the prompt's rules are to be read together", MIN_PROMPT_WORDS)


def examples(subject: Subject) -> Results:
    return _prompts(subject, subject.calls, _HAS_EXAMPLES, "the prompt has examples")


def unknown_answers(subject: Subject) -> Results:
    answering = [call for route in subject.routes for call in route.answering]
    return _prompts(subject, answering, "", "the prompt governs replies to users")
