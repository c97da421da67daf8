"""Guard's score, a method's metrics and Guard's curves for each held-out breast case."""

from pathlib import Path

from virtual_contrast.breast.metrics import segmentation_metrics, texture_error, tumour_ssim
from virtual_contrast.data.store import TOTAL_TIME, Store, save, save_arrays
from virtual_contrast.evaluation.fidelity import mse
from virtual_contrast.evaluation.overlap import dice
from virtual_contrast.guard.alarm import profile_of
from virtual_contrast.guard.held_out import SECOND_READER, save_curves
from virtual_contrast.guard.maps import SHOWN_PROBABILITY
from virtual_contrast.progress import progress


def derive_scores(store: Store, out: Path) -> None:
    """The score is the prior."""
    for case in progress(store.cases, "Score of case"):
        prior, mask = store.load(case, "prior"), store.load(case, "mask").voxels
        save(out, case, "score", prior)
        save_arrays(out, case, "profile", profile_of(prior.voxels, mask, prior.grid.spacing))


def measure_cases(store: Store, out: Path) -> None:
    for case in progress(store.cases, "Scoring case"):
        save_arrays(out, case, "metrics", _metrics(store, case))
        save_curves(store, case, store.load(case, "tumour").voxels, out)


def _metrics(store: Store, case: str) -> dict[str, float]:
    tumour, has_image = store.load(case, "tumour").voxels, store.has(case, "image")
    # Without an image, what is found is what the score finds.
    found = store.load(case, "reader" if has_image else "score").voxels >= SHOWN_PROBABILITY
    overlap = segmentation_metrics(found, tumour)
    if store.has(case, SECOND_READER):
        second = store.load(case, SECOND_READER).voxels >= SHOWN_PROBABILITY
        overlap["dice_second_reader"] = dice(second, tumour)
    if not has_image:
        return overlap
    image, post = (store.load(case, kind).voxels for kind in ("image", "post"))
    return {
        "mse": mse(image, post),
        "texture_error": texture_error(image, post),
        "tumour_ssim": tumour_ssim(image, post, tumour),
        **overlap,
        **(store.arrays(case, TOTAL_TIME) if store.has(case, TOTAL_TIME) else {}),
    }
