"""A method's metrics and Guard's curves for each held-out case, at the scan's resolution."""

from pathlib import Path

from virtual_contrast.data.grids import at_scan_resolution
from virtual_contrast.data.labels import ENHANCING
from virtual_contrast.data.store import TOTAL_TIME, Store, save_arrays
from virtual_contrast.evaluation.fidelity import mae, mse, psnr, ssim
from virtual_contrast.evaluation.overlap import dice, lesionwise_dice
from virtual_contrast.guard.curves import far_from
from virtual_contrast.guard.maps import SHOWN_PROBABILITY
from virtual_contrast.guard.stored import SECOND_READER, save_curves
from virtual_contrast.progress import progress
from virtual_contrast.study.settings import Tumour


def measure_cases(store: Store, tumour: Tumour | None, out: Path) -> None:
    for case in progress(store.cases, "Scoring case"):
        save_arrays(out, case, "metrics", _metrics(store, case, tumour or _tumour_by_name(case)))
        save_curves(store, case, store.load(case, "labels").voxels == ENHANCING, out)


def _tumour_by_name(case: str) -> Tumour:
    challenges: dict[str, Tumour] = {"BRATS-MEN-": "meningioma", "BRATS-MET-": "metastasis"}
    return challenges.get(case.upper()[:10], "glioma")


def _metrics(store: Store, case: str, tumour: Tumour) -> dict[str, float]:
    brain = store.load(case, "mask")
    mask, grid = brain.voxels, brain.grid
    enhancing = store.load(case, "labels").voxels == ENHANCING
    has_image = store.has(case, "image")
    # Without an image, what is found is what the score finds.
    found = store.load(case, "reader" if has_image else "score").voxels >= SHOWN_PROBABILITY
    spurious = found & far_from(enhancing, grid.spacing)
    overlap = {
        "dice": dice(found, enhancing),
        "lesionwise_dice": lesionwise_dice(found, enhancing, grid.voxel_mm3, tumour),
        "spurious_ml": spurious.sum() * grid.voxel_mm3 / 1000,
    }
    if store.has(case, SECOND_READER):
        second = store.load(case, SECOND_READER).voxels >= SHOWN_PROBABILITY
        overlap["dice_second_reader"] = dice(second, enhancing)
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
        **(store.arrays(case, TOTAL_TIME) if store.has(case, TOTAL_TIME) else {}),
    }
