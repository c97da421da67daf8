"""What preprocessing remembers of a scan, so that results can go back onto its grid."""

from pathlib import Path

from virtual_contrast.data.image_files import write_image
from virtual_contrast.data.images import UPRIGHT, Grid, Image
from virtual_contrast.data.store import Store, save_arrays


def save_scan_note(
    folder: Path, case: str, own_grid: Grid, image_hash: str, axes: str = UPRIGHT
) -> None:
    """`axes` says where the stored arrays' axes run to, as far as the scan tells."""
    save_arrays(folder, case, "scan", {**vars(own_grid), "image_hash": image_hash, "axes": axes})


def image_hash(store: Store, case: str) -> str:
    """The same for a scan under any name, in any orientation or number type."""
    return str(store.arrays(case, "scan")["image_hash"])


def own_grid(store: Store, case: str) -> Grid:
    note = store.arrays(case, "scan")
    return Grid(tuple(note["shape"].tolist()), note["affine"], note["flat"])


def write_on_own_grid(path: Path, image: Image, store: Store, case: str) -> None:
    grid = own_grid(store, case)
    write_image(path, image.on(grid), grid.flat)
