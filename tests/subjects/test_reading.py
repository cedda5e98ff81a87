"""The layouts in which people keep the data of several subjects all give the same subjects."""

import pytest

from identiflow.config.data import DataSettings
from identiflow.errors import InputError
from identiflow.problem.observations import observations

VALUES = {"ann": [5, 3, 1], "bob": [8, 6, 2]}
LONG = "subject,arm,dose,time,y\n" + "".join(
    f"{name},{arm},{dose},{time},{VALUES[name][time]}\n"
    for time in (2, 0, 1)
    for name, arm, dose in (("ann", "placebo", 10), ("bob", "drug", 20))
)
FILES = {
    "long.csv": LONG,
    "wide.csv": "time,ann,bob\n0,5,8\n1,3,6\n2,1,2\n",
    "ann.csv": "time,y\n0,5\n1,3\n2,1\n",
    "bob.csv": "time,y\n0,8\n1,6\n2,2\n",
    "files.csv": "file,group\nann.csv,placebo\nbob.csv,drug\n",
    "rows.csv": "file,curve,group\nlong.csv,ann,placebo\nlong.csv,bob,drug\n",
    "columns.csv": "file,curve,group\nwide.csv,ann,placebo\nwide.csv,bob,drug\n",
    "a/m1.csv": "time,y\n0,5\n1,3\n",
    "b/m1.csv": "time,y\n0,8\n1,6\n",
}


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return lambda **data: observations(DataSettings(**data), ["y"])


@pytest.mark.parametrize(
    ("data", "grouped"),
    [
        ({"file": "long.csv", "curve": "subject"}, False),
        ({"file": "long.csv", "curve": "subject", "group": "arm"}, True),
        ({"file": "wide.csv", "curve": "column"}, False),
        ({"file": ["ann.csv", "bob.csv"], "curve": "file"}, False),
        ({"samples": "files.csv"}, True),
        ({"samples": "rows.csv"}, True),
        ({"samples": "columns.csv"}, True),
    ],
)
def test_layouts(read, data, grouped):
    found = read(**data)
    assert {o.subject.name: o.values.tolist() for o in found} == VALUES
    assert [o.subject.group for o in found] == (["placebo", "drug"] if grouped else [None] * 2)


def test_files_of_one_name_in_two_folders_are_two_subjects(read):
    assert [o.subject.name for o in read(file=["a", "b"], curve="file")] == ["a:m1", "b:m1"]


def test_pooled_points_remember_their_subject_and_covariates(read):
    (pooled,) = read(file="long.csv", covariates=["dose"])
    assert pooled.replicated_by == "subject"
    assert pooled.replicates.tolist() == ["ann", "bob"] * 3
    assert pooled.covariates.ravel().tolist() == [10, 20] * 3


def test_faults_are_named(read, tmp_path):
    (tmp_path / "moved.csv").write_text(LONG + "ann,drug,10,3,0.5\n")
    with pytest.raises(InputError, match="'ann' is in two groups"):
        read(file="moved.csv", curve="subject", group="arm")
    (tmp_path / "nameless.csv").write_text(LONG + ",drug,10,3,0.5\n")
    with pytest.raises(InputError, match=r"line 8.*has no subject"):
        read(file="nameless.csv", curve="subject")
    (tmp_path / "slip.csv").write_text("file,curve\nlong.csv,anne\n")
    with pytest.raises(InputError, match="no curve 'anne'; did you mean 'ann'"):
        read(samples="slip.csv")
