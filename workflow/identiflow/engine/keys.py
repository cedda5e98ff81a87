"""Digests of settings, files and code, from which a stage's key is made."""

import hashlib
import json
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from identiflow.errors import InputError

PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^\s*from identiflow([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def key(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"cannot read '{path}': {error.strerror}") from None


def code(modules: Iterable[str]) -> str:
    """A digest of these modules of the library, such as `stages.fit`, and of all they import."""
    waiting, seen = [PACKAGE / f"{name.replace('.', '/')}.py" for name in modules], set()
    while waiting:
        if (path := waiting.pop()) not in seen:
            seen.add(path)
            waiting += _source(path)[1]
    return key(*(_source(path)[0] for path in sorted(seen)))


def package(name: str) -> str:
    """A digest of one of the library's packages, templates included, and of all that it imports."""
    paths = sorted(path for path in (PACKAGE / name).rglob("*.*") if path.suffix != ".pyc")
    modules = [
        p.relative_to(PACKAGE).with_suffix("").as_posix() for p in paths if p.suffix == ".py"
    ]
    return key(code(modules), *(digest(path) for path in paths if path.suffix != ".py"))


@cache
def _source(path: Path) -> tuple[str, list[Path]]:
    """A module's digest, and the library's modules that it imports."""
    text = path.read_text(encoding="utf-8")
    imported = []
    # `config.study` names every kind of model and stage. What it decides is in the settings.
    for module, names in [] if path == PACKAGE / "config/study.py" else _IMPORT.findall(text):
        base = PACKAGE.joinpath(*module.split("."))
        imported += [
            base.with_suffix(".py"),
            *(base / f"{n}.py" for n in re.findall(r"\w+", names)),
        ]
    return key(text), [candidate for candidate in imported if candidate.is_file()]
