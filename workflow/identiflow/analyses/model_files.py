"""The settings that the numbers of a stage depend on, if it rebuilds the model."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from identiflow.config.study import StudySettings


def with_model_files(stage: str, settings: "StudySettings") -> dict[str, Any]:
    """Its section, and the digests of the model's files.

    A curve's own digest leaves out what was not measured, such as the input of another condition.
    """
    from identiflow.engine import keys

    parts = [getattr(settings, "model", None), *getattr(settings, "conditions", {}).values()]
    files = [keys.digest(path) for part in parts if part for path in part.files()]
    return {"asked": settings.section(stage), "files": files}
