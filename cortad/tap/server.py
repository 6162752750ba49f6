"""The loopback server that stands between an app and its model provider."""

import secrets
import ssl
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, nullcontext, suppress
from functools import cached_property
from pathlib import Path
from typing import Self

import aiohttp
from aiohttp import web
from yarl import URL

from cortad.tap.dialects import dialect_at
from cortad.tap.exchange import MISSHAPEN, Exchange
from cortad.tap.hidden import Hidden
from cortad.tap.link import MAX_BODY_BYTES, Link
from cortad.tap.loopback import knock_again
from cortad.tap.matching import Matcher, Room, Seen
from cortad.tap.meter import Meter
from cortad.tap.passthrough import pass_through
from cortad.tap.records import ModelCall
from cortad.tap.redaction import credentials_in, redact, redact_message
from cortad.tap.tools import MayRun
from cortad.tap.upstreams import find_upstreams, proxy_for, proxy_setting, target

_HOST = "127.0.0.1"
_CERTIFICATE_FILES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")


class Tap:
    """Forwards an app's model calls to the providers that `env` names, records them, and withholds tools that act.

    `may_run(name)` says whether a call to a tool may reach the app. With a `meter`, every request
    to the provider is made inside it. `also` is as for `find_upstreams`.
    """

    def __init__(
        self, env: Mapping[str, str], *, may_run: MayRun, also: Collection[str] = (), meter: Meter | None = None
    ) -> None:
        self.env: dict[str, str] = {}
        """The variables that lead the app here, once the tap is open."""
        self._app_env = dict(env)
        self._upstreams = find_upstreams(env, also)
        self._may_run = may_run
        self._meter = meter
        self._secrets = credentials_in(env)
        self._routes: dict[str, URL] = {}
        self._matcher = Matcher()
        self._hidden = Hidden()
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        connector = aiohttp.TCPConnector(limit=0)
        session = aiohttp.ClientSession(
            connector=connector, cookie_jar=aiohttp.DummyCookieJar(), middlewares=[knock_again]
        )
        self._session = await self._stack.enter_async_context(session)
        app = web.Application(client_max_size=MAX_BODY_BYTES)
        app.router.add_route("*", "/{route}{path:.*}", self._handle)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        self._stack.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, _HOST, 0, backlog=1024).start()
        for name, upstream in self._upstreams.items():
            # Only the app knows the route. The host and path stay visible, as some apps pick a client by them.
            route = f"{secrets.token_hex(8)}-{upstream.raw_host}".replace(":", "-")
            self._routes[route] = upstream
            path = (
                ""
                if upstream.raw_path_qs == "/" and not self._app_env.get(name, "").endswith("/")
                else upstream.raw_path_qs
            )
            self.env[name] = f"http://{_HOST}:{runner.addresses[0][1]}/{route}{path}"
        if any(proxy_setting(self._app_env, kind) for kind in ("http", "https", "all")):
            exempt = proxy_setting(self._app_env, "no")
            exempt = exempt if exempt == "*" else f"{exempt},{_HOST}".lstrip(",")
            self.env |= {"NO_PROXY": exempt, "no_proxy": exempt}
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    def turn(
        self, user_text: str, *, earlier: Sequence[str] = (), endpoint: str = "", room: Room | None = None
    ) -> AbstractAsyncContextManager[Seen]:
        """Collects the calls that one user message causes, after waiting for any turn that could be taken for it.

        Given the user's `earlier` messages and the `endpoint`, equal follow-ups of different conversations need not
        wait for each other, and are told apart in a history that the app flattens into one message. `room` is
        entered after that wait, so that a turn which waits takes no other's place.
        """
        return self._matcher.turn(user_text, earlier, endpoint, room or nullcontext())

    @cached_property
    def _trust(self) -> ssl.SSLContext | bool:
        """The certificates that the app would trust. Loading them is slow, so it waits for a call that needs them."""
        files = [file for name in _CERTIFICATE_FILES if Path(file := self._app_env.get(name, "")).is_file()]
        if not files:
            return True
        context = ssl.create_default_context()
        for file in files:
            context.load_verify_locations(file)
        return context

    async def _handle(self, incoming: web.Request) -> web.StreamResponse:
        route = incoming.match_info["route"]
        if not (upstream := self._routes.get(route)):
            raise web.HTTPNotFound
        if "Upgrade" in incoming.headers and incoming.headers["Upgrade"].lower() == "websocket":
            raise web.HTTPBadRequest(
                text="Cortad's tap cannot withhold tools over a WebSocket. Call the model by HTTP."
            )
        url = target(upstream, incoming.rel_url.raw_path_qs.removeprefix(f"/{route}"))
        if upstream.user:
            url = url.with_user(upstream.user).with_password(upstream.password)
        link = Link(incoming, self._session, url, proxy_for(url, self._app_env), url.scheme != "https" or self._trust)
        try:
            raw = await incoming.read()
        except ConnectionError:
            # The app was stopped in mid-request. Left to aiohttp, this would print a traceback.
            raise web.HTTPBadRequest from None
        exchange = None
        if incoming.method == "POST" and (dialect := dialect_at(url.path)):
            with suppress(*MISSHAPEN):
                exchange = Exchange(link, dialect, raw, may_run=self._may_run, hidden=self._hidden, meter=self._meter)
        return await link.finish(await (self._record(exchange, incoming) if exchange else self._pass(link, raw)))

    async def _record(self, exchange: Exchange, incoming: web.Request) -> bytes:
        known = self._secrets | credentials_in(incoming.headers) | credentials_in(incoming.query)
        traceparent = incoming.headers.get("traceparent", "")
        owners = self._matcher.owners(exchange.messages, traceparent=traceparent, chain=exchange.chain)
        bystanders = list(self._matcher.flights.values())
        if len(owners) == 1:
            owners[0].add_results([redact_message(each, known) for each in exchange.messages if each.role == "tool"])
        else:
            for flight in owners:
                flight.seen.ambiguous = True
        tail = await exchange.run()
        call = redact(exchange.record(), known)
        if len(owners) == 1:
            owners[0].add(call, exchange.running)
            for chain in filter(None, exchange.next_chains):
                self._matcher.link(chain, owners[0])
        elif not owners:
            for flight in bystanders:
                flight.seen.strays.append(call)
                # Any of them may have caused these tool calls, so none can be said to have made no others.
                flight.seen.ambiguous |= bool(call.tool_calls)
        return tail

    async def _pass(self, link: Link, raw: bytes) -> bytes:
        tail, fault = await pass_through(link, raw, self._may_run, self._meter)
        if fault:
            # Whose call it was is unknown, but it would stop any turn alike.
            for flight in self._matcher.flights.values():
                flight.seen.calls.append(ModelCall(fault=fault))
                flight.seen.ambiguous = True
        return tail
