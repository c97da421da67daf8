"""Means with 95% intervals, bootstrapped over patients."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from virtual_contrast.data.images import Array
from virtual_contrast.guard.calibration import Cohort
from virtual_contrast.guard.curves import Curves

RESAMPLES = 1000


@dataclass(frozen=True)
class Estimate:
    mean: float
    ci_low: float
    ci_high: float
    n: int


def resample(patients: int, seed: int) -> Array:
    """How often each patient is in each sample: (1 + RESAMPLES, patients). The first is the
    cohort itself."""
    random = np.random.default_rng(seed)
    samples = random.multinomial(patients, np.full(patients, 1 / patients), RESAMPLES)
    return np.vstack([np.ones(patients, int), samples])


def estimate(values: Array, copies: Array) -> Estimate | None:
    """From each sample's values and their weights, (samples, cases). NaN does not count."""
    counted = ~np.isnan(np.broadcast_to(values, copies.shape))
    weights = copies * counted
    if not weights[0].any():
        return None
    usable = weights.any(axis=1)
    means = (np.nan_to_num(values) * weights).sum(axis=1)[usable] / weights.sum(axis=1)[usable]
    n = int(counted[0].sum())
    low, high = np.percentile(means[1:], [2.5, 97.5]) if n > 1 else (np.nan, np.nan)
    return Estimate(float(means[0]), float(low), float(high), n)


def guard_estimates(curves: Sequence[Curves], cohort: Cohort, copies: Array) -> dict[str, Estimate]:
    """Guard's figures, with the thresholds calibrated anew within each sample."""
    indices = np.array([cohort.leave_one_out(sample) for sample in copies])
    each = [case.figures_at(*indices[:, :, patient].T) for patient, case in enumerate(curves)]
    estimates = {name: estimate(np.transpose([f[name] for f in each]), copies) for name in each[0]}
    return {name: value for name, value in estimates.items() if value}
