"""Digests of settings, files and code, from which a stage's key is made."""

import hashlib
import json
import re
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


def code(*modules: str) -> str:
    """A digest of these modules of the library, and of all of it that they import."""
    waiting, seen = (
        [PACKAGE.joinpath(*name.split(".")[1:]).with_suffix(".py") for name in modules],
        set(),
    )
    while waiting:
        if (path := waiting.pop()) not in seen:
            seen.add(path)
            waiting += _source(path)[1]
    return key(*(_source(path)[0] for path in sorted(seen)))


def library() -> str:
    """A digest of the whole library, templates included."""
    paths = sorted(PACKAGE.rglob("*.*"))
    return key(
        *(_source(path)[0] for path in paths if path.suffix in (".py", ".html", ".css", ".js"))
    )


@cache
def _source(path: Path) -> tuple[str, list[Path]]:
    """A module's digest, and the library's modules that it imports."""
    text = path.read_text(encoding="utf-8")
    imported = []
    for module, names in _IMPORT.findall(text):
        base = PACKAGE.joinpath(*module.split("."))
        imported += [
            base.with_suffix(".py"),
            *(base / f"{n}.py" for n in re.findall(r"\w+", names)),
        ]
    return key(text), [candidate for candidate in imported if candidate.is_file()]
