"""The `data:` section of a FRAP study."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from identiflow.config.base import Positive
from identiflow.config.data import Column, DataSettings, listed


class FrapData(DataSettings):
    """FRAP curves take these keys too."""

    reference: Column | None = None
    """The column of an unbleached region or the whole cell, to correct for fading; or `none`."""
    background: Column | None = None
    """The column of a region without fluorescence, which is subtracted; or `none`."""
    frame_interval: Positive | None = None
    """The time between frames, in seconds unless `time_unit` says otherwise."""
    prebleach_frames: Annotated[int, Field(ge=0)] | None = None
    """How many rows come before the first post-bleach frame. Omitted: found for each curve."""

    def given(self, role: str) -> list[str | int]:
        """The columns that are named as the `signal`, the `reference` or the `background`."""
        columns = listed(getattr(self, role))
        return [c for c in columns if isinstance(c, str | int) and c not in ("all", "none")]

    @model_validator(mode="after")
    def _one_clock(self) -> Self:
        if self.time_file is not None and self.frame_interval is not None:
            raise ValueError("give time_file or frame_interval, not both")
        for key in sorted(self.model_fields_set & {"group", "covariates", "time_zero"}):
            raise ValueError(f"{key} is not for FRAP, whose groups come from a sample sheet")
        return self
