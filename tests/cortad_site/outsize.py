"""Text that is too long, too deep or built to be slow. `tests/test_outsize.py` runs this under limits."""

import pytest

from cortad.agents.setup import AGENTS, MAX_FILE_BYTES, with_server
from cortad.schema.read import Prompt, Rule
from cortad_site.templatetags.texts import MOST_LINES_MATCHED, diff, marked
from runs.lab.annotation import rows_of
from tests.support.limited import run_limited

MEMORY_BYTES = 2**29
CPU_SECONDS = 60


def agents_settings():
    for name, start, unit in [
        *(("vscode", "", unit) for unit in ("[", '{"a":', "/* ", '"\\', ", ")),
        *(("codex", *each) for each in (("a = ", "["), ("a = ", "{a="), ("", "a."), ("[", "a."), ("a = ", '"\\'))),
    ]:
        with pytest.raises(ValueError):
            with_server(AGENTS[name], start + unit * (MAX_FILE_BYTES // len(unit)))
    with pytest.raises(ValueError):
        with_server(AGENTS["codex"], "a." * (MAX_FILE_BYTES // 2) + "b = 1")


def prompts():
    place = {"key": "k", "path": "a.py", "line": 1, "end_line": 1}
    absent = [Rule(text="a " * 600 + "b", prompt="k", **place)] * 100
    assert len(rows_of(Prompt(text="a  " * 300_000, **place), absent)) == 101


def replies():
    assert marked("ab" * 5_000_000, ["b"]).startswith("a<mark>b</mark>ab")


def diffs():
    for count in (MOST_LINES_MATCHED, 100 * MOST_LINES_MATCHED):
        before = [str(line % 100) for line in range(count)]
        after = [line if index % 2 else "changed" for index, line in enumerate(before)]
        assert diff("\n".join(before), "\n".join(after))["lines"].count(("added", "+changed")) == count // 2


if __name__ == "__main__":
    cases = (agents_settings, prompts, replies, diffs)
    run_limited(*cases, memory_bytes=MEMORY_BYTES, cpu_seconds=CPU_SECONDS)
