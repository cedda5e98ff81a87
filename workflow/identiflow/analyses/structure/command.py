"""`identiflow structure`: a config without its data, and the folder that the answer goes to."""

from pathlib import Path
from typing import Any

from identiflow import catalogue
from identiflow.config.study import settings_of
from identiflow.engine import files
from identiflow.errors import InputError
from identiflow.problem.unobserved import ARBITRARY

NO_EQUATIONS = "its model is not written as equations; run it with `structure` among its `analyses`"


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
    stripped = {key: given for key, given in study.items() if key not in ("data", "derived")}
    data = study.get("data")
    covariates = (data.get("covariates") if isinstance(data, dict) else None) or []
    names = [covariates] if isinstance(covariates, str) else list(map(str, covariates))
    if names and _kind(study) == "formula":
        # In a formula, a covariate can change from one row of the data to the next.
        expressions = dict(study["model"].get("expressions") or {}) | dict.fromkeys(
            names, ARBITRARY
        )
        stripped["model"] = study["model"] | {"expressions": expressions}
    elif names:
        listed = study.get("parameters") or {}
        given = listed if isinstance(listed, dict) else dict.fromkeys(listed)
        stripped["parameters"] = given | {name: {"fixed": True} for name in names}
    return stripped | {"analyses": ["structure"]}


def folder_for(study: str) -> Path:
    """The study's own, unless that holds the results of a run, which must stay as they are."""
    folder = files.RESULTS / study
    return folder / "structure" if (folder / "plan").exists() else folder
