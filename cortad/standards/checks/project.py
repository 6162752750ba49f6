"""Standards of the project as a whole: its keys and its dependencies."""

import re
from collections.abc import Iterator
from pathlib import Path

from cortad.program.sources import SourceFile, is_aside
from cortad.standards.code import Line, find, pattern, whole
from cortad.standards.sdks import PACKAGES
from cortad.standards.subject import Results, Subject, met, missed

_KEY_STARTS = ("sk-", "gsk_", "hf_", "xai-", "pplx-", "nvapi-", "AIza")
_KEY = re.compile(rf"(?<![\w-])(?:{'|'.join(_KEY_STARTS)})(?=[\w-]{{0,80}}\d)(?=[\w-]{{0,80}}[a-z])[\w-]{{30,}}")
_NOT_A_KEY = re.compile(r"(?i)x{5}|your|example|dummy|fake|replace|12345|abcde|0{8}")
_PROVIDERS = "OPENAI|ANTHROPIC|CLAUDE|GEMINI|GROQ|OPENROUTER|MISTRAL|COHERE|DEEPSEEK|GOOGLE_(GEN\\w*)?AI"
_BUNDLED_KEY = rf"\b(NEXT_PUBLIC|VITE|REACT_APP|EXPO_PUBLIC)_\w*({_PROVIDERS})\w*(KEY|TOKEN)"
_BROWSER_FOLDER = re.compile(r"(^|/)(components|public|static|client|frontend)/|\.[jt]sx$")

_LOCKS = {
    "package.json": (
        "package-lock.json",
        "pnpm-lock.yaml",
        "yarn.lock",
        "bun.lock",
        "bun.lockb",
        "npm-shrinkwrap.json",
    ),
    "pyproject.toml": ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "requirements.lock"),
    "Pipfile": ("Pipfile.lock",),
    "requirements.txt": ("uv.lock", "poetry.lock", "Pipfile.lock", "requirements.lock", "constraints.txt"),
}
MAX_WORKSPACE_DEPTH = 3
"""A workspace keeps one lock file at its root, which is above `packages/server` and the like."""
_NOT_REQUIREMENTS = re.compile(r"(?m)^[ \t]*(#.*|(name|description) *=.*|keywords *= *\[[^\]]*\])")
_REQUIREMENT = re.compile(
    r"""(?:^\s*["']?|["'])(?P<name>@?[\w/-]+)(?:\[[\w, -]*\])?"""
    r"""(?:["']?\s*[:=]\s*(?:\{[^}]*?version\s*=\s*)?["'](?P<given>[^"']*)|\s*(?P<range>[<>=~!@][^"';#]*)|\s*(?:["';#]|$))"""
)


def provider_key(subject: Subject) -> Results:
    found = [missed(line, "a provider's key is written in the source") for line in _written_keys(subject)]
    for file in subject.mentioning("_PUBLIC_", "VITE_", "REACT_APP_", "dangerouslyAllowBrowser"):
        exposed = find(_BUNDLED_KEY, whole(file)) or find(r"dangerouslyAllowBrowser\s*:\s*true", whole(file))
        if exposed and _runs_in_browser(file):
            found.append(missed(exposed, "a provider's key is used in code that is sent to the browser"))
    yield from found or [met(subject.calls[0].site, "no provider key is in the source or in browser code")]


def _written_keys(subject: Subject) -> Iterator[Line]:
    for file in subject.mentioning(*_KEY_STARTS):
        # A pattern that starts with a literal is searched many times faster, and `task-` is in many files.
        if not any(pattern(start + r"[\w-]{30}").search(file.text) for start in _KEY_STARTS):
            continue
        for match in _KEY.finditer(file.text):
            # Firebase's and Maps' keys look like Gemini's, and are meant to be public.
            is_public = match[0].startswith("AIza") and not re.search(r"(?i)gemini|gen_?ai|generative", file.text)
            if not is_public and not _NOT_A_KEY.search(match[0]):
                yield Line(file.path, file.text.count("\n", 0, match.start()) + 1)


def _runs_in_browser(file: SourceFile) -> bool:
    is_marked = "use client" in file.text or "import.meta.env" in file.text or "REACT_APP_" in file.text
    return is_marked or bool(_BROWSER_FOLDER.search(file.path))


def pinned_sdks(subject: Subject) -> Results:
    sources = subject.program.sources
    for manifest, locks in _LOCKS.items():
        for file in filter(None, (sources.get(path) for path in sources.named(manifest) if not is_aside(path))):
            wanted = list(_requirements(file))
            loose = [(line, name) for line, name, is_exact in wanted if not is_exact]
            if not wanted:
                continue
            if not loose:
                yield met(wanted[0][0], "each model SDK has an exact version")
            elif lock := _lock_file(sources.locations[file.path].resolve().parent, locks):
                yield met(wanted[0][0], f"{lock} pins the model SDKs")
            else:
                yield missed(loose[0][0], f"{loose[0][1]} has no exact version, and there is no lock file")


def _requirements(manifest: SourceFile) -> Iterator[tuple[Line, str, bool]]:
    """Each model SDK that a manifest asks for, and whether it names one version. A parser would lose the line."""
    needs_version = manifest.path.endswith(".json")
    wanted = _NOT_REQUIREMENTS.sub(lambda match: "\n" * match[0].count("\n"), manifest.text)
    for number, text in enumerate(wanted.split("\n"), 1):
        for match in _REQUIREMENT.finditer(text):
            name, version = match["name"].lower().replace("_", "-"), match["given"] or match["range"] or ""
            if PACKAGES.fullmatch(name) and (match["given"] is not None or not needs_version):
                yield (
                    Line(manifest.path, number),
                    name,
                    bool(re.fullmatch(r"(=*\s*\d+\.\d[\w.+-]*|@.*)[\s\\]*", version)),
                )


def _lock_file(folder: Path, names: tuple[str, ...]) -> str | None:
    for each in (folder, *folder.parents)[: MAX_WORKSPACE_DEPTH + 1]:
        if found := next((name for name in names if (each / name).is_file()), None):
            return found
        if (each / ".git").exists():
            break
    return None
