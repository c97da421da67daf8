"""The one reader and writer of users' images."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from virtual_contrast.data.images import Grid, Image
from virtual_contrast.errors import InputError
from virtual_contrast.files import atomic

SUFFIXES = (".nii.gz", ".nii", ".mha", ".nrrd")
DESCRIPTION = "virtual-contrast: research use only"


def split_suffix(name: str) -> tuple[str, str]:
    """A file's name without its image suffix, and that suffix in lower case, if it has one."""
    suffix = next((each for each in SUFFIXES if name.lower().endswith(each)), "")
    return name[: len(name) - len(suffix)], suffix


def _format_of(path: Path) -> Any:
    """Imported here, so that a job loads only the library that its files need."""
    if path.is_dir():
        from virtual_contrast.data.formats import dicom

        return dicom
    match split_suffix(path.name)[1]:
        case ".nii.gz" | ".nii":
            from virtual_contrast.data.formats import nifti

            return nifti
        case ".mha" | ".nrrd":
            from virtual_contrast.data.formats import itk

            return itk
    raise InputError(f"{path} is neither the folder of a DICOM series nor {', '.join(SUFFIXES)}")


@contextmanager
def _reading(path: Path) -> Iterator[Any]:
    if not path.exists():
        raise InputError(f"{path} does not exist")
    file_format = _format_of(path)
    try:
        yield file_format
    except file_format.ERRORS as error:
        # ITK's messages start with its own source file, and may end with an unrelated errno.
        lines = [line for line in str(error).splitlines() if not line.startswith("Reason:")]
        cause = " ".join(lines[-1].split()) if lines else type(error).__name__
        raise InputError(f"{path} cannot be read ({cause}); copy it again") from None


def read_grid(path: Path) -> Grid:
    """The grid, from the header alone."""
    with _reading(path) as file_format:
        grid: Grid = file_format.read_grid(path)
    if not np.isfinite(grid.affine).all() or np.linalg.matrix_rank(grid.affine) < 4:
        raise InputError(f"{path} has a header that gives its voxels no size; repair it")
    return grid


def count_phases(path: Path) -> int:
    """Only a dynamic DICOM series has several."""
    with _reading(path) as file_format:
        return len(file_format.series_in(path).phases) if path.is_dir() else 1


def patient_mark(path: Path) -> str:
    """The same for all DICOM series of one patient ID, and empty for other files."""
    with _reading(path) as file_format:
        return str(file_format.series_in(path).patient) if path.is_dir() else ""


def read_image(path: Path, phase: int | None = None) -> Image:
    """The voxels as float32, in the file's own order. A 2D file gets a third axis of length 1."""
    grid = read_grid(path)
    if phase is None and count_phases(path) > 1:
        raise InputError(f"{path} holds {count_phases(path)} phases, not one volume")
    with _reading(path) as file_format:
        return Image(file_format.read_voxels(path, grid, *[phase] * bool(phase)), grid.affine)


def read_array(path: Path, like: Grid) -> Image:
    """A `.npy` file, which has no header: it must hold the grid `like`, in LPS order."""
    grid = Image(np.broadcast_to(0, like.shape), like.affine).turned(like.turn_to("LPS")).grid
    try:
        array = np.load(path, mmap_mode="r")
    except (OSError, EOFError, ValueError) as error:
        raise InputError(f"{path} cannot be read ({error}); copy it again") from None
    if array.shape != grid.shape or array.dtype.kind not in "iuf":
        raise InputError(f"{path} has the shape {array.shape}, not numbers in {grid.shape}")
    return Image(np.array(array, np.float32), grid.affine)


def write_image(path: Path, image: Image, flat: bool = False) -> None:
    """In the format of the path's suffix. A `flat` file is 2D."""
    with atomic(path) as partial:
        _format_of(path).write(partial, image, flat, DESCRIPTION)
