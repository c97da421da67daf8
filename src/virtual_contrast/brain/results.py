"""Images that no member makes, and any method's image on the scan's own grid."""

from pathlib import Path

import numpy as np

from virtual_contrast.brain.grids import at_scan_resolution
from virtual_contrast.brain.scans import read_synthetic
from virtual_contrast.data.cases import Case
from virtual_contrast.data.scan_notes import write_on_own_grid
from virtual_contrast.data.store import Store, save
from virtual_contrast.errors import Problems
from virtual_contrast.progress import progress


def copy_reference(store: Store, kind: str, out: Path) -> None:
    """Treat a stored image, such as the real T1c, as a method's image."""
    for case in progress(store.cases, "Copying case"):
        save(out, case, "image", store.load(case, kind))


def import_images(
    cases: list[Case], key: str, rescale: bool | None, store: Store, out: Path
) -> None:
    """Treat each case's file `key`, which was made elsewhere, as a method's image."""
    problems = Problems()
    for case in progress(cases, "Reading case"):
        with problems.about(f"case {case.name}"):
            image = read_synthetic(case.files[key], store.load(case.name, "scan_brain"), rescale)
            save(out, case.name, "image", image.astype(np.float16))
    problems.raise_any()


def export_images(store: Store, files: list[Path]) -> None:
    """Write each case to the path of `files` that is named after it."""
    for path in progress(files, "Writing case"):
        case = path.name.removesuffix(".nii.gz")
        image = at_scan_resolution(store.load(case, "image"), store, case)
        write_on_own_grid(path, image.astype(np.float32), store, case)
