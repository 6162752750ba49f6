"""On the private site, offers once to judge with the key that the app itself uses. It is never taken unasked."""

import os
from typing import NamedTuple

import click

from cortad.app import Launch, plan_launch
from cortad.cli.output import tell
from cortad.client import Site
from cortad.client.asking import at_terminal, says_yes
from cortad.client.site import post
from cortad.config import Options
from cortad.connector.consent import likely_sweep
from cortad.connector.source import read_source
from cortad.errors import CortadError
from cortad.tap import find_upstreams
from cortad.wording import counted, roughly

# A provider's key, and the variables that may hold its address.
PROVIDERS = {
    "azure": ("AZURE_OPENAI_API_KEY", ["AZURE_OPENAI_ENDPOINT"]),
    "openai": ("OPENAI_API_KEY", ["OPENAI_BASE_URL", "OPENAI_API_BASE"]),
    "anthropic": ("ANTHROPIC_API_KEY", ["ANTHROPIC_BASE_URL"]),
}
FLAG = "--use-app-key"

use_app_key_flag = click.option(FLAG, is_flag=True, help="On the private site, judge with the app's own provider key.")


class AppKey(NamedTuple):
    variable: str
    host: str
    model: dict[str, str]


def offer_app_key(site: Site, options: Options, *, take: bool, may_ask: bool, trials: int | None = None) -> None:
    if take and (not site.local or os.environ.get("CORTAD_MODEL")):
        raise CortadError(f"{FLAG} is for the private site with no CORTAD_MODEL. A team's key goes under Settings.")
    if not take and (not site.local or site.workspace.recall().offered or site.tool("status").data["model"] != "none"):
        return
    folder = site.workspace.folder
    launch = plan_launch(folder, read_source(folder), options)
    key = _app_key(launch)
    if key is None and take:
        raise CortadError(
            "Cortad cannot tell which key and model your app uses. Set CORTAD_MODEL and CORTAD_MODEL_KEY."
        )
    site.workspace.remember(offered=True)
    if key and (offer := _offer(launch, key, trials)):
        tell(offer)
        # A script's yes was for the run, and a pipe that stays open would never answer.
        if take or (may_ask and at_terminal() and says_yes("Use it?")):
            post(site.url, "/api/v1/local/model", key.model, site.token)
            tell("The private site keeps it, encrypted, for all your folders. Settings, Model in the Lab removes it.")
        else:
            tell(f"It was not used, so those rules stay unclear. {FLAG} uses it.")


def _app_key(launch: Launch) -> AppKey | None:
    env = launch.tap_environment()
    upstreams = find_upstreams(env)
    for name in launch.read.models[:1]:
        for provider in sorted(PROVIDERS, key=lambda provider: (provider == "anthropic") != name.startswith("claude")):
            variable, addresses = PROVIDERS[provider]
            url = next((upstreams[each] for each in addresses if each in upstreams), None)
            if url and env.get(variable):
                model = {"provider": provider, "name": name, "url": str(url), "key": env[variable]}
                return AppKey(variable, str(url.host_port_subcomponent), model)
    return None


def _offer(launch: Launch, key: AppKey, trials: int | None) -> str:
    from cortad.judge.by_model import estimate

    questions, plays = likely_sweep(launch.read, trials)
    waiting = [question for question in questions if question.decider != "code"]
    if not waiting:
        return ""
    rules = {question.rule for question in waiting if question.rule}
    replies = sum(len(play.messages) for play in plays)
    tokens = estimate([question for question in waiting if question.everywhere] or waiting[:1], replies)
    need = f"{counted(len(rules), 'rule')} and {counted(sum(not each.rule for each in waiting), 'built-in question')}"
    return (
        f"{need} need a model to judge them. Cortad can use your app's {key.variable} with {key.model['name']} at"
        f" {key.host}: about {roughly(replies):,} more calls a run, costing as much as {roughly(tokens):,} input"
        " tokens, and more to write the trials and settle findings."
    )
