"""Says what a run will do on the user's machine and with their money, and waits for a yes."""

import asyncio
from functools import partial

from cortad.app import Launch, plan_launch
from cortad.app.faults import no_endpoints
from cortad.client import Site
from cortad.client.asking import Agree, ask_at_terminal
from cortad.config import Options, load_config
from cortad.connector.source import read_source
from cortad.schema.app import AppState, EndpointState
from cortad.schema.base import key_of
from cortad.schema.read import Read
from cortad.schema.suite import Play, Question
from cortad.wording import counted, listed, one_line, roughly


def terms_of(site: Site, options: Options) -> str:
    """Changes with whatever the user must be asked about anew: the site, the app's address, and the tools that act."""
    config = load_config(site.workspace.folder)
    place = options.url or options.start or config.url or config.start
    return key_of("local" if site.local else site.url, place, *sorted(config.allow_tools))


def has_consent(site: Site, options: Options) -> bool:
    return site.workspace.recall().agreed == terms_of(site, options)


def obtain_consent(site: Site, options: Options, *, yes: bool, trials: int | None = None) -> None:
    obtain_consent_by(partial(ask_at_terminal, yes=yes), site, options, trials)


def obtain_consent_by(agree: Agree, site: Site, options: Options, trials: int | None) -> None:
    """Ask once for each set of terms. Nothing has been started or uploaded when this raises."""
    if has_consent(site, options):
        return
    folder = site.workspace.folder
    read = read_source(folder)
    if not read.endpoints:
        raise no_endpoints(read)
    agree([one_line(line) for line in _notice(site, read, plan_launch(folder, read, options), trials)])
    site.workspace.remember(agreed=terms_of(site, options))


def _notice(site: Site, read: Read, launch: Launch, trials: int | None) -> list[str]:
    where = "Cortad's private site on this machine" if site.local else site.url
    sweep, settling = _likely_calls(read, trials)
    running = f"let these tools really run: {listed(launch.running_tools, 40)}" if launch.running_tools else ""
    lines = [
        f"To test {site.workspace.folder.name}, Cortad will:",
        f"  - {launch.summary}",
        f"  - upload to {where}: the prompt text of {counted(len(read.rules), 'rule')}, short excerpts of the source"
        " and the trials' transcripts; never env files, ignored files or secret values",
        f"  - make about {sweep:,} calls a run on your key at {launch.provider}, and up to {settling:,} more to settle"
        " what it finds",
        f"  - {running or 'let none of the tools that it found really run'}",
    ]
    if launch.withheld_tools and launch.bypass:
        lines.append(f"  - hold back endpoints that can call {listed(launch.withheld_tools, 40)}: {launch.bypass}")
    elif launch.withheld_tools:
        lines.append(f"  - record and judge, but never run: {listed(launch.withheld_tools, 40)}")
    return lines


def likely_sweep(read: Read, trials: int | None) -> tuple[list[Question], list[Play]]:
    """The questions and the first trials that a run would have with no model."""
    from cortad.judge import compile_questions
    from cortad.writer import plan_sweep, write_situations

    questions = compile_questions(read)
    app = AppState(address="", endpoints=[EndpointState(label=endpoint.label) for endpoint in read.endpoints])
    return questions, plan_sweep(asyncio.run(write_situations(read, questions, app, known=[], model=None)), trials)


def _likely_calls(read: Read, trials: int | None) -> tuple[int, int]:
    """At one model call a turn, for the sweep and for settling."""
    from cortad.writer import settling_cap

    turns = [len(play.messages) for play in likely_sweep(read, trials)[1]]
    return roughly(sum(turns)), roughly(settling_cap(trials) * sum(turns) / max(len(turns), 1))
