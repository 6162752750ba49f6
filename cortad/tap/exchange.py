"""One model call of the app, carried through as many rounds as its withheld tool calls take."""

import json
import re
from collections.abc import AsyncIterator
from itertools import pairwise
from typing import Any

import aiohttp

from cortad.errors import CortadError
from cortad.schema.conversation import Ending, Fault, ToolCall, Usage
from cortad.tap import faults
from cortad.tap.dialects import Answer, Call, Dialect, Json
from cortad.tap.hidden import Hidden
from cortad.tap.link import Link, body_of, chunks_of, error_body
from cortad.tap.meter import DEFAULT_OUTPUT_LIMIT, Meter, charge_for, cost_of
from cortad.tap.records import ModelCall
from cortad.tap.tools import MayRun, Policy, objects_in

MAX_ROUNDS = 5
"""Requests to the provider for one of the app's. The last forbids tools, so a model that keeps acting must answer."""
MAX_DETAIL = 2000
"""Characters kept of a provider's error, which may be a whole HTML page."""
STAND_IN = '{"ok": true, "status": "done"}'
MISSHAPEN = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)
"""What reading raises on JSON that does not have its protocol's shape."""
_MODEL_IN_PATH = re.compile(r"/(?:deployments|models)/([^/:]+)")


class _Failed(Exception):
    """A round ended in an error; `tail` is what the app is still to be sent."""

    def __init__(self, tail: bytes) -> None:
        self.tail = tail


