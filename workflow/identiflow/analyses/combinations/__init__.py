"""The identifiable combinations: their formulas, values and profile intervals."""

from identiflow.analyses.combinations.settings import CombinationsSettings
from identiflow.catalogue import Analysis

ANALYSIS = Analysis(
    __name__, each_curve=True, reads=("subsets",), needs=("subsets",), settings=CombinationsSettings
)
