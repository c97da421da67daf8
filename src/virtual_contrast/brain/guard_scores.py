"""Guard's scores and the shift alarm's profile of each case, from the inputs alone."""

from pathlib import Path

from virtual_contrast.data.grids import at_scan_resolution
from virtual_contrast.data.store import Store, save, save_arrays
from virtual_contrast.guard.alarm import profile_of
from virtual_contrast.guard.scores import DERIVED_SCORES
from virtual_contrast.progress import progress


def derive_scores(store: Store, out: Path) -> None:
    for case in progress(store.cases, "Scores of case"):
        score, mask = store.load(case, "score"), store.load(case, "mask").voxels
        prior = at_scan_resolution(store.load(case, "prior"), store, case).voxels
        spacing = score.grid.spacing
        for name, derive in DERIVED_SCORES.items():
            save(out, case, name, score.with_voxels(derive(score.voxels, prior, mask, spacing)))
        save_arrays(out, case, "profile", profile_of(score.voxels, mask, spacing))
