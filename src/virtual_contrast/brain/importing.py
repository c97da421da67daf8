"""A T1c that was made elsewhere, as a method's image."""

from pathlib import Path

import numpy as np

from virtual_contrast.brain.scans import read_synthetic
from virtual_contrast.data.cases import Case
from virtual_contrast.data.scan_notes import own_grid
from virtual_contrast.data.store import Store, save
from virtual_contrast.errors import Problems
from virtual_contrast.progress import progress


def import_images(
    cases: list[Case], key: str, rescale: bool | None, store: Store, out: Path
) -> None:
    """`key` names each case's file."""
    problems = Problems()
    for case in progress(cases, "Reading case"):
        with problems.about(f"case {case.name}"):
            grid, brain = own_grid(store, case.name), store.load(case.name, "mask")
            image = read_synthetic(case.files[key], grid, brain, rescale)
            save(out, case.name, "image", image.astype(np.float16))
    problems.raise_any()
