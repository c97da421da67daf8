import numpy as np
import pytest
from scipy.special import logit

from virtual_contrast.guard.scores import adaptive, averaged


def ball(radius_mm, spacing=(2, 2, 2), side_mm=120):
    axes = [np.arange(-side_mm / 2, side_mm / 2, size) + size / 2 for size in spacing]
    return np.linalg.norm(np.meshgrid(*axes, indexing="ij"), axis=0) < radius_mm


def score_of(radius_mm, spacing=(2, 2, 2)):
    tumour = ball(radius_mm, spacing).astype(np.float32)
    return adaptive(tumour, np.stack([tumour] * 3), ball(58, spacing), spacing)


def test_the_averaged_score_takes_the_priors_enhancement():
    prior = np.array([[1, 1], [1, 1], [0.2, 0.4]])
    assert averaged(np.array([0.6, 0.6]), prior, np.array([1, 0]), (1,)) == pytest.approx([0.4, 0])


def test_deep_in_a_tumour_the_adaptive_score_follows_its_formula():
    # Stored thresholds depend on this value: one over the volume plus 10 mL, against 1e-5.
    volume_ml = ball(44).sum() * 0.008
    assert logit(score_of(44)[30, 30, 30]) == pytest.approx(
        np.log(1e5 / (volume_ml + 10)), abs=1e-3
    )


def test_a_small_tumour_gets_a_wider_margin():
    def margin_mm(radius_mm):
        return (score_of(radius_mm)[30, 30, 30:] > 0.97).sum() * 2 - radius_mm

    assert margin_mm(14) > margin_mm(40) > 0


def test_it_depends_on_millimetres_and_on_nothing_outside_the_mask():
    coarse, fine = score_of(20), score_of(20, (2, 2, 2 / 3))
    assert logit(fine[30, 30, 91:140:3]) == pytest.approx(logit(coarse[30, 30, 30:47]), abs=0.2)
    mask = ball(58)
    noisy = (ball(20) | ~mask).astype(np.float32)
    assert np.array_equal(adaptive(noisy, np.stack([noisy] * 3), mask, (2, 2, 2)), coarse)
    assert not coarse[~mask].any()
