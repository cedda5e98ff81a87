"""The settings that the numbers of a stage depend on, if it rebuilds the model."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any, get_args

from pydantic import ValidationError

if TYPE_CHECKING:
    from identiflow.config.study import StudySettings


def with_model_files(stage: str, settings: "StudySettings") -> dict[str, Any]:
    """Its section, and the digests of the model's files and of its new conditions.

    A curve's own digest leaves out what was not measured, such as the input of another condition.
    """
    from identiflow.engine import keys

    parts = [getattr(settings, "model", None), *getattr(settings, "conditions", {}).values()]
    if (section := getattr(settings, stage, None)) and hasattr(settings, "conditions"):
        condition = get_args(type(settings).model_fields["conditions"].annotation)[1]
        for given in section.new_conditions():
            with suppress(ValidationError):  # The stage itself says what is wrong with it.
                parts.append(condition(**{key: given[key] for key in given if key != "like"}))
    files = [keys.digest(path) for part in parts if part for path in part.files()]
    return {"asked": settings.section(stage), "files": files}
