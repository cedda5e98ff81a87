"""Variants of the model on the same data, by AICc and BIC."""

from typing import Any

from pydantic import Field, field_validator, model_validator

from identiflow.catalogue import Analysis
from identiflow.config.base import Settings


class CompareSettings(Settings):
    """Compares the model with its `variants`, by AICc and BIC. A list stands for `studies`."""

    studies: list[str] = Field(default_factory=list)
    """Other studies of this config, on the same data, whose models are compared too."""

    @model_validator(mode="before")
    @classmethod
    def _bare_list(cls, given: Any) -> Any:
        return {"studies": given} if isinstance(given, list | str) else given

    @field_validator("studies", mode="before")
    @classmethod
    def _listed(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given


ANALYSIS = Analysis(__name__, each_curve=True, reads=("fit", "profile"), settings=CompareSettings)
