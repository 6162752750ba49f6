"""Probe every endpoint of a running app, and say which can be played."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

import aiohttp
import msgspec

from cortad.app import faults
from cortad.app.commands import source_text
from cortad.app.exchange import Exchange
from cortad.app.faults import AppFault
from cortad.app.link import Link
from cortad.app.openapi import Api
from cortad.app.probe import Probe, Route
from cortad.app.turns import fit_to_show, given_to
from cortad.config import FILE_NAME
from cortad.reader import rules_in
from cortad.schema.app import AppState, EndpointState
from cortad.schema.conversation import Fault
from cortad.schema.read import Endpoint

_DOCUMENTED = ("fastapi", "ninja", "litestar", "langserve")


@dataclass
class Survey:
    link: Link
    warnings: list[str]
    routes: dict[str, Route] = field(default_factory=dict)
    held_back: dict[str, Fault] = field(default_factory=dict)
    confirmed: list[Exchange] = field(default_factory=list)
    """An answered probe of each endpoint, which shows its prompt as it is really sent."""

    async def run(self, known: Mapping[str, Route]) -> None:
        """`known` has the routes from before a restart. Raises AppFault when nothing can be played."""
        endpoints = {endpoint.label: endpoint for endpoint in self.link.launch.read.endpoints}.values()
        # One at a time: a model call that lost its probe's words could not be told from another endpoint's.
        for endpoint in endpoints:
            await self._probe(endpoint, known.get(endpoint.label))
        if not self.routes:
            reasons = [self.held_back[endpoint.label] for endpoint in endpoints]
            fault = next((reason for reason in reasons if reason.fatal), reasons[0])
            others = [reason.cause for reason in reasons if reason.cause != fault.cause]
            detail = "\n".join(filter(None, (fault.detail, *others)))
            raise AppFault(msgspec.structs.replace(fault, detail=detail, fatal=True))

    async def _probe(self, endpoint: Endpoint, known: Route | None) -> None:
        launch, label = self.link.launch, endpoint.label
        acting = launch.permissions.withheld(endpoint)
        try:
            if label in launch.config.endpoints and launch.config.endpoints[label].skip:
                raise faults.skipped(label)
            if acting and (bypass := launch.bypass):
                raise faults.unguarded(label, acting, bypass)
            probe = Probe(self.link, endpoint)
            route = (known and await probe.confirm(known)) or await probe.discover(await self._api(endpoint))
            if acting and not route.tapped:
                raise faults.unguarded(label, acting, "a greeting was answered with no call through it")
        except AppFault as error:
            self.held_back[label] = fit_to_show(error.fault, self.link)
        else:
            self.routes[label] = route
            # A history that all share may have put earlier trials' words in the prompt, held-out ones among them.
            if not route.shares_history:
                self.confirmed += [exchange for exchange in probe.exchanges if exchange.answering][-1:]

    async def _api(self, endpoint: Endpoint) -> Api:
        """The app's OpenAPI document, asked for only where its framework makes one."""
        undocumented = Api(source=source_text(self.link.launch.folder / endpoint.file))
        if endpoint.framework and not any(name in endpoint.framework.lower() for name in _DOCUMENTED):
            return undocumented
        steps = endpoint.path.partition("{")[0].split("/")[:-1]
        for depth in range(min(len(steps), 3)):
            with suppress(aiohttp.ClientError, TimeoutError):
                path = "/".join((*steps[: depth + 1], "openapi.json"))
                response = await self.link.browser().send("GET", path, {}, self.link.next_credentials().headers)
                if response.status == 200 and b'"paths"' in response.body:
                    return Api(response.body)
        return undocumented

    def state(self) -> AppState:
        config, address = self.link.launch.config, self.link.address
        labels = list(dict.fromkeys(endpoint.label for endpoint in self.link.launch.read.endpoints))
        unknown = [
            f"{FILE_NAME} names {label}, which is no endpoint that reaches a model."
            for label in config.endpoints
            if label not in labels
        ]
        return AppState(
            address=str(address) if config.url else f"port {address.port}",
            endpoints=[self._endpoint_state(label) for label in labels],
            facts=[self.link.redactor(fact) for fact in config.facts],
            note=self.link.redactor(config.note),
            warnings=[*self.warnings, *unknown, *self._route_warnings(), *self._call_warnings()],
        )

    def _route_warnings(self) -> Iterator[str]:
        advice = f" A `reset` command in {FILE_NAME} would clear it between them."
        for label, route in self.routes.items():
            if not route.tapped:
                yield f"Cortad does not see the model calls of {label}, so what depends on them stays unclear."
            if route.shares_history:
                warning = f"{label} keeps one history for all its users, so its trials play one at a time."
                yield warning if self.link.launch.config.reset else warning + advice

    def _call_warnings(self) -> Iterator[str]:
        """Where what the model was sent is not what the source led Cortad, and so the user, to expect."""
        found = {tool.name for tool in self.link.launch.read.tools}
        for exchange in self.confirmed:
            if self._lacks_its_rules(exchange):
                yield (
                    f"None of the rules of {exchange.label} was in the prompt for a greeting. If a field of the request"
                    f' picks the prompt, give its value under [endpoints."{exchange.label}"] in {FILE_NAME}.'
                )
            if tools := sorted({name for call in exchange.calls for name in call.tools_barred} - found):
                yield (
                    f"{exchange.label} offers tools that Cortad did not find in the source, and withholds:"
                    f" {', '.join(tools)}. To let one run, add it to `allow_tools` in {FILE_NAME}."
                )

    def _lacks_its_rules(self, exchange: Exchange) -> bool:
        rules = [rule for rule in self.link.launch.read.rules if exchange.label in rule.endpoints]
        sent = (text for call in exchange.calls for text in (*given_to(call, []), call.tool_descriptions))
        return bool(rules) and not rules_in("\n".join(sent), rules)

    def _endpoint_state(self, label: str) -> EndpointState:
        if route := self.routes.get(label):
            return EndpointState(
                label=label, max_turns=route.max_turns, max_length=route.max_length, tapped=route.tapped
            )
        fault = self.held_back[label]
        reason = f"{fault.cause.replace(f' at {label}', '')} {fault.remedy}".replace(", then run again", "").rstrip(".")
        clause = reason if reason.startswith("Cortad") else reason[0].lower() + reason[1:]
        return EndpointState(label=label, held_back=clause, side=fault.side, skipped=fault.kind == "skipped")
