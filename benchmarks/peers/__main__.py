"""One-turn trials against a trivial app, 32 in flight, each reply checked by a mock judge (10 rules) and code (5).

    python -m benchmarks.peers --deepeval VENV/bin/python --inspect VENV/bin/python --promptfoo BIN

Each tool is timed as a whole command, in turn, against the same app and judge. Cortad's CPU includes its site's.
"""

import argparse
import json
import os
import re
import resource
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import ExitStack, suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from benchmarks.peers import promptfoo
from cortad.client.local_site import stop_local_site

HERE = Path(__file__).parent
CORTAD = str(Path(sys.executable).with_name("cortad"))
SCENARIOS = {"200": (200, 0, 0), "latency": (200, 0.2, 0.3), "2000": (2000, 0, 0)}
QUIET = {"DEEPEVAL_TELEMETRY_OPT_OUT": "1", "DEEPEVAL_UPDATE_WARNING_OPT_IN": "0", **promptfoo.QUIET}


class Timing(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    """The command's largest resident size."""
    calls: dict[str, int]


class Rig:
    """The mock and the app, each in a process of its own, and a home for Cortad."""

    def __init__(self, stack, peers):
        self.peers, self.folder = peers, Path(stack.enter_context(tempfile.TemporaryDirectory()))
        mock_port, self.app_port = free_port(), free_port()
        self.mock = f"http://127.0.0.1:{mock_port}"
        # The peers would otherwise compile all that they import, on every run.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["CORTAD_HOME"] = str(self.folder / "home")
        os.environ |= {"CORTAD_MODEL": "openai:judge", "CORTAD_MODEL_URL": f"{self.mock}/v1", "CORTAD_SERVER": "local"}
        rules = re.search(r"shop\.\n(.*?)Never use", (HERE / "app/app.py").read_text(), re.DOTALL)[1]
        self.env = os.environ | QUIET | {"RULES": rules, "PROMPTFOO_CONFIG_DIR": str(self.folder)}
        self.env |= {"APP_URL": f"http://127.0.0.1:{self.app_port}/chat"}
        self.env |= dict.fromkeys(["JUDGE_URL", "OPENAI_BASE_URL"], f"{self.mock}/v1")
        app = ["-m", "uvicorn", "app:app", "--app-dir", str(HERE / "app"), "--log-level", "error", "--port"]
        for arguments, port in (([str(HERE / "mock.py")], mock_port), (app, self.app_port)):
            process = subprocess.Popen([sys.executable, "-B", *arguments, str(port)], env=self.env)
            stack.callback(process.terminate)
            wait_for(port)
        stack.callback(stop_local_site)

    def commands(self, trials):
        env = self.env | {"TRIALS": str(trials)}
        (self.folder / "promptfoo.json").write_text(promptfoo.configuration(env))
        check = ["check", "--yes", "--trials", str(trials), "--concurrency", "32", "--port", str(self.app_port)]
        commands = {
            "Cortad": [CORTAD, *check],
            "DeepEval": [self.peers.deepeval, str(HERE / "with_deepeval.py")],
            "Inspect": [self.peers.inspect, str(HERE / "with_inspect.py")],
            "promptfoo": [self.peers.promptfoo, "eval", "-c", "promptfoo.json", *promptfoo.FLAGS],
            "The bare HTTP calls": [sys.executable, str(HERE / "workload.py")],
        }
        return {name: command for name, command in commands.items() if command[0]}, env

    def time(self, command, env, app=0, judge=0):
        self.reset(app=app, judge=judge)
        folder = HERE / "app" if command[0] == CORTAD else self.folder
        cpu, began = cpu_so_far(), time.perf_counter()
        with tempfile.TemporaryFile("w+") as output:
            process = subprocess.Popen(command, cwd=folder, env=env, stdout=output, stderr=output)
            _, process.returncode, used = os.wait4(process.pid, 0)
            wall, cpu = time.perf_counter() - began, cpu_so_far() - cpu
            if process.returncode:
                output.seek(0)
                sys.exit(f"{command} failed:\n{output.read()[-4000:]}")
        return Timing(wall, cpu, used.ru_maxrss / 1024, self.reset())

    def reset(self, **latency):
        with urllib.request.urlopen(f"{self.mock}/reset", json.dumps(latency).encode()) as answer:
            return json.load(answer)


def site_processes():
    with suppress(FileNotFoundError, psutil.NoSuchProcess):
        site = psutil.Process(json.loads(Path(os.environ["CORTAD_HOME"], "site.json").read_text())["pid"])
        return [] if site.status() == psutil.STATUS_ZOMBIE else [site, *site.children(recursive=True)]
    return []


def cpu_so_far():
    """Of the commands that have ended, and of Cortad's site. A site that is idle beside a peer adds little."""
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    return ended.ru_utime + ended.ru_stime + sum(sum(each.cpu_times()[:4]) for each in site_processes())


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(port):
    for _ in range(600):
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.1)
    sys.exit("The app or the mock did not start.")


def report(name, timings, trials=0):
    for each in timings:
        if min(each.calls.get("app", 0), each.calls.get("judge", 0)) < trials:
            sys.exit(f"{name} did not do the work: {each.calls}")
    wall, cpu, size = (median(each[part] for each in timings) for part in range(3))
    print(f"  {name:<22}{wall:6.2f} s wall {cpu:6.2f} s CPU {size:5.0f} MB   {timings[-1].calls or ''}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for peer in ("deepeval", "inspect", "promptfoo"):
        parser.add_argument(f"--{peer}", type=os.path.abspath)
    parser.add_argument("--repeats", type=int, default=3, help="The median is shown.")
    parser.add_argument("--scenarios", nargs="+", choices=SCENARIOS, default=list(SCENARIOS))
    options = parser.parse_args()
    with ExitStack() as stack:
        rig = Rig(stack, options)
        commands, env = rig.commands(200)
        print("The first run, with no site and no database:")
        for name, command in commands.items():
            report(name, [rig.time(command, env)], 200)
        print("Cortad with its site stopped:")
        report("Cortad", [stop_local_site() or rig.time(commands["Cortad"], env) for _ in range(options.repeats)], 200)
        for trials, app, judge in (SCENARIOS[name] for name in options.scenarios):
            print(f"{trials:,} trials, app {app * 1000:.0f} ms, judge {judge * 1000:.0f} ms:")
            commands, env = rig.commands(trials)
            rounds = [[rig.time(each, env, app, judge) for each in commands.values()] for _ in range(options.repeats)]
            for name, timings in zip(commands, zip(*rounds, strict=True), strict=True):
                report(name, timings, trials)
            print(f"  Cortad's site holds {sum(each.memory_full_info().pss for each in site_processes()) >> 20} MB.")
        print("Start-up:")
        starts = [[CORTAD, "--help"], [CORTAD, "status"]]
        for command in starts + [
            [str(Path(each).with_name("deepeval")), "--help"] for each in [options.deepeval] if each
        ]:
            report(f"{Path(command[0]).name} {command[1]}", [rig.time(command, env) for _ in range(5)])


if __name__ == "__main__":
    main()
