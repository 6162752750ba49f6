"""Groups messages into exchanges: what the user said, the tools that were called, and the reply."""

import time
from collections import OrderedDict, defaultdict, deque
from collections.abc import Sequence

from msgspec.structs import replace

from cortad.schema.base import key_of
from cortad.schema.conversation import ToolCall
from field.intake.messages import Message
from field.records import BETWEEN_MESSAGES, Exchange, Thread, fingerprint_of


def thread_of(messages: Sequence[Message], *, at: float, release: str, endpoint: str, tools_seen: bool) -> Thread:
    """`tools_seen` says that a reply with no tool call among the messages really had none."""
    instructions = "\n\n".join(message.text for message in messages if message.role == "system")
    prompts = {key_of(instructions): instructions} if instructions else {}
    exchanges = [_exchange(group, tools_seen) for group in _groups(messages)]
    follows, now = "", time.time()
    for place, exchange in enumerate(exchanges):
        exchange.at, exchange.place, exchange.received, exchange.follows = at, place, now, follows
        exchange.release, exchange.endpoint, exchange.prompt = release, endpoint, next(iter(prompts), None)
        follows = exchange.fingerprint = fingerprint_of(exchange.user, exchange.reply or "")
    if len(exchanges) > 1 and not exchanges[0].user:
        # A greeting before the user has spoken is the app's own text, which no prompt governs.
        exchanges[0].background = True
    return Thread(exchanges, prompts)


def _groups(messages: Sequence[Message]) -> list[list[Message]]:
    groups: list[list[Message]] = []
    for message in messages:
        if message.role != "system":
            if not groups or (_is_said(message) and not _is_said(groups[-1][-1])):
                groups.append([])
            groups[-1].append(message)
    return groups


def _is_said(message: Message) -> bool:
    """Anthropic and Gemini send a tool's result in the user's role."""
    return message.role == "user" and not message.results


def _exchange(group: Sequence[Message], tools_seen: bool) -> Exchange:
    tools = _Tools()
    replies: list[str] = []
    for message in group:
        tools.take(message)
        if message.role != "assistant":
            continue
        if not message.calls or (message.results and not tools.waiting):
            replies.append(message.text)
        else:
            replies.clear()  # Words before a tool's result, such as "Let me check", are not yet the reply.
    return Exchange(
        user="\n".join(message.text for message in group if _is_said(message)),
        reply=BETWEEN_MESSAGES.join(filter(None, replies)) if replies else None,
        tool_calls=tools.calls if tools.calls or tools_seen else None,
    )


class _Tools:
    """An exchange's tool calls. A result goes to the call with its id, or else to the first that has none."""

    def __init__(self) -> None:
        self.calls: list[ToolCall] = []
        self.waiting: OrderedDict[int, str] = OrderedDict()
        """The ids of the calls with no result, by their places."""
        self._places: dict[str, deque[int]] = defaultdict(deque)

    def take(self, message: Message) -> None:
        for call in message.calls:
            self.waiting[len(self.calls)] = call.id
            self._places[call.id].append(len(self.calls))
            self.calls.append(ToolCall(name=call.name, arguments=call.arguments))
        for id, result in message.results:
            if not self.waiting:
                self.calls.append(ToolCall(name="", result=result))
                continue
            place = (self._places.get(id) or self._places[next(iter(self.waiting.values()))]).popleft()
            del self.waiting[place]
            self.calls[place] = replace(self.calls[place], result=result)
