"""Digests of settings, files and code, from which a stage's key is made."""

import hashlib
import json
import os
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

_IMPORT = re.compile(r"^ *from (identiflow[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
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
    paths, waiting, seen = _modules(PACKAGE), list(modules), set()
    while waiting:
        if (module := waiting.pop()) in paths and module not in seen:
            seen.add(module)
            waiting += _imported(paths[module])
    return key(*(_source_digest(paths[module]) for module in sorted(seen)))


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
    return key(*map(_source_digest, _files(PACKAGE)))


@cache
def _files(package: Path) -> list[Path]:
    found = (Path(top, name) for top, _, names in os.walk(package) for name in names)
    return sorted(path for path in found if path.suffix in (".py", ".html", ".css", ".js"))


@cache
def _modules(package: Path) -> dict[str, Path]:
    """By name. The library's own __init__.py is left out: it names the API, which no stage uses."""
    named = {
        ".".join(["identiflow", *path.with_suffix("").parts[len(package.parts) :]]): path
        for path in _files(package)
        if path.suffix == ".py" and path != package / "__init__.py"
    }
    return {name.removesuffix(".__init__"): path for name, path in named.items()}


@cache
def _imported(path: Path) -> list[str]:
    """The names of what a module imports from the library: modules, and what is in them."""
    return [
        name
        for module, names in _IMPORT.findall(_source(path))
        for name in (module, *(f"{module}.{name}" for name in re.findall(r"\w+", names)))
    ]


@cache
def _source(path: Path) -> str:
    """Without comments, which change no result."""
    text = path.read_text(encoding="utf-8")
    return _STRING_OR_COMMENT.sub(r"\1", text) if path.suffix == ".py" and "#" in text else text


@cache
def _source_digest(path: Path) -> str:
    return key([*filter(None, map(str.rstrip, _source(path).splitlines()))])
