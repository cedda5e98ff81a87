"""The files of a PEtab problem. This runs whenever the workflow starts, so it imports little."""

from pathlib import Path

import yaml

from identiflow.errors import InputError

KINDS = ("sbml_files", "condition_files", "observable_files", "measurement_files")


def petab_files(path: Path) -> list[Path]:
    """The YAML file, and each file that it names for the model, the data or the parameters."""
    return [path, *(file for files in files_by_kind(path).values() for file in files)]


def files_by_kind(path: Path) -> dict[str, list[Path]]:
    try:
        top = yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read the PEtab problem {path}: {error.strerror}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(top, dict) or "format_version" not in top:
        raise InputError(f"{path} is not a PEtab problem's YAML file: it has no format_version")
    if str(top["format_version"]).split(".")[0] != "1":
        raise InputError(f"{path}: PEtab version {top['format_version']} is not supported, only 1")
    if top.get("extensions"):
        raise InputError(f"{path}: PEtab extensions are not supported")
    problems = top.get("problems")
    if not (isinstance(problems, list) and len(problems) == 1 and isinstance(problems[0], dict)):
        raise InputError(f"{path}: `problems` must list exactly one; several are not supported")
    if problems[0].get("mapping_files"):
        raise InputError(f"{path}: mapping_files are not supported")
    named = {"parameter_file": top.get("parameter_file")} | {k: problems[0].get(k) for k in KINDS}
    found = {}
    for kind, names in named.items():
        if not names:
            raise InputError(f"{path} names no {kind}")
        found[kind] = [
            path.parent / str(n) for n in (names if isinstance(names, list) else [names])
        ]
        for file in found[kind]:
            if not file.is_file():
                raise InputError(f"{path} names {file}, which does not exist")
    if len(found["sbml_files"]) > 1:
        raise InputError(f"{path}: several SBML models in one problem are not supported")
    return found
