"""Guard's score, a method's metrics and Guard's curves for each held-out breast case."""

from pathlib import Path

from virtual_contrast.breast.metrics import image_metrics, segmentation_metrics, tumour_ssim
from virtual_contrast.data.images import Array
from virtual_contrast.data.store import TOTAL_TIME, Store, save, save_arrays
from virtual_contrast.guard.alarm import profile_of
from virtual_contrast.guard.maps import SHOWN_PROBABILITY
from virtual_contrast.guard.stored import READER, SECOND_READER, save_curves
from virtual_contrast.progress import progress


def derive_scores(store: Store, out: Path) -> None:
    """The score is the prior."""
    for case in progress(store.cases, "Score of case"):
        prior, mask = store.load(case, "prior"), store.load(case, "mask").voxels
        save(out, case, "score", prior)
        save_arrays(out, case, "profile", profile_of(prior.voxels, mask, prior.grid.spacing))


def measure_cases(store: Store, out: Path) -> None:
    for case in progress(store.cases, "Scoring case"):
        metrics: dict[str, float] = {}
        if store.has(case, "image"):
            metrics |= image_metrics(*(store.load(case, kind).voxels for kind in ("image", "post")))
        if store.has(case, "tumour"):
            metrics |= _tumour_metrics(store, case)
            save_curves(store, case, store.load(case, "tumour").voxels, out)
        if store.has(case, TOTAL_TIME):
            metrics |= store.arrays(case, TOTAL_TIME)
        save_arrays(out, case, "metrics", metrics)


def _tumour_metrics(store: Store, case: str) -> dict[str, float]:
    def voxels(kind: str) -> Array:
        return store.load(case, kind).voxels

    tumour = voxels("tumour")
    if not store.has(case, "image"):
        # Without an image, what is found is what the score finds.
        return segmentation_metrics(voxels("score") >= SHOWN_PROBABILITY, tumour)
    metrics = {"tumour_ssim": tumour_ssim(voxels("image"), voxels("post"), tumour)}
    metrics |= segmentation_metrics(voxels(READER) >= SHOWN_PROBABILITY, tumour)
    if store.has(case, SECOND_READER):
        second = segmentation_metrics(voxels(SECOND_READER) >= SHOWN_PROBABILITY, tumour)
        metrics["dice_second_reader"] = second["dice"]
    return metrics
