"""Puts a reply together from a stream's events."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

from cortad.wire.reply import Reply
from cortad.wire.values import (
    describe_error,
    error_in,
    fields_of,
    holds_history,
    ids_in,
    loose_texts,
    role_of,
    snake,
    text_in,
)


@dataclass(frozen=True)
class Protocol:
    """A stream format whose events are typed. Any type that it does not list is no part of the reply."""

    name: str
    marks: str
    """A pattern for event types that only this format has."""
    deltas: dict[str, str]
    """For each type that adds text, the dotted path to it; empty when it is under a usual key."""
    wholes: dict[str, str]
    """The same for types that hold a finished reply."""
    message_id: str = ""


_CHAT_CHUNK = "chat.completion.chunk"
PROTOCOLS = (
    Protocol(
        "ag-ui",
        r"run_started|text_message_(?:content|chunk)",
        {"text_message_content": "delta", "text_message_chunk": "delta"},
        {"messages_snapshot": "messages"},
        "message_id",
    ),
    Protocol("vercel-ui", r"text-delta|start-step", {"text-delta": ""}, {}, "id"),
    Protocol(
        "chatkit", r"thread\.item\..*", {"thread.item.updated": "update.delta"}, {"thread.item.done": "item"}, "item_id"
    ),
    Protocol(
        "responses",
        r"response\.(?:created|output_text\.delta)",
        {"response.output_text.delta": "delta", "response.refusal.delta": "delta"},
        {"response.completed": "response.output"},
        "item_id",
    ),
    Protocol("chat-completions", _CHAT_CHUNK, {_CHAT_CHUNK: "choices.0.delta.content"}, {}),
    Protocol("anthropic", r"content_block_delta", {"content_block_delta": "delta.text"}, {}),
    Protocol(
        "langchain-events",
        r"on_(?:chain|chat_model)_\w+",
        {"on_chat_model_stream": "data.chunk"},
        {"on_chain_end": "data.output"},
        "run_id",
    ),
)

_ERROR = re.compile(r"error|failed|exception")
_ASIDE = re.compile(
    r"reason|think|thought|tool|function|action|observation|status|progress|step|source|citation|reference|retriev"
    r"|search|document|context|ping|beat|alive|meta|usage|debug|trace|title|suggest|follow|question|user|human|echo"
    r"|handoff|session|connect|typing|loading|^(?:log|info|init|plan|open|start|thread|conversation)(?:$|[_.-](?!m))"
)
_WHOLE = re.compile(r"done|final|complete|finish|(?:^|[_.-])end$|result|^values|^updates")
_END_MARKS = ("[DONE]", "[END]", "[COMPLETE]")


@dataclass(frozen=True)
class _Piece:
    text: str
    is_whole: bool
    message: str = ""
    may_be_remark: bool = False
    """It is bare or under `message`, as "DONE" and "Starting" are beside the reply's own events."""


def read_events(events: Sequence[tuple[str, Any]], format: str, *, sent: str, expected: str | None) -> Reply:
    """`events` are names with their decoded data. `format` is kept unless a known protocol shows."""
    typed = [(_kind(name, data), data) for name, data in events if data not in _END_MARKS]
    kinds = {kind for kind, _ in typed}
    protocol = next((each for each in PROTOCOLS if any(re.fullmatch(each.marks, kind) for kind in kinds)), None)
    pieces: list[_Piece] = []
    ids: dict[str, str] = {}
    error = ""
    unlabelled: defaultdict[str, list[_Piece]] = defaultdict(list)
    users_messages = {
        str(fields["message_id"])
        for _, data in typed
        if "message_id" in (fields := fields_of(data)) and role_of(data) == "user"
    }
    for kind, data in typed:
        ids |= {key: value for key, value in ids_in(data).items() if key != "id"}
        if _ERROR.search(kind) and "tool" not in kind:
            error = error or error_in(data) or describe_error(data)
        elif protocol:
            error = error or (error_in(data) if kind in ("", _CHAT_CHUNK) else "")
            pieces += [piece for piece in _typed_pieces(protocol, kind, data) if piece.message not in users_messages]
        elif not _ASIDE.search(kind):
            error = error or error_in(data)
            pieces += _custom_pieces(kind, data, sent)
            if text_in(data) is None:
                for key, item in loose_texts(data).items():
                    if item != sent:
                        unlabelled[key].append(_Piece(item, bool(_WHOLE.search(kind))))
    text = _join(_of_the_reply(pieces, unlabelled.values()), expected, may_be_cumulative=protocol is None)
    return Reply(text=text, error=error, ids=ids, format=protocol.name if protocol else format)


