"""Puts what arrives into a conversation's thread, so that each reply is in it once, whatever the order."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from field.records import BETWEEN_MESSAGES, Exchange, Thread


def thread_add(thread: Thread, arriving: Thread) -> bool:
    """Add what the thread lacks, and say whether there was anything."""
    before = list(thread.exchanges)
    spans = {exchange.span for exchange in arriving.exchanges if exchange.span}
    # A call that is told in log records is told again, more fully, as more of them come.
    exchanges = [exchange for exchange in before if exchange.span not in spans]
    unmatched: dict[str, list[int]] = defaultdict(list)
    for index, exchange in enumerate(exchanges):
        unmatched[exchange.fingerprint].append(index)
    for new in arriving.exchanges:
        twins = unmatched[new.fingerprint]
        twin = next((index for index in twins if _is_same(exchanges[index], new)), None)
        if twin is None:
            exchanges.append(new)
            continue
        twins.remove(twin)
        if _tells_more(new, exchanges[twin]):
            exchanges[twin] = new
    thread.exchanges = _without_beginnings(_without_superseded(sorted(exchanges, key=_order)))
    prompts = thread.prompts | arriving.prompts
    thread.prompts = {each.prompt: prompts[each.prompt] for each in thread.exchanges if each.prompt}
    return thread.exchanges != before


def _order(exchange: Exchange) -> tuple[float, int]:
    return exchange.at, exchange.place


def _is_same(known: Exchange, new: Exchange) -> bool:
    """Of two with one fingerprint. Calls in different traces are different replies, however alike they read."""
    if known.span and new.span:
        return known.trace == new.trace and known.follows == new.follows
    return known.blank or overlap(known.user, new.user)


def _tells_more(new: Exchange, known: Exchange) -> bool:
    if known.background:
        return not new.background or _order(new) < _order(known)
    if known.reply is not None or new.background:
        return False
    return new.reply is not None or len(new.tool_calls or ()) > len(known.tool_calls or ())


def overlap(one: str, other: str) -> bool:
    """Whether they are the same message, perhaps wrapped in a template."""
    one, other = one.strip(), other.strip()
    return one == other or (bool(one and other) and (one in other or other in one))


def _without_superseded(exchanges: list[Exchange]) -> list[Exchange]:
    """A message that waited for its reply gives way to the exchange that has the reply."""
    if all(exchange.reply is not None for exchange in exchanges):
        return exchanges
    answered = [exchange for exchange in exchanges if exchange.reply is not None]
    places = {(each.follows, each.user) for each in answered}
    traces = {(each.trace, each.user) for each in answered if each.trace}
    return [
        each
        for each in exchanges
        if each.reply is not None or not ((each.follows, each.user) in places or (each.trace, each.user) in traces)
    ]


def _without_beginnings(exchanges: list[Exchange]) -> list[Exchange]:
    """A reply in several messages may be posted after each, and is still one reply."""
    longer = [each for each in exchanges if not each.span and BETWEEN_MESSAGES in (each.reply or "")]
    if not longer:
        return exchanges
    replies: dict[tuple[int, str, str], list[str]] = defaultdict(list)
    for each in longer:
        replies[each.place, each.follows, each.user].append(each.reply or "")

    def goes_on(exchange: Exchange) -> bool:
        start = f"{exchange.reply}{BETWEEN_MESSAGES}"
        return any(reply.startswith(start) for reply in replies[exchange.place, exchange.follows, exchange.user])

    return [each for each in exchanges if each.span or not goes_on(each)]


def ends_of(thread: Thread) -> list[Exchange]:
    """What the next call's history may end with: a reply of the last trace, where one may only have been a title.

    A call that failed is passed over, since its user goes on from the reply before it.
    """
    last = next((each.trace for each in reversed(thread.exchanges) if each.reply is not None or each.tool_calls), None)
    return [each for each in thread.exchanges if each.trace == last and each.readable]


def gaps_of(thread: Thread) -> list[Exchange]:
    return [each for each in thread.exchanges if each.background and not each.blank]


def blanked(exchange: Exchange) -> Exchange:
    reply = None if exchange.reply is None else ""
    return replace(exchange, user="", reply=reply, tool_calls=None, prompt=None, blank=True)


def folded(text: str) -> str:
    """The form in which text is searched: the same in any case, and in wide or narrow characters."""
    return unicodedata.normalize("NFKC", text).casefold()


def searchable(exchanges: Iterable[Exchange]) -> str:
    return folded("\n".join(text for exchange in exchanges for text in (exchange.user, exchange.reply) if text))
