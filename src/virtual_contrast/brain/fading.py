"""New phantoms whose tumours the inputs show less and less, under a study's frozen models."""

from pathlib import Path
from tempfile import TemporaryDirectory

from virtual_contrast.brain.guard_scores import derive_scores
from virtual_contrast.brain.preprocessing import preprocess_inputs, preprocess_targets
from virtual_contrast.brain.segmenters.prediction import predict_enhancement, predict_priors
from virtual_contrast.data.labels import ENHANCING
from virtual_contrast.data.phantoms.brain import phantom_case, write_phantoms
from virtual_contrast.data.store import Store, save_arrays
from virtual_contrast.guard.stored import save_curves
from virtual_contrast.hashing import seed_from
from virtual_contrast.progress import progress
from virtual_contrast.study.settings import Fading


def measure_fading(
    fading: Fading,
    seed: int,
    spacing: Path,
    prior_plans: Path,
    prior: list[Path],
    score_plans: Path,
    score: Path,
    out: Path,
) -> None:
    """Write the profiles, and the curves of Guard alone, into a folder for each visibility.

    The patients are the same in every folder.
    """
    seeds = {f"fading-{index}": seed_from(seed, index) for index in range(fading.phantoms)}
    for visibility in progress({1.0, *fading.visibilities}, "Visibility"):
        with TemporaryDirectory() as temporary:
            scans, work = Path(temporary, "scans"), Path(temporary, "work")
            write_phantoms(scans, seeds, visibility)
            cases = [phantom_case(scans, name) for name in seeds]
            preprocess_inputs(cases, spacing, work)
            predict_priors(Store([work]), prior_plans, prior, {}, True, work)
            predict_enhancement("score", Store([work]), score_plans, score, work)
            derive_scores(Store([work]), work)
            preprocess_targets(cases, Store([work]), None, True, work)
            store, kept = Store([work]), out / str(visibility)
            for name in seeds:
                save_curves(store, name, store.load(name, "labels").voxels == ENHANCING, kept)
                save_arrays(kept, name, "profile", store.arrays(name, "profile"))
