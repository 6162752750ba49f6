"""An app that Cortad did not start: one that is already up, or at a staging address."""

import asyncio
import sys
import time

import psutil
import pytest

from cortad.app import App, AppFault, ports
from cortad.config import Options
from cortad.schema.read import Read, Tool
from tests.support.apps import TINY_READ, endpoint, gone, started

ACTING = Read(endpoints=[endpoint("/chat", "message", tools=["refund"])], tools=[Tool(name="refund")])


@pytest.fixture
async def port(tiny, tmp_path, provider, monkeypatch):
    """The port of the tiny app, as its user started it: no child of this process."""
    port = ports.free_port()
    monkeypatch.setenv("TINY_PORT", str(port))
    (tiny / "up").write_text(f"OPENAI_BASE_URL={provider.url} '{sys.executable}' -S tiny.py > /dev/null 2>&1 &\n")
    await asyncio.sleep(0.03)  # A process's start is known only to the hundredth of a second.
    await (await asyncio.create_subprocess_exec("sh", "up", cwd=tiny)).wait()
    while not (ports.answering(port) and (tmp_path / "started").exists() and (tmp_path / "started").read_text()):
        await asyncio.sleep(0.01)
    yield port
    process = psutil.Process(started(tmp_path)["pid"])
    process.kill()
    assert gone([process])


def edit(folder):
    (folder / "tiny.py").write_text((folder / "tiny.py").read_text().replace("Never", "Always"))


async def test_it_plays_an_app_that_is_up_and_leaves_it_up(tiny, port):
    async with App(tiny, Options(port=port)) as app:
        state, _ = await app.start(TINY_READ)
        [turn] = (await app.play("POST /chat", ["abc"], held_out=False)).turns

    assert (turn.reply, turn.rules, turn.tool_calls) == ("Noted, with thanks: cba", None, None)
    assert "does not see the model calls" in state.warnings[0]
    assert ports.answering(port)


async def test_it_attaches_when_the_users_own_copy_holds_the_port(tiny, port):
    async with App(tiny, Options()) as app:
        state, _ = await app.start(TINY_READ)
    assert (state.address, state.endpoints[0].tapped) == (f"port {port}", False)


async def test_an_endpoint_whose_tools_it_cannot_withhold_gets_no_request(tiny, port, provider):
    async with App(tiny, Options(port=port)) as app:
        with pytest.raises(AppFault, match=r"cannot keep refund from acting.*allow_tools"):
            await app.start(ACTING)
        assert provider.asks == []

        (tiny / "cortad.toml").write_text('allow_tools = ["refund"]')
        assert (await app.start(ACTING))[0].endpoints[0].held_back == ""


async def test_it_says_when_it_cannot_tell_that_an_edit_is_live(tiny, port):
    async with App(tiny, Options(port=port)) as app:
        await app.start(TINY_READ)
        (tiny / "memory.json").write_text("{}")
        await app.start(TINY_READ)
        edit(tiny)
        with pytest.raises(AppFault, match=r"cannot tell that it runs your latest edit.*restart"):
            await app.start(TINY_READ)


async def test_an_edit_from_before_it_attached_is_warned_of_and_never_verified(tiny, port):
    async with App(tiny, Options(port=port)) as app:
        await app.start(TINY_READ, edited=True)
    edit(tiny)
    async with App(tiny, Options(port=port)) as app:
        assert "may be running older code" in (await app.start(TINY_READ))[0].warnings[0]
        with pytest.raises(AppFault, match="cannot tell that it runs your latest edit"):
            await app.start(TINY_READ, edited=True)


async def test_a_restart_command_makes_the_edit_live(tiny, tmp_path, port, provider):
    (tiny / "cortad.toml").write_text('restart = "sh up"')
    async with App(tiny, Options(port=port)) as app:
        await app.start(TINY_READ)
        edit(tiny)
        knock = f"'{sys.executable}' -S -c 'import socket; socket.create_connection((None, {port}))' 2> /dev/null"
        down = f"kill -9 {started(tmp_path)['pid']}; while {knock}; do :; done"
        (tiny / "up").write_text(f"{down}; {(tiny / 'up').read_text()}")
        await app.start(TINY_READ)
    assert provider.asks[-1].system.startswith("Always")


async def test_a_staging_address_is_asked_no_faster_than_its_cap(tiny, port):
    (tiny / "cortad.toml").write_text("requests_per_minute = 1200")
    async with App(tiny, Options(url=f"http://127.0.0.1:{port}")) as app:
        await app.start(TINY_READ)
        began = time.monotonic()
        played = await asyncio.gather(*(app.play("POST /chat", [f"Hi {n}"], held_out=False) for n in range(7)))
    # A lower bound, which no slow machine can break.
    assert time.monotonic() - began >= 6 * 60 / 1200
    assert [each.fault for each in played] == [None] * 7
