"""Maps from the three nnU-Nets."""

from pathlib import Path
from typing import Literal

import numpy as np

from virtual_contrast.brain.segmenters.channels import channels_for
from virtual_contrast.data.grids import at_scan_resolution
from virtual_contrast.data.labels import ENHANCING_CHANNEL
from virtual_contrast.data.store import Store, save
from virtual_contrast.learning.nnunet.prediction import Predictor


def predict_priors(
    store: Store,
    plans: Path,
    checkpoints: list[Path],
    folds: dict[str, int],
    mirror: bool,
    out: Path,
) -> None:
    """A case of `folds` gets the one model that never saw it; any other gets all of them."""
    predict = Predictor(plans, checkpoints, mirror)
    for case in store.timed(out, "Prior of case"):
        prior = predict(channels_for("prior", store, case), only=folds.get(case))
        save(out, case, "prior", prior.within(store.load(case, "brain")).astype(np.float16))


def predict_enhancement(
    role: Literal["score", "reader", "second-reader"],
    store: Store,
    plans: Path,
    checkpoint: Path,
    out: Path,
) -> None:
    """The probability of enhancing tumour: the score's from the inputs alone, the reader's with
    a method's image."""
    predict = Predictor(plans, [checkpoint], mirror=False)
    for case in store.timed(out, f"{role.capitalize()} of case"):
        # float32, because Guard's thresholds are finer near 1 than float16 is.
        enhancing = predict(
            channels_for("score" if role == "score" else "reader", store, case)
        ).channel(ENHANCING_CHANNEL)
        save(out, case, role, at_scan_resolution(enhancing, store, case))
