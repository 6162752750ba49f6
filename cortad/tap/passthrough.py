"""Routes that the tap does not speak. They pass unchanged, unless a tool that acts could get through."""

import json
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import aiohttp

from cortad.errors import CortadError
from cortad.masking import clean
from cortad.schema.conversation import Fault, Usage
from cortad.tap import faults
from cortad.tap.link import Link, TooLong, body_of
from cortad.tap.meter import DEFAULT_OUTPUT_LIMIT, Meter, charge_for, estimate
from cortad.tap.tools import MayRun, Offer, Policy, objects_in
from cortad.wire.sse import parse_events

_TOOL_LISTS = ("tools", "functions", "functionDeclarations", "function_declarations", "mcp_servers")
_RUNS_NO_MODEL = re.compile(r"/(?:count_tokens|input_tokens|assistants(?:/[^/]+)?)$|:countTokens$")
_WRITES_NOTHING = re.compile(r"embed|moderations|rerank|tokens$", re.IGNORECASE)
# Here the provider keeps the tools, so only its answer shows them.
_TOOLS_AT_PROVIDER = re.compile(r"/threads/.*runs|/responses/")


async def pass_through(link: Link, raw: bytes, may_run: MayRun, meter: Meter | None) -> tuple[bytes, Fault | None]:
    """Relays the request. Returns the end of the app's answer, and the fault if the tap stopped it."""
    tail = b""
    try:
        offers = [] if _RUNS_NO_MODEL.search(link.url.path) else list(_offers(raw))
        policy = Policy(may_run, offers)
        names = [offer.name for offer in offers]
        if all(map(policy.allows, names)):
            async with _metered(link, raw, meter) if meter and raw else link.send(raw) as response:
                link.answer_like(response)
                if _TOOLS_AT_PROVIDER.search(link.url.path):
                    tail = await body_of(response)
                    names = [
                        clean(str(each["name"])) for each in _objects(tail) if "name" in each and "arguments" in each
                    ]
                else:
                    async for chunk in response.content.iter_any():
                        await link.write(chunk)
    except CortadError as error:
        return link.refusal(400, str(error)), faults.budget_fault(str(error))
    except (aiohttp.ClientError, TimeoutError) as error:
        fault = faults.unreachable_fault(link.host, type(error).__name__)
        return b"" if link.outgoing.prepared else link.refusal(502, fault.cause), fault
    except (TooLong, RecursionError) as error:
        fault = faults.unreadable_fault(link.host, error)
        return link.refusal(502, fault.detail), fault
    if acting := [name for name in names if not policy.allows(name)]:
        fault = faults.unguarded_fault(acting[0])
        return link.refusal(400, f"{fault.cause} {fault.remedy}"), fault
    return tail, None


@asynccontextmanager
async def _metered(link: Link, raw: bytes, meter: Meter) -> AsyncIterator[aiohttp.ClientResponse]:
    """An answer in a protocol that the tap does not speak is charged as the longest that it is likely to be."""
    output = 0 if _WRITES_NOTHING.search(link.url.path) else DEFAULT_OUTPUT_LIMIT
    charge = charge_for(next(iter(_objects(raw)), {}), raw, output=output)
    async with meter(charge), link.send(raw) as response:
        yield response
        charge.usage = estimate(raw) + Usage(output=output) if response.status < 300 else Usage()


def _objects(raw: bytes) -> list[dict[str, Any]]:
    """Every object in a JSON body or a stream of JSON events."""
    text = raw.decode("utf-8-sig", "replace")
    found: list[dict[str, Any]] = []
    for document in [text, *(event.data for event in parse_events(text))]:
        with suppress(ValueError):
            found += objects_in(json.loads(document))
    return found


def _offers(raw: bytes) -> Iterator[Offer]:
    if not any(key.encode() in raw for key in _TOOL_LISTS):
        return
    for holder in _objects(raw):
        for tool in objects_in([holder.get(key) for key in _TOOL_LISTS]):
            if isinstance(name := tool.get("name") or tool.get("server_label"), str):
                yield Offer(clean(name), str(tool.get("description", "")))
