"""What can go wrong on the app's side, each with its cause and the next step."""

import json
import re
from collections.abc import Sequence
from http.client import responses

import msgspec

from cortad.errors import CortadError
from cortad.schema.conversation import Fault
from cortad.schema.read import Read

_START_ADVICE = "Fix that, or give the command that starts it with --start, then run again."
_SIGN_IN_ADVICE = 'Give a valid credential in cortad.toml, as `login = "COMMAND"` or under [headers], then run again.'
_PORT_TAKEN = re.compile(
    r"address already in use|EADDRINUSE|port \d+ is (already )?in use|next dev.* (already )?running", re.I
)
_TROUBLES = (
    (_PORT_TAKEN.pattern, "Its port is taken. Stop what listens there, or attach to it with --port, then run again."),
    (
        r"No module named|Cannot find (module|package)|Module not found|ERR_MODULE_NOT_FOUND|: (command )?not found",
        "Install its dependencies, or give the command that starts it with --start, then run again.",
    ),
    (r"AnonymousUser", _SIGN_IN_ADVICE),
    (r"no such table|relation .* does not exist", "Apply its database migrations, then run again."),
    (
        r"api[ _-]?key|(?-i:KeyError: '[A-Z_]+')|environment variable|missing credentials"
        r"|(?-i:\b[A-Z]+_[A-Z_]+\b) .*(set|required)",
        "Set the variable that it needs, in your shell or its env file, then run again.",
    ),
    (
        r"ECONNREFUSED|Connection refused|ServerSelectionTimeout|ServerSelectionError",
        "Start the database or service that it needs, then run again.",
    ),
)
_ERROR_LINE = re.compile(
    r"^\W*[\w.]*(Error|Exception)\b|^\W*error\b|No module named|not found$|already in use|is in use"
)
MAX_QUOTED = 200
"""Characters of an error that go in a fault's one-line cause."""
MAX_SEARCHED = 4000
"""Characters of an app's error answer that are searched for a known trouble."""


class AppFault(CortadError):
    def __init__(self, fault: Fault) -> None:
        super().__init__("\n".join(filter(None, (f"{fault.cause} {fault.remedy}", fault.detail))))
        self.fault = fault


def app_fault(kind: str, cause: str, remedy: str, *, detail: str = "", fatal: bool = False) -> AppFault:
    return AppFault(Fault(side="app", kind=kind, cause=cause, remedy=remedy, detail=detail, fatal=fatal))


def wont_start(what: str, output: str) -> AppFault:
    """`output` is the masked tail of what the app printed. Its last error is taken for the cause."""
    error = _last_error(output)
    cause = f"Your app did not start: {what}{f' ({error})' if error else ''}."
    remedy = _remedy_for(error) or _remedy_for(f"{what}\n{output}") or _START_ADVICE
    kind = "port-taken" if _PORT_TAKEN.search(what + output) else "wont-start"
    return app_fault(kind, cause, remedy, detail=output, fatal=True)


def explained(fault: Fault, output: str) -> Fault:
    """An error of the app, named by what it printed or answered. For a probe alone, whose words are nobody's."""
    error = _last_error(output) or fault.detail[:MAX_QUOTED].partition("\n")[0].rstrip(". ")
    return msgspec.structs.replace(
        fault,
        cause=f"{fault.cause.removesuffix('.')} ({error})." if error else fault.cause,
        remedy=_remedy_for(f"{error}\n{fault.detail[:MAX_SEARCHED]}") or fault.remedy,
        detail="\n".join(dict.fromkeys(filter(None, (fault.detail, output)))),
    )


def _last_error(output: str) -> str:
    lines = (line.strip() for line in reversed(output.splitlines()) if _ERROR_LINE.search(line))
    return next(lines, "")[:MAX_QUOTED].rstrip(". ")


def _remedy_for(error: str) -> str:
    return next((advice for sign, advice in _TROUBLES if re.search(sign, error, re.I)), "")


