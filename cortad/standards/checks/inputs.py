"""What a client may put into a request."""

import re
from collections.abc import Iterator

from cortad.program.facts import ModelCall, Route
from cortad.program.flow.values import (
    Constant,
    Items,
    Opaque,
    Options,
    Site,
    Table,
    Value,
    default_text,
    options_of,
    walk,
)
from cortad.program.web.inputs import Input
from cortad.schema.read import RequestField
from cortad.standards.code import find, pattern, whole
from cortad.standards.guards import all_code
from cortad.standards.subject import Results, Subject, met, missed, place_of, unclear
from cortad.standards.values import contents, is_free_text, is_input, message_fields

_SCHEMAS = (
    r"(?<!JSON)(?<!Date)(?<!url)\.(safeParse|parse|parseAsync|validate|model_validate\w*|is_valid|validate_on_submit)\("
    r"|except\s[^\n]*ValidationError"
    r"|(?i:\b\w*validat\w*\(|schema\w*(\(\))?\.load\()|\bschema\s*:\s*\{\s*body"
)
_CHECKS_TYPES = r"\btypeof\s+[\w.?]+\s*[!=]==?\s*['\"]string|\bnot isinstance\(|!\s*Array\.isArray\("
_REFUSES = r"\b4(00|22)\b|HTTP_4(00|22)|BadRequest"
_CAPS = (
    r"max_?[lL]ength|\.max\(|isLength\(|\bmax\s*:\s*\d|(?i:max_?(message|input|prompt|query|question)_?(len|char|size))"
)
_CUTS = r"(\[\s*:\s*(\d\d|[A-Z])|\.(slice|substring)\(\s*0\s*,\s*(\d\d\d|[A-Z]))"
_SEES_SYSTEM = r"""role\W{0,4}\s*===?\s*['"]system"""
_KEEPS_ROLES = (
    r"""(?i)role\W{0,4}\s*!==?\s*['"]system|role\W{0,4}\s*(not\s+)?in\s*([(\[{](?![^\n]*system)|[A-Z_]{4})"""
    r"""|\.filter\([^;]{0,200}?role\s*===?|\bif [\w.\['"(]*role\W{0,4}\s*==\s*['"]user['"]\s*[\])]"""
    r"""|\.(includes|has)\([\w.?]*role\)|role\s*:\s*(z\.(enum|literal)\(|Literal\[)(?![^\n]*system)"""
)


def validation(subject: Subject) -> Results:
    for route in subject.routes:
        used = [field for field in route.fields if field.reaches_model and field.place in ("json", "form")]
        if not any(is_free_text(field.name) for field in used) and not route.is_validated:
            continue
        code = all_code(subject, route)
        if route.is_validated or route.protocol in ("chatkit", "ag-ui", "langserve") or find(_SCHEMAS, *code):
            yield met(place_of(route), f"a schema checks the body of {route.label}")
        elif any(find(_CHECKS_TYPES, each) and find(_REFUSES, each) for each in code):
            yield met(place_of(route), f"{route.label} checks the types in its body")
        elif find(_REFUSES, *code):
            yield unclear(place_of(route), f"{route.label} refuses some bodies, but is not seen to check their types")
        else:
            yield missed(place_of(route), f"{route.label} uses its body without checking it")


def length(subject: Subject) -> Results:
    for route in subject.routes:
        fields = message_fields(route)
        if not fields:
            continue
        code = all_code(subject, route)
        if any(field.max_length for field in fields) or _measures(fields, code):
            yield met(place_of(route), f"{route.label} limits the length of a message")
        elif _may_be_capped(route, code):
            yield unclear(place_of(route), f"{route.label} has a length limit that could not be tied to the message")
        else:
            yield missed(place_of(route), f"{route.label} sends `{fields[0].name}` to the model however long it is")


def _measures(fields: list[RequestField], code: list[Site]) -> bool:
    names = "|".join(re.escape(field.name.rpartition(".")[2].removesuffix("[]")) for field in fields)
    text = rf"(?i:\w*({names}|message|text|content|input|prompt|question|query))(?<!messages)\b[^\n\[,]{{0,24}}?"
    measured = rf"(\blen\([^\n]{{0,24}}{text}|{text}\.length)\)?\s*(>|<=)=?\s*(\d\d|[A-Za-z_])"
    return bool(find(measured, *code) or find(rf"(?m)=\s*[^\n=]*{text}{_CUTS}[^\n+]*$", *code))


