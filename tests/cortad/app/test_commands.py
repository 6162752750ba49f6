"""Guessing how an app is started."""

import json
import os
import tomllib

import pytest

from cortad.app import AppFault, plan_launch
from cortad.config import Options
from cortad.schema.read import Read, Tool
from tests.support.apps import endpoint

FASTAPI = "app = FastAPI()\n"
LISTENS = "app.listen(3000)\n"


@pytest.fixture(autouse=True)
def path(tmp_path_factory, monkeypatch):
    """A PATH of tools that do nothing and succeed."""
    folder = tmp_path_factory.mktemp("bin")
    for name in ("python", "uv", "poetry", "pnpm", "bun"):
        (folder / name).write_text("#!/bin/sh\n")
        (folder / name).chmod(0o700)
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    return folder


def scripts(**lines):
    return json.dumps({"scripts": lines})


def plan(folder, files, **more):
    """The first file holds the endpoint."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    read = Read(endpoints=[endpoint("/chat", "message", file=next(iter(files)), line=3)], **more)
    return plan_launch(folder, read, Options())


@pytest.mark.parametrize(
    ("files", "summary"),
    [
        ({"main.py": FASTAPI}, "`python -m uvicorn main:app --port {port}`"),
        ({"main.py": FASTAPI, ".venv/bin/python": ""}, "`.venv/bin/python -m uvicorn main:app --port {port}`"),
        ({"a.py": FASTAPI, "mine/bin/python": "", "mine/pyvenv.cfg": ""}, "`mine/bin/python -m uvicorn a:app"),
        ({"main.py": FASTAPI, "uv.lock": ""}, "`uv run --frozen --isolated python -m uvicorn main:app"),
        ({"main.py": FASTAPI, "poetry.lock": ""}, "`poetry run python -m uvicorn main:app"),
        ({"main.py": FASTAPI, "Pipfile.lock": ""}, "`python -m uvicorn main:app"),
        (
            {"api/app/routes/chat.py": "", "api/app/main.py": f"from app.routes import chat\n{FASTAPI}"},
            "`python -m uvicorn app.main:app --port {port}` in api",
        ),
        (
            {"src/shop/shop.py": f"from shop.tools import x\n{FASTAPI}", "src/shop/__init__.py": ""},
            "`python -m uvicorn shop.shop:app --port {port}` in src",
        ),
        ({"main.py": f"{FASTAPI}def serve(q):\n    rag_app.run(q)\n"}, "`python -m uvicorn main:app"),
        ({"main.py": "import flask\napp = flask.Flask('a')\napp.run()\n"}, "`python main.py`"),
        ({"main.py": "def create_app():\n    return FastAPI()\n"}, "`python -m uvicorn main:create_app --factory"),
        (
            {"bot.py": "import flask\nweb = flask.Flask(__name__)\nif __name__ == '__main__':\n    web.run(port=80)\n"},
            "`python -m flask --app bot:web run --port {port} --no-reload`",
        ),
        ({"app.py": f"{FASTAPI}if __name__ == '__main__':\n    init_db()\n    uvicorn.run(app)\n"}, "`python app.py`"),
        (
            {"site/chat/views.py": "", "site/manage.py": "import django"},
            "`python manage.py runserver 127.0.0.1:{port} --noreload` in site",
        ),
        (
            {"web/app/route.ts": "", "web/package.json": scripts(dev="next dev", start="next start")}
            | {"pnpm-lock.yaml": "", "package.json": scripts(dev="turbo dev")},
            "`pnpm run dev` in web",
        ),
        ({"index.js": LISTENS, "package.json": scripts(dev="nodemon", start="node index.js")}, "`npm run start`"),
        ({"index.ts": LISTENS, "package.json": scripts(dev="nodemon", start="node dist/index.js")}, "`npm run dev`"),
        ({"index.js": LISTENS, "package.json": scripts(dev="vite", server="node index.js")}, "`npm run server`"),
        ({"api/server.js": LISTENS, "package.json": scripts(dev="vite --open")}, "`node api/server.js`"),
        ({"src/routes/+server.ts": "", "package.json": scripts(dev="vite dev")}, "`npm run dev`"),
        ({"chat.ts": "", "server.ts": LISTENS, "node_modules/.bin/tsx": ""}, "`node_modules/.bin/tsx server.ts`"),
        ({"index.ts": LISTENS, "bun.lock": ""}, "`bun index.ts`"),
        ({"chat.ts": "export default app", "index.ts": "export default app", "bun.lock": ""}, "`bun index.ts`"),
        ({"chat.ts": "export default {\n  port: 80,\n  fetch: app.fetch }", "bun.lock": ""}, "`bun chat.ts`"),
        ({"my server.js": LISTENS, "package.json": "{not json"}, "`node 'my server.js'`"),
    ],
)
def test_it_finds_the_command(tmp_path, files, summary):
    assert plan(tmp_path, files).summary.startswith(f"start {summary}")


def test_cortads_python_runs_an_app_only_when_the_users_lacks_its_packages(tmp_path, path):
    (path / "python").write_text("#!/bin/sh\nexit 1\n")
    assert plan(tmp_path, {"main.py": f"import openai\n{FASTAPI}"}).command.line.startswith("{python} -m")
    assert plan(tmp_path, {"main.py": f"import flusk\n{FASTAPI}"}).summary.startswith("start `python -m")


def test_a_given_command_finds_the_apps_virtualenv(tmp_path):
    launch = plan(tmp_path, {"main.py": "", "venv/bin/python": "", "cortad.toml": 'start = "python main.py"'})
    assert launch.start_environment()["PATH"].split(os.pathsep)[0] == str(tmp_path / "venv" / "bin")


def test_with_no_command_it_says_how_to_give_one(tmp_path):
    with pytest.raises(AppFault, match=r"found no command that starts your app.*--start"):
        plan(tmp_path, {"handler.py": "def handle(event): ..."})


def test_explain_gives_each_guess_its_evidence_and_lines_that_can_be_pasted(tmp_path):
    tools = [Tool(name="refund", reason="it posts to Stripe"), Tool(name="look", acts=False)]
    lines = plan(tmp_path, {"api/main.py": FASTAPI}, tools=tools).explain()
    assert {"  Why: api/main.py:3.", "  Why: it posts to Stripe.", "Tool look runs."} <= set(lines)

    pasted = "\n".join(line.partition("In cortad.toml: ")[2] for line in lines)
    assert tomllib.loads(pasted).keys() == {"start", "port", "endpoints", "allow_tools"}
    (tmp_path / "cortad.toml").write_text(pasted.replace("port = 8000", ""))
    launch = plan(tmp_path, {"api/main.py": FASTAPI}, tools=tools)
    assert launch.summary == "start `cd 'api' && python -m uvicorn main:app --port {port}`"
    assert launch.running_tools == ["refund", "look"]


def test_an_env_files_variable_that_no_process_can_be_given_is_passed_over(tmp_path):
    env = plan(tmp_path, {"main.py": FASTAPI, ".env": "'A=B'=1\nSHOP=2\n"}).start_environment()
    assert ("A=B" in env, env["SHOP"]) == (False, "2")


def test_a_venv_file_leads_to_the_virtualenv_that_it_names(tmp_path):
    files = {"main.py": FASTAPI, ".venv": f"{tmp_path}/kept/apart\n", "kept/apart/bin/python": ""}
    assert plan(tmp_path, files).summary.startswith("start `kept/apart/bin/python -m uvicorn")


def test_pipenv_is_kept_from_loading_an_env_file_that_would_lead_round_the_tap(tmp_path):
    files = {"main.py": "import dotenv", "cortad.toml": 'start = "pipenv run serve"'}
    env = plan(tmp_path, files | {".env": "OPENAI_BASE_URL=http://localhost:9/v1\nSHOP=berlin"}).start_environment()
    assert (env["PIPENV_DONT_LOAD_ENV"], env["SHOP"], env.get("PYTHON_DOTENV_DISABLED")) == ("1", "berlin", None)
