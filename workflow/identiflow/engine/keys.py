"""Digests of settings, files and code, from which a stage's key is made."""

import hashlib
import json
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from identiflow.errors import InputError

PACKAGE = Path(__file__).parents[1]
NUMERICAL = (
    *("numpy", "scipy", "numba", "llvmlite", "casadi", "sympy", "arviz-stats", "pandas"),
    *("petab", "python-libsbml", "scikit-image"),
)
"""The libraries whose new version may change a number."""

_IMPORT = re.compile(r"^\s*from identiflow([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_STRING_OR_COMMENT = re.compile(
    r"""(\"\"\"(?:[^\\]|\\.)*?\"\"\"|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|#[^\n]*""", re.DOTALL
)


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


@cache
def installed(name: str, environment: str = "") -> str:
    """A library's version in a study's own environment, or else in this one. Empty: it has none."""
    from importlib.metadata import distributions

    own = [*map(str, Path(environment).glob("lib/python*/site-packages"))] if environment else []
    with suppress(StopIteration):
        return next(iter(distributions(name=name, path=own or sys.path))).version
    return ""


def library() -> str:
    """A digest of the whole library, templates included."""
    paths = sorted(PACKAGE.rglob("*.*"))
    return key(
        *(_source(path)[0] for path in paths if path.suffix in (".py", ".html", ".css", ".js"))
    )


@cache
def _source(path: Path) -> tuple[str, list[Path]]:
    """A module's digest, which ignores comments, and the library's modules that it imports."""
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".py":
        text = _STRING_OR_COMMENT.sub(r"\1", text)
    imported = []
    for module, names in _IMPORT.findall(text):
        base = PACKAGE.joinpath(*module.split("."))
        for one in (base, *(base / name for name in re.findall(r"\w+", names))):
            imported += [one.with_suffix(".py"), one / "__init__.py"]
    lines = [line.rstrip() for line in text.splitlines() if line.strip()]
    # The library's own __init__.py names the whole API, which no stage uses.
    found = [one for one in imported if one.is_file() and one != PACKAGE / "__init__.py"]
    return key(lines), found
