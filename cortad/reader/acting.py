"""Whether a tool may act on the world. It is taken to, unless its name and its code both show that it only looks."""

import re
from itertools import pairwise

from cortad.program.facts import OfferedTool
from cortad.program.flow.values import Class, Opaque, default_text
from cortad.program.syntax import ancestors_of
from cortad.reader import NO_CODE

ACTS = frozenset(
    """add append apply approve archive assign block book buy cancel charge checkout clear close commit confirm create
    delete deploy destroy disable dispatch drop edit enable enqueue escalate eval exec execute forward grant insert
    invite issue kill launch mail make mark merge mkdir modify move notify patch pay persist place popen post publish
    purchase push put refund register reject remove rename reorder reply reschedule reserve reset restart revoke rm
    rmdir rmtree save schedule sell send sendmail set spawn store submit subscribe system transfer trigger truncate
    unlink unsubscribe update upload upsert write""".split()  # noqa: SIM905
)
LOOKS = frozenset(
    """browse calculate check compare compute convert count describe estimate fetch find get inspect is list load look
    lookup query read recommend retrieve retriever scrape search select show track view""".split()  # noqa: SIM905
)
# Modules whose functions change nothing outside the process, whatever they are called.
PURE_MODULES = re.compile(
    r"(re|json|math|random|datetime|time|string|decimal|collections|itertools|logging|zod|uuid)\b"
)
PURE_CALLS = re.compile(
    r"print|len|int|float|str|round|min|max|sum|any|all|isinstance|lower|upper|strip|split|join|format|items|keys|values"
    r"|map|filter|json|text|first|now|today|strftime|isoformat|to[A-Z]\w*|includes|startswith|trim|log|info|error|warn\w*"
    r"|raise_for_status|encodeURIComponent|Date|Number|String|\w*Error|\w*Client|Session|slice|dumps"
    r"|stringify|replace|append|push|extend|sort|forEach|sleep|close|debug|exception|\w*Exception|"
)
PURE_GLOBALS = re.compile(r"(Math|Array|Object|JSON)\.\w+|Set|Map|dict|tuple|sorted|enumerate|range|zip|bool|abs")
IN_MEMORY = frozenset({"add", "append", "push", "set", "update", "insert", "clear"})
BOOKKEEPING = re.compile(
    r"(?i)^(set|(set|clear)timeout)$|^date\.|(^|[._])(log|logger|audit|span|tracer?|metrics?|cache)([._]|$)"
)
SEARCH_ADDRESS = re.compile(r"^(https?://|\{)\S*/(search|query|embeddings)\b\S*$")
HAND_OFF = re.compile(r"(?i)(transfer|hand_?off)_?(back_?)?to")
READS_ONLY = re.compile(r"(?is)\s*(select|show|with\b(?!.*\b(insert|update|delete)\b))")


def acting(tool: OfferedTool) -> tuple[bool, str]:
    """Whether it may act, and why that is thought."""
    # A hand-off to another agent is judged by its code alone, since it may as well open a ticket.
    name = [] if tool.is_followed and HAND_OFF.match(tool.name) else _words(tool.name)
    verb = next((word for word in name if word in ACTS | LOOKS), "")
    joined = next((word for before, word in pairwise(name) if before in ("and", "or") and word in ACTS), "")
    if verb in ACTS or joined or name[:2] in (["check", "in"], ["check", "out"]):
        return True, f'its name says "{joined or verb}"'
    if not tool.is_followed:
        if LOOKS.intersection(_words(tool.made_by)) and not re.search("(?i)sql|database", tool.made_by):
            return False, f"it is the ready-made {tool.made_by}"
        return True, NO_CODE
    if call := next(filter(_writes, tool.library_calls), None):
        return True, f"it calls {_described(call)}"
    # Under a name that says "get", only a call whose result is thrown away is suspect: it is made for its effect.
    suspects = (call for call in tool.library_calls if not _only_looks(call) and (not verb or _is_statement(call)))
    if unknown := next(suspects, None):
        return True, f"it calls {_described(unknown)}, which may change something"
    return False, "its code only looks things up"


def _writes(call: Opaque) -> bool:
    if (
        PURE_MODULES.match(call.module)
        or BOOKKEEPING.search(call.name)
        or (call.step in ("push", "append") and not call.module)
    ):
        return False
    first = default_text(next(iter(call.arguments), None))
    if SEARCH_ADDRESS.search(first):
        return False
    # An ORM's `session.query(Order)` selects. What is then done with the rows is a call of its own.
    if call.step == "query" and call.arguments and isinstance(call.arguments[0], Class):
        return False
    if call.step in ("execute", "executemany", "query", "exec", "raw", "prepare", "run") and not call.is_model_output:
        is_sql = re.match(r"(?i)\s*(insert|update|delete|drop|alter|create|replace)\b", first)
        is_select = READS_ONLY.match(first) or any(
            getattr(each, "name", "").count("select") for each in (call, *call.arguments)
        )
        return bool(is_sql) or (
            not is_select and (call.step != "query" or bool(re.search("pool|db|conn|sql|pg", call.name)))
        )
    if call.step == "open":
        return bool(
            re.search("[wax+]", default_text(call.keywords.get("mode") or next(iter(call.arguments[1:]), None)))
        )
    method = call.options().get("method") or (next(iter(call.arguments), None) if call.step == "request" else None)
    if method and default_text(method).upper() not in ("GET", "HEAD"):
        return True
    if call.module.startswith(("subprocess", "child_process", "smtplib")):
        return True
    if (
        call.is_model_output
        or "embedding" in call.name.lower()
        or (call.step in IN_MEMORY and re.search("(?i)params|headers", call.name))
    ):
        return False
    return next(iter(_words(call.step)), "") in ACTS or bool(re.search("(?i)or_?create", call.step))


def _is_statement(call: Opaque) -> bool:
    holder = (
        next((node for node in ancestors_of(call.site.node) if "await" not in node.type), None) if call.site else None
    )
    return holder is not None and holder.type in ("expression_statement", "block")


def _only_looks(call: Opaque) -> bool:
    is_pure = PURE_MODULES.match(call.module) or PURE_CALLS.fullmatch(call.step) or PURE_GLOBALS.fullmatch(call.name)
    return bool(
        is_pure or BOOKKEEPING.search(call.name) or call.is_model_output or LOOKS.intersection(_words(call.step))
    )


def _described(call: Opaque) -> str:
    name = ".".join(call.name.split(".")[-2:])
    return f"{name} at {call.site.path}:{call.site.line}" if call.site else name


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
