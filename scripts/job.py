"""The entry point of every job. Each kind imports only what it needs, since most are short."""

import sys
from pathlib import Path

# A checkout runs its own copy of the library, whichever is installed.
sys.path.insert(0, str(Path(__file__).parents[1] / "workflow"))

from identiflow.engine.files import FINISHED
from identiflow.errors import InputError


def main(kind: str, path: str, *rest: str) -> None:
    plan = Path(path)
    if kind == "prepare":
        from identiflow.stages.prepare import prepare

        prepare(plan)
    elif kind == "plan":
        from identiflow.engine.plan import Plan, install

        cached = Plan.cached_as(plan)
        install(cached, cached.text(), plan.parents[1])
    elif kind == "tasks":
        from identiflow.engine.tasks import run

        run(plan, shard=Path(rest[0]))
    elif kind == "stage":
        from identiflow.stages.whole import run_stage

        run_stage(plan, workers=int(rest[0]))
    elif kind == "gather":
        from identiflow.engine.gather import gather

        gather(plan, step_name=rest[0], per_job=int(rest[1]))
    else:
        from identiflow.report.write import write_report

        write_report(plan)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except (InputError, OSError) as error:
        sys.exit(str(error))
    print(FINISHED, end="")
