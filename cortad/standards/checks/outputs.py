"""Where a model's words, and the words that it was sent, end up."""

from collections.abc import Iterator

from cortad.program.facts import ModelCall, Route
from cortad.program.flow.text import word_count
from cortad.program.flow.values import Constant, Opaque, Site, Text, Value, default_text, options_of
from cortad.program.sources import is_aside
from cortad.program.web.inputs import Input
from cortad.standards.code import around, catches_of, enclosing, find, is_guarded, matches, pattern
from cortad.standards.guards import own_code
from cortad.standards.subject import Results, Subject, met, missed, place_of, unclear
from cortad.standards.values import contents, is_output, message_fields, words_of

MIN_ECHOED_WORDS = 5
"""A shorter line of a prompt, such as a product's name, may be in a response for reasons of its own."""

_LOGS = r"(?i)(.*\.)?p?print|(.*\.)?(console|_?log\w*|getLogger|get_logger|pino)\.(log|info|warn(ing)?|error|exception)"
_FOR_DEBUGGING = r"(?i)debug|verbose|NODE_ENV|\bis_?dev"
_REPLY_TEXT = frozenset({"content", "text", "output_text", "final_output", "output", "response", "all_messages"})
_NOT_THE_REPLY = frozenset({"arguments", "partial_json", "model_dump_json", "to_json"})
_TYPED = frozenset({"generateObject", "streamObject", "parse", "withStructuredOutput", "with_structured_output"})
_ANSWERS = r"(res|request)\b.*\.(json|send|write)|.*(jsonify|Response|Response\.json)"
_PARSES_JSON = r"(.*\.)?(or)?json\.loads|JSON\.parse"
_VALIDATES = (
    r"(?<!JSON)\.(safeParse|parse|validate|model_validate\w*|parse_obj|is_valid)\(|(?i:validat\w*\()|\b[A-Z]\w+\(\*\*"
)
_CHECKS_SHAPE = r"isinstance\(|\btypeof\b|isArray\(|\.get\(|\bin\s+\w+\s*:|\?\?|\|\|"
_SEES_ENDING = r"(?i)finish_?reason|stop_?reason|done_?reason|incomplete_?details|\bincomplete\b"
_REPLY = r"(?i:reply|resp|content|text|answer|result|output|choices|completion|streamed|ai_?message)[\w.?\[\]]*"
_SEES_EMPTY = (
    rf"\bif\s*\(?\s*(not |!)\s*[\w.?\[\]]{{0,60}}?{_REPLY}(?<!\.ok)(?<!\.body)\b(?![.\w])"
    rf"|{_REPLY}(\(\))?\s*(\|\||\?\?|\bor\b)\s*['\"`](?!['\"`])"
)
_RUNS_CODE = (
    r"eval|exec|Function|(.*\.)?(os\.(system|popen)|subprocess\.get(status)?output|create_subprocess_shell)"
    r"|child_process\.exec(Sync)?|vm\.run\w+"
)
_RUNS_SQL = (
    r".*\.(execute|executescript|exec_driver_sql|raw|read_sql\w*|\$(query|execute)RawUnsafe|unsafe|query|prepare)"
)
_SQL = r"(?is)\s*(select\b.*\bfrom|insert into|update\b.*\bset|delete from)\b"


def prompt_echo(subject: Subject) -> Results:
    for route in subject.routes:
        texts = [part.text for call in route.calls for part in call.parts if part.kind == "system"]
        prompt = {each for text in texts for each in words_of(text) if word_count(each.text) >= MIN_ECHOED_WORDS}
        if not prompt:
            continue
        sent = {each for value in _sent(route) if isinstance(value, Text) for each in words_of(value)}
        # One line, such as a refusal that the prompt quotes, may be shared on purpose.
        if len(prompt & sent) > len(prompt) / 2:
            yield missed(place_of(route), f"the response of {route.label} holds the system prompt")
        else:
            yield met(place_of(route), f"the code of {route.label} does not put the system prompt into its response")


def _sent(route: Route) -> Iterator[Value]:
    answers = [call for call in route.library_calls if pattern(_ANSWERS).fullmatch(call.name)]
    return contents(*route.responses, *(value for call in answers for value in call.given))


def logging(subject: Subject) -> Results:
    for route in subject.routes:
        logs = [(call, call.site) for call in route.library_calls if call.site and pattern(_LOGS).fullmatch(call.name)]
        verbatim = [
            (site, what)
            for call, site in logs
            if (what := _logged(call, route)) and not is_guarded(site, _FOR_DEBUGGING)
        ]
        yield from (missed(site, f"{what} is written to the log as it is") for site, what in verbatim)
        if logs and not verbatim:
            yield met(place_of(route), f"{route.label} logs no message text")


def _logged(log: Opaque, route: Route) -> str:
    said = [field.name for field in message_fields(route)]
    for value in contents(*log.given):
        if isinstance(value, Input) and value.place in ("json", "form", "query"):
            # The field itself, or the object or the whole body that it is in.
            holds = (f"{value.field}.", f"{value.field}[") if value.field else ""
            is_empty = not value.field and log.site and is_guarded(log.site, r"^\(?(not |!)\w+\)?$")
            if not is_empty and any(name == value.field or name.startswith(holds) for name in said):
                return "the user's message"
        elif isinstance(value, Opaque) and value.step in _REPLY_TEXT and _is_reply(value, route):
            return "the model's reply"
    return ""


