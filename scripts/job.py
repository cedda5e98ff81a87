"""The entry point of every job and, without arguments, of the process that they are forked from."""

import sys
from pathlib import Path

# A checkout runs its own copy of the library, whichever is installed.
sys.path.insert(0, str(Path(__file__).parents[1] / "workflow"))

from identiflow.collector import collect_seldom
from identiflow.jobs import main, serve

collect_seldom()
if sys.argv[1:]:
    main(*sys.argv[1:])
else:
    serve()
