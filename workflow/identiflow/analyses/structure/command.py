"""`identiflow structure`: a config without its data, and the folder that the answer goes to."""

from pathlib import Path
from typing import Any

from identiflow import catalogue
from identiflow.config.study import settings_of
from identiflow.engine import files
from identiflow.errors import InputError
from identiflow.problem.unobserved import ARBITRARY

NO_EQUATIONS = "its model is not written as equations; run it with `structure` among its `analyses`"
_FOR_DATA = ("data", "derived", "variants", "compare")


def without_data(config: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """A config, as it was read, that asks only for structure; and the studies left out of it."""
    if not isinstance(studies := config.get("studies"), dict) or not studies:
        return config, []
    skipped = [name for name, study in studies.items() if _lacks_equations(study)]
    if len(skipped) == len(studies):
        raise InputError(f"study '{skipped[0]}': {NO_EQUATIONS}")
    kept = {name: _stripped(study) for name, study in studies.items() if name not in skipped}
    return config | {"studies": kept}, skipped


def _kind(study: Any) -> Any:
    model = study.get("model") if isinstance(study, dict) else None
    return model.get("type") if isinstance(model, dict) else None


def _lacks_equations(study: Any) -> bool:
    return (kind := str(_kind(study))) in catalogue.KINDS and not settings_of(kind).has_equations


def _stripped(study: Any) -> Any:
    """Whatever is malformed is passed on, for the config's own checks to explain."""
    if not isinstance(study, dict):
        return study
    kept = {key: given for key, given in study.items() if key not in _FOR_DATA}
    kept["analyses"] = ["structure"]
    if not isinstance(model := study.get("model"), dict):
        return kept
    if inputs := _named(model.get("inputs")):
        own = {name: ARBITRARY if given is None else given for name, given in inputs.items()}
        kept["model"] = model = model | {"inputs": own}
    if covariates := _named(_named(study.get("data")).get("covariates")):
        if model.get("type") == "formula":
            # In a formula, a covariate can change from one row of the data to the next.
            expressions = _named(model.get("expressions")) | dict.fromkeys(covariates, ARBITRARY)
            kept["model"] = model | {"expressions": expressions}
        else:
            known = {name: {"fixed": True} for name in covariates}
            kept["parameters"] = _named(study.get("parameters")) | known
    return kept


def _named(given: Any) -> dict[str, Any]:
    """A section's entries, where it may also be one name or a list of them."""
    if isinstance(given, str | list):
        return dict.fromkeys([given] if isinstance(given, str) else map(str, given))
    return given if isinstance(given, dict) else {}


def folder_for(study: str) -> Path:
    """The study's own, unless that holds the results of a run, which must stay as they are."""
    folder = files.RESULTS / study
    return folder / "structure" if (folder / "plan").exists() else folder
