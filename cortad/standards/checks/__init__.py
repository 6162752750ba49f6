"""Checks an app's source against the standards. Each check is a function from a Subject to its Results."""

from collections.abc import Callable, Iterable

from cortad.masking import clean, mask_secrets
from cortad.program.facts import Program
from cortad.schema.read import Standard
from cortad.standards.catalogue import STANDARDS, WORST_FIRST
from cortad.standards.checks import (
    access,
    failures,
    history,
    inputs,
    limits,
    loops,
    outputs,
    project,
    prompts,
    serving,
    tools,
    waiting,
)
from cortad.standards.subject import Result, Subject, unclear

CHECKS: dict[str, Callable[[Subject], Iterable[Result]]] = {
    "timeout": limits.timeout,
    "max-tokens": limits.max_tokens,
    "unbounded-history": history.history,
    "unbounded-tool-loop": loops.tool_loop,
    "user-text-in-system-prompt": prompts.user_text,
    "tool-errors-swallowed": tools.swallowed_errors,
    "model-failures": failures.handling,
    "retries": loops.retries,
    "disconnect": serving.disconnect,
    "body-validation": inputs.validation,
    "message-length": inputs.length,
    "client-system-messages": inputs.system_messages,
    "model-allowlist": inputs.model_choice,
    "auth": access.auth,
    "rate-limit": access.rate_limit,
    "cors": access.cors,
    "provider-key": project.provider_key,
    "raw-exceptions": failures.raw_exceptions,
    "failure-status": failures.status,
    "prompt-echo": outputs.prompt_echo,
    "message-logging": outputs.logging,
    "model-json": outputs.json_validation,
    "cut-replies": outputs.cut_replies,
    "tool-timeouts": tools.timeouts,
    "output-execution": outputs.execution,
    "blocking-call": serving.blocking_call,
    "prompt-separators": prompts.separators,
    "prompt-date": prompts.date,
    "template-variables": prompts.template_variables,
    "pinned-sdks": project.pinned_sdks,
    "thread-ownership": waiting.thread_ownership,
    "tool-scope": waiting.tool_scope,
    "destructive-tools": waiting.destructive_tools,
    "retrieved-text": waiting.retrieved_text,
    "guardrail-failure": waiting.guardrails,
    "named-tools": waiting.named_tools,
    "contradictions": waiting.contradictions,
    "examples": waiting.examples,
    "unknown-answers": waiting.unknown_answers,
    "money-limits": waiting.money_limits,
}

CHECK_FAILED = "Cortad's own check failed on this app"


def check_standards(program: Program) -> list[Standard]:
    """Each standard at each place that it applies to. A place that is reached in several ways gets its worst."""
    if not program.calls:
        return []
    subject = Subject(program)
    standards = []
    for name, definition in STANDARDS.items():
        worst: dict[tuple[str, int], Result] = {}
        for result in sorted(_results(name, subject), key=lambda each: WORST_FIRST.index(each.verdict)):
            worst.setdefault((result.place.path, result.place.line), result)
        standards += [
            Standard(
                id=name,
                title=definition.title,
                path=path,
                line=line,
                verdict=result.verdict,
                reason=mask_secrets(clean(result.reason)),
                decider="model" if definition.question else "code",
                excerpt=result.excerpt,
            )
            for (path, line), result in sorted(worst.items())
        ]
    return standards


def _results(name: str, subject: Subject) -> list[Result]:
    """Source can be anything, and a check that trips on it must not cost the user the rest of the read."""
    try:
        return list(CHECKS[name](subject))
    except Exception as error:
        return [unclear(subject.calls[0].site, f"{CHECK_FAILED} ({type(error).__name__})")]
