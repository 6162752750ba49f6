"""Which files of a folder belong to the app."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

from cortad.played import Journal

VENDORED_FOLDERS = frozenset(
    {".git", ".hg", ".svn", "node_modules", "bower_components", "vendor", "third_party", "site-packages"}
    | {"__pycache__", ".venv", ".tox", ".nox", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".ipynb_checkpoints"}
    | {".next", ".nuxt", ".svelte-kit", ".turbo", ".vercel", ".yarn", ".pnpm-store", ".cache"}
)
# An environment can have any name, but always holds one of these.
ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})
ENV_FILE = re.compile(r"\.env([._-].*|rc)?|.*\.env|\.dev\.vars.*|\.flaskenv")
MANY_STARS = re.compile(r"((?:\*[^*/]++){2})\*[^/]*[^*/]\*")
"""More than three in one name, which pathspec can take hours to match."""

Ignores = tuple[tuple[str, GitIgnoreSpec], ...]
"""Each ignore file in force, outermost first, with the folder that its patterns are relative to."""


def source_files(folder: Path) -> list[Path]:
    """The folder's files, less those that the app wrote while Cortad played: they hold held-out messages."""
    files = folder_files(folder)
    written = Journal(folder).written(files)
    return [path for path in files if path not in written]


def folder_files(folder: Path) -> list[Path]:
    """Every file under the folder that is neither ignored nor vendored, sorted. Env files are never among them.

    A link to a folder is not followed, and a link to a file counts only if that file is in the folder too.
    """
    root = folder.resolve()
    return [folder / name for name in sorted(_walk(f"{root}/", _inherited_ignores(root)))]


def _walk(root: str, inherited: Ignores) -> Iterator[str]:
    pending = [(root, inherited)]
    while pending:
        directory, ignores = pending.pop()
        try:
            entries = list(os.scandir(directory))
        except OSError:
            continue
        names = {entry.name for entry in entries}
        if directory != root and names & ENVIRONMENT_MARKS:
            continue
        if ".gitignore" in names:
            ignores += _ignores_of(Path(directory))
        for entry in (each for each in entries if each.name not in VENDORED_FOLDERS):
            if entry.is_dir(follow_symlinks=False):
                if not _is_ignored(f"{entry.path}/", ignores):
                    pending.append((f"{entry.path}/", ignores))
            elif _is_own_file(entry, root) and not _is_ignored(entry.path, ignores):
                yield entry.path.removeprefix(root)


def _is_own_file(entry: os.DirEntry[str], root: str) -> bool:
    if ENV_FILE.fullmatch(entry.name):
        return False
    if not entry.is_symlink():
        return entry.is_file()
    target = Path(os.path.realpath(entry.path))
    return target.is_relative_to(root) and target.is_file() and not ENV_FILE.fullmatch(target.name)


def _inherited_ignores(root: Path) -> Ignores:
    """The ignore files above an app that is one folder of a repository."""
    ignores: Ignores = ()
    if (root / ".git").exists():
        return ignores
    for parent in root.parents:
        ignores = _ignores_of(parent) + ignores
        if (parent / ".git").exists():
            # Whoever names an ignored folder means it to be read.
            return () if _is_ignored(f"{root}/", ignores) else ignores
    return ()


def _ignores_of(directory: Path) -> Ignores:
    path = directory / ".gitignore"
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
    except OSError:
        return ()
    # Such a pattern is widened, or dropped if it is an exception, so that no ignored file is ever read.
    lines = (line for line in text.splitlines() if not (line.startswith("!") and MANY_STARS.search(line)))
    lines = (MANY_STARS.sub(r"\1*", line) for line in lines)
    return ((f"{directory}/", GitIgnoreSpec.from_lines(filter(_is_pattern, lines))),)


def _is_pattern(line: str) -> bool:
    """Git passes over a malformed line, where pathspec raises."""
    try:
        GitIgnoreSpec.from_lines([line], backend="simple")
    except (ValueError, re.error):
        return False
    return True


def _is_ignored(path: str, ignores: Ignores) -> bool:
    for base, spec in reversed(ignores):
        verdict = spec.check_file(path.removeprefix(base)).include
        if verdict is not None:
            return verdict
    return False
