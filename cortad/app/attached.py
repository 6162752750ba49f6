"""Keep an app that Cortad did not start in step with its source."""

import asyncio
import os
import signal
import subprocess
import tempfile
import time

from yarl import URL

from cortad.app import faults, ports
from cortad.app.environment import activated, shell_environment
from cortad.app.host import POLL_SECONDS, Mask
from cortad.app.launch import Launch
from cortad.app.process import filled_in, tail
from cortad.played import CODE_SUFFIXES
from cortad.reader import source_files


def last_edit(launch: Launch) -> float:
    """When code or a prompt last changed. What the app writes as it runs is neither."""
    prompts = {launch.folder / prompt.path for prompt in launch.read.prompts}
    files = (path for path in source_files(launch.folder) if path.suffix in CODE_SUFFIXES or path in prompts)
    return max((path.stat().st_ctime for path in files), default=0)


def runs_source_of(launch: Launch, address: URL, edited: float) -> bool | None:
    """Whether the app runs its source as it was at that time. None if its process is not to be found."""
    serving = [] if launch.config.url else ports.serving(launch.folder, address.port or 0)
    if not serving:
        return None
    return any(ports.reloads_in_place(each) or ports.started_at(each) >= edited for each in serving)


async def make_edit_live(launch: Launch, address: URL, edited: float, mask: Mask) -> None:
    """See to it that the app runs the source as it was last edited, or raise."""
    if launch.config.restart:
        await _restart(launch, address, mask)
    elif not await asyncio.to_thread(runs_source_of, launch, address, edited):
        cause = "Cortad did not start your app, and cannot tell that it runs your latest edit."
        own_hand = "" if launch.config.url else "restart it yourself, or stop it so that Cortad starts it, or "
        remedy = f'To test the edit, {own_hand}add `restart = "COMMAND"` to cortad.toml, then try again.'
        raise faults.app_fault("stale", cause, remedy, fatal=True)


async def _restart(launch: Launch, address: URL, mask: Mask) -> None:
    """Not supervised: the app that the command brings up is the user's own, and stays up when Cortad ends."""
    seconds = launch.config.start_timeout
    with tempfile.TemporaryFile() as output:
        process = await asyncio.create_subprocess_shell(
            filled_in(launch.config.restart, address.port),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd=launch.folder,
            env=activated(shell_environment(launch.folder), launch.folder),
            start_new_session=True,
        )
        try:
            await asyncio.wait_for(process.wait(), seconds)
        except TimeoutError:
            pass
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
        if (status := await process.wait()) != 0:
            output.seek(0)
            what = f"ended with status {status}" if status > 0 else f"did not end in {seconds:g} seconds"
            raise faults.command_failed("restart", what, tail(mask(output.read().decode(errors="replace"))))
    deadline = time.monotonic() + seconds
    while not launch.config.url and not ports.answering(address.port or 0):
        if time.monotonic() > deadline:
            raise faults.down()
        await asyncio.sleep(POLL_SECONDS)
