"""Which file an import names, and which files import which."""

import posixpath
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

import msgspec

from cortad.jsonc import as_json
from cortad.program.sources import SourceFile, Sources, nearest

SCRIPT_ENDINGS = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts")
SCRIPT_TAILS = ("", *SCRIPT_ENDINGS, *(f"/index{ending}" for ending in SCRIPT_ENDINGS), ".json")
PYTHON_IMPORT = re.compile(r"^[ \t]*+(?:from ([\w.]++) ++)?import ++(\([^()]*+\)|.+)", re.M)
DJANGO_INCLUDE = re.compile(r"include\(\s*\(?['\"]([\w.]+)['\"]")
SCRIPT_IMPORT = re.compile(r"(?:from|import|require)\s*+\(?\s*+['\"]([^'\"\n]+)['\"]")
# Aliases that bundlers set outside tsconfig.json, and the folder that each stands for.
USUAL_ALIASES = {"@/": "", "~/": "", "#/": "", "$lib/": "lib/", "src/": "src/"}
# A tsconfig.json extends a base or two, which extend a base or two. The limit ends a cycle.
MAX_EXTENDED = 4


class CompilerOptions(msgspec.Struct, frozen=True, rename="camel"):
    base_url: str | None = None
    paths: dict[str, list[str]] = {}


class Configuration(msgspec.Struct, frozen=True, rename="camel"):
    """What a package.json or a tsconfig.json says of imports."""

    name: str = ""
    extends: str | list[str] = []
    compiler_options: CompilerOptions = CompilerOptions()


