"""The half-time, the mobile fraction and the conventional numbers, which need no spot size."""

from identiflow.catalogue import Analysis
from identiflow.config.base import Positive, Settings


class RecoverySettings(Settings):
    """The numbers that are read off each FRAP curve with no mechanism assumed."""

    by: Positive | None = None
    """The time, in seconds since the first post-bleach frame, up to which `recovered` and
    `observed_half_time` are taken. Omitted: the end of the median record."""


ANALYSIS = Analysis(
    __name__, each_curve=True, kinds=("frap", "movie"), feeds=("groups",), settings=RecoverySettings
)
