"""Compiles a function with numba, and keeps the machine code in the user's cache folder.

Left to itself, numba numbers its cache files without a lock, so two kinds of node that compile at
once can leave one's index pointing at the other's machine code. It also misses an edit to a helper
in another file. So here each kind of processor and each version of the sources has its own folder.
"""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite.binding
import numba
import numpy as np
from numba.core.caching import InTreeCacheLocator
from numba.core.codegen import get_host_cpu_features
from platformdirs import user_cache_path

_CONFIG: Any = numba.config
_PACKAGE = Path(__file__).parent
_IMPORT = re.compile(rb"^from identiflow\.([\w.]+) import", re.MULTILINE)


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """For what Python calls. Use it in place of `numba.njit(cache=True, **options)`."""

    def decorate(function: Callable[..., Any]) -> Any:
        # Other people's compiled functions, such as those of a user's model, keep their own cache.
        usual = _CONFIG.CACHE_LOCATOR_CLASSES
        _CONFIG.CACHE_LOCATOR_CLASSES = f"{__name__}.InUserCache,{__name__}.BesidePackage"
        try:
            return numba.njit(cache=True, **options)(function)
        finally:
            _CONFIG.CACHE_LOCATOR_CLASSES = usual

    return decorate


def compiled_helper(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """For what only compiled code calls. It is kept as part of its callers' machine code."""
    options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(**options)


def cache_folder() -> Path:
    """Where machine code is kept: in `NUMBA_CACHE_DIR` if that is set."""
    return Path(_CONFIG.CACHE_DIR or user_cache_path("identiflow") / "compiled")


class InUserCache(InTreeCacheLocator):
    """Tells numba where a function's machine code is kept."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        self.key = Path(_digest(repr(_target()).encode()), _source_key(Path(file)))

    def get_cache_path(self) -> str:
        return str(cache_folder() / self.key)


class BesidePackage(InUserCache):
    """numba turns to this on a compute node that may not write to the user's home."""

    def get_cache_path(self) -> str:
        return str(_PACKAGE / "__pycache__" / self.key)


def _target() -> tuple[str | None, ...]:
    """The processor, or the one that numba has been told to compile for, and the compiler."""
    return (
        llvmlite.binding.get_process_triple(),
        llvmlite.binding.get_host_cpu_name(),
        get_host_cpu_features(),
        _CONFIG.CPU_NAME,
        _CONFIG.CPU_FEATURES,
        numba.__version__,
        llvmlite.__version__,
        np.__version__,
    )


@cache
def _source_key(file: Path) -> str:
    """A hash of the file, and of the modules of identiflow that it draws names from."""
    sources: dict[Path, bytes] = {}
    waiting = [file]
    while waiting:
        if (path := waiting.pop()) not in sources:
            sources[path] = path.read_bytes()
            for name in _IMPORT.findall(sources[path]):
                module = _PACKAGE.joinpath(*name.decode().split("."))
                waiting.append(
                    module / "__init__.py" if module.is_dir() else module.with_suffix(".py")
                )
    return _digest(b"".join(sources.values()))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