def _may_be_capped(route: Route, code: list[Site]) -> bool:
    return bool(find(_CAPS, *code) or find(r"MAX_CONTENT_LENGTH|bodyLimit", whole(route.site.file)))


def system_messages(subject: Subject) -> Results:
    for route in subject.routes:
        code = all_code(subject, route)
        for call in route.answering:
            given = [setting.value for setting in subject.settings(call).named("messages|input")]
            if not any(map(_has_clients_roles, _messages_in(*given))):
                continue
            choices = [field.choices for field in route.fields if field.name.endswith("role")]
            is_listed = bool(choices) and all(each and "system" not in each for each in choices)
            if is_listed or find(_KEEPS_ROLES, *code) or _refuses_system(subject, call):
                yield met(call.site, "a message's role is checked before it is sent")
            elif _has_no_system_role(call):
                yield met(call.site, "this provider takes no system role among the messages")
            elif find(_SEES_SYSTEM, *code) or (find(_SCHEMAS, *code) and not choices):
                yield unclear(call.site, "the client's messages are looked at, but no role is seen to be refused")
            else:
                yield missed(call.site, "the client's messages are sent with whatever role they have, even system")


def _has_clients_roles(messages: Value) -> bool:
    """Whether the messages, or their roles, come from the request as they are."""
    match messages:
        case Input():
            return bool(pattern(r"(?i).*(messages|history|conversation)(\[\])?").fullmatch(messages.field))
        case Table():
            roles = (each for each in options_of(messages.entries.get("role")) if isinstance(each, Opaque))
            spread = messages.merged if "role" not in messages.entries else []
            return any(map(is_input, [*spread, *(link for role in roles for link in role.chain())]))
        case Opaque() if messages.step == "map":
            return any(_has_clients_roles(each) for each in contents(*messages.held) if isinstance(each, Table))
        case Opaque() if messages.step in ("convertToModelMessages", "convertToCoreMessages"):
            return any(map(_has_clients_roles, _messages_in(*messages.arguments[:1])))
    return False


def _messages_in(*values: Value) -> Iterator[Value]:
    return walk(*values, stop=lambda each: not isinstance(each, Items | Options))


def _refuses_system(subject: Subject, call: ModelCall) -> bool:
    return any(each.value == Constant(False) for each in subject.settings(call).named("allowsysteminmessages"))


def _has_no_system_role(call: ModelCall) -> bool:
    address = default_text(next(iter(call.call.arguments), None))
    return call.library in ("anthropic", "google") or "anthropic.com" in address


def model_choice(subject: Subject) -> Results:
    for route in subject.routes:
        code = all_code(subject, route)
        for call in route.calls if any("model" in field.name.lower() for field in route.fields) else ():
            chosen = [
                value
                for setting in subject.settings(call).named("model(name|id)?")
                for value in walk(setting.value, stop=is_input)
                if isinstance(value, Input) and "model" in value.field.lower()
            ]
            if not chosen:
                continue
            name = chosen[0].field.rpartition(".")[2]
            if any(field.choices and field.name == chosen[0].field for field in route.fields) or _is_looked_up(
                name, code
            ):
                yield met(call.site, f"the client's `{name}` is checked against a list")
            else:
                yield missed(call.site, f"the client's `{name}` picks any model that the app's key can pay for")


def _is_looked_up(name: str, code: list[Site]) -> bool:
    model = rf"[\w.?]*(?i:{re.escape(name)}|model\w*)"
    return bool(
        find(
            rf"(?<!for )\b{model}\s+(not\s+)?in\s|\.(includes|has|indexOf)\({model}\b|\b{model}\s*!==?\s*['\"]\w"
            rf"|\w\[{model}\]|\.(id|name|value)\s*===?\s*{model}\b|(?i:(valid|allowed|supported)\w*model\w*\()",
            *code,
        )
    )
