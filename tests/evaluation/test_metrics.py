import csv
import math

import numpy as np
import pytest
from scipy import ndimage
from support import voxels_of

from virtual_contrast.evaluation.fidelity import mae, psnr, ssim
from virtual_contrast.evaluation.intervals import estimate, resample
from virtual_contrast.evaluation.overlap import dice, lesionwise_dice


def test_the_brats_organisers_dice(expected):
    folder = expected / "lesionwise-dice"
    rows = list(csv.DictReader((folder / "expected.csv").read_text().splitlines()))
    assert len(rows) == 10
    for row in rows:
        case = row.pop("case")
        found, truth = (voxels_of(folder / f"{case}_{k}.nii.gz") == 3 for k in ("found", "truth"))
        assert {
            "dice": dice(found, truth),
            "lesionwise_gli": lesionwise_dice(found, truth, 1, "glioma"),
            "lesionwise_men": lesionwise_dice(found, truth, 1, "meningioma"),
            "lesionwise_met": lesionwise_dice(found, truth, 1, "metastasis"),
        } == pytest.approx({name: float(value) for name, value in row.items()})


def test_lesionwise_dice_by_hand():
    truth, found = np.zeros((2, 60, 4, 4), bool)
    truth[:4], found[:2] = True, True  # half found: 2/3
    truth[15:19] = True  # missed: 0
    truth[30], found[30] = True, True  # too small to count
    found[50] = True  # spurious: 0
    assert lesionwise_dice(found, truth, 1, "glioma") == pytest.approx((2 / 3) / 3)
    assert lesionwise_dice(found, truth, 8, "glioma") == pytest.approx((2 / 3 + 1) / 4)
    assert dice(found, truth) == pytest.approx(2 * 3 / (4 + 9))
    assert (
        dice(found & False, truth & False)
        == lesionwise_dice(found & False, truth & False, 1, "glioma")
        == 1
    )


def test_errors_by_hand():
    image, reference = np.array([0.5, 0.3]), np.array([0.4, 0.4])
    assert (psnr(image, reference), mae(image, reference)) == pytest.approx((20, 0.1))
    assert math.isnan(psnr(image, image))
    assert math.isnan(psnr(image[:0], image[:0]))


def test_ssim_follows_its_definition():
    def blur(image):
        return ndimage.gaussian_filter(image, 1.5, truncate=3.5)

    x, noise = np.random.default_rng(0).random((2, 14, 15, 16))
    y, mask = (x + noise) / 2, noise > 0.5
    mx, my = blur(x), blur(y)
    covariance, variances = blur(x * y) - mx * my, blur(x * x + y * y) - mx**2 - my**2
    similarity = (2 * mx * my + 1e-4) * (2 * covariance + 9e-4)
    similarity /= (mx**2 + my**2 + 1e-4) * (variances + 9e-4)
    assert ssim(x, y, mask) == pytest.approx(similarity[mask].mean(), abs=1e-5)


def test_an_interval_has_the_width_of_theory_and_repeat_visits_do_not_narrow_it():
    values, copies = np.random.default_rng(0).normal(size=200), resample(200, seed=0)
    once = estimate(values, copies)
    assert once.mean == pytest.approx(values.mean())
    assert once.interval["ci_high"] - once.interval["ci_low"] == pytest.approx(
        3.92 * values.std() / 200**0.5, rel=0.1
    )
    twice = estimate(np.tile(values, 2), np.tile(copies, 2))
    assert (twice.interval, twice.n) == (pytest.approx(once.interval), 400)


def test_what_is_missing_is_not_counted():
    assert estimate(np.array([1, np.nan, 3]), resample(3, seed=0)).mean == 2
    assert estimate(np.full(3, np.nan), resample(3, seed=0)).n == 0
