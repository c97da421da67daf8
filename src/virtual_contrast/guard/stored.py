"""Guard's evidence and curves, as the stages of a study store them."""

from pathlib import Path
from typing import get_args

from virtual_contrast.data.images import Array
from virtual_contrast.data.store import Store, save_arrays
from virtual_contrast.guard.curves import Curves, far_from, measure_curves
from virtual_contrast.guard.maps import Evidence
from virtual_contrast.guard.scores import support_of
from virtual_contrast.study.settings import Score

READER, SECOND_READER = "reader", "second-reader"


def stored_evidence(store: Store, case: str, score: Score, reader: str = READER) -> Evidence:
    mask = store.load(case, "mask")
    reading = store.load(case, reader).voxels if store.has(case, reader) else None
    g = store.load(case, "score").voxels
    scores = g if score == "g" else store.load(case, score).voxels
    return Evidence.of(
        scores, reading, mask.voxels, mask.grid.spacing, support_of(score, g, scores)
    )


def scores_in(store: Store, case: str) -> list[Score]:
    return [score for score in get_args(Score) if score == "g" or store.has(case, score)]


def save_curves(store: Store, case: str, enhancing: Array, out: Path) -> None:
    """Under every score, so that choosing another one reads no voxel."""
    far = far_from(enhancing, store.load(case, "mask").grid.spacing)
    for reader in [READER] + [SECOND_READER] * store.has(case, SECOND_READER):
        for score in scores_in(store, case):
            curves = measure_curves(stored_evidence(store, case, score, reader), enhancing, far=far)
            save_arrays(out, case, f"curves-{score}-{reader}", vars(curves))


def load_curves(store: Store, case: str, score: Score, reader: str = READER) -> Curves:
    return Curves(**store.arrays(case, f"curves-{score}-{reader}"))