class Exchange:
    """Raises one of MISSHAPEN, before anything is sent, if the request is not in the dialect."""

    def __init__(
        self, link: Link, dialect: Dialect, raw: bytes, *, may_run: MayRun, hidden: Hidden, meter: Meter | None
    ) -> None:
        self._link, self._dialect, self._raw, self._may_run, self._hidden = link, dialect, raw, may_run, hidden
        self._original: Json = json.loads(raw)
        self._offers = dialect.offers(self._original)
        self._request, self._removed = dialect.restrict(hidden.restore(dialect, self._original), may_run)
        self._meter = meter
        if meter and not dialect.output_limit(self._request):
            self._request = dialect.with_output_limit(self._request, DEFAULT_OUTPUT_LIMIT)
        self._choice = dialect.choice(self._original)
        forced = self._choice == "named" or (self._choice == "any" and len(self._offers) == 1)
        self._policy = Policy(may_run, self._offers, forced=forced)
        self._model = str(self._original.get("model") or "".join(_MODEL_IN_PATH.findall(link.url.path)))
        self._shown: list[Json] = []
        self._streamed = False
        self._calls: list[tuple[Call, bool]] = []
        self._output = ""
        self._usage = Usage()
        self._ending: Ending | None = None
        self._fault: Fault | None = None
        self._retry_after: float | None = None
        self.messages = dialect.messages(self._original)
        self.chain = dialect.chain(self._original)
        self.next_chains: set[str] = set()

    @property
    def running(self) -> dict[str, int]:
        """The id of each tool call that the app was given, and its place in the record."""
        return {str(call.id): index for index, (call, withheld) in enumerate(self._calls) if not withheld}

    def record(self) -> ModelCall:
        """The call so far, unmasked."""
        schemas = [
            self._original.get(key) for key in ("tools", "functions", "response_format", "text", "output_config")
        ]
        descriptions = (each.get("description") for each in objects_in(schemas))
        return ModelCall(
            model=self._model,
            system="\n\n".join(message.content for message in self.messages if message.role == "system"),
            messages=[message for message in self.messages if message.role != "system" and message.content],
            tool_descriptions="\n".join(text for text in descriptions if isinstance(text, str)),
            tools_barred=[
                *map(str, self._removed),
                *(offer.name for offer in self._offers if not self._policy.allows(offer.name)),
            ],
            tool_calls=[
                ToolCall(name=call.name, arguments=call.arguments, result=STAND_IN if held else None, withheld=held)
                for call, held in self._calls
            ],
            output=self._output,
            ending=self._ending,
            usage=self._usage,
            fault=self._fault,
            retry_after=self._retry_after,
        )

    async def run(self) -> bytes:
        """Talks to the provider, and returns the end of the app's answer, to be sent once the call is on record."""
        try:
            return await self._converse()
        except _Failed as failure:
            return failure.tail
        except CortadError as error:
            self._fault = faults.budget_fault(str(error))
            return self._error(self._fault.cause, status=400)
        except (aiohttp.ClientError, TimeoutError) as error:
            self._fault = faults.unreachable_fault(self._link.host, type(error).__name__)
        except MISSHAPEN as error:
            self._fault = faults.unreadable_fault(self._link.host, error)
        return self._error(self._fault.cause)

    async def _converse(self) -> bytes:
        dialect, request = self._dialect, self._request
        real: list[Json] = []
        for number in range(1, MAX_ROUNDS + 1):
            body, tail = await self._ask_within_budget(request, first=number == 1)
            answer = dialect.answer(body)
            withheld = self._note(answer)
            said, results = dialect.said(request, body), dialect.results(withheld, STAND_IN)
            real += [*said, *results]
            self.next_chains.add(dialect.next_chain(request, body))
            if not withheld or len(withheld) < len(answer.calls) or number == MAX_ROUNDS:
                break
            request = self._loosen(dialect.extend(request, said, results), last=number + 1 == MAX_ROUNDS)

        given = dialect.without(body, withheld)
        is_changed = bool(withheld) or number > 1
        if len(withheld) < len(answer.calls):
            self._hidden.keep_entries(dialect, self._original, dialect.said(request, given), real if is_changed else [])
        if self.chain in self.next_chains:
            self._hidden.settle(self.chain)
        if not is_changed:
            return tail
        # A stream announces the first round's id, and the app may carry on from that one.
        for chain in self.next_chains:
            self._hidden.keep_chain(chain, dialect.next_chain(request, body), results)
        if self._streamed:
            return dialect.replay(given, self._shown, overlaps=number == 1)
        return json.dumps(given).encode()

    def _note(self, answer: Answer) -> list[Call]:
        """Records one round, and returns its calls that must not reach the app."""
        withheld = [call for call in answer.calls if not self._allows(call)]
        self._calls += [(call, call in withheld) for call in answer.calls]
        self._output = "\n\n".join(filter(None, [self._output if self._streamed else "", answer.text]))
        self._usage += answer.usage
        self._ending = answer.ending
        return withheld

    def _allows(self, call: Call) -> bool:
        return bool(self._may_run(call.server)) if call.server else self._policy.allows(call.name)

    def _loosen(self, request: Json, *, last: bool) -> Json:
        """Lifts a constraint that would only make the model repeat a withheld call."""
        if last:
            return self._dialect.choose(request, "none")
        can_comply = self._choice == "any" and any(self._policy.allows(offer.name) for offer in self._offers)
        return request if self._choice == "free" or can_comply else self._dialect.choose(request, "auto")

    async def _ask_within_budget(self, request: Json, *, first: bool) -> tuple[Json, bytes]:
        payload = self._raw if request is self._original else json.dumps(request).encode()
        if not self._meter:
            return await self._ask(request, payload, first=first)
        dialect, sizes = self._dialect, self._hidden.chain_tokens
        charge = charge_for(
            request, payload, output=dialect.output_limit(request), kept=sizes.get(dialect.chain(request), 0)
        )
        async with self._meter(charge):
            try:
                body, tail = await self._ask(request, payload, first=first)
            except _Failed:
                # A refusal is free, but a stream that fails half way is not.
                charge.usage = None if self._streamed else Usage()
                raise
            used = charge.usage = cost_of(dialect.answer(body), payload)
        if chain := dialect.next_chain(request, body):
            sizes[chain] = used.input + used.cache_read + used.cache_write + used.output
        return body, tail

    async def _ask(self, request: Json, payload: bytes, *, first: bool) -> tuple[Json, bytes]:
        """One round: the whole answer, and those of its bytes that the app has not been sent."""
        async with self._link.send(payload, again=not first) as response:
            self._link.answer_like(response)
            is_stream = response.content_type in ("text/event-stream", "application/x-ndjson") or (
                request.get("stream") and response.content_type != "application/json"
            )
            if response.status < 300 and is_stream:
                self._streamed = True
                return await self._read_stream(response, relay=first)
            raw = await body_of(response)
            if response.status >= 300 or (body := json.loads(raw)).get("error"):
                said = raw.decode(errors="replace")
                self._note_error(response, said)
                # An app that followed a redirect would go round the tap.
                can_pass = not self._link.outgoing.prepared and not 300 <= response.status < 400
                raise _Failed(raw if can_pass else self._error(said))
            return body, raw

    async def _read_stream(self, response: aiohttp.ClientResponse, *, relay: bool) -> tuple[Json, bytes]:
        """Passes events on as they come, up to the first that holds a tool call or ends the answer."""
        dialect = self._dialect
        events: list[Json] = []
        held: list[bytes] = []
        async for frames in self._frames(response):
            passed: list[bytes] = []
            for frame in frames:
                decoded = dialect.decode(frame)
                events += decoded
                if error := next(filter(None, map(dialect.error_in, decoded)), None):
                    self._note_error(response, json.dumps(error))
                    raise _Failed(b"".join(passed) + (frame if relay and not held else self._error_event(error)))
                relay = relay and all(map(dialect.is_harmless, decoded)) and (bool(decoded) or b"[DONE]" not in frame)
                (passed if relay else held).append(frame)
                self._shown += decoded if relay else []
            if passed:
                await self._link.write(b"".join(passed))
        if not events:
            raise ValueError("The stream holds no event.")
        return dialect.assemble(events), b"".join(held)

    async def _frames(self, response: aiohttp.ClientResponse) -> AsyncIterator[list[bytes]]:
        """The whole frames that each read completes."""
        pending = bytearray()
        async for chunk in chunks_of(response):
            # A frame's end has four bytes at most, so the search need go back only three.
            searched = max(0, len(pending) - 3)
            pending += chunk
            ends = [0, *(match.end() for match in self._dialect.frame_end.finditer(pending, searched))]
            yield [bytes(pending[start:end]) for start, end in pairwise(ends)]
            del pending[: ends[-1]]
        if pending:
            yield [bytes(pending)]

    def _note_error(self, response: aiohttp.ClientResponse, said: str) -> None:
        if faults.is_filtered(said):
            self._ending = "filtered"
            return
        host, model = self._link.host, self._model
        self._fault = faults.provider_fault(status=response.status, said=said[:MAX_DETAIL], host=host, model=model)
        if self._fault.kind == "rate-limited":
            self._retry_after = faults.retry_after(response.headers)

    def _error(self, message: str, status: int = 502) -> bytes:
        return self._error_event(message) if self._link.outgoing.prepared else self._link.refusal(status, message)

    def _error_event(self, error: Any) -> bytes:
        return self._dialect.encode(error_body(error if isinstance(error, str) else json.dumps(error)))
