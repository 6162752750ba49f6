"""An app that keeps its chats in files of its folder."""

import os

import pytest

from cortad.app import App, AppFault, changed_files, earlier_copy, snapshot
from cortad.config import Options
from cortad.home import home
from cortad.played import HIDDEN_LINE, Journal
from cortad.reader import source_files
from tests.support.apps import TINY_READ, rewrite

SECRET = 'Is the "zebra" lamp\nsold in Zürich and other towns too?'
VISIBLE = "Where is my parcel today?"
KEEPS_CHATS = """
        memory = json.loads(Path("memory.json").read_text())
        Path("memory.json").write_text(json.dumps([*memory, text]))
        Path("count.txt").write_text(str(len(memory)))
        Path("chats").mkdir(exist_ok=True)
        Path(f"chats/{len(memory)}.txt").write_text(text)
        if "nap" in text:
            Path("settings.yaml").write_text("temperature: 0")
"""


@pytest.fixture
def keeper(tiny):
    rewrite(tiny, '\n        print("heard", text)\n', KEEPS_CHATS)
    for name, text in {"memory.json": "[]", "settings.yaml": "temperature: 1", "prompt.txt": "Be brief."}.items():
        (tiny / name).write_text(text)
    return tiny


def holding(word, files):
    return [path.name for path in files if path.is_file() and word.encode() in path.read_bytes()]


async def test_what_the_app_writes_is_no_edit_and_is_neither_read_nor_kept(keeper):
    before = snapshot(keeper)
    async with App(keeper, Options()) as app:
        await app.start(TINY_READ)
        for text in (SECRET, VISIBLE):
            await app.play("POST /chat", [text], held_out=text == SECRET)
        assert holding("zebra", keeper.rglob("*"))
        assert (snapshot(keeper), holding("zebra", source_files(keeper))) == (before, [])

    Journal(keeper).settle(keeper.rglob("*"))
    assert (snapshot(keeper), holding("zebra", [*source_files(keeper), *home().rglob("*")])) == (before, [])
    with earlier_copy(keeper, before) as copy:
        assert ((copy / "memory.json").read_text(), list((copy / "chats").iterdir())) == ("[]", [])


async def test_an_edit_counts_though_it_is_saved_during_a_turn_or_quotes_one(keeper):
    before = snapshot(keeper)
    async with App(keeper, Options()) as app:
        await app.start(TINY_READ)
        # The app stands in for a user who saves a file while this message is in play.
        await app.play("POST /chat", ["Shall I take a nap now?"], held_out=False)
        await app.play("POST /chat", [VISIBLE], held_out=False)
        (keeper / "tiny.py").write_text(f"# {VISIBLE}")
        (keeper / "prompt.txt").write_text(f"When asked {VISIBLE} say nothing.")
        later = (keeper / "prompt.txt").stat().st_mtime + 1
        os.utime(keeper / "prompt.txt", (later, later))
        assert changed_files(before, snapshot(keeper)) == ["prompt.txt", "settings.yaml", "tiny.py"]


async def test_held_out_text_that_the_app_remembers_is_not_shown_after_a_restart(keeper, provider):
    async with App(keeper, Options()) as app:
        await app.start(TINY_READ)
        await app.play("POST /chat", [SECRET.replace("\n", " ")], held_out=True)

    recalled = '"content": PROMPT + "\\n" + json.dumps([each for each in memory if "lamp" in each])'
    rewrite(keeper, '"content": PROMPT', recalled)
    provider.script = lambda ask: f"I was told:\n{ask.system}"
    async with App(keeper, Options()) as app:
        await app.start(TINY_READ)
        [turn] = (await app.play("POST /chat", [VISIBLE], held_out=False)).turns
        assert ("zebra" in provider.asks[-1].system, "zebra" in repr(turn)) == (True, False)
        assert turn.context == f"Never promise a delivery date.\n{HIDDEN_LINE}"

        (keeper / "tiny.py").write_text("print(open('memory.json').read()); raise ValueError('No shop')")
        with pytest.raises(AppFault, match="No shop") as raised:
            await app.start(TINY_READ)
    assert "zebra" in (keeper / "memory.json").read_text()
    assert "zebra" not in str(raised.value)
