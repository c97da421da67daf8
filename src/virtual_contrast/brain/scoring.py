"""A method's metrics for each held-out case, within the brain and at the scan's resolution."""

from pathlib import Path

from virtual_contrast.brain.grids import at_scan_resolution
from virtual_contrast.data.labels import ENHANCING
from virtual_contrast.data.store import Store, save_arrays
from virtual_contrast.evaluation.fidelity import mae, mse, psnr, ssim
from virtual_contrast.evaluation.overlap import dice, lesionwise_dice
from virtual_contrast.guard.curves import far_from
from virtual_contrast.guard.maps import SHOWN_PROBABILITY
from virtual_contrast.progress import progress


def score_cases(store: Store, out: Path) -> None:
    for case in progress(store.cases, "Scoring case"):
        save_arrays(out, case, "metrics", _score_case(store, case))


def _score_case(store: Store, case: str) -> dict[str, float]:
    brain = store.load(case, "scan_brain")
    mask, grid = brain.voxels, brain.grid
    enhancing = store.load(case, "labels").voxels == ENHANCING
    has_image = store.has(case, "image")
    # Without an image, what is found is what the score finds.
    found = store.load(case, "reader" if has_image else "score").voxels >= SHOWN_PROBABILITY
    spurious = found & far_from(enhancing, grid.spacing)
    overlap = {
        "dice": dice(found, enhancing),
        "lesionwise_dice": lesionwise_dice(found, enhancing, grid.voxel_mm3),
        "spurious_ml": spurious.sum() * grid.voxel_mm3 / 1000,
    }
    if not has_image:
        return overlap
    image = at_scan_resolution(store.load(case, "image"), store, case).voxels
    t1c = store.load(case, "t1c").voxels
    return {
        "psnr": psnr(image[mask], t1c[mask]),
        "ssim": ssim(image, t1c, mask),
        "mae": mae(image[mask], t1c[mask]),
        "mse": mse(image[mask], t1c[mask]),
        "et_psnr": psnr(image[enhancing], t1c[enhancing]),
        **overlap,
    }
