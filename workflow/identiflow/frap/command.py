"""The config that `identiflow frap` writes from its options."""

import argparse
import itertools
import re
import zlib
from pathlib import Path
from typing import Any

import yaml

from identiflow.config.load import validate
from identiflow.errors import InputError


def write_config(options: argparse.Namespace, data: dict[str, Any]) -> Path:
    """Writes `<study>.yaml`, or a numbered file if a person has written or edited that one."""
    first = Path(options.samples or options.file[0]).resolve()
    name = options.name or re.sub(r"[^\w .+-]", "_", first.stem[:60]).strip(". ") or "frap"
    study: dict[str, Any] = {
        "model": _model(options),
        "data": data,
        "analyses": ["fisher", "profile", "recovery"],
    }
    if "bleach" in study["model"] or options.samples:
        study["analyses"] += ["compare"]
    if options.shared:
        study["shared"] = options.shared
    config: dict[str, Any] = {"studies": {name: study}}
    validate(config, "these options")
    body = yaml.dump(config, Dumper=_Dumper, sort_keys=False, allow_unicode=True).encode()
    names = itertools.chain([f"{name}.yaml"], (f"{name}-{n}.yaml" for n in itertools.count(2)))
    path = next(path for path in map(Path, names) if not path.exists() or _untouched(path))
    path.write_bytes(_signature(body) + b"\n" + body)
    return path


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
    if bool(options.image) != (options.pixel_size is not None):
        raise InputError("--image and --pixel-size go together")
    if options.image:
        model["postbleach"] = {"image": options.image, "pixel_size": options.pixel_size}
    elif options.sharp:
        model["postbleach"] = "sharp"
    if options.domain is not None:
        model["domain"] = options.domain
    return model
