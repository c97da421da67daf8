"""Choosing a member's snapshot, and writing its images."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from virtual_contrast.data.images import Array
from virtual_contrast.data.store import Store, save
from virtual_contrast.evaluation.fidelity import psnr
from virtual_contrast.learning.snapshots import Model
from virtual_contrast.learning.weights import save_checkpoint
from virtual_contrast.progress import log, progress

# A loaded model: gives a case's image (z, y, x) on the networks' grid.
Synthesise = Callable[[Store, str], Array]


def keep_best(
    candidates: Iterable[Model], load: Callable[[Model], Synthesise], validation: Store, model: Path
) -> None:
    """Keep the candidate with the best mean brain PSNR on the validation cases."""

    def scored(candidate: Model) -> Model:
        synthesise = load(candidate)
        values = []
        for case in progress(validation.cases, f"Step {candidate['step']} on case"):
            brain = validation.load(case, "brain").voxels
            t1c = validation.load(case, "t1c").voxels
            values.append(psnr(synthesise(validation, case)[brain], t1c[brain]))
        log.debug("Step %d: validation PSNR %.3f dB", candidate["step"], np.mean(values))
        return {**candidate, "validation_psnr": float(np.mean(values))}

    best = max(map(scored, candidates), key=lambda candidate: float(candidate["validation_psnr"]))
    save_checkpoint(model, best)


def write_images(synthesise: Synthesise, store: Store, out: Path) -> None:
    for case in store.timed(out, "Synthesising case"):
        brain = store.load(case, "brain")
        image = brain.with_voxels(synthesise(store, case)).within(brain)
        save(out, case, "image", image.astype(np.float16))
