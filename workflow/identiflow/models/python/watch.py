"""Notes which files and libraries a user's model reads, from within its worker process."""

import hashlib
import os
import sys
import sysconfig
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from identiflow.models.opened import LIBRARY

_SYSTEM = ("/proc", "/sys", "/dev", "/etc", "/usr/share", "/usr/lib", "/usr/bin", "/bin", "/run")
_NOT_THE_USERS = (*_SYSTEM, sysconfig.get_path("stdlib"), str(Path(__file__).parents[2]))


class Watch:
    """Python reports each file that is opened. It cannot see one that compiled code opens."""

    def __init__(self, folders: Sequence[Path]) -> None:
        """A file within one of the `folders` is named from there, so that a project can move."""
        self._folders = {folder.resolve(): folder for folder in folders}
        self._began, self._start = time.time(), Path.cwd()
        self._seen, self._waiting = set[str](), list[str]()
        self._modules = set(sys.modules)
        sys.addaudithook(self._heard)

    def _heard(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("open", "ctypes.dlopen", "sqlite3.connect"):
            paths = arguments[:1]
        elif event == "subprocess.Popen":
            paths = tuple(arguments[1])
        else:
            return
        for path in paths:
            if isinstance(path, str | bytes | os.PathLike) and os.fsdecode(path) not in self._seen:
                self._seen.add(os.fsdecode(path))
                self._waiting.append(str(Path(os.fsdecode(path)).absolute()))

    def news(self) -> dict[str, str]:
        """The digest of each file, and the version of each library, read since the last call."""
        found, packages = {}, set()
        if len(sys.modules) != len(self._modules):
            for name in sys.modules.keys() - self._modules:
                path = getattr(sys.modules[name], "__dict__", {}).get("__file__") or ""
                self._waiting.append(path)
                if _installed(path):
                    packages.add(name.partition(".")[0])
        for path in map(Path, self._waiting[:]):
            with suppress(OSError):
                if self._is_an_input(path):
                    with path.open("rb") as file:
                        found[self._name(path)] = hashlib.file_digest(file, "sha256").hexdigest()
        if packages := packages - {"numpy", "scipy"}:  # every key has those two
            found |= _versions(packages)
        self._waiting.clear()
        if len(sys.modules) != len(self._modules):
            self._modules = set(sys.modules)
        return found

    def _is_an_input(self, path: Path) -> bool:
        """A file that has been written since the worker began is the model's own output."""
        if _installed(str(path)) or path.suffix == ".pyc" or ".cache" in path.parts:
            return False
        if any(path.is_relative_to(one) for one in _NOT_THE_USERS) or not path.is_file():
            return False
        return not self._began <= path.stat().st_mtime <= time.time() + 1

    def _name(self, path: Path) -> str:
        if path.is_relative_to(self._start):
            return str(path.relative_to(self._start))
        for resolved, given in self._folders.items():
            if path.is_relative_to(resolved):
                return str(given / path.relative_to(resolved))
        return str(path)


def _installed(path: str) -> bool:
    return "site-packages" in path or "dist-packages" in path


def _versions(packages: set[str]) -> dict[str, str]:
    """Of the libraries that are named as their package is, which finds them without a search."""
    from importlib.metadata import PackageNotFoundError, version

    found = {}
    for name in packages:
        with suppress(PackageNotFoundError):
            found[LIBRARY + name] = version(name)
    return found
