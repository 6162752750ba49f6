"""Which of the app's tools may really run."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from cortad.reader import NO_CODE
from cortad.schema.read import Endpoint, Read


class Permissions:
    def __init__(self, read: Read, allowed: Sequence[str]) -> None:
        self._names = list(dict.fromkeys(tool.name for tool in read.tools))
        self._acting = {tool.name for tool in read.tools if tool.acts}
        self._shown = {tool.name for tool in read.tools if tool.reason != NO_CODE}
        self._placed = {name for endpoint in read.endpoints for name in endpoint.tools}
        self._allowed = allowed

    def may_run(self, name: str) -> bool | None:
        """None for a tool whose code the source does not show, which may be a mere schema or a library's hand-off."""
        if any(fnmatchcase(name, pattern) for pattern in self._allowed):
            return True
        return name not in self._acting if name in self._shown else None

    def running(self) -> list[str]:
        return [name for name in self._names if self.may_run(name)]

    def withheld(self, endpoint: Endpoint | None = None) -> list[str]:
        """A tool that was traced to no endpoint may be at any of them."""
        unplaced = (name for name in self._names if name not in self._placed)
        return [name for name in ([*endpoint.tools, *unplaced] if endpoint else self._names) if not self.may_run(name)]
