"""Turns a provider's errors into faults that name the cause and the next step."""

import re
from collections.abc import Mapping

from cortad.schema.conversation import Fault
from cortad.tap.link import MAX_BODY_BYTES, TooLong
from cortad.throttle import wait_asked_in

DEFAULT_RETRY_AFTER = 1.0
"""Seconds, for a rate limit that names no wait."""

_FILTERED = re.compile(
    r"content_filter|content_policy_violation|ResponsibleAIPolicy|content (?:management|filtering) policy"
)
_NO_CREDIT = re.compile(
    r"insufficient[_ ](?:quota|credits?|balance|funds)|credit balance|billing_(?:hard|not|error)", re.I
)
_BAD_KEY = re.compile(
    r"invalid_api_key|authentication_error|(?:incorrect|invalid|valid) (?:x-)?api[ -]key|key not valid", re.I
)
_UNKNOWN_MODEL = re.compile(
    r"model_not_found|model_decommissioned|DeploymentNotFound|invalid[_ ]model|unknown[_ ]model|not a valid model"
    r"|model\b.{0,120}?(?:not exist|not found)|\"model: |No endpoints found for",
    re.I,
)
_RATE_LIMITED = re.compile(r"rate_limit")


def is_filtered(said: str) -> bool:
    return _FILTERED.search(said) is not None


def provider_fault(*, status: int, said: str, host: str, model: str) -> Fault:
    """The fault for an error answer. `status` is 200 for an error that came inside a stream."""

    def fault(kind: str, cause: str, remedy: str, *, fatal: bool = False) -> Fault:
        return Fault(side="app", kind=kind, cause=cause, remedy=f"{remedy}, then run again.", detail=said, fatal=fatal)

    if status == 402 or _NO_CREDIT.search(said):
        return fault("no-credit", f"Your account at {host} has no credit left.", "Add credit", fatal=True)
    if status == 429 or _RATE_LIMITED.search(said):
        return fault("rate-limited", f"{host} is rate-limiting your app.", "Wait or lower --concurrency")
    if status == 401 or _BAD_KEY.search(said):
        return fault("bad-key", f"{host} refused your app's API key.", "Give your app a valid key", fatal=True)
    if status < 500 and _UNKNOWN_MODEL.search(said):
        cause = f"Your code names {model or 'a model'}, which {host} does not serve."
        return fault("unknown-model", cause, "Rename the model in your code", fatal=True)
    if status == 404 or 300 <= status < 400:
        cause = f"{host} has no model API at the address that your app calls: it answered {status}."
        return fault("wrong-address", cause, "Correct your app's base URL", fatal=True)
    if 400 <= status < 500:
        return fault("provider-refused", f"{host} refused your app's model call with {status}.", "Fix the call")
    return fault("provider-error", f"{host} failed to answer your app's model call.", "Wait for it to recover")


def unreachable_fault(host: str, detail: str) -> Fault:
    return Fault(
        side="app",
        kind="unreachable",
        cause=f"Your app calls its model at {host}, which could not be reached.",
        remedy="Check that address and your network, then run again.",
        detail=detail,
    )


def unreadable_fault(host: str, error: Exception) -> Fault:
    """What cannot be read may hide a tool call, so the app does not get it."""
    if isinstance(error, TooLong):
        said = f"Its answer is over {MAX_BODY_BYTES >> 20} MB."
    elif isinstance(error, RecursionError):
        said = "The call or its answer is nested too deeply to be read."
    else:
        said = "Its answer is not in the protocol that the app called."
    return provider_fault(status=502, said=said, host=host, model="")


def unguarded_fault(tool: str) -> Fault:
    return Fault(
        side="cortad",
        kind="unguarded-tool",
        cause=f"Your app offers {tool}, which may act, over an API where Cortad cannot withhold it.",
        remedy="If it is safe to run, allow it in cortad.toml, then run again.",
    )


def budget_fault(cause: str) -> Fault:
    return Fault(side="cortad", kind="budget", cause=cause, remedy="Raise the budget, then run again.")


def retry_after(headers: Mapping[str, str]) -> float:
    asked = wait_asked_in(headers)
    return DEFAULT_RETRY_AFTER if asked is None else asked
