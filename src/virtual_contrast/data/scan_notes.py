"""What preprocessing remembers of a scan, so that results can go back onto its grid."""

from pathlib import Path

from virtual_contrast.data.images import Grid, Image
from virtual_contrast.data.nifti import write_image
from virtual_contrast.data.store import Store, save_arrays


def save_scan_note(folder: Path, case: str, own_grid: Grid, image_hash: str) -> None:
    note = {"shape": own_grid.shape, "affine": own_grid.affine, "image_hash": image_hash}
    save_arrays(folder, case, "scan", note)


def image_hash(store: Store, case: str) -> str:
    """The same for a scan under any name, in any orientation or number type."""
    return str(store.arrays(case, "scan")["image_hash"])


def write_on_own_grid(path: Path, image: Image, store: Store, case: str) -> None:
    note = store.arrays(case, "scan")
    write_image(path, image.on(Grid(tuple(note["shape"]), note["affine"])))