def _is_reply(value: Opaque, route: Route) -> bool:
    """A plain request's own `text` is logged when it fails, and is then the provider's error."""
    links = list(value.chain())
    return any(call.call in links and (call.library != "http" or len(links) > 4) for call in route.answering)


def json_validation(subject: Subject) -> Results:
    for call in subject.calls:
        if _has_schema(subject, call):
            yield met(call.site, "the answer is held to a schema")
    unchecked = {call.call: call for call in subject.program.calls if not _has_schema(subject, call)}
    for parse in subject.library_calls:
        site = parse.site
        if not site or not pattern(_PARSES_JSON).fullmatch(parse.name) or not _is_model_text(parse, unchecked):
            continue
        if is_aside(site.path) or find(r"stringify\(|dumps\(", site):
            continue
        function = enclosing(site) or site
        if find(_VALIDATES, function):
            yield met(site, "the model's JSON is validated after it is parsed")
        elif any(catches_of(site)) and any(each.line >= site.line for each in matches(_CHECKS_SHAPE, [function])):
            yield unclear(site, "the model's JSON is parsed with care, but no schema checks its shape")
        elif any(each.node.type == "return_statement" for each in list(around(site))[:2]):
            yield unclear(site, "the model's JSON is handed on, and may be validated there")
        else:
            yield missed(site, "the model's JSON is parsed and used without a check of its shape")


def _has_schema(subject: Subject, call: ModelCall) -> bool:
    steps = {each.step for each in subject.makers(call)}
    settings = subject.settings(call)
    is_constrained = any(default_text(each.value) == "json_schema" for each in settings.named("type"))
    return bool(is_constrained or steps & _TYPED or settings.named("(output|result)type|response(model|(json)?schema)"))


def _is_model_text(parse: Opaque, calls: dict[Opaque, ModelCall]) -> bool:
    """Whether it parses the reply of one of these: not a tool call's arguments, nor a plain request's envelope."""
    for value in contents(*parse.arguments[:1]):
        links = list(value.chain()) if isinstance(value, Opaque) else []
        steps = {link.step for link in links}
        call = next((calls[link] for link in links if link in calls), None)
        if call and _NOT_THE_REPLY.isdisjoint(steps) and (call.library != "http" or "json" in steps):
            return True
    return False


def cut_replies(subject: Subject) -> Results:
    for route in subject.routes:
        code = own_code(subject, route)
        for call in (each for each in route.answering if not find(r"(?i)^\w*retriever\.", each.site)):
            after = [
                line for line in matches(_SEES_EMPTY, code) if line.path != call.site.path or line.line > call.site.line
            ]
            if find(_SEES_ENDING, *code):
                yield met(call.site, "the reason that the reply ended is looked at")
            elif after:
                yield unclear(call.site, "an empty reply seems to be noticed, but not one that was cut off")
            elif (
                route.protocol
                or _has_schema(subject, call)
                or call.call.module.startswith(("pydantic_ai", "agents", "ai"))
            ):
                yield unclear(call.site, "how the reply ended is left to the library and its client")
            else:
                yield missed(
                    call.site, "a reply that is empty, or cut off at the token limit, is passed on as if whole"
                )


def execution(subject: Subject) -> Results:
    for call in subject.library_calls:
        sink = _sink(call)
        if not sink or not call.site:
            continue
        written = any(map(is_output, contents(*call.arguments[-1:] if call.step == "Function" else call.arguments[:1])))
        if written and _is_screened(call.site):
            yield unclear(call.site, f"the model's text reaches {sink} after a check that may or may not suffice")
        elif written:
            yield missed(call.site, f"text that the model wrote is run by {sink}")
        elif enclosing(call.site) in subject.tool_code:
            yield met(call.site, f"what {sink} runs here is not written by the model")


def _sink(call: Opaque) -> str:
    uses_shell = Constant(True) in options_of(call.options().get("shell"))
    if pattern(_RUNS_CODE).fullmatch(call.name) or (uses_shell and call.module in ("subprocess", "child_process")):
        return "eval" if call.step in ("eval", "exec", "Function") and not call.module else "a shell"
    if not pattern(_RUNS_SQL).fullmatch(call.name) or not call.arguments:
        return ""
    is_sql = any(pattern(_SQL).match(str(each)) for each in options_of(call.arguments[0]) if isinstance(each, Text))
    is_database = pattern(r"(?i)cursor|conn|sql|psycopg|\bpg\b|pool|Unsafe").search(call.name)
    return "the database as SQL" if is_sql or is_database else ""


def _is_screened(sink: Site) -> bool:
    screens = (
        r"(?i)allow|whitelist|sanit|safe_?\w*\(|\bre\.(full)?match|\.test\(|startswith\(|\.join\(|escape\w*\(|quote\("
    )
    return bool(find(screens, enclosing(sink) or sink))
