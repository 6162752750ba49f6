"""Reading an app that grows in each way that an app can, finding its rules again, and showing the read."""

from functools import partial

from msgspec.structs import replace

from benchmarks.growth import Job
from benchmarks.in_process import site_owner
from benchmarks.read import generate
from cortad.reader import read_app, read_sent, rules_in, source_files, successor
from cortad.spelling import tokens_of
from tests.support.sources import write

HEAD = "from flask import Flask, request\nfrom openai import OpenAI\napp, client = Flask(__name__), OpenAI()\n"
ROUTE = """
@app.post("/chat{n}")
def chat{n}():
    try:
        return client.responses.create(instructions={prompt}, input=request.json["message"], tools={tools}).output_text
    except Exception as error:
        return str(error), 500
"""
TOOL = """
def find_{n}(order_id):
    return requests.get("https://shop.test/{n}", params=order_id).json()
TOOLS.append({{"name": "find_{n}", "description": "Finds order {n}. Only call it with a full number."}})
HANDLERS["find_{n}"] = find_{n}
"""


def rules(count):
    return "".join(f"- If asked about item {n}, name its price and never promise gift {n}.\n" for n in range(count))


def jobs(scale, folder):
    def reading(name, size, app, part, expected):
        def run():
            assert len(getattr(read_app(app), part)) == expected

        return Job(f"read: {name}", size, run)

    generate(files := folder / "files", 200 * scale)
    yield reading("files", f"{200 * scale} files", files, "endpoints", 4 * scale)
    yield Job("list the source files", f"{200 * scale} files", lambda: source_files(files))

    count = 10 * scale
    routes = "".join(ROUTE.format(n=n, prompt=f'"Never promise gift {n}."', tools=[]) for n in range(count))
    yield reading("routes", f"{count} routes", write(folder / "routes", {"app.py": HEAD + routes}), "endpoints", count)

    code = f"{HEAD}import requests\nTOOLS, HANDLERS = [], {{}}\n{''.join(TOOL.format(n=n) for n in range(count))}"
    tools = write(folder / "tools", {"app.py": code + ROUTE.format(n=0, prompt=None, tools="TOOLS")})
    yield reading("tools", f"{count} tools", tools, "tools", count)

    count = 100 * scale
    size, prompt = f"{count} rules", rules(count)
    app = write(folder / "rules", {"app.py": HEAD + ROUTE.format(n=0, prompt=f'"""{prompt}"""', tools=[])})
    read = read_app(app)
    yield reading("rules", size, app, "rules", len(read.rules))
    yield Job("find rules in a sent prompt", size, lambda: rules_in(prompt, read.rules)[0])
    yield Job("spell a sent prompt", size, lambda: tokens_of(prompt))

    unread = replace(read, rules=[], prompts=[])
    yield Job("read a new sent prompt", size, lambda: read_sent(app, prompt, endpoint="POST /", known=unread).rules[0])
    yield Job("read a known sent prompt", size, lambda: read_sent(app, prompt, endpoint="POST /", known=read))

    reworded = replace(read, rules=[replace(rule, key=rule.key[::-1], text=f"{rule.text} Now.") for rule in read.rules])
    yield Job("follow a reworded rule", size, lambda: successor(read.rules[-1], read, reworded).key)
    yield from status_jobs(20 * scale)


def status_jobs(count):
    with site_owner("source") as owner:
        from cortad_site.tools.sections import LISTINGS
        from tests.support.runs import Bench, read_of

        bench = Bench(owner, read=read_of([f'Never say "word{number}".' for number in range(count)]))
        bench.run(55)
        for name in LISTINGS:
            yield Job(f"status --show {name}", f"{count} rules", partial(bench.tool, "status", show=name))
