import os
import subprocess
import sys

import pytest

from cortad.client import Workspace
from cortad.improve.writes import Writes
from tests.cortad.improve.apps import LAST, install
from tests.cortad.improve.test_receipts import is_killed_at, state_of
from tests.improve.shop import run_in

HALF = {"prompt.md": b"Never mention the weather.", "added.md": b"More."}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CORTAD_HOME", str(tmp_path / "home"))
    (tmp_path / "app/inner").mkdir(parents=True)
    return install(tmp_path / "app", "text")


def die_applying(folder):
    is_killed_at(0, lambda: Writes(Workspace(folder)).write("apply", "", HALF, lambda: os._exit(0)))
    assert (folder / "prompt.md").read_bytes() == HALF["prompt.md"]


@pytest.mark.parametrize(("place", "argument"), [(".", "."), ("inner", ".."), ("..", "app")])
def test_the_next_command_puts_the_files_back_before_it_reads_them(folder, place, argument):
    before = state_of(folder)
    die_applying(folder)
    done = run_in(folder / place, ["read", argument], 0)
    assert LAST in done.stdout and state_of(folder) == before
    assert done.stderr == f"The `apply` in {folder} was cut short, so its files were put back.\n"
    assert run_in(folder, ["read"], 0).stderr == ""


def test_a_write_that_is_under_way_is_left_alone(folder):
    writes = Writes(Workspace(folder))
    with writes.lock():
        writes.write("apply", "", HALF, lambda: run_in(folder, ["read"], 0).stderr)
    assert run_in(folder, ["read"], 0).stderr == ""
    assert (folder / "prompt.md").read_bytes() == HALF["prompt.md"]


def test_a_folder_that_is_away_is_put_back_when_it_returns(folder, tmp_path):
    before = state_of(folder)
    die_applying(folder)
    folder.rename(tmp_path / "away")
    run_in(tmp_path, ["completion", "bash"], 0)
    (tmp_path / "away").rename(folder)
    run_in(tmp_path, ["completion", "bash"], 0)
    assert state_of(folder) == before


def test_a_file_that_has_become_a_folder_does_not_hold_up_the_rest(folder):
    die_applying(folder)
    (folder / "added.md").unlink()
    (folder / "added.md").mkdir()
    assert LAST in run_in(folder, ["read"], 0).stdout


def test_with_nothing_cut_short_it_loads_nothing_and_makes_no_home(folder, tmp_path):
    code = "import sys, cortad.improve.recovery as r; r.recover_marked(print); sys.exit('msgspec' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
    assert not (tmp_path / "home").exists()
