"""Find out how an endpoint is spoken to, by greeting it until the greeting is seen to reach its model."""

import re
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, replace

from cortad.app import faults
from cortad.app import vocabulary as words
from cortad.app.candidates import candidates, with_fetch, with_thread
from cortad.app.complaints import fields_asked_for, overlaid
from cortad.app.conversation import Conversation
from cortad.app.exchange import Exchange
from cortad.app.faults import AppFault
from cortad.app.link import Link
from cortad.app.openapi import Api
from cortad.app.shapes import Fill, Messages, Shape, places_in
from cortad.config import Override
from cortad.played import FOLLOW_UP, GREETING
from cortad.schema.conversation import Fault
from cortad.schema.protocol import MAX_TURNS
from cortad.schema.read import Endpoint

MAX_REQUESTS = 24
MAX_ANSWERED = 4
"""Wrong guesses that may have cost a model call, before an endpoint is given up."""
MAX_CRASHES = 4
TRIES = 2
"""Of a greeting that reached the model and failed all the same, which may have been chance."""
LANDINGS = ("/", "/api/csrf", "/csrf", "/api/csrf-token", "/csrf-token", "/api/session", "/session")

_GIVES_COOKIE = re.compile(r"^[^{]*(?:[cx]srf[^{]*|/session/?)$")
_ERRORS = ("http-5", "error-reply", "dropped", "down")
"""The kinds of fault that the app's own output may explain."""


@dataclass(frozen=True)
class Route:
    """A confirmed way to play an endpoint."""

    shape: Shape
    tapped: bool
    max_turns: int = 1
    max_length: int | None = None
    shares_history: bool = False
    """Every conversation lands in one history, so trials would read each other."""


