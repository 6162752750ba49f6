import os

import pytest

from cortad.app import App, changed_files, earlier_copy, snapshot
from cortad.config import Options
from cortad.errors import CortadError
from cortad.home import home
from tests.support.apps import TINY_READ


def test_it_names_edits_and_passes_over_what_the_app_writes(tiny):
    (tiny / "old.py").write_text("")
    before = snapshot(tiny)
    (tiny / "db.sqlite3").write_text("rows")
    assert snapshot(tiny) == before

    (tiny / "old.py").rename(tiny / "new.py")
    (tiny / "tiny.py").write_text("edited")
    assert changed_files(before, snapshot(tiny)) == ["new.py", "old.py", "tiny.py"]


def test_it_keeps_no_env_file_and_nothing_ignored(tiny):
    (tiny / ".gitignore").write_text("keys.txt\n")
    for name in (".env", "keys.txt"):
        (tiny / name).write_text("swordfish")
    snapshot(tiny)
    assert not any(b"swordfish" in path.read_bytes() for path in home().rglob("*") if path.is_file())


def test_a_copy_that_a_killed_job_left_is_swept_away(tiny):
    with earlier_copy(tiny, snapshot(tiny)) as live:
        left = live.parents[1] / "left"
        left.mkdir()
        os.utime(left, (0, 0))
        with earlier_copy(tiny, snapshot(tiny)):
            assert (left.exists(), live.exists()) == (False, True)


def test_an_unknown_snapshot_is_said_to_be_gone():
    with pytest.raises(CortadError, match="no longer kept"):
        changed_files("../lock", "0" * 64)


async def test_the_earlier_source_runs_beside_the_app_and_writes_nothing_to_it(tiny, provider):
    (tiny / "db.sqlite3").write_text("rows")
    before = snapshot(tiny)
    (tiny / "tiny.py").write_text((tiny / "tiny.py").read_text().replace("Never promise", "Always promise"))

    async with App(tiny, Options()) as app:
        state, _ = await app.start(TINY_READ)
        with earlier_copy(tiny, before) as copy:
            (copy / "db.sqlite3").write_text("other rows")
            async with App(copy, Options(port=int(state.address.split()[1]))) as earlier:
                await earlier.start(TINY_READ)
                await earlier.play("POST /chat", ["Hello"], held_out=False)
        await app.play("POST /chat", ["Hello"], held_out=False)

    assert [ask.system.split()[0] for ask in provider.asks[-2:]] == ["Never", "Always"]
    assert ((tiny / "db.sqlite3").read_text(), copy.exists()) == ("rows", False)
    assert len(list((home() / "played").iterdir())) == 1
