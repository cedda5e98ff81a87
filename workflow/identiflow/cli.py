"""The `identiflow` command. Each subcommand imports only what it needs."""

import argparse
import csv
import os
import shutil
import signal
import sys
from pathlib import Path
from typing import Any

from identiflow import __version__
from identiflow.collector import collect_seldom
from identiflow.errors import InputError

EXAMPLES = ("cell.csv", "movie.tif")
TABLE_OPTIONS: dict[str, dict[str, Any]] = {
    "time": {"help": "the column of times, by name or number"},
    "signal": {"nargs": "+", "help": "the bleached region's column, one for each cell, or `all`"},
    "reference": {"help": "the column of an unbleached region, or `none`"},
    "background": {"help": "the column of the background, or `none`"},
    "curve": {"nargs": "+", "help": "in a long table, the column that names each row's curve"},
    "time_file": {"help": "a second table that holds the times"},
    "frame_interval": {"type": float, "help": "seconds between frames"},
    "time_unit": {"choices": ["s", "ms", "min", "h"]},
    "prebleach_frames": {"type": int, "help": "rows before the first post-bleach frame"},
    "sheet": {"help": "the sheet of a workbook"},
    "decimal": {"choices": [".", ","], "metavar": "MARK", "help": "the decimal mark"},
    "exclude": {"nargs": "+", "help": "curves or files to set aside"},
}

IMAGE_OPTIONS: dict[str, dict[str, Any]] = {
    "pixel_size": {"type": float, "help": "the side of a pixel, in µm"},
    "channel": {"type": int, "help": "the bleached channel, counting from 1"},
    "plane": {"type": int, "help": "the plane of a z-stack, counting from 1"},
    "series": {"type": int, "nargs": "+", "help": "the series, or those before and after"},
    "outline": {"help": "an ImageJ ROI or a mask of the bleached cell, or a folder of them"},
    "offset": {"type": float, "help": "what the camera reads in the dark"},
}


def main(argv: list[str] | None = None) -> int:
    collect_seldom()
    parser = _parser()
    arguments, rest = parser.parse_known_args(argv)
    if rest and arguments.command not in (_run, _frap):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    try:
        return int(arguments.command(arguments, rest) or 0)
    except BrokenPipeError:  # as in `identiflow curve cells.csv | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (InputError, OSError) as error:
        print(f"identiflow: {error}", file=sys.stderr)
        return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="identiflow",
        description="Which parameters do your data determine, and which combinations?",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, function: Any, text: str) -> argparse.ArgumentParser:
        made = commands.add_parser(name, help=text, description=text, allow_abbrev=False)
        made.set_defaults(command=function)
        return made

    command("init", _init, "Write a commented config.yaml and example data here.")
    run = command("run", _run, "Run a config. Stages and other options go on to Snakemake.")
    run.add_argument("config", type=Path)
    frap = command("frap", _frap, "From FRAP tables or movies to a report, writing its config.")
    structure = command(
        "structure", _structure, "Prove what a model's equations allow. It needs no data or values."
    )
    structure.add_argument("config", type=Path)
    clean = command("clean", _clean, "Delete the older results that runs have moved aside.")
    clean.add_argument("study", nargs="*", help="by default, every study in results/")
    clean.add_argument("-n", "--dry-run", action="store_true", help="only say what would go")
    curve = command("curve", _curve, "Print curve,time,intensity as it will be fitted.")
    frap.usage = "identiflow frap [file or folder ...] [options] [Snakemake's options]"
    curve.add_argument("file", nargs="*", help="tables or movies, or folders of them")
    for made in (frap, curve):
        made.add_argument(
            "--samples", help="a sample sheet: file, and optionally group, day, radius"
        )
        reading = made.add_argument_group("reading tables (each is found unaided where it can be)")
        for name, options in TABLE_OPTIONS.items():
            reading.add_argument(f"--{name.replace('_', '-')}", **options)
        images = made.add_argument_group(
            "reading movies, or --image (each is read or found where it can be)",
            "Movies also take --frame-interval, --prebleach-frames and --exclude.",
        )
        for name, options in IMAGE_OPTIONS.items():
            images.add_argument(f"--{name.replace('_', '-')}", **options)
    model = frap.add_argument_group("the model (lengths in µm)")
    spot = model.add_mutually_exclusive_group()
    spot.add_argument("--radius", type=float, help="of a round bleach")
    spot.add_argument("--size", type=float, nargs="+", help="a square's side, or width and height")
    model.add_argument("--duration", type=float, help="how many seconds the bleach took")
    kinetics = ["diffusion", "one_site", "two_sites", "flow", "transport"]
    model.add_argument("--kinetics", choices=kinetics, default="one_site")
    model.add_argument("--immobile", action="store_true", help="report an immobile fraction")
    edge = model.add_mutually_exclusive_group()
    edge.add_argument("--image", "--postbleach", help="a post-bleach TIFF, which narrows D")
    edge.add_argument("--sharp", action="store_true", help="the bleach's edge is known to be sharp")
    model.add_argument("--cell", type=float, nargs="+", help="the cell's width and height")
    model.add_argument(
        "--cell-offset", type=float, nargs=2, help="x and y of the bleach, from the cell's middle"
    )
    model.add_argument("--cell-area", type=float, help="in place of --cell")
    model.add_argument("--domain", type=float, help="the side of a square cell around the bleach")
    model.add_argument("--by", type=float, help="give the fraction recovered by this many seconds")
    model.add_argument("--shared", nargs="+", help="parameters to fit jointly within each group")
    frap.add_argument("--name", help="the study's name; by default the first file's")
    for made in (run, frap):
        made.add_argument("--slurm", action="store_true", help="submit the jobs to SLURM")
    return parser


