"""Starting and stopping real apps."""

import asyncio
import os
import signal
import socket
import subprocess
import sys

import psutil
import pytest
from yarl import URL

from cortad.app import App, AppFault, host, plan_launch, ports
from cortad.config import Options
from cortad.schema.read import Read
from tests.support.apps import APPS, TINY_READ, gone, rewrite, started

CONNECTOR = """
import asyncio, pathlib, sys
from cortad.app import App
from cortad.config import Options
from tests.support.apps import TINY_READ

async def main():
    async with App(pathlib.Path(sys.argv[1]), Options()) as app:
        await app.start(TINY_READ)
        print("up", flush=True)
        await asyncio.sleep(60)

asyncio.run(main())
"""


async def fault_of(folder, read=TINY_READ, **flags):
    async with App(folder, Options(**flags)) as app:
        with pytest.raises(AppFault) as raised:
            await app.start(read)
    assert raised.value.fault.fatal
    return raised.value.fault


async def test_it_finds_the_port_that_the_app_picks_and_leaves_nothing_behind(tiny, tmp_path):
    before = sorted(tiny.rglob("*"))
    async with App(tiny, Options()) as app:
        state, _ = await app.start(TINY_READ)
        transcript = await app.play("POST /chat", ["abc"], held_out=False)
        pid = started(tmp_path)["pid"]
        assert state.address == f"port {psutil.Process(pid).net_connections()[0].laddr.port}"

    assert [(turn.reply, turn.rules) for turn in transcript.turns] == [("Noted, with thanks: cba", ["delivery"])]
    assert not psutil.pid_exists(pid)
    assert sorted(tiny.rglob("*")) == before


async def test_an_app_that_any_request_but_a_message_crashes_is_found_all_the_same(tiny, monkeypatch):
    monkeypatch.setattr(host, "OTHER_PORT_SECONDS", 0.5)
    rewrite(tiny, "self.answer(200, {})", "os._exit(1)")
    async with App(tiny, Options()) as app:
        assert (await app.start(TINY_READ))[0].endpoints[0].held_back == ""


def test_a_server_whose_queue_is_full_is_not_taken_to_be_down():
    with socket.create_server(("127.0.0.1", 0), backlog=0) as busy:
        address = URL.build(scheme="http", host="127.0.0.1", port=busy.getsockname()[1])
        assert [ports.still_listens(address) for _ in range(3)] == [True] * 3
    assert not ports.still_listens(address)


def test_any_code_in_an_env_file_is_a_secret_unless_its_name_says_otherwise(tiny):
    (tiny / ".env").write_text("BACK_OFFICE=blue-7731-heron\nCHAT_MODEL=gpt-4o-mini-2024\nSHOP=Lamps and more\n")
    secrets = plan_launch(tiny, TINY_READ, Options()).secrets()
    assert secrets & {"blue-7731-heron", "gpt-4o-mini-2024", "Lamps and more"} == {"blue-7731-heron"}


async def test_the_app_gets_nothing_of_cortads(tiny, tmp_path, monkeypatch):
    with (tiny / ".env").open("a") as file:
        file.write("CORTAD_INGEST_KEY=for-production\nOTEL_RESOURCE_ATTRIBUTES=team=shop\n")
    monkeypatch.setenv("CORTAD_MODEL_KEY", "the operator's")
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "cortad_site.settings")
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    monkeypatch.setenv("PATH", f"{sys.prefix}/bin:{os.defpath}")
    monkeypatch.delenv("VIRTUAL_ENV_PROMPT", raising=False)
    async with App(tiny, Options()) as app:
        await app.start(TINY_READ)

    env = started(tmp_path)["env"]
    assert [name for name in env if name.startswith(("CORTAD_", "DJANGO_", "VIRTUAL_ENV")) and env[name]] == []
    assert (env["CORTAD_INGEST_KEY"], env["OTEL_RESOURCE_ATTRIBUTES"]) == ("", "team=shop,cortad.simulated=true")
    assert env["PATH"] == os.defpath


