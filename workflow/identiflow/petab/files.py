"""The files of a PEtab problem. This runs whenever the workflow starts, so it imports little."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from identiflow.errors import InputError
from identiflow.models.sbml.files import sbml_files


@dataclass(frozen=True)
class Files:
    version: int
    model: Path
    tables: dict[str, list[Path]]
    """By kind: parameter, observable, measurement, condition, experiment and mapping."""


def petab_files(path: Path) -> list[Path]:
    """The YAML file, and each file that it names for the model, the data or the parameters."""
    files = find_files(path)
    return [path, *sbml_files(files.model), *(f for kind in files.tables.values() for f in kind)]


def find_files(path: Path) -> Files:
    try:
        top = yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read the PEtab problem {path}: {error.strerror}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(top, dict) or "format_version" not in top:
        raise InputError(f"{path} is not a PEtab problem's YAML file: it has no format_version")
    if top.get("extensions"):
        raise InputError(f"{path}: PEtab extensions are not supported")
    version = str(top["format_version"]).split(".")[0]
    if version not in ("1", "2"):
        raise InputError(
            f"{path}: PEtab version {top['format_version']} is not supported, only 1 and 2"
        )
    return _version_1(path, top) if version == "1" else _version_2(path, top)


def _version_1(path: Path, top: dict[str, Any]) -> Files:
    problems = top.get("problems")
    if not (isinstance(problems, list) and len(problems) == 1 and isinstance(problems[0], dict)):
        raise InputError(f"{path}: `problems` must list exactly one; several are not supported")
    (problem,) = problems
    if problem.get("mapping_files"):
        raise InputError(f"{path}: mapping_files need PEtab version 2")
    tables = {"parameter": _named(path, top, "parameter_file")}
    for kind in ("condition", "observable", "measurement"):
        tables[kind] = _named(path, problem, f"{kind}_files")
    model, *others = _named(path, problem, "sbml_files")
    if others:
        raise InputError(f"{path}: several SBML models in one problem are not supported")
    return Files(1, model, tables)


def _version_2(path: Path, top: dict[str, Any]) -> Files:
    models = top.get("model_files")
    if not (isinstance(models, dict) and models):
        raise InputError(f"{path} names no model_files")
    model, *others = models.values()
    if others:
        raise InputError(f"{path}: several models in one problem are not supported")
    if not isinstance(model, dict):
        raise InputError(f"{path}: a model needs a `location` and a `language`")
    if model.get("language") != "sbml":
        raise InputError(
            f"{path}: the language '{model.get('language')}' is not supported, only sbml"
        )
    kinds = ["parameter", "observable", "measurement"]
    kinds += [kind for kind in ("condition", "experiment", "mapping") if top.get(f"{kind}_files")]
    tables = {kind: _named(path, top, f"{kind}_files") for kind in kinds}
    return Files(2, _named(path, model, "location")[0], tables)


def _named(path: Path, section: dict[str, Any], key: str) -> list[Path]:
    if not (names := section.get(key)):
        raise InputError(f"{path} names no {key}")
    files = [path.parent / str(name) for name in (names if isinstance(names, list) else [names])]
    for file in files:
        if not file.is_file():
            raise InputError(f"{path} names {file}, which does not exist")
    return files
