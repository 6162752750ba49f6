"""A shell command that cannot outlive the connector, and the last of what it printed."""

import asyncio
import re
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

KEPT_OUTPUT_BYTES = 64_000
TAIL_LINES = 15
TAIL_LINE_LENGTH = 300

_SUPERVISOR = Path(__file__).with_name("supervisor.py")
_NOISE = re.compile(
    r'\s+at |\s*[~^]+$|.*"(?:GET|POST|OPTIONS) /.*" \d{3}'
    r"|npm (?:error|ERR!) (?:Lifecycle|code|path|workspace|location|command|A complete)"
)
_LIBRARY_FRAME = re.compile(r'^  File "(?:.*/lib/python|<frozen).*\n(?:    .*\n)*', re.MULTILINE)
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class Process(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self._transport: asyncio.SubprocessTransport
        self._printed = {1: b"", 2: b""}
        self._muted = False
        self._ended = asyncio.Event()

    @classmethod
    async def spawn(
        cls, command: str, folder: Path, env: Mapping[str, str], *, port: int | None = None, apart: bool = False
    ) -> "Process":
        """Run a command with `{python}` and `{port}` filled in. `apart` keeps its errors out of its output."""
        process = cls()
        process._transport, _ = await asyncio.get_running_loop().subprocess_exec(
            lambda: process,
            *(sys.executable, "-I", str(_SUPERVISOR), filled_in(command, port)),
            stderr=asyncio.subprocess.PIPE if apart else asyncio.subprocess.STDOUT,
            cwd=folder,
            env={**env, "PWD": str(folder)},
            start_new_session=True,
        )
        return process

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        if not self._muted and isinstance(data, bytes):
            self._printed[fd] = (self._printed[fd] + data)[-KEPT_OUTPUT_BYTES:]

    def connection_lost(self, exc: Exception | None) -> None:
        self._ended.set()

    @property
    def pid(self) -> int:
        return self._transport.get_pid()

    @property
    def status(self) -> int | None:
        """The exit status, once the command has ended and all its output is in."""
        return self._transport.get_returncode() if self._ended.is_set() else None

    @property
    def output(self) -> str:
        return _TERMINAL_CODES.sub("", self._printed[1].decode(errors="replace"))

    @property
    def errors(self) -> str:
        return _TERMINAL_CODES.sub("", self._printed[2].decode(errors="replace"))

    def forget(self) -> None:
        self._printed = dict.fromkeys(self._printed, b"")

    def mute(self) -> None:
        """Keep no more output, for good: an app may print a held-out message long after it answered it."""
        self._muted = True
        self.forget()

    async def wait(self, seconds: float) -> int | None:
        """The exit status, or None if the command is still running after so long."""
        try:
            await asyncio.wait_for(self._ended.wait(), seconds)
        except TimeoutError:
            return None
        return self.status

    async def stop(self) -> None:
        if lifeline := self._transport.get_pipe_transport(0):
            lifeline.close()
        # The supervisor needs two grace periods at most.
        await self.wait(10)
        self._transport.close()


def filled_in(command: str, port: int | None) -> str:
    return command.replace("{python}", shlex.quote(sys.executable)).replace("{port}", str(port or ""))


def tail(output: str) -> str:
    """The last lines of some masked output, without the frames and request logs that would crowd out the error."""
    lines = (line.rstrip()[:TAIL_LINE_LENGTH] for line in _LIBRARY_FRAME.sub("", output).splitlines())
    return "\n".join([line for line in lines if line and not _NOISE.match(line)][-TAIL_LINES:])
