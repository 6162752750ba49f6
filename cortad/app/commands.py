"""Guess the command that starts an app, from its manifests and the files that its endpoints are in."""

import json
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from cortad.app.interpreters import argument, interpreter, upwards
from cortad.schema.read import Read

MAX_SOURCE_BYTES = 1_000_000  # A longer file is a bundle.
SCRIPTS = ("dev", "start:dev", "dev:server", "dev:api", "dev:backend", "server", "api", "backend", "start", "serve")
"""In order of preference: `dev` runs the source, where `start` may run an old build."""
LOCKFILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
ENTRY_NAMES = ("main", "app", "server", "api", "asgi", "wsgi", "run", "index", "application", "__init__")

_NODE_SUFFIXES = (".js", ".mjs", ".cjs", ".ts", ".mts")
_APP_OBJECT = re.compile(r"^(\w+)\s*(?::[^=\n]+)?=\s*(?:\w+\.)?(FastAPI|Starlette|Quart|Litestar|Flask)\(", re.M)
_APP_MADE = re.compile(r"^(app|application)\s*(?::[^=\n]+)?=\s*[\w.]+\(", re.M)
_FACTORY = re.compile(r"^def ((?:create|make|build|get)_app(?:lication)?)\(", re.M)
_SERVES_ITSELF = re.compile(r"\b(?:uvicorn\.run|(?=\w*app)\w++\.run|socketio\.run|run_app|serve_forever|serve)\(")
_MAIN_BLOCK = re.compile(r"^if __name__ ?== ?.__main__.:", re.M)
_LISTENS = re.compile(r"\.listen\(|\bserve\(")
_SERVED_BY_BUN = re.compile(r"^export default (?:app\b|\{[^{}]{0,200}\bfetch\b)", re.M)
_FRONTEND_ONLY = re.compile(
    r"(?:vite|react-scripts|vue-cli-service|ng|webpack\S*|parcel|expo|live-server)(?: [^&|;]*)?"
)
_WATCHES = re.compile(r"nodemon|--watch")
_RUNS_SOURCE = re.compile(r"node (?:--\S+ )*(?!(?:\./)?(?:dist|build|out|lib)/)[\w./-]+")


@dataclass(frozen=True)
class Command:
    line: str
    """A shell command, in which `{port}` and `{python}` are yet to be filled in."""
    folder: Path
    evidence: str


def guess_command(folder: Path, read: Read, env: Mapping[str, str]) -> Command | None:
    files = [folder / endpoint.file for endpoint in read.endpoints if endpoint.file]
    for file in [*files, folder / "package.json", folder / "main.py"]:
        # Nearest first, so that in a monorepo the endpoint's own package is the one started.
        places = [parent for parent in file.parents if parent.is_relative_to(folder)] or [folder]
        guess = _python_command if file.suffix == ".py" else _node_command
        if command := guess(file, places, env):
            return command
    return None


def _node_command(file: Path, places: list[Path], env: Mapping[str, str]) -> Command | None:
    package = next((place for place in places if (place / "package.json").is_file()), places[-1])
    scripts = _scripts(package / "package.json")
    manager, reason = _package_manager(package, places[-1], env)
    if script := _server_script(scripts, is_routed_by_files=file.stem in ("+server", "route", "package")):
        return Command(f"{manager} run {script}", package, f'package.json has a "{script}" script; {reason}')
    entries = (place / f"{name}{suffix}" for place in places for name in ENTRY_NAMES for suffix in _NODE_SUFFIXES)
    # For Bun a file of routes, which exports its part of the app, looks like a server too. So entries come first.
    for entry in (*entries, file) if manager == "bun" else (file, *entries):
        text = source_text(entry) if entry.suffix in _NODE_SUFFIXES and entry.is_relative_to(package) else ""
        if _LISTENS.search(text) or (manager == "bun" and _SERVED_BY_BUN.search(text)):
            is_buns = manager == "bun" or "Bun.serve" in text
            runner = "bun" if is_buns else _node_runner(entry, upwards(package, places[-1]))
            return Command(f"{runner} {argument(entry, package)}", package, f"{entry.name} listens on a port")
    return None


def _server_script(scripts: Mapping[str, str], *, is_routed_by_files: bool) -> str | None:
    """A bundler's own server is the app's only where the endpoints are files that it routes, as in SvelteKit."""
    lines = {name: str(scripts[name]).strip() for name in SCRIPTS if name in scripts}
    name = next(
        (name for name, line in lines.items() if is_routed_by_files or not _FRONTEND_ONLY.fullmatch(line)), None
    )
    # A watcher restarts the app whenever it writes a file, and outlives its crash.
    is_plainer = name and _WATCHES.search(lines[name]) and _RUNS_SOURCE.fullmatch(lines.get("start", ""))
    return "start" if is_plainer else name


def _node_runner(entry: Path, places: list[Path]) -> str:
    tools = (place / "node_modules" / ".bin" / name for place in places for name in ("tsx", "ts-node"))
    tool = next((tool for tool in tools if tool.is_file()), None) if entry.suffix.endswith("ts") else None
    return argument(tool, places[0]) if tool else "node"


