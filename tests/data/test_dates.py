"""Dates in a column of times."""

from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from identiflow.config.data import DataSettings
from identiflow.errors import InputError
from identiflow.problem.observations import observations

LAYOUTS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y"),
    *("%d %b %Y", "%d-%b-%y", '"%B %d, %Y"', "%Y-%m-%d 00:00:00", "%G-W%V-%u"),
)


def read(folder, cells, header="date", **settings):
    file = folder / "cases.csv"
    file.write_text(f"{header},cases\n" + "".join(f"{c},{i + 1}\n" for i, c in enumerate(cells)))
    (found,) = observations(DataSettings(file=file, **settings), ["cases"])
    return found


@given(st.dates(date(1975, 1, 1), date(2060, 1, 1)), st.sampled_from(LAYOUTS), st.integers(1, 9))
def test_dates_count_days_from_the_first(tmp_path_factory, first, layout, step):
    days = step * np.arange(20)
    cells = [(first + timedelta(int(day))).strftime(layout) for day in days]
    found = read(tmp_path_factory.mktemp("dates"), cells)
    assert found.times.tolist() == days.tolist()
    assert (found.time_unit, found.time_zero) == ("d", first.isoformat())


def test_a_spreadsheets_counts_of_days_are_dates_but_days_of_a_study_are_not(tmp_path):
    found = read(tmp_path, [43891, 43892.5, 43900])
    assert (found.times.tolist(), found.time_zero) == ([0, 1.5, 9], "2020-03-01")
    assert read(tmp_path, [3, 5], time="date").times.tolist() == [3, 5]


def test_times_of_day_in_another_unit_from_a_given_zero(tmp_path):
    cells = ["2021-12-31 23:30", "2022-01-01 01:00", "2022-01-02 00:15"]
    found = read(tmp_path, cells, "when", time_unit="h", time_zero="2021-12-31 22:00")
    assert found.times.tolist() == [1.5, 3, 26.25]


def test_a_row_without_a_measurement_still_starts_the_clock(tmp_path):
    (tmp_path / "a.csv").write_text("date,cases\n2020-02-27,\n2020-03-01,4\n2020-03-02,5\n")
    (found,) = observations(DataSettings(file=tmp_path / "a.csv"), ["cases"])
    assert found.times.tolist() == [3, 4]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/03/2020", "02/03/2020", "03/03/2020"], "could start with the day or the month"),
        (["2020-02-28", "2020-02-29", "2020-02-30"], "line 4.*'2020-02-30' is not a date"),
        (["13/03/2020", "14/03/2020", "03/15/2020"], "line 4.*not a date like those above"),
    ],
)
def test_doubtful_dates_are_refused(tmp_path, cells, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, cells)


def test_large_numbers_are_not_taken_for_dates(tmp_path):
    assert read(tmp_path, [20200301, 20200402], "time").times.tolist() == [20200301, 20200402]
