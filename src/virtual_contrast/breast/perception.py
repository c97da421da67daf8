"""A method's LPIPS for each held-out case."""

from pathlib import Path

from virtual_contrast.breast.metrics import for_lpips
from virtual_contrast.data.store import Store, save_arrays
from virtual_contrast.evaluation.perception import Lpips


def measure_lpips(weights: Path, store: Store, out: Path) -> None:
    lpips = Lpips(weights)
    for case in store.timed(out, "LPIPS of case"):
        image, post = (store.load(case, kind).voxels for kind in ("image", "post"))
        save_arrays(out, case, "lpips", {lpips.name: lpips(*for_lpips(image, post))})
