import numpy as np
import pytest

from corrpipe.inference.plateaus import read_sides
from corrpipe.maths.bootstrap import POINT


@pytest.fixture
def sides(tallied):
    def read(margins, labels, groups=None):
        method, summary, resampled = tallied(margins, labels, groups=groups)
        return read_sides(resampled, summary.margins, (None, None), method.estimator)

    return read


def test_both_ends_of_separable_classes_are_clear_and_right(problem, sides):
    data = problem(8000, 6, 0.3, 0.1)
    ends = sides(data.X[:, 0], data.labels)
    assert [end.is_clear for end in ends.values()] == [True, True]
    assert [end.estimate[POINT] for end in ends.values()] == pytest.approx([0.9, 0.7], abs=0.02)


def test_the_floor_is_the_ceiling_of_the_mirrored_problem(problem, sides):
    data = problem(3000, 4, 0.3, 0.1)
    floor, mirrored = (
        sides(data.X[:, 0], data.labels)["floor"],
        sides(-data.X[:, 0], 1 - data.labels)["ceiling"],
    )
    assert floor.estimate[POINT] == pytest.approx(mirrored.estimate[POINT], abs=0.002)
    assert floor.bound == pytest.approx(mirrored.bound, abs=0.002)


@pytest.mark.parametrize("distance", [0.5, 1, 2])
def test_overlap_is_no_plateau_and_the_bound_stays_under_the_ceiling(problem, sides, distance):
    data = problem(5000, distance, 0.3, 0.1)
    ceiling = sides(data.X[:, 0], data.labels)["ceiling"]
    assert not ceiling.is_clear
    assert data.labels.mean() < ceiling.bound < 0.7


def test_scores_that_know_nothing_have_no_signal(problem, sides):
    data = problem(5000)
    assert not any(end.has_signal for end in sides(data.X[:, 1], data.labels).values())


def test_copies_count_as_one_row(problem, sides):
    data = problem(1000)
    copies = sides(np.tile(data.X[:, 0], 8), np.tile(data.labels, 8), np.tile(np.arange(1000), 8))
    assert sides(data.X[:, 0], data.labels)["ceiling"].design_effect == 1
    assert copies["ceiling"].design_effect == pytest.approx(8, rel=0.25)