class Imports:
    def __init__(self, sources: Sources, libraries: Collection[str]) -> None:
        self._sources = sources
        self._libraries = {*libraries, *sys.stdlib_module_names}
        self._resolved: dict[tuple[str, str, bool], str | None] = {}
        self._aliases: dict[str, list[tuple[str, str]]] = {}

    def resolve(self, module: str, importer: SourceFile) -> str | None:
        """The path of the app's own file that an import names. A Python package is named by its `__init__.py`."""
        key = (module, importer.path.rpartition("/")[0], importer.is_python)
        if key not in self._resolved:
            self._resolved[key] = (self._python if importer.is_python else self._script)(module, importer.path)
        path = self._resolved[key]
        return None if path == importer.path and not module.startswith(".") and "." not in module else path

    def named_in(self, file: SourceFile) -> Iterator[str]:
        """Each module that a file may import, found without parsing it."""
        if not file.is_python:
            yield from SCRIPT_IMPORT.findall(file.text)
            return
        for origin, listed in PYTHON_IMPORT.findall(file.text):
            names = re.findall(r"[\w.]+", listed.partition("#")[0] if listed[0] != "(" else listed)
            if origin:
                yield origin
            yield from (submodule(origin, name) if origin else name for name in names)
        yield from DJANGO_INCLUDE.findall(file.text)

    def with_importers(self, files: Iterable[SourceFile]) -> list[SourceFile]:
        """The files, then those that import them, and so on outwards."""
        found = list(files)
        seen = set(found)
        for file in found:
            fresh = [importer for importer in self._importers.get(file.path, ()) if importer not in seen]
            seen.update(fresh)
            found.extend(fresh)
        return found

    @cached_property
    def _importers(self) -> dict[str, list[SourceFile]]:
        importers: dict[str, list[SourceFile]] = {}
        for file in self._sources.code.values():
            for path in {self.resolve(module, file) for module in self.named_in(file)}:
                if path:
                    importers.setdefault(path, []).append(file)
        return importers

    @cached_property
    def _python_modules(self) -> dict[str, list[str]]:
        """Files by each ending of their module path, since any folder may be on the import path."""
        modules: dict[str, list[str]] = {}
        files = [path for path in self._sources.code if path.endswith(".py")]
        folders = {path[: slash.start()] for path in files for slash in re.finditer("/", path)}
        packages = [f"{folder}/__init__.py" for folder in sorted(folders) if f"{folder}.py" not in self._sources.code]
        for path in dict.fromkeys([*files, *packages]):
            parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
            for start in range(len(parts)):
                modules.setdefault("/".join(parts[start:]), []).append(path)
        return modules

    def _python(self, module: str, importer: str) -> str | None:
        name = module.lstrip(".").replace(".", "/")
        if dots := len(module) - len(name):
            stem = posixpath.normpath(posixpath.join(importer, *[".."] * dots, name))
            exact = (f"{stem}.py", f"{stem}/__init__.py")
            return next((path for path in exact if path in self._python_modules.get(stem, ())), None)
        candidates = self._python_modules.get(name, [])
        if not candidates and "/" in name and name.partition("/")[0] == self._sources.name:
            return nearest(self._python_modules.get(name.partition("/")[2], []), importer)
        return nearest([path for path in candidates if self._is_importable(path, name, importer)], importer)

    def _is_importable(self, path: str, name: str, importer: str) -> bool:
        """Whether `import openai` can mean the app's `llm/openai.py`, and not the library."""
        root = path.removesuffix(".py").removesuffix("/__init__").removesuffix(name)
        if "/" in name or not root:
            return True
        is_package = f"{root}__init__.py" in self._sources.code
        if name in self._libraries:
            return importer.startswith(root) and not is_package
        return importer.startswith(root) or not is_package

    def _script(self, module: str, importer: str) -> str | None:
        module, folder = module.partition("?")[0], posixpath.dirname(importer)
        if module.startswith("."):
            return self._script_file(posixpath.join(folder, module))
        for prefix, target in self._aliases_at(folder):
            if module.startswith(prefix) and (path := self._script_file(target + module.removeprefix(prefix))):
                return path
        for name, root in self._workspaces.items():
            if module == name or module.startswith(f"{name}/"):
                rest = module.removeprefix(name)
                return self._script_file(f"{root}/src{rest}") or self._script_file(root + rest)
        return None

    def _script_file(self, stem: str) -> str | None:
        stem = posixpath.normpath(stem)
        stems = (stem, re.sub(r"\.[cm]?jsx?$", "", stem))
        paths = (f"{each}{tail}".removeprefix("./") for each in stems for tail in SCRIPT_TAILS)
        return next((path for path in paths if path in self._sources.locations), None)

    def _aliases_at(self, folder: str) -> list[tuple[str, str]]:
        """Each import prefix in force in a folder, with what it stands for."""
        if folder not in self._aliases:
            aliases = [
                pair for name in ("tsconfig", "jsconfig") for pair in self._declared(posixpath.join(folder, name))
            ]
            if not folder or f"{folder}/package.json" in self._sources.locations:
                roots = (posixpath.join(folder, inner, "") for inner in ("src", "", "app"))
                aliases += [(alias, root + target) for root in roots for alias, target in USUAL_ALIASES.items()]
            self._aliases[folder] = aliases + (self._aliases_at(posixpath.dirname(folder)) if folder else [])
        return self._aliases[folder]

    def _declared(self, path: str, depth: int = 0) -> Iterator[tuple[str, str]]:
        folder, config = posixpath.dirname(path), self._config(posixpath.normpath(path).removesuffix(".json") + ".json")
        options = config.compiler_options
        base = posixpath.join(folder, options.base_url or ".")
        for alias, targets in options.paths.items():
            yield from ((alias.rstrip("*"), f"{base}/{target}".rstrip("*")) for target in targets)
        if options.base_url is not None:
            yield "", f"{base}/"
        parents = [config.extends] if isinstance(config.extends, str) else config.extends[-MAX_EXTENDED:]
        for parent in reversed(parents) if depth < MAX_EXTENDED else ():
            yield from self._declared(posixpath.join(folder, parent), depth + 1)

    @cached_property
    def _workspaces(self) -> dict[str, str]:
        """The folders of a monorepo's own packages, by name."""
        names = {path: self._config(path).name for path in self._sources.named("package.json") if "/" in path}
        return {name: posixpath.dirname(path) for path, name in names.items() if name}

    def _config(self, path: str) -> Configuration:
        """The file may have comments and trailing commas. One that is malformed says nothing."""
        if not (file := self._sources.get(path)):
            return Configuration()
        try:
            return msgspec.json.decode(as_json(file.text), type=Configuration)
        except (msgspec.DecodeError, RecursionError):
            return Configuration()


def submodule(package: str, name: str) -> str:
    return package + name if package.endswith(".") else f"{package}.{name}"
