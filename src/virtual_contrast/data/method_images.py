"""Any method's image: from another stage's, and onto the scan's own grid."""

from pathlib import Path

import numpy as np

from virtual_contrast.data.grids import at_scan_resolution
from virtual_contrast.data.image_files import split_suffix
from virtual_contrast.data.scan_notes import write_on_own_grid
from virtual_contrast.data.store import Store, save
from virtual_contrast.progress import progress


def copy_reference(store: Store, kind: str, out: Path) -> None:
    """Treat a stored image, such as the acquired one, as a method's image."""
    for case in progress(store.cases, "Copying case"):
        save(out, case, "image", store.load(case, kind))


def export_images(store: Store, files: list[Path]) -> None:
    """Write each case to the path of `files` that is named after it."""
    for path in progress(files, "Writing case"):
        case, _ = split_suffix(path.name)
        image = at_scan_resolution(store.load(case, "image"), store, case)
        write_on_own_grid(path, image.astype(np.float32), store, case)
