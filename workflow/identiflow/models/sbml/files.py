"""The files of an SBML model. This runs whenever the workflow starts, so it imports little."""

import re
from pathlib import Path

_EXTERNAL = re.compile(rb"""externalModelDefinition\s[^>]*?source\s*=\s*["'](?:file:)?([^"']+)""")


def sbml_files(path: Path) -> list[Path]:
    """The file itself, and those from which it takes submodels, at any depth."""
    found = [path]
    for file in found:
        sources = _EXTERNAL.findall(file.read_bytes()) if file.is_file() else []
        for source in sources:
            other = (file.parent / source.decode(errors="replace")).resolve()
            if other.is_file() and other not in found:
                found.append(other)
    return found
