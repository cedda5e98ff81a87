"""Names for curves: as short as tells them apart."""

from collections import Counter
from pathlib import Path


def unique_names(cells: list[tuple[Path, str]]) -> list[str]:
    """From each cell's file and its label within that file."""
    one_file = len({path for path, _ in cells}) == 1
    names = [
        label if label and one_file else ":".join(filter(None, [path.stem, label]))
        for path, label in cells
    ]
    files: dict[str, set[Path]] = {}
    for name, (path, _) in zip(names, cells, strict=True):
        files.setdefault(name, set()).add(path)
    folders = {name: {path.parent.name for path in paths} for name, paths in files.items()}
    names = [
        f"{path.parent.name}:{name}".removeprefix(":") if len(folders[name]) > 1 else name
        for name, (path, _) in zip(names, cells, strict=True)
    ]
    taken = set(names)
    seen: Counter[str] = Counter()
    for index, name in enumerate(names):
        seen[name] += 1
        if seen[name] > 1:
            while f"{name} ({seen[name]})" in taken:
                seen[name] += 1
            names[index] = f"{name} ({seen[name]})"
    return names
