"""Folders, sample sheets and the settings that name them."""

import pickle

import pytest
from pydantic import ValidationError

from frap_tables import TIMES, assert_true_curve, read, save, truth
from identiflow.errors import InputError
from identiflow.frap.curves import read as curves
from identiflow.frap.curves.read import read_curves
from identiflow.frap.curves.settings import FrapData
from identiflow.tables.sources import source_files


def cell(path, tau=1.5):
    return save(path, "time,y", TIMES, truth(tau))


def test_a_folder_is_read_in_counting_order_and_its_strays_are_set_aside(tmp_path):
    files = [cell(tmp_path / f"cell {number}.csv") for number in (2, 10)]
    for name in ("notes.txt", "._cell 2.csv", "~$cells.xlsx", "stack.tif"):
        (tmp_path / name).write_text("Imaged on Monday\nby the new laser\n")
    result = read(tmp_path)
    assert [curve.name for curve in result.curves] == ["cell 2", "cell 10"]
    assert [aside.name for aside in result.set_aside] == ["notes"]
    assert source_files(FrapData(file=tmp_path)) == [*files, tmp_path / "notes.txt"]
    assert_true_curve(pickle.loads(pickle.dumps(result.curves[0])))


def test_each_file_finds_its_own_time_file(tmp_path):
    for number, factor in ((1, 1), (10, 2)):
        save(tmp_path / f"c{number}_results.csv", "Mean", truth())
        save(tmp_path / f"c{number}_TimeStamp.csv", " ,Time(s)", range(1, 47), factor * TIMES)
    result = read(tmp_path)
    assert [curve.times[1] for curve in result.curves] == [0.25, 0.5]
    assert result.set_aside == ()
    files = source_files(FrapData(file=tmp_path / "c1_results.csv"))
    assert [file.name for file in files] == ["c1_results.csv", "c1_TimeStamp.csv"]


def test_a_curve_whose_file_is_named_like_a_time_file_is_still_read(tmp_path):
    cell(tmp_path / "long.csv")
    cell(tmp_path / "long_time.csv")
    assert len(read(tmp_path).curves) == 2


def test_files_of_one_name_are_told_apart_by_their_folders(tmp_path):
    files = [cell(tmp_path / folder / "1.csv") for folder in ("wt", "ko")]
    assert [curve.name for curve in read(files).curves] == ["wt:1", "ko:1"]


def test_a_cell_saved_in_two_formats_counts_once(tmp_path):
    for name in ("a.csv", "a.txt", "b.csv"):
        cell(tmp_path / name)
    result = read(tmp_path)
    assert [curve.name for curve in result.curves] == ["a", "b"]
    assert "a.csv again" in result.set_aside[0].reason
    assert "same values as 'a'" in result.curves[1].warnings[0]


def test_files_that_fail_alike_give_one_message(tmp_path):
    for number in range(3):
        save(tmp_path / f"{number}.csv", "Mean", truth())
    with pytest.raises(InputError, match=r"^\S*0.csv has no times.*likewise 2 more\)$"):
        read(tmp_path)


def test_too_many_curves_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(curves, "MAX_CURVES", 1)
    with pytest.raises(InputError, match="limit of 1 curves"):
        read([cell(tmp_path / "a.csv"), cell(tmp_path / "b.csv")])


@pytest.fixture
def sheet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cell(tmp_path / "lab" / "a 1.csv")
    cell(tmp_path / "here.csv")
    save(tmp_path / "lab" / "wide.csv", "time,p,q", TIMES, truth(3), truth())

    def write(text):
        (tmp_path / "lab" / "samples.csv").write_text(text, encoding="utf-8")
        return FrapData(samples="lab/samples.csv")

    return write


def test_a_sample_sheet(sheet):
    settings = sheet(
        "File;Curve;Group;Day;Radius (µm);Notes\n"
        "a 1.csv;;wild type;01;1,5;dim, but fine\nhere.csv;;NA;01;;\nwide.csv;q;NA;2;2;\n"
    )
    result = read_curves(settings).curves
    assert [(curve.name, curve.group, curve.day, curve.radius) for curve in result] == [
        ("a 1", "wild type", "01", 1.5),
        ("here", "NA", "01", None),
        ("wide:q", "NA", "2", 2),
    ]
    assert_true_curve(result[2])
    names = [file.name for file in source_files(settings)]
    assert names == ["samples.csv", "a 1.csv", "here.csv", "wide.csv"]


@pytest.mark.parametrize(
    "text",
    [
        "file\na 1.csv\nhere.csv\n",
        "file,group\na 1.csv,wild type\nhere.csv,wild type\n",
        "file,day\na 1.csv,1\nhere.csv,2\n",
        "file,radius\na 1.csv,\nhere.csv,2\n",
        "file,radius\na 1.csv,2\nhere.csv,\n",
        "file,day\na 1.csv,1\nhere.csv,Monday\n",
        "day,file\n1,a 1.csv\nMonday,here.csv\n",
        "file,group,day\na 1.csv,s,Monday\nhere.csv,min,1\n",
        "My cells\nfile,group\na 1.csv,1\nhere.csv,2\n",
    ],
)
def test_no_row_of_a_sample_sheet_is_lost(sheet, text):
    assert [curve.name for curve in read_curves(sheet(text)).curves] == ["a 1", "here"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,group\na 1.csv,x\n", "needs a column 'file'"),
        ("file,grup\na 1.csv,x\n", "did you mean 'group'"),
        ("file\na 1.csv\ngone.csv\n", "line 3.*no gone.csv"),
        ("file\na 1.csv\na 1.csv\n", "lines 2 and 3 both list"),
        ("file,group\na 1.csv,x\nhere.csv,\n", "line 3, column 'group' is empty"),
        ("file,group\na 1.csv,wt\nhere.csv,WT\n", "'WT' and 'wt' would be two groups"),
        ("file,radius\na 1.csv,-2\n", "must be positive"),
        ("file,radius\na 1.csv,big\nhere.csv,2\n", "line 2.*'big' is not a number"),
        ("file,radius\na 1.csv,2\nhere.csv,big\n", "line 3.*'big' is not a number"),
        ("file,curve\nwide.csv,r\n", "no one curve 'r'"),
    ],
)
def test_a_faulty_sample_sheet(sheet, text, message):
    with pytest.raises(InputError, match=message):
        read_curves(sheet(text))


def test_simulated_times_include_their_stop():
    times = FrapData(times={"start": 0, "stop": 0.7, "step": 0.1}).time_points()
    assert times == pytest.approx([0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7])
    assert FrapData(times=[0, "1e-3", 2]).time_points() == [0, 0.001, 2]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "exactly one of"),
        ({"times": [0], "file": "a"}, "not times and file"),
        ({"times": [0, 2, 1]}, "1 follows 2"),
        ({"times": [0, "soon"]}, "finite number"),
        ({"times": {"stop": 1e9, "step": 1e-9}}, "more than 100,000"),
        ({"times": [0], "signal": "y"}, "signal describes a file"),
        ({"file": "a", "add_noise": True}, "for simulated data"),
        ({"file": "a", "signal": [1, 0]}, "number from 1"),
        ({"file": "a", "time_file": "b", "frame_interval": 1}, "not both"),
    ],
)
def test_faulty_settings_give_one_message(settings, message):
    with pytest.raises(ValidationError, match=message) as caught:
        FrapData(**settings)
    assert caught.value.error_count() == 1
