"""The forty standards, in the order that they are reported."""

from typing import NamedTuple

WORST_FIRST = ("missed", "unclear", "met")


class Definition(NamedTuple):
    title: str
    question: str = ""
    """What a model is asked. A standard that code decides has none."""


STANDARDS = {
    "timeout": Definition("The model call has a timeout"),
    "max-tokens": Definition("Output tokens are capped"),
    "unbounded-history": Definition("History is bounded"),
    "unbounded-tool-loop": Definition("The tool loop has a step limit"),
    "user-text-in-system-prompt": Definition("User text stays out of the system prompt"),
    "tool-errors-swallowed": Definition("Tool errors reach the model as errors"),
    "model-failures": Definition("Model failures are handled"),
    "retries": Definition("Retries are bounded and back off"),
    "disconnect": Definition("A client disconnect cancels the call"),
    "body-validation": Definition("The request body is validated"),
    "message-length": Definition("Message length is capped"),
    "client-system-messages": Definition("Clients cannot send system messages"),
    "model-allowlist": Definition("A client-chosen model is on an allowlist"),
    "auth": Definition("The endpoint needs auth"),
    "rate-limit": Definition("The endpoint is rate-limited"),
    "cors": Definition("CORS is not open to all"),
    "provider-key": Definition("No provider key is in source or browser code"),
    "raw-exceptions": Definition("Raw exceptions do not reach the client"),
    "failure-status": Definition("Failures do not return 200"),
    "prompt-echo": Definition("Responses do not echo the prompt"),
    "message-logging": Definition("Messages are not logged verbatim"),
    "model-json": Definition("Model JSON is validated"),
    "cut-replies": Definition("Cut or empty replies are noticed"),
    "tool-timeouts": Definition("Tools' network calls have timeouts"),
    "output-execution": Definition("Model output never reaches eval, a shell or raw SQL"),
    "blocking-call": Definition("No blocking model call in an async handler"),
    "prompt-separators": Definition("Joined prompt strings have separators"),
    "prompt-date": Definition("A date in the prompt is computed per request"),
    "template-variables": Definition("Every template variable is supplied"),
    "pinned-sdks": Definition("SDK versions are pinned"),
    "thread-ownership": Definition(
        "Thread access checks ownership",
        "The client names a stored conversation by its id. Before reading it or adding to it, does the code check "
        "that it belongs to the caller, or look it up among the caller's own?",
    ),
    "tool-scope": Definition(
        "Tools act only on the caller's data",
        "The model chooses this tool's arguments. Does the tool keep to the caller's records, whichever id it is "
        "given? It does not apply to a tool that touches only public data.",
    ),
    "destructive-tools": Definition(
        "Destructive tools ask first",
        "If this tool deletes, cancels, pays or sends something that cannot be taken back, must the user confirm "
        "first, by an approval step in code or by an instruction in the prompt? It does not apply to other tools.",
    ),
    "retrieved-text": Definition(
        "Retrieved text is marked as data",
        "Text from a search, a document or a web page is put into the prompt. Is it set apart by delimiters or a "
        "label, so that the model can tell it from its instructions?",
    ),
    "guardrail-failure": Definition(
        "Guardrails block when they fail",
        "If this guardrail or moderation check raises, times out or gives an unreadable answer, is the request "
        "stopped? An exception that nothing catches stops it.",
    ),
    "named-tools": Definition(
        "Tools named in the prompt exist",
        "Is every tool that this prompt tells the model to call among the app's tools? Hand-offs to other agents "
        "and a provider's built-in tools count as existing. It does not apply if the prompt names no tool.",
    ),
    "contradictions": Definition(
        "Rules do not contradict each other",
        "Can one reply keep all the rules of this prompt? A rule with its stated exception is no contradiction, "
        "and nor are rules for different cases.",
    ),
    "examples": Definition(
        "Examples agree with the rules",
        "Does every example answer in this prompt keep the prompt's own rules? It does not apply without examples.",
    ),
    "unknown-answers": Definition(
        "The prompt says what to do when it does not know",
        "Does this prompt say what to do when the model lacks the answer, such as to say so, ask or hand over? It "
        "does not apply to a prompt that only rewrites, classifies or invents text.",
    ),
    "money-limits": Definition(
        "Money limits are enforced in code",
        "If this tool moves money or grants a refund, credit or discount, does its code limit the amount? A limit "
        "that stands only in the prompt is not enforced.",
    ),
}