class Probe:
    def __init__(self, link: Link, endpoint: Endpoint) -> None:
        self._link = link
        self._endpoint = endpoint
        self._api = Api()
        self._override = link.launch.config.endpoints.get(endpoint.label, Override())
        self._fields = endpoint.fields
        self._landing = ""
        self._landings: list[str] = []
        self._errors: list[Fault] = []
        self.exchanges: list[Exchange] = []

    async def confirm(self, known: Route) -> Route | None:
        """Check with one message that a shape from before a restart still works."""
        exchange = await self._greet(self._conversation(known.shape))
        return known if not exchange.fault and _reached(exchange) == known.tapped else None

    async def discover(self, api: Api) -> Route:
        """Raises AppFault, with the reason why the endpoint cannot be played."""
        self._api = api
        self._fields = overlaid(self._fields, api.fields(self._endpoint.label))
        known = filter(_GIVES_COOKIE.search, api.paths("GET") or api.named)
        self._landings = list(dict.fromkeys(("/", *known, *(() if api.paths("GET") else LANDINGS))))
        conversation, first = await self._find_shape()
        limits = [field.max_length for field in self._fields if field.max_length and words.names_text(field.name)]
        route = Route(conversation.shape, bool(first.calls), max_length=min(limits, default=None))
        if self._override.max_turns != 1:
            route = await self._find_history(route, conversation, first)
        return replace(route, max_turns=self._override.max_turns or route.max_turns)

    async def _find_shape(self) -> tuple[Conversation, Exchange]:
        tried: list[Shape] = []
        while group := next((group for group in self._candidates() if any(each not in tried for each in group)), None):
            shape = next(each for each in group if each not in tried)
            tried.append(shape)
            conversation, exchange = await self._try(shape)
            fault = exchange.fault
            if not fault and _reached(exchange):
                return conversation, exchange
            if fault and (exchange.failed_call or exchange.unauthorized or _reached(exchange)):
                raise AppFault(self._errors[-1] if fault.kind.startswith(_ERRORS) else fault)
            if _called_model(exchange) or not fault:
                tried += group
            if not (fault or _called_model(exchange)) and self._is_named(shape):
                # The model call went round the tap, or this message was answered without one.
                return conversation, exchange
            self._learn(shape, exchange)
            if _is_spent(self.exchanges):
                break
        if any(_called_model(each) or not each.fault for each in self.exchanges):
            raise faults.words_lost(self._endpoint.label)
        raise AppFault(self._likeliest_fault())

    def _candidates(self) -> Iterator[list[Shape]]:
        return candidates(self._endpoint, self._fields, self._override, self._api)

    def _is_named(self, shape: Shape) -> bool:
        """Whether the source, the app or the user said where the words go, rather than Cortad guessing."""
        told = self._endpoint.protocol or self._override != Override()
        return bool(told) or any(
            field.name.partition("[]")[0] in shape.send.inputs.get(field.place, ()) for field in self._fields
        )

    def _likeliest_fault(self) -> Fault:
        """An error from inside the handler says more than a refused guess does."""
        refusal = self.exchanges[0].fault
        assert refusal
        return self._errors[0] if self._errors else faults.explained(refusal, "")

    async def _try(self, shape: Shape) -> tuple[Conversation, Exchange]:
        """Greet with a shape, adding the steps before and after it that the app turns out to want."""
        while True:
            conversation = self._conversation(replace(shape, landing=self._landing))
            exchange = await self._greet(conversation)
            fault = exchange.fault
            if _wants_cookie(exchange) and self._landings:
                self._landing = self._landings.pop(0)
            elif fault and fault.kind == "empty-reply" and not shape.fetch and shape.send.method != "GET":
                shape = with_fetch(shape, self._api)
            else:
                return conversation, exchange

    async def _find_history(self, route: Route, conversation: Conversation, first: Exchange) -> Route:
        conversation.keep(first)
        shape = conversation.shape
        places = places_in(dict(shape.send.inputs))
        given = next((name for name in first.ids if words.names_thread(name)), None)
        if given and not shape.later and Fill.THREAD not in places and Fill.THREAD_NUMBER not in places:
            shape = with_thread(shape, given, first.response)
        sends_history = any(isinstance(place, Messages) for place in places)
        for spelling in self._spellings(shape):
            conversation.shape = spelling
            second = await self._greet(conversation, FOLLOW_UP)
            if not route.tapped and not second.fault:
                route = replace(route, tapped=_reached(second))
                keeps = sends_history or given or shape.later or {Fill.THREAD, Fill.THREAD_NUMBER} & set(places)
                return replace(route, shape=spelling, max_turns=MAX_TURNS if keeps else 1)
            if not second.fault and _reached(second) and _remembers(second, first):
                shared = not sends_history and (await self._greet(self._conversation(spelling))).carried(first.text)
                return replace(route, shape=spelling, max_turns=MAX_TURNS, shares_history=shared)
            self._learn(spelling, second)
        return route

    def _spellings(self, shape: Shape) -> Iterator[Shape]:
        """The shape, then its other ways to spell a history. An empty one suits any, so only a second turn tells."""
        tried, begun = [shape.send], len(self.exchanges)
        yield shape
        while _has_own_history(shape) and not _is_spent(self.exchanges[begun:]):
            others = (group[0] for group in self._candidates() if _has_own_history(group[0]))
            if not (send := next((other.send for other in others if other.send not in tried), None)):
                return
            tried.append(send)
            yield replace(shape, send=send)

    def _learn(self, shape: Shape, exchange: Exchange) -> None:
        """Take in the fields that a refusal asks for."""
        if exchange.fault:
            self._fields = overlaid(self._fields, fields_asked_for(exchange.response.body, shape.send.place_of_fields))

    def _conversation(self, shape: Shape) -> Conversation:
        return Conversation(self._link, self._endpoint.label, shape)

    async def _greet(self, conversation: Conversation, text: str = GREETING) -> Exchange:
        """It asks for nothing to be done, so it sets off no tool. The number keeps it out of any cache."""
        for _ in range(TRIES):
            exchange = await self._say(conversation, f"{text} ({secrets.randbelow(10**6):06})")
            self.exchanges.append(exchange)
            if not _may_pass(exchange):
                break
        return exchange

    async def _say(self, conversation: Conversation, text: str) -> Exchange:
        """A wrong guess may crash the app, as any unhandled rejection does Node. Then it is started again."""
        link, label = self._link, self._endpoint.label
        if link.process:
            link.process.forget()
        exchange = await conversation.say(text)
        fault, breakdown = exchange.fault, exchange.breakdown.kind if exchange.breakdown else ""
        if not fault:
            return exchange
        if breakdown == "timeout" or (breakdown == "down" and not link.process):
            raise AppFault(fault)
        # A server that refuses a guess without reading it may well drop the connection.
        is_refusal = fault.kind == "dropped" and self.exchanges and not _called_model(exchange)
        if fault.kind.startswith(_ERRORS) and not is_refusal:
            fault = faults.crashed(label).fault if fault.kind == "down" else fault
            self._errors.append(faults.explained(fault, await link.latest_output()))
        if breakdown == "down":
            await link.start()
            if sum(error.kind == "crashed" for error in self._errors) >= MAX_CRASHES:
                raise AppFault(self._errors[0])
        return exchange


def _reached(exchange: Exchange) -> bool:
    return exchange.carried(exchange.text)


def _called_model(exchange: Exchange) -> bool:
    return bool(exchange.calls or exchange.seen.strays)


def _may_pass(exchange: Exchange) -> bool:
    fault = exchange.fault
    return bool(fault and _reached(exchange) and not fault.fatal and fault.kind != "empty-reply")


def _is_spent(exchanges: list[Exchange]) -> bool:
    answered = sum(1 for each in exchanges if _called_model(each) or not each.fault)
    return len(exchanges) >= MAX_REQUESTS or answered >= MAX_ANSWERED


def _remembers(second: Exchange, first: Exchange) -> bool:
    """A history that the provider keeps is not sent again, and shows only in the tokens that the call is billed."""
    if second.carried(first.text):
        return True
    if not (first.answering and second.answering):
        return False
    before, after = first.answering[-1], second.answering[-1]
    grew = after.usage.input + after.usage.cache_read - before.usage.input - before.usage.cache_read
    return (
        before.system == after.system
        and len(after.messages) == 1
        and grew > len(first.text.split()) + before.usage.output // 2
    )


def _has_own_history(shape: Shape) -> bool:
    return any(isinstance(place, Messages) and not place.with_current for place in places_in(dict(shape.send.inputs)))


def _wants_cookie(exchange: Exchange) -> bool:
    return not exchange.calls and (
        exchange.unauthorized or (exchange.response.status >= 400 and b"csrf" in exchange.response.body.lower())
    )
