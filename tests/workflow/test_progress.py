import io
import time

from identiflow.engine import progress
from identiflow.engine.journal import Journal


def test_a_long_step_shows_its_count_and_the_time_left(tmp_path, monkeypatch):
    clock, log = [0.0], io.StringIO()
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    journal = Journal(tmp_path / "journal")
    shown = progress.Progress({"pk": Journal(journal.path)}, log, live=False)
    journal.add(step="fit_starts", total=30, done=0, kept=10)
    shown._look()
    assert not log.getvalue()
    journal.add(step="fit_starts", total=30, done=5)
    clock[0] = 60
    shown._look()
    assert log.getvalue() == "pk: fit_starts, 5 of 20 tasks, about 3 min left\n"


def test_an_entry_that_is_still_being_written_waits(tmp_path):
    journal = Journal(tmp_path / "journal")
    journal.path.write_text('{"a": 1}\n{"b"')
    assert journal.unread() == [{"a": 1}]
    journal.path.write_text('{"a": 1}\n{"b": 2}\n')
    assert journal.unread() == [{"b": 2}]
