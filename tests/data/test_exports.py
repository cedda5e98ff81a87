"""Closing NULs, clocks, nonsense times, summary columns and the whole cell's drop."""

import datetime as dt

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from frap_tables import TIMES, assert_true_curve, only, read, save, truth
from identiflow.errors import InputError


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("nul", ["byte", "character"])
def test_a_closing_nul_is_no_part_of_the_table(tmp_path, encoding, nul):
    path = tmp_path / "cell.txt"
    for padding in ("", " "):  # an even and an odd length
        text = save(path, "time,y", TIMES, truth()).read_text() + padding
        content = text.encode(encoding) + b"\0" if nul == "byte" else f"{text}\0".encode(encoding)
        path.write_bytes(content)
        assert_true_curve(only(path))


MOMENT = dt.datetime(2024, 5, 1, 23, 59, 55)
CLOCKS = {
    "dates": lambda t: MOMENT + dt.timedelta(seconds=t),
    "past midnight": lambda t: (MOMENT + dt.timedelta(seconds=t)).time(),
    "negative durations": lambda t: dt.timedelta(seconds=t - TIMES[truth().argmin()]),
}


@pytest.mark.parametrize("header", ["Time", "Acquired"])
@pytest.mark.parametrize("clock", CLOCKS)
def test_a_workbooks_clocks_give_seconds(tmp_path, clock, header):
    book = openpyxl.Workbook()
    for row in [(header, "Mean"), *zip(map(CLOCKS[clock], TIMES), truth(), strict=True)]:
        book.active.append(row)
    book.save(tmp_path / "cell.xlsx")
    assert_true_curve(only(tmp_path / "cell.xlsx"))


@pytest.mark.parametrize("step", [1e-310, 1e-12, 1e9])
def test_times_that_no_microscope_gives_are_refused(tmp_path, step):
    rows = [f"{float(step * i)!r},{y}" for i, y in enumerate(truth())]
    (tmp_path / "cell.csv").write_text("\n".join(["time,y", *rows]))
    with pytest.raises(InputError, match="apart, which no microscope"):
        read(tmp_path / "cell.csv")


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(2, 8), st.integers(1, 2), st.booleans(), st.sampled_from([3, 6]))
def test_means_and_their_errors_are_not_cells(tmp_path_factory, count, groups, leading, digits):
    rng = np.random.default_rng(count)
    names, columns = [], []
    for group in "ab"[:groups]:
        cells = truth() + 0.03 * rng.standard_normal((count, len(TIMES)))
        spread = cells.std(axis=0, ddof=1)
        names += [f"{group} {i}" for i in range(count)] + [f"Pole {group}", f"Fehler {group}"]
        columns += [*cells, cells.mean(axis=0), spread / count**0.5 if digits == 6 else spread]
    order = slice(None, None, -1 if leading else 1)
    path = tmp_path_factory.mktemp("wide") / "cells.csv"
    save(path, ",".join(["time", *names[order]]), TIMES, *np.round(columns[order], digits))
    found = read(path, prebleach_frames=int(truth().argmin()))
    assert [curve.name for curve in found.curves] == [n for n in names[order] if n[1] == " "]
    assert not found.set_aside


@pytest.mark.parametrize("lost", [0.0, 0.08])
def test_the_whole_cells_drop_is_told_from_its_fading(tmp_path, lost):
    rng = np.random.default_rng(0)
    after = np.arange(len(TIMES)) >= truth().argmin()
    whole = 900 * np.exp(-0.005 * np.arange(len(TIMES))) * (1 - lost * after)
    noisy = whole + rng.standard_normal(len(TIMES))
    curve = only(save(tmp_path / "cell.csv", "time,bleach,whole", TIMES, whole * truth(), noisy))
    assert curve.keeps_loss == (not lost)
    assert (curve.drop.share if curve.drop else 0) == pytest.approx(lost, abs=0.002)