def _kind(name: str, data: Any) -> str:
    fields = fields_of(data)
    if "choices" in fields and isinstance(_at(fields, "choices.0.delta"), dict):
        return _CHAT_CHUNK
    own = next((fields[key] for key in ("type", "event", "kind") if isinstance(fields.get(key), str)), "")
    return snake(own if own and name in ("", "message", "data") else name or own) if name != "error" else name


def _at(data: Any, path: str) -> Any:
    for key in filter(None, path.split(".")):
        data = data[0] if key == "0" and isinstance(data, list) and data else fields_of(data).get(key)
    return data


def _typed_pieces(protocol: Protocol, kind: str, data: Any) -> list[_Piece]:
    path = protocol.deltas.get(kind, protocol.wholes.get(kind))
    text = None if path is None else text_in(_at(data, path))
    return [_Piece(text, kind in protocol.wholes, str(fields_of(data).get(protocol.message_id, "")))] if text else []


def _custom_pieces(kind: str, data: Any, sent: str) -> list[_Piece]:
    fields = fields_of(data)
    message = ""
    if kind.startswith("messages") and isinstance(data, list) and data:
        # LangGraph sends a message with its metadata.
        data, message = data[0], str(fields_of(data[0]).get("id", ""))
    elif kind.startswith("updates") and text_in(data) is None:
        data = next(reversed(fields.values()), None)
    if fields.get("error") or (fields.keys() <= {"status", "message"} and "status" in fields):
        return []
    # A single token may equal a short message by chance; an echo stands under a key of the user's.
    text = text_in(data)
    if text == sent and (" " in sent or "message" in fields) and "role" not in fields_of(fields.get("message")):
        text = text_in(data, sent)
    is_whole = bool(_WHOLE.search(kind) or holds_history(data))
    return [_Piece(text, is_whole, message, text in (data, fields.get("message")))] if text else []


def _of_the_reply(pieces: list[_Piece], unlabelled: Iterable[list[_Piece]]) -> list[_Piece]:
    """The pieces less the remarks among them, or else those under the key of the app's own that has the most text."""
    if labelled := [piece for piece in pieces if not piece.may_be_remark]:
        remarks = [piece for piece in pieces if piece.may_be_remark and not piece.is_whole]
        # As many pieces with more text are no remarks, but the reply itself.
        are_the_reply = len(remarks) >= len(labelled) and _size(remarks) > _size(labelled)
        return pieces if are_the_reply else [piece for piece in pieces if piece.is_whole or not piece.may_be_remark]
    return max([pieces, *(each for each in unlabelled if len(each) > len(pieces))], key=_size)


def _size(pieces: list[_Piece]) -> int:
    return sum(len(piece.text) for piece in pieces)


def _join(pieces: list[_Piece], expected: str | None, *, may_be_cumulative: bool) -> str:
    deltas = [piece for piece in pieces if not piece.is_whole]
    messages = [[piece.text for piece in group] for _, group in groupby(deltas, lambda piece: piece.message)]
    text = "\n\n".join(_merge(chunks, expected) if may_be_cumulative else "".join(chunks) for chunks in messages)
    wholes = [piece.text for piece in pieces if piece.is_whole]
    if not deltas and "".join(wholes) == expected:
        return expected
    # A closing event may repeat the reply, finish it, or only remark that the stream is over.
    return wholes[-1] if wholes and wholes[-1].startswith(text) else text


def _merge(chunks: list[str], expected: str | None) -> str:
    """One message from its chunks, which either add to each other or each repeat all so far."""
    added = "".join(chunks)
    if added == expected or (len(set(chunks)) == 1 and chunks[0] != expected):
        return added
    is_cumulative = all(later.startswith(earlier) for earlier, later in pairwise(chunks))
    ends_with_whole = "".join(chunks[:-1]).strip() == chunks[-1].strip()
    return chunks[-1] if is_cumulative or ends_with_whole else added