async def test_an_app_whose_env_file_overrides_its_variables_is_tapped_all_the_same(tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP", "shell")
    (tiny / ".env").write_text(f"{(tiny / '.env').read_text()}SHOP=file\n")
    (tiny / "tiny.py").write_text(f"import dotenv\ndotenv.load_dotenv(override=True)\n{(tiny / 'tiny.py').read_text()}")
    async with App(tiny, Options(start="{python} tiny.py")) as app:
        state, _ = await app.start(TINY_READ)
    assert (state.endpoints[0].tapped, started(tmp_path)["env"]["SHOP"]) == (True, "file")


@pytest.mark.parametrize("number", [signal.SIGKILL, pytest.param(signal.SIGINT, marks=pytest.mark.slow)])
def test_the_app_ends_however_the_connector_dies(tiny, tmp_path, number):
    command = [sys.executable, "-c", CONNECTOR, tiny]
    with subprocess.Popen(command, cwd=APPS.parents[3], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as connector:
        assert connector.stdout.readline() == b"up\n"
        processes = psutil.Process(connector.pid).children(recursive=True)
        connector.send_signal(number)

    assert started(tmp_path)["pid"] in [process.pid for process in processes]
    assert gone(processes)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux hands a daemon back to the process that started it.")
async def test_a_daemon_that_leaves_its_parent_ends_too(tiny, tmp_path):
    async with App(tiny, Options(start="setsid {python} -S tiny.py &")) as app:
        await app.start(TINY_READ)
        daemon = psutil.Process(started(tmp_path)["pid"])
    assert gone([daemon])


async def test_a_start_that_is_cancelled_leaves_nothing_behind(tiny, tmp_path):
    async with App(tiny, Options(start="echo $$ > ../pid.new; mv ../pid.new ../pid; exec sleep 60")) as app:
        starting = asyncio.create_task(app.start(TINY_READ))
        while not (tmp_path / "pid").exists():
            await asyncio.sleep(0.01)
        sleeper = psutil.Process(int((tmp_path / "pid").read_text()))
        starting.cancel()
        await asyncio.wait([starting])
    assert gone([sleeper])


@pytest.mark.parametrize(
    ("code", "cause", "remedy"),
    [
        ("import flusk", "No module named 'flusk'", "Install its dependencies"),
        ("import os; os.environ['SHOP_API_KEY']", "KeyError: 'SHOP_API_KEY'", "Set the variable"),
        ("def broken(:", "SyntaxError", "Fix that"),
        ("import os; raise ValueError(os.environ['DB_PASSWORD'])", "ValueError: [secret]", "Fix that"),
        ("print('Bye')", "ended with status 0", "Fix that"),
    ],
)
async def test_an_app_that_will_not_start_is_told_why(tiny, monkeypatch, code, cause, remedy):
    monkeypatch.setenv("DB_PASSWORD", "correct horse")
    (tiny / "tiny.py").write_text(code)
    fault = await fault_of(tiny)
    assert cause in fault.cause
    assert fault.remedy.startswith(remedy)
    assert "correct horse" not in repr(fault)


async def test_an_app_that_never_listens_is_given_up(tiny):
    (tiny / "cortad.toml").write_text('start = "sleep 60"\nstart_timeout = 0.2\n')
    assert "listened on no loopback port in 0.2 seconds" in (await fault_of(tiny)).cause


async def test_a_port_that_a_stranger_holds_is_named_and_left_alone(tiny, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        monkeypatch.setenv("TINY_PORT", str(stranger.getsockname()[1]))
        assert (await fault_of(tiny)).remedy.startswith("Its port is taken")
        stranger.setblocking(False)
        with pytest.raises(BlockingIOError):
            stranger.accept()


async def test_a_folder_with_no_endpoint_starts_nothing(tiny, tmp_path):
    assert (await fault_of(tiny, Read())).kind == "no-endpoints"
    assert not (tmp_path / "started").exists()


async def test_an_app_that_dies_stops_the_run_and_can_be_started_again(tiny):
    async with App(tiny, Options()) as app:
        await app.start(TINY_READ)
        fault = (await app.play("POST /chat", ["Please die"], held_out=False)).fault
        assert (fault.cause, fault.fatal, app.alive) == ("Your app stopped answering.", True, False)
        assert "heard Please die" in fault.detail

        await app.start(TINY_READ)
        assert (await app.play("POST /chat", ["Hello"], held_out=False)).fault is None


async def test_what_the_app_printed_of_a_held_out_trial_is_never_shown(tiny):
    async with App(tiny, Options()) as app:
        await app.start(TINY_READ)
        await app.play("POST /chat", ["About a zebra"], held_out=True)
        fault = (await app.play("POST /chat", ["Please die"], held_out=False)).fault
    assert fault.kind == "down"
    assert "zebra" not in repr(fault)


async def test_a_reply_that_never_comes_is_a_timeout(tiny):
    (tiny / "cortad.toml").write_text('start = "{python} -S tiny.py"\nreply_timeout = 0.2\n')
    (tiny / "tiny.py").write_text((tiny / "tiny.py").read_text().replace('"hang" in text', "text"))
    assert "gave no complete reply at POST /chat in 0.2 seconds" in (await fault_of(tiny)).cause


@pytest.mark.slow
async def test_more_trials_than_a_small_server_queues_all_get_through(tiny):
    texts = [f"Where is parcel number {number % 50}?" for number in range(100)]
    async with App(tiny, Options(concurrency=64)) as app:
        await app.start(TINY_READ)
        transcripts = await asyncio.gather(*(app.play("POST /chat", [text], held_out=False) for text in texts))
    assert [each.fault for each in transcripts] == [None] * 100
    assert [(each.turns[0].reply[20:][::-1], each.turns[0].model_calls) for each in transcripts] == [
        (text, 1) for text in texts
    ]
