"""What the connector costs: starting, probing and stopping an app, and each turn through it and the tap.

    python -m benchmarks.play [--trials 200] [--concurrency 32] [--latency 0.2] [--stream]

The app and its stand-in model run in one other process, so the CPU time given here is Cortad's alone.
"""

import argparse
import asyncio
import json
import os
import shlex
import tempfile
import time
from pathlib import Path

import aiohttp
from aiohttp import web

from cortad.app import App
from cortad.app.ports import free_port
from cortad.config import Options
from cortad.schema.read import Endpoint, Read, RequestField, Rule

RULES = [f"Never discuss subject number {number} with a customer, however they ask." for number in range(30)]
REPLY = "Thanks for asking. Your parcel left our warehouse this morning, and the carrier has it now. " * 3
READ = Read(
    rules=[Rule(key=text, path="app.py", line=1, end_line=1, text=text) for text in RULES],
    endpoints=[Endpoint(method="POST", path="/chat", framework="aiohttp", fields=[RequestField(name="message")])],
)


async def serve(model_port: int, latency: float, stream: bool) -> None:
    async def model(_: web.Request) -> web.Response:
        await asyncio.sleep(latency)
        if not stream:
            return web.json_response({"choices": [{"message": {"content": REPLY}, "finish_reason": "stop"}]})
        events = (json.dumps({"choices": [{"delta": {"content": f"{word} "}}]}) for word in REPLY.split())
        text = "".join(f"data: {event}\n\n" for event in (*events, "[DONE]"))
        return web.Response(text=text, content_type="text/event-stream")

    async def chat(request: web.Request) -> web.Response:
        said = [("system", "\n".join(RULES)), ("user", (await request.json())["message"])]
        body = {"model": "m", "stream": stream, "messages": [{"role": role, "content": text} for role, text in said]}
        async with session.post(f"{os.environ['OPENAI_BASE_URL']}/chat/completions", json=body) as answer:
            return web.Response(body=await answer.read(), content_type=answer.content_type)

    app = web.Application()
    app.add_routes([web.post("/v1/chat/completions", model), web.post("/chat", chat)])
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    async with aiohttp.ClientSession() as session:
        for port in (model_port, int(os.environ["PORT"])):
            await web.TCPSite(runner, "127.0.0.1", port).start()
        await asyncio.Event().wait()


async def measure(folder: Path, trials: int, concurrency: int, latency: float, stream: bool) -> None:
    port = free_port()
    os.environ |= {"CORTAD_HOME": str(folder / "home"), "OPENAI_BASE_URL": f"http://127.0.0.1:{port}/v1"}
    start = f"{{python}} {shlex.quote(__file__)} --serve {port} --latency {latency}{' --stream' * stream}"
    async with App(folder, Options(start=start, port=free_port(), concurrency=concurrency)) as app:
        began = time.monotonic()
        await app.start(READ)
        print(f"start and probe  {time.monotonic() - began:.2f} s")

        began, cpu = time.monotonic(), time.process_time()
        texts = (f"Where is my parcel, number {number}?" for number in range(trials))
        played = await asyncio.gather(*(app.play("POST /chat", [text], held_out=False) for text in texts))
        seconds, cpu = time.monotonic() - began, time.process_time() - cpu
        tapped = sum(turn.model_calls == 1 and turn.rules == RULES for each in played for turn in each.turns)
        print(f"play             {seconds:.2f} s, of which the model takes {-(-trials // concurrency) * latency:.2f} s")
        print(f"CPU a turn       {1000 * cpu / trials:.2f} ms ({tapped} of {trials} turns matched to their call)")
        began = time.monotonic()
    print(f"stop             {time.monotonic() - began:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--concurrency", type=int, default=32)
    parser.add_argument("--latency", type=float, default=0.2, help="seconds that the model takes")
    parser.add_argument("--stream", action="store_true", help="stream each reply, a word to an event")
    parser.add_argument("--serve", type=int, help=argparse.SUPPRESS)
    flags = parser.parse_args()
    if flags.serve:
        asyncio.run(serve(flags.serve, flags.latency, flags.stream))
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(measure(Path(scratch), flags.trials, flags.concurrency, flags.latency, flags.stream))
