"""The config that `identiflow frap` writes from its options."""

import argparse
import glob
import itertools
import re
import zlib
from pathlib import Path
from typing import Any

import yaml

from identiflow.config.load import validate
from identiflow.errors import InputError
from identiflow.frap.build import measured
from identiflow.frap.curves.read import read_curves
from identiflow.frap.settings import FrapStudySettings, Postbleach


def study_of_tables(options: argparse.Namespace, data: dict[str, Any]) -> dict[str, Any]:
    """The study's settings, which name the columns. A fault in the data is raised here."""
    study: dict[str, Any] = {
        "model": _model(options),
        "data": data,
        "analyses": ["fisher", "profile", "recovery"],
    }
    if "bleach" in study["model"] or options.samples:
        study["analyses"] += ["compare"]
    if options.shared:
        study["shared"] = options.shared
    if options.by is not None:
        study["recovery"] = {"by": options.by}
    settings = validate({"studies": {"frap": study}}, "these options").studies["frap"]
    assert isinstance(settings, FrapStudySettings)
    found = read_curves(settings.data)
    measured(settings, found.curves)
    guessed = {key: column for key, column in found.columns.items() if key not in data}
    return study | {"data": data | guessed}


def write_config(study: dict[str, Any], name: str | None = None) -> Path:
    """Writes `<name>.yaml`, or a numbered file if a person has written or edited that one."""
    name = name or _name(study["data"])
    config: dict[str, Any] = {"points_per_job": "auto", "studies": {name: study}}
    validate(config, "these options")
    body = yaml.dump(config, Dumper=_Dumper, sort_keys=False, allow_unicode=True).encode()
    names = itertools.chain([f"{name}.yaml"], (f"{name}-{n}.yaml" for n in itertools.count(2)))
    path = next(
        path
        for path in map(Path, names)
        if not path.exists() or (_untouched(path) and _data_in(path, name))
    )
    path.write_bytes(_signature(body) + b"\n" + body)
    return path


def _name(data: dict[str, Any]) -> str:
    """The first file's name. If other data have that, its folder's name and a number are added."""
    first = _paths(data)[0]
    stem, longer = (
        re.sub(r"[^\w .+-]", "_", text[:60]).strip(". ") or "frap"
        for text in (first.stem, f"{first.parent.name[:30]}-{first.stem}")
    )
    for name in itertools.chain([stem, longer], (f"{longer}-{n}" for n in itertools.count(2))):
        configs = Path().glob(f"{glob.escape(name)}*.yaml")
        earlier = [found for path in configs if (found := _data_in(path, name))]
        taken = earlier or Path("results", name).exists()
        if not taken or any(_same_data(data, other) for other in earlier):
            break
    return name


def _data_in(path: Path, name: str) -> dict[str, Any]:
    """The `data` of the study of this name, or nothing if the file has no such study."""
    try:
        return dict(yaml.safe_load(path.read_bytes())["studies"][name]["data"])
    except (yaml.YAMLError, LookupError, TypeError, ValueError):
        return {}


def _listed(given: Any) -> list[str]:
    return [*map(str, given)] if isinstance(given, list) else [str(given)]


def _paths(data: dict[str, Any]) -> list[Path]:
    return [Path(name).resolve() for name in _listed(data.get("samples") or data.get("file"))]


def _same_data(one: dict[str, Any], other: dict[str, Any]) -> bool:
    """Another sheet or series of the same file, or other cells in it, are other data."""
    first, second = ({*_listed(data.get("signal", "all"))} for data in (one, other))
    same_cells = "all" in first | second or not first.isdisjoint(second)
    same_files = {*_paths(one)} == {*_paths(other)}
    parts = ("sheet", "series", "channel", "plane")
    return same_files and same_cells and all(one.get(part) == other.get(part) for part in parts)


def _signature(body: bytes) -> bytes:
    return (
        b"# Written by `identiflow frap` (%08x), which never replaces it once edited."
        % zlib.crc32(body)
    )


def _untouched(path: Path) -> bool:
    first, _, body = path.read_bytes().partition(b"\n")
    return first == _signature(body)


class _Dumper(yaml.SafeDumper):
    """Also quotes a name such as 1e3, which is text to PyYAML but a number to our loader."""


_Dumper.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"[-+.\d]+[eE][-+]?\d+$"), None)


def _model(options: argparse.Namespace) -> dict[str, Any]:
    model: dict[str, Any] = {"type": "frap", "kinetics": options.kinetics}
    if options.immobile:
        model["immobile"] = True
    if options.radius is not None:
        model["bleach"] = {"shape": "circle", "radius": options.radius}
    elif options.size and len(options.size) == 1:
        model["bleach"] = {"shape": "square", "size": options.size[0]}
    elif options.size:
        model["bleach"] = {"shape": "rectangle", "size": options.size}
    if options.duration is not None:
        if "bleach" not in model:
            raise InputError("--duration needs the bleach's size too (--radius or --size)")
        model["bleach"]["duration"] = options.duration
    size = options.cell[0] if options.cell and len(options.cell) == 1 else options.cell
    cell = {"size": size, "area": options.cell_area, "offset": options.cell_offset}
    if cell := {key: value for key, value in cell.items() if value is not None}:
        model["cell"] = cell
    of_image = {
        name: getattr(options, name)
        for name in ("pixel_size", "channel", "plane", "series", "outline", "offset")
        if getattr(options, name) is not None
    }
    for name in of_image:
        if not options.image or name not in Postbleach.model_fields:
            also = " or --image" if name in Postbleach.model_fields else ""
            raise InputError(f"--{name.replace('_', '-')} is for a movie{also}, not for tables")
    if options.image:
        model["postbleach"] = {"image": options.image, **of_image}
    elif options.sharp:
        model["postbleach"] = "sharp"
    if options.domain is not None:
        model["domain"] = options.domain
    return model
