"""A method's LPIPS for each held-out case."""

from pathlib import Path

from virtual_contrast.data.grids import at_scan_resolution
from virtual_contrast.data.store import Store, save_arrays
from virtual_contrast.evaluation.perception import Lpips


def measure_lpips(weights: Path, store: Store, out: Path) -> None:
    lpips = Lpips(weights)
    for case in store.timed(out, "LPIPS of case"):
        image = at_scan_resolution(store.load(case, "image"), store, case).voxels
        t1c, brain = (store.load(case, kind).voxels for kind in ("t1c", "mask"))
        save_arrays(out, case, "lpips", {lpips.name: lpips(image, t1c, brain)})
