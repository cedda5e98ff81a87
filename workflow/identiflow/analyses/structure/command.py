"""`identiflow structure`: the config without its data, and where the answer goes."""

import json
from pathlib import Path
from typing import Any

from identiflow.engine import files
from identiflow.errors import InputError
from identiflow.problem.unobserved import ARBITRARY

_WITHOUT_EQUATIONS = {
    "python": "a Python model has no equations to prove anything of; run it for a numerical answer",
    "frap": "for FRAP, add `structure` to `analyses` and use `identiflow run`",
}