def _scripts(manifest: Path) -> Mapping[str, str]:
    try:
        return dict(json.loads(source_text(manifest))["scripts"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return {}


def _package_manager(package: Path, root: Path, env: Mapping[str, str]) -> tuple[str, str]:
    for place in upwards(package, root):
        for lockfile, manager in LOCKFILES.items():
            if (place / lockfile).is_file() and shutil.which(manager, path=env.get("PATH")):
                return manager, f"{lockfile} names the package manager"
    return "npm", "no lockfile names another package manager that is installed"


def _python_command(file: Path, places: list[Path], env: Mapping[str, str]) -> Command | None:
    for entry, (arguments, folder, evidence) in _python_entries(file, places):
        needs = set(re.findall(r"^-m (uvicorn|flask) ", arguments))
        python, reason = interpreter(folder, places[-1], env, _packages([file, entry], places[-1]) | needs)
        return Command(f"{python} {arguments}", folder, f"{evidence}; {reason}")
    return None


def _python_entries(file: Path, places: list[Path]) -> Iterator[tuple[Path, tuple[str, Path, str]]]:
    """Ways to run the app, best first: the entry file, and the interpreter's arguments, its folder and why."""
    root = places[-1]
    for manage in (*(place / "manage.py" for place in places), *sorted(root.glob("*/manage.py"))):
        if "django" in source_text(manage).lower():
            yield manage, ("manage.py runserver 127.0.0.1:{port} --noreload", manage.parent, "manage.py is Django's")
    named = (place / f"{name}.py" for place in places for name in ENTRY_NAMES)
    for entry in dict.fromkeys((file, *named, *sorted(root.glob("*.py")))):
        if entry.is_relative_to(root) and (found := _python_entry(entry, root)):
            yield entry, found


def _python_entry(entry: Path, root: Path) -> tuple[str, Path, str] | None:
    text = source_text(entry)
    made, factory = _APP_OBJECT.search(text) or _APP_MADE.search(text), _FACTORY.search(text)
    folder = _import_root(entry, text, root)
    module = ".".join(entry.relative_to(folder).with_suffix("").parts).removesuffix(".__init__")
    if _SERVES_ITSELF.search(_script_part(text) if made else text) and not (made and _only_serves(text, made[1])):
        # Its main block may set things up, which importing the app would skip.
        target = argument(entry, folder) if entry.parent == folder else f"-m {shlex.quote(module)}"
        return target, folder, f"{entry.name} starts a server"
    if not (found := made or factory):
        return None
    target = shlex.quote(f"{module}:{found[1]}")
    evidence = f"{entry.name} makes the app in `{found[1]}`"
    if re.search(r"\bflask\b", text, re.IGNORECASE) and "FastAPI(" not in text:
        return f"-m flask --app {target} run --port {{port}} --no-reload", folder, evidence
    return f"-m uvicorn {target}{'' if made else ' --factory'} --port {{port}}", folder, evidence


def _script_part(text: str) -> str:
    """What may run when the file is run: all of it if it has a main block, and otherwise its top level."""
    return text if _MAIN_BLOCK.search(text) else "\n".join(re.findall(r"^(?!def |async def )\S.*", text, re.M))


def _only_serves(text: str, name: str) -> bool:
    """Whether the main block does no more than pick a port and serve, so that Cortad can pick the port itself."""
    block = _MAIN_BLOCK.split(text, maxsplit=1)[1:]
    calls = set(re.findall(r"(?<![\w.])([\w.]+)\(", "".join(block)))
    serving = {"uvicorn.run", f"{name}.run", "int", "print", "os.getenv", "os.environ.get"}
    return bool(block) and calls <= serving


def _import_root(entry: Path, text: str, root: Path) -> Path:
    """The folder from which the entry's own imports resolve."""
    imported = set(re.findall(r"^[ \t]*(?:from|import) (\w+)", text, re.M))
    places = [parent for parent in entry.parents if parent.is_relative_to(root)]
    # A package is run from above, even if one of its modules is named like something that it imports.
    for place in sorted(places, key=lambda place: (place / "__init__.py").is_file()):
        if any(_holds_module(place, name) for name in imported):
            return place
    folder = entry.parent
    relative = bool(re.search(r"^from \.", text, re.M))
    while folder != root and (relative or (folder / "__init__.py").is_file()):
        folder, relative = folder.parent, False
    return folder


def _packages(files: Iterable[Path], root: Path) -> set[str]:
    """The modules that these files import at their top, other than the app's own."""
    found = set()
    for file in files:
        places = [parent for parent in file.parents if parent.is_relative_to(root)]
        names = re.findall(r"^(?:from|import) (\w+)", source_text(file), re.M)
        found |= {name for name in names if not any(_holds_module(place, name) for place in places)}
    return found


def _holds_module(folder: Path, name: str) -> bool:
    return (folder / name).is_dir() or (folder / f"{name}.py").is_file()


def source_text(path: Path) -> str:
    """Empty for a file that is missing, or too long to be anyone's source."""
    is_source = path.is_file() and path.stat().st_size <= MAX_SOURCE_BYTES
    return path.read_text(encoding="utf-8-sig", errors="replace") if is_source else ""
