"""Finds a model call in a span's attributes, whichever convention named them."""

from typing import Any, NamedTuple

from cortad.schema.conversation import ENDINGS, Ending
from field.intake.messages import Message, first, messages_of
from field.intake.otlp import Attributes, Entry
from field.intake.values import TOO_DEEP, BadItem, Masker, parse_json
from field.limits import MAX_NESTING

CONVERSATION_ID = (
    "gen_ai.conversation.id",
    "session.id",
    "langfuse.session.id",
    "ai.telemetry.metadata.sessionId",
    "traceloop.association.properties.session_id",
)
RELEASE = ("cortad.release", "service.version", "vcs.ref.head.revision")
ENDPOINT = "cortad.endpoint"

_CHATS = ("chat", "text_completion", "generate_content", "completion")
_INPUT_TOKENS = (
    "gen_ai.usage.input_tokens",
    "gen_ai.usage.prompt_tokens",
    "llm.token_count.prompt",
    "ai.usage.inputTokens",
    "ai.usage.promptTokens",
)
_OUTPUT_TOKENS = (
    "gen_ai.usage.output_tokens",
    "gen_ai.usage.completion_tokens",
    "llm.token_count.completion",
    "ai.usage.outputTokens",
    "ai.usage.completionTokens",
)
_CACHED_TOKENS = (
    "gen_ai.usage.cache_read.input_tokens",
    "gen_ai.usage.cache_read_input_tokens",
    "llm.token_count.prompt_details.cache_read",
    "ai.usage.cachedInputTokens",
)
_FINISH = (
    "gen_ai.response.finish_reasons",
    "llm.finish_reason",
    "gen_ai.completion.0.finish_reason",
    "ai.response.finishReason",
)
_WRAPPERS = ("message", "tool_call", "message_content")
"""OpenInference puts each listed thing inside one of these."""
_HIDDEN = "__REDACTED__"
"""What OpenInference records for text that it was told to hide."""
MAX_TOKEN_DIGITS = 9
"""No call uses a billion tokens, so a longer count is a mistake that would swamp a day's totals."""


class Tokens(NamedTuple):
    input: int
    """With the cached ones, as OpenTelemetry counts."""
    cached: int
    output: int


def is_model_call(attributes: Attributes) -> bool:
    """Spans of agents and chains repeat the messages and tokens of the calls inside them, and are not calls."""
    if (operation := attributes.get("ai.operationId")) is not None:
        return str(operation).endswith((".doGenerate", ".doStream"))
    if (kind := attributes.get("openinference.span.kind")) is not None:
        return bool(kind == "LLM")
    if (operation := first(attributes, "gen_ai.operation.name", "llm.request.type")) is not None:
        return operation in _CHATS
    starts = ("gen_ai.input.messages", "gen_ai.prompt.0.content", "llm.input_messages.0.message.role")
    return first(attributes, *starts, "ai.prompt.messages", "gen_ai.request.model") is not None


def tokens_of(attributes: Attributes) -> Tokens:
    counts = (str(first(attributes, *names)) for names in (_INPUT_TOKENS, _CACHED_TOKENS, _OUTPUT_TOKENS))
    whole = (count.removesuffix(".0") for count in counts)
    return Tokens(*(int(count) if count.isdecimal() and len(count) <= MAX_TOKEN_DIGITS else 0 for count in whole))


def ending_of(reason: Any) -> Ending | None:
    return ENDINGS.get(str(reason[0] if reason and isinstance(reason, list) else reason).lower())


def call_of(attributes: Attributes, mask: Masker) -> tuple[list[Message], list[Message], Ending | None]:
    """What the model was given, its first choice of answer, and why it stopped. Empty where no text was recorded."""
    given: Any
    if "gen_ai.input.messages" in attributes:
        given, answers = attributes["gen_ai.input.messages"], attributes.get("gen_ai.output.messages")
        answers = parse_json(answers) if answers and isinstance(answers, str) else answers
    elif "ai.prompt.messages" in attributes:
        text, calls = (
            first(attributes, "ai.response.text", "ai.response.object"),
            attributes.get("ai.response.toolCalls"),
        )
        given, answers = attributes["ai.prompt.messages"], [{"content": text, "tool_calls": calls}]
    else:
        given = _indexed(attributes, "llm.input_messages.") or _indexed(attributes, "gen_ai.prompt.")
        answers = _indexed(attributes, "llm.output_messages.") or _indexed(attributes, "gen_ai.completion.")
    answers = answers[:1] if isinstance(answers, list) else []
    reason = first(attributes, *_FINISH) or next((a.get("finish_reason") for a in answers if isinstance(a, dict)), "")
    messages = [*_instructions(attributes, mask), *messages_of(given or [], mask, "user")]
    if all(message.text in ("", _HIDDEN) for message in messages):
        return [], [], None
    answer = [message for message in messages_of(answers, mask, "assistant") if message.text != _HIDDEN]
    return messages, answer, ending_of(reason)


def _instructions(attributes: Attributes, mask: Masker) -> list[Message]:
    parts = attributes.get("gen_ai.system_instructions")
    if isinstance(parts, str) and parts.startswith("[{"):
        parts = parse_json(parts)
    return messages_of([{"parts": parts}], mask, "system") if parts else []


def _indexed(attributes: Attributes, prefix: str) -> list[Any]:
    """The list that was flattened into names such as `PREFIX.0.tool_calls.1.name`."""
    tree: dict[str, Any] = {}
    for name, value in attributes.items():
        if name.startswith(prefix):
            *steps, leaf = name[len(prefix) :].split(".")
            path = [step for step in steps if step not in _WRAPPERS]
            if len(path) > MAX_NESTING:
                raise BadItem(TOO_DEEP)
            node = tree
            for step in path:
                if not isinstance(node.get(step), dict):
                    node[step] = {}
                node = node[step]
            node[leaf] = value
    listed: list[Any] = _as_lists({step: node for step, node in tree.items() if step.isdecimal()}) or []
    return listed


def _as_lists(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    if all(step.isdecimal() for step in node):
        return [_as_lists(node[step]) for step in sorted(node, key=lambda step: (len(step), step))]
    return {step: _as_lists(child) for step, child in node.items()}


def text_setting(entry: Entry) -> str:
    """What makes the instrumentation that sent this span record its text."""
    if "openinference.span.kind" in entry.attributes:
        return "unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS"
    if "ai.operationId" in entry.attributes or entry.scope in ("ai", "gen_ai"):
        return "set `recordInputs: true` and `recordOutputs: true` in the call's telemetry options"
    if "llm.request.type" in entry.attributes or "gen_ai.is_streaming" in entry.attributes:
        return "set TRACELOOP_TRACE_CONTENT=true"
    if "gen_ai.provider.name" not in entry.attributes and entry.scope.endswith("_v2"):
        return "set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true, and export logs to /v1/logs too"
    return "set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only"
