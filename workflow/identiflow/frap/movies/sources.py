"""Which files make up each of a study's movies."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from identiflow.config.data import MAX_CURVES
from identiflow.errors import InputError
from identiflow.frap.movies.selection import SUFFIXES
from identiflow.frap.movies.settings import MovieData
from identiflow.tables.sources import Source, files_in

OUTLINE_SUFFIXES = (".roi", ".zip", ".png", ".tif", ".tiff")
_STAGE = re.compile(
    r"[-_. ]*(?<![a-z])(?:(?P<pre>pre|before)|post|after|pb\d*)(?:[-_ ]?bleach)?(?![a-z])",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class MovieSource:
    name: str
    paths: tuple[Path, ...]
    """In the order of their frames."""
    group: str | None = None
    day: str | None = None
    series: tuple[int, ...] = ()
    outline: Path | None = None


def stage_of(name: str) -> str | None:
    """`pre` or `post`, if a name says on which side of the bleach its frames are."""
    matches = list(_STAGE.finditer(name))
    return ("pre" if matches[-1]["pre"] else "post") if matches else None


def movie_files(data: MovieData) -> list[Path]:
    """Every file whose bytes affect the result. No movie is opened."""
    files = [data.samples, *(path for row in _rows(data) for path in _members(row.path))]
    if data.outline:
        files += (
            files_in(data.outline, OUTLINE_SUFFIXES) if data.outline.is_dir() else [data.outline]
        )
    return [file for file in dict.fromkeys(files) if file is not None]


def find_movies(data: MovieData) -> list[MovieSource]:
    masks = {data.outline.resolve()} if data.outline else set()
    movies = []
    for row in _rows(data):
        members = [path for path in _members(row.path) if path.resolve() not in masks]
        about = MovieSource("", (), row.group, row.day, _series(row))
        if row.path.is_dir() and _are_frames(members):
            frames = sorted(members, key=lambda path: stage_of(path.stem) != "pre")
            movies.append(replace(about, name=row.path.resolve().name, paths=tuple(frames)))
        else:
            movies += [replace(about, name=_stem(path), paths=(path,)) for path in members]
    movies = _paired(movies)
    if len(movies) > MAX_CURVES:
        raise InputError(
            f"{len(movies):,} movies pass the limit of {MAX_CURVES:,}; split the study"
        )
    return _named_apart([replace(m, outline=_outline(m, data, len(movies))) for m in movies])


def _rows(data: MovieData) -> list[Source]:
    if data.samples is None:
        return [
            Source(row) for path in dict.fromkeys(data.file or []) for row in movie_folders(path)
        ]
    from identiflow.tables.samples import read_samples

    return read_samples(data.samples)


def movie_folders(path: Path) -> list[Path]:
    """A folder that holds no images itself stands for those of its folders that do."""
    if not path.is_dir() or files_in(path, SUFFIXES):
        return [path]
    inner = sorted(one for one in path.iterdir() if one.is_dir() and files_in(one, SUFFIXES))
    return inner or [path]


def _members(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"there is no file or folder {path}")
    if members := files_in(path, SUFFIXES) if path.is_dir() else [path]:
        return members
    raise InputError(f"the folder {path} holds no movies or frames ({', '.join(SUFFIXES)})")


def _series(row: Source) -> tuple[int, ...]:
    # Programs write 1.0 for 1, in a column that has blanks.
    text = re.sub(r"\.0+(e\+?0+)?$", "", row.curve or "", flags=re.IGNORECASE)
    if text and not re.fullmatch(r"[1-9]\d{0,5}([ +,;]+[1-9]\d{0,5})*", text):
        raise InputError(f"for {row.path}, `curve` must be the numbers of its series, as 1 or 1+2")
    return tuple(map(int, re.findall(r"\d+", text)))


def _stem(path: Path) -> str:
    return re.sub(r"\.ome$", "", path.stem, flags=re.IGNORECASE)


def _are_frames(paths: list[Path]) -> bool:
    from identiflow.frap.movies.read import count_frames

    if len(paths) < 3 or count_frames(paths[0]) > 1 or count_frames(paths[-2]) > 1:
        return False
    for stage in "pre", "post", None:
        names = [re.split(r"(\d+)", path.stem) for path in paths if stage_of(path.stem) == stage]
        varying = sum(len(set(part)) > 1 for part in zip(*names, strict=False))
        if varying > 1 or len({len(name) for name in names}) > 1:
            raise InputError(
                f"the images in {paths[0].parent} are not one run of frames, whose names differ "
                "in one number; keep each cell and channel in a folder of its own"
            )
        _check_none_missing(paths[0].parent, names)
    return True


def _check_none_missing(folder: Path, names: list[list[str]]) -> None:
    """A gap in the numbers would make all later frames seem earlier than they were."""
    for parts in zip(*names, strict=True):
        if parts[0].isdecimal():
            numbers = np.unique([float(part) for part in parts])
            steps = np.diff(numbers)
            if steps.size and np.median(steps) == 1 < steps.max():
                missing = numbers[np.argmax(steps > 1)] + 1
                raise InputError(
                    f"the frames in {folder} lack number {missing:.0f}; restore it, or keep only "
                    "those before it. A black image can stand in for a lost frame"
                )


def _paired(movies: list[MovieSource]) -> list[MovieSource]:
    """Joins each part from before a bleach to its parts from after it."""

    def key(movie: MovieSource) -> tuple[object, ...]:
        folder = movie.paths[0].parents[1 if len(movie.paths) > 1 else 0]
        return folder, _STAGE.sub("", movie.name), movie.group, movie.series

    paired = {key(m): [m] for m in movies if stage_of(m.name) == "pre"}
    for movie in movies:
        if stage_of(movie.name) == "post" and key(movie) in paired:
            paired[key(movie)].append(movie)
    joined = []
    for movie in movies:
        parts = paired.get(key(movie), [])
        if len(parts) < 2 or movie not in parts:
            joined.append(movie)
        elif movie is parts[0]:
            name = _STAGE.sub("", movie.name).strip("-_. ") or "movie"
            joined.append(replace(movie, name=name, paths=sum((p.paths for p in parts), ())))
    return joined


def _outline(movie: MovieSource, data: MovieData, count: int) -> Path | None:
    if data.outline and data.outline.is_dir():
        files = files_in(data.outline, OUTLINE_SUFFIXES)
        return next((f for f in files if f.stem == movie.name and f not in movie.paths), None)
    if data.outline and count > 1:
        raise InputError("for several movies, `outline` is a folder of outlines named as they are")
    return data.outline


def _named_apart(movies: list[MovieSource]) -> list[MovieSource]:
    """Movies of one name are told apart by their series, then their folders, then by number."""
    for prefix in (
        lambda movie, _: " ".join([movie.name, "+".join(map(str, movie.series))]).strip(),
        lambda movie, _: f"{movie.paths[0].resolve().parent.name}/{movie.name}",
        lambda movie, number: f"{movie.name} ({number})",
    ):
        counts = Counter(movie.name for movie in movies)
        movies = [
            replace(movie, name=prefix(movie, number)) if counts[movie.name] > 1 else movie
            for number, movie in enumerate(movies, 1)
        ]
    return movies