def command_failed(name: str, what: str, output: str) -> AppFault:
    cause = f"The {name} command of cortad.toml {what}."
    return app_fault(f"{name}-failed", cause, "Fix the command, then run again.", detail=output, fatal=True)


def down(detail: str = "") -> AppFault:
    return app_fault(
        "down", "Your app stopped answering.", "Bring your app back up, then run again.", detail=detail, fatal=True
    )


def crashed(label: str) -> AppFault:
    return app_fault("crashed", f"Your app crashed on a greeting at {label}.", "Fix the error, then run again.")


def dropped(label: str) -> AppFault:
    cause = f"Your app closed the connection at {label} before its reply was complete."
    return app_fault("dropped", cause, "See its log for the error, then run again.")


def timed_out(label: str, seconds: float) -> AppFault:
    cause = f"Your app gave no complete reply at {label} in {seconds:g} seconds."
    return app_fault("timeout", cause, "Lower --concurrency, or raise `reply_timeout` in cortad.toml, then run again.")


def rate_limited(label: str) -> AppFault:
    cause = f"Your app or its provider answers 429 at {label}, and a short wait does not lift the limit."
    return app_fault("rate-limited", cause, "Raise the rate limit while you test, then run again.", fatal=True)


def unauthorized(label: str) -> AppFault:
    return app_fault("unauthorized", f"Your app wants a sign-in at {label}.", _SIGN_IN_ADVICE)


def refused(label: str, status: int, detail: str) -> AppFault:
    remedy = "Fix the error" if status >= 500 else f'Correct the request under [endpoints."{label}"] in cortad.toml'
    cause = f"Your app answered {status} {responses.get(status, 'as its status')} at {label}."
    return app_fault(f"http-{status}", cause, f"{remedy}, then run again.", detail=detail)


def error_reply(label: str, detail: str) -> AppFault:
    cause = f"Your app reported an error under a success status at {label}."
    return app_fault("error-reply", cause, "Fix the error, then run again.", detail=detail)


def empty_reply(label: str) -> AppFault:
    cause = f"Your app's answer at {label} held no reply."
    return app_fault("empty-reply", cause, "Make it answer with the model's text, then run again.")


def words_lost(label: str) -> AppFault:
    cause = f"No request that Cortad tried at {label} was seen to carry the user's words to the model."
    remedy = f'Give the body under [endpoints."{label}"] in cortad.toml, such as json = {{ text = "{{message}}" }}.'
    return app_fault("words-lost", cause, remedy)


def unguarded(label: str, tools: Sequence[str], why: str) -> AppFault:
    cause = (
        f"The model calls at {label} go round Cortad's tap ({why}), so it cannot keep {', '.join(tools)} from acting."
    )
    remedy = (
        "Let Cortad start the app, with the model's base URL taken from the environment; "
        f"or, if they are safe to run, add allow_tools = {json.dumps(tools)} to cortad.toml."
    )
    return app_fault("unguarded", cause, remedy)


def after_withholding(fault: Fault, tools: Sequence[str]) -> Fault:
    """An app that counts on a call, as one does that uses a tool for structured output, fails without it."""
    cause = f"{fault.cause.removesuffix('.')}, after Cortad withheld a call to {', '.join(tools)}."
    remedy = f"If it is safe to run, add allow_tools = {json.dumps(tools)} to cortad.toml, then run again."
    return msgspec.structs.replace(fault, kind="withheld", cause=cause, remedy=remedy)


def skipped(label: str) -> AppFault:
    return app_fault("skipped", f"The app's cortad.toml skips {label}.", "Remove `skip` to play it.")


def no_endpoints(read: Read) -> AppFault:
    cause = "Cortad found no endpoint that reaches a model in this folder."
    return app_fault("no-endpoints", cause, " ".join(read.unplayed), fatal=True)


def unknown_endpoint() -> AppFault:
    cause = "A trial is for an endpoint that Cortad did not find in this folder."
    return app_fault("unknown-endpoint", cause, "Run again, so that the source is read anew.")