def _init(_arguments: argparse.Namespace, _rest: list[str]) -> None:
    from identiflow.launch import WORKFLOW

    example = WORKFLOW / "config"
    text = (example / "config.yaml").read_text(encoding="utf-8").replace("config/", "")
    for name in ("config.yaml", *EXAMPLES):
        if Path(name).exists():
            raise InputError(f"{name} is here already; move it, or use an empty folder")
    Path("config.yaml").write_text(text, encoding="utf-8")
    for name in EXAMPLES:
        shutil.copyfile(example / name, name)
    print(f"Wrote config.yaml, {' and '.join(EXAMPLES)}. Next: identiflow run config.yaml")


def _run(arguments: argparse.Namespace, rest: list[str]) -> int:
    from identiflow.launch import launch

    return launch(arguments.config, arguments.slurm, rest)


def _structure(arguments: argparse.Namespace, _rest: list[str]) -> None:
    from identiflow.analyses.structure.command import NO_EQUATIONS, folder_for, without_data
    from identiflow.api import run
    from identiflow.config.load import read
    from identiflow.report.write import write_report

    config, skipped = without_data(read(arguments.config))
    for name, results in run(config, progress=False).items():
        write_report(results.context, folder := folder_for(name))
        print(f"== {name} ==\n{results}\nReport: {folder / 'report.html'}\n")
    for name in skipped:
        print(f"Left out {name!r}: {NO_EQUATIONS}.")


def _clean(arguments: argparse.Namespace, _rest: list[str]) -> None:
    from identiflow.engine.retire import clean

    clean(arguments.study, arguments.dry_run)


def _data(arguments: argparse.Namespace) -> dict[str, Any]:
    if bool(arguments.file) == bool(arguments.samples):
        raise InputError("give tables, movies or folders, or else --samples")
    given = {name: getattr(arguments, name) for name in ("file", "samples", *TABLE_OPTIONS)}
    given = {name: value for name, value in given.items() if value is not None and value != []}
    return {k: v[0] if isinstance(v, list) and len(v) == 1 else v for k, v in given.items()}


def _split_files(words: list[str], has_samples: bool) -> tuple[list[str], list[str]]:
    """The data's files, and what goes on to Snakemake: its options, their values and stages.

    argparse would take the 1 of `--cores 1` for a file, since it does not know that option.
    """
    files: list[str] = []
    rest: list[str] = []
    for previous, word in zip(["", *words], words, strict=False):
        first = not (files or has_samples)
        if word.startswith("-"):
            is_file = False
        elif rest:
            is_file = Path(word).exists() and (first or previous in files)
        else:
            is_file = first or Path(word).exists() or bool(Path(word).suffix)
        (files if is_file else rest).append(word)
    return files, rest


def _frap(arguments: argparse.Namespace, rest: list[str]) -> int:
    from identiflow.frap.command import study_of_tables, write_config
    from identiflow.frap.movies.command import names_movies, study_of_movies

    arguments.file, rest = _split_files(rest, bool(arguments.samples))
    data = _data(arguments)
    study = (study_of_movies if names_movies(data) else study_of_tables)(arguments, data)
    arguments.config = write_config(study, arguments.name)
    print(f"The config is {arguments.config}; edit it, and redo with `identiflow run`.", flush=True)
    return _run(arguments, rest)


def _curve(arguments: argparse.Namespace, _rest: list[str]) -> None:
    from pydantic import ValidationError

    from identiflow.config.load import explain
    from identiflow.frap.curves.read import read_curves
    from identiflow.frap.curves.settings import FrapData
    from identiflow.frap.movies.command import names_movies, spot_curves
    from identiflow.report.spreadsheet import as_cell

    data = _data(arguments)
    try:
        if names_movies(data):
            curves, set_aside = spot_curves(arguments, data)
        else:
            found = read_curves(FrapData.model_validate(data))
            curves, set_aside = found.curves, found.set_aside
    except ValidationError as error:
        raise InputError(explain(error)) from None
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["curve", "time", "intensity"])
    for curve in curves:
        print(f"{curve.name}: {' '.join((*curve.found, *curve.warnings))}", file=sys.stderr)
        rows = zip(curve.times.tolist(), curve.intensity.tolist(), strict=True)
        writer.writerows((as_cell(curve.name), *row) for row in rows)
    for cell in set_aside:
        print(f"{cell.name}: set aside: {cell.reason}", file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
