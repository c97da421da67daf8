import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from virtual_contrast.guard.curves import GRID, far_from, measure_curves
from virtual_contrast.guard.maps import Evidence, guard_map

#                 a lesion of four         far away      one alone  outside the mask
SCORE = np.array([0.9, 0.6, 0.2, 0.2, 0.6, 0.9, 0.1, 0.1, 0.1, 0.9])
READER = np.array([0.5, 0.0, 0.0, 0.0, 0.0, 0.9, 0.9, 0.0, 0.0, 0.9])
ENHANCING = np.array([1, 1, 1, 1, 0, 0, 0, 0, 1, 1], bool)
MASK = np.array([1, 1, 1, 1, 1, 1, 1, 1, 1, 0], bool)


def line(voxel_mm3=20):
    arrays = (array[:, None, None] for array in (SCORE, READER, MASK))
    return Evidence.of(*arrays, (2, 1, voxel_mm3 / 2)), ENHANCING[:, None, None]


def test_a_map_worked_by_hand():
    levels = guard_map(line()[0], flag_at=0.6, support_at=0.9)
    assert levels.ravel().tolist() == [2, 1, 0, 0, 1, 2, 1, 0, 0, 0]


def test_curves_worked_by_hand():
    curves = measure_curves(*line(), np.array([0.9, 0.6, 0.2, 0.1]))
    assert curves.loss("voxel") == pytest.approx([4 / 5, 3 / 5, 1 / 5, 0])
    assert curves.loss("lesion") == pytest.approx([1, 1 / 2, 1 / 2, 0])
    assert curves.loss("tail") == pytest.approx([1, 1, 0, 0])
    assert curves.figures(1, 0) == pytest.approx(
        {
            "et_vox": 5,
            "review_burden_ml": 0.06,
            "check_ml": 0.06,
            "supported_ml": 0.04,
            "miss": 0.6,
            "supported_fdp": 0.5,
        }
    )


def test_sizes_are_in_millimetres():
    assert measure_curves(*line(voxel_mm3=10)).lesions == 2
    assert measure_curves(*line(voxel_mm3=10)).et_positive
    assert measure_curves(*line(voxel_mm3=9)).lesions == 1
    assert np.isnan(measure_curves(*line(voxel_mm3=9)).loss("voxel")).all()
    point = np.zeros((5, 5, 1), bool)
    point[2, 2] = True
    assert (~far_from(point, (1, 3, 1)))[..., 0].sum(axis=0).tolist() == [0, 0, 5, 0, 0]


def test_on_a_slice_sizes_are_areas_whatever_its_thickness():
    score, enhancing = np.zeros((1, 10, 10)), np.zeros((1, 10, 10), bool)
    score[0, :4], enhancing[0, 0] = 0.9, True
    for width, counts in ((2.5, True), (2.4, False)):
        evidence = Evidence.of(score, None, score >= 0, (7, 2, width))
        curves = measure_curves(evidence, enhancing, np.array([0.5]))
        assert curves.et_positive == counts
        assert curves.figures(0, 0)["review_burden_cm2"] == pytest.approx(30 * 2 * width / 100)


@given(st.integers(0, 2**32 - 1), st.integers(0, 201), st.integers(0, 201))
def test_curves_count_what_the_map_shows(seed, flag, support):
    random = np.random.default_rng(seed)
    shape = (6, 7, 8)
    # Thresholds rounded to float32 lie just above or below the true ones.
    score = random.choice(GRID[[1, 201, max(flag, 1), max(support, 1)]], shape).astype(np.float32)
    mask, enhancing = random.random(shape) < 0.9, random.random(shape) < 0.4
    evidence = Evidence.of(score, random.random(shape), mask, (1, 1, 1))
    levels = guard_map(evidence, float(GRID[flag]), float(GRID[support]))
    figures = measure_curves(evidence, enhancing).figures(flag, support)
    assert figures["miss"] == pytest.approx((levels[enhancing & mask] == 0).mean())
    assert figures["review_burden_ml"] == pytest.approx((levels[~enhancing] > 0).sum() / 1000)
    assert figures["check_ml"] == pytest.approx((levels == 1).sum() / 1000)
    assert figures["supported_ml"] == pytest.approx((levels == 2).sum() / 1000)
