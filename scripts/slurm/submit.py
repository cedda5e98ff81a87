"""The entry point of scripts/slurm/sbatch."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "workflow"))

from identiflow.engine.slurm.submit import submit

sys.exit(submit(*sys.argv[1:]))
