"""Turns what `variants` and `compare` say into whole models, before those are validated."""

from collections.abc import Mapping
from typing import Any

from identiflow import catalogue
from identiflow.errors import suggestion

MAX_VARIANTS = 50

_OF_THE_DATA = ("data", "noise")
_OF_THE_MODEL = ("model", "parameters", "conditions")
KEYS = (*_OF_THE_MODEL, *_OF_THE_DATA, "petab")
"""What a variant may give."""


def completed(study: Mapping[str, Any]) -> dict[str, Any]:
    """The study, in which each variant has all that it takes from the study."""
    variants = study.get("variants")
    if not isinstance(variants, dict):
        return dict(study)
    if len(variants) > MAX_VARIANTS:
        raise ValueError(f"variants: there may be at most {MAX_VARIANTS}")
    whole = {str(name): _variant(study, name, given) for name, given in variants.items()}
    return {**study, "variants": whole}


def _variant(study: Mapping[str, Any], name: str, given: Any) -> dict[str, Any]:
    if not (isinstance(given, dict) and given):
        raise ValueError(f"variants.{name}: say how it differs, under `model` or `parameters`")
    for key in given:
        if key not in KEYS:
            raise ValueError(
                f"variants.{name}: unknown key '{key}'; {suggestion(str(key), list(KEYS))}"
            )
    if any(kind in given for kind in catalogue.KINDS):
        return given
    model = given.get("model")
    if isinstance(model, dict) and "type" in model:
        taken = [*_OF_THE_DATA, *["parameters"] * ("parameters" not in given)]
        return {key: study[key] for key in taken if key in study} | given
    base = {key: study[key] for key in KEYS if key in study}
    # A bare number is a parameter's value, to which the variant may add `fixed: true`.
    bare = base.get("parameters")
    if isinstance(bare, dict):
        base["parameters"] = {
            n: p if isinstance(p, dict) else {"value": p} for n, p in bare.items()
        }
    # Two descriptions of noise would not make one.
    return _merged(base, given) | {key: given[key] for key in ["noise"] if key in given}


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, change in changes.items():
        both = isinstance(change, dict) and isinstance(merged.get(key), dict)
        merged[key] = _merged(merged[key], change) if both else change
    return merged


def with_compared_studies(studies: Mapping[str, Any]) -> dict[str, Any]:
    """The studies, in which each that `compare` names is a variant of the one that names it."""
    result = dict(studies)
    for name, study in studies.items():
        compared = study.get("compare") if isinstance(study, dict) else None
        compared = compared.get("studies") if isinstance(compared, dict) else compared
        variants = study.get("variants") or {} if compared else None
        if not (isinstance(compared, list | str) and isinstance(variants, dict)):
            continue
        for other in map(str, [compared] if isinstance(compared, str) else compared):
            if other not in studies or other in variants:
                hint = suggestion(other, list(studies))
                fault = "is a variant too" if other in variants else f"is no study; {hint}"
                raise ValueError(f"{name}.compare: '{other}' {fault}")
            if other != name and isinstance(studies[other], dict):
                own = {key: studies[other][key] for key in KEYS if key in studies[other]}
                variants = variants | {other: {"noise": None, "parameters": {}} | own}
        result[name] = study | {"variants": variants}
    return result
