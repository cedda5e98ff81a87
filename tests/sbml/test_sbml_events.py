"""SBML's events, against answers in closed form."""

import math

import numpy as np
import pytest

from identiflow.errors import InputError
from sbml_models import TIMES, Version1

DECAY = 3 * np.exp(-TIMES / 2)


@pytest.fixture
def files(tmp_path):
    return Version1(tmp_path)


@pytest.mark.parametrize("trigger", ["time >= onset", "time > onset", "time == onset"])
def test_a_dose_at_an_estimated_time(files, trigger):
    files.parameter("onset", 0.0)
    files.event(trigger, A="A + 4")
    files.tables["parameter"].append("onset lin 0 5 1.5 1")
    problem, added = files.problem(), 4 * math.exp(-0.25)
    assert problem.simulate() == pytest.approx([DECAY[0], DECAY[1] + added])
    by_log_k = -0.5 * np.array([DECAY[0], 2 * DECAY[1] + 0.5 * added])
    expected = np.column_stack([by_log_k, [0, 0.5 * added]])
    np.testing.assert_allclose(problem.information(problem.start), expected, atol=1e-6)


def test_a_delayed_refill_at_a_threshold(files):
    files.event("A < 1.5", delay="0.25", A="3")
    problem = files.problem()
    since = 2 - 2 * math.log(2) - 0.25
    assert problem.simulate() == pytest.approx([DECAY[0], 3 * math.exp(-since / 2)])
    # The threshold is reached at log(2)/k, so A(2) = 6·exp(−1.75k).
    slope = -0.5 * 1.75 * problem.simulate()[1]
    assert problem.information(problem.start)[1, 0] == pytest.approx(slope, rel=1e-5)


@pytest.mark.parametrize(("at_trigger", "taken"), [(True, 0.25), (False, 1.5)])
def test_values_are_those_at_the_trigger_or_at_the_execution(files, at_trigger, taken):
    files.event("time >= 0.25", delay="1.25", at_trigger=at_trigger, A="10 * time")
    assert files.problem().simulate() == pytest.approx([DECAY[0], 10 * taken * math.exp(-0.25)])


@pytest.mark.parametrize(("persistent", "last"), [(True, 0), (False, DECAY[1])])
def test_an_event_that_is_not_persistent_is_called_off(files, persistent, last):
    files.event("time > 0.5 && time < 1.2", delay="1", persistent=persistent, A="0")
    assert files.problem().simulate() == pytest.approx([DECAY[0], last])


@pytest.mark.parametrize(("priority", "start"), [("3", 2 * 3 + 1), ("1", 2 * (3 + 1))])
def test_the_higher_priority_goes_first(files, priority, start):
    files.event("time >= 0", priority="2", at_trigger=False, A="A + 1")
    files.event("time >= 0", priority=priority, at_trigger=False, A="2 * A")
    assert files.problem().simulate() == pytest.approx(DECAY / 3 * start)


def test_events_without_priorities_go_in_the_order_of_the_file(files):
    files.event("time >= 0.5", at_trigger=False, A="1")
    files.event("time >= 0.5", at_trigger=False, A="2 * A")
    assert files.problem().simulate() == pytest.approx(2 * np.exp(0.25 - TIMES / 2))


def test_an_order_that_is_left_to_chance_is_refused(files):
    files.event("time >= 1", priority="1", at_trigger=False, A="A + 1")
    files.event("time >= 1", priority="1", at_trigger=False, A="2 * A")
    with pytest.raises(InputError, match="random order"):
        files.problem()


def test_a_cell_that_doubles_halves_its_concentrations(files):
    files.event("time >= 1.5", cell="2 * cell")
    assert files.problem().simulate() == pytest.approx(DECAY / [1, 2])


def test_a_condition_gives_the_start_of_what_an_event_changes(files):
    files.parameter("active", 0.0)
    files.law.setFormula("cell * k * A * active")
    files.event("time >= 1.5", active="0")
    files.add_columns("condition", "active", "1")
    assert files.problem().simulate() == pytest.approx(3 * np.exp([-0.5, -0.75]))
