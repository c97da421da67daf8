"""The one reader and writer of users' images."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from virtual_contrast.data.images import Grid, Image
from virtual_contrast.errors import InputError
from virtual_contrast.files import atomic

SUFFIXES = (".nii.gz", ".nii", ".mha", ".nrrd")
MAX_VOXELS = 1024**3
DESCRIPTION = "virtual-contrast: research use only"


def split_suffix(name: str) -> tuple[str, str]:
    """A file's name without its image suffix, and that suffix in lower case, if it has one."""
    suffix = next((each for each in SUFFIXES if name.lower().endswith(each)), "")
    return name[: len(name) - len(suffix)], suffix


def _format_of(path: Path) -> Any:
    """Imported here, so that a job loads only the library that its files need."""
    match split_suffix(path.name)[1]:
        case ".nii.gz" | ".nii":
            from virtual_contrast.data.formats import nifti

            return nifti
        case ".mha" | ".nrrd":
            from virtual_contrast.data.formats import itk

            return itk
    raise InputError(f"{path} is in none of the known formats: {', '.join(SUFFIXES)}")


@contextmanager
def _reading(path: Path) -> Iterator[Any]:
    if not path.exists():
        raise InputError(f"{path} does not exist")
    file_format = _format_of(path)
    try:
        yield file_format
    except file_format.ERRORS as error:
        cause = " ".join(str(error).strip().splitlines()[-1].split())
        raise InputError(f"{path} cannot be read ({cause}); copy it again") from None


def read_grid(path: Path) -> Grid:
    """The grid, from the header alone."""
    with _reading(path) as file_format:
        grid: Grid = file_format.read_grid(path)
    if math.prod(grid.shape) > MAX_VOXELS:
        raise InputError(f"{path} has the shape {grid.shape}, over the limit of 1024^3 voxels")
    if not np.isfinite(grid.affine).all() or np.linalg.matrix_rank(grid.affine) < 4:
        raise InputError(f"{path} has a header that gives its voxels no size; repair it")
    return grid


def read_image(path: Path) -> Image:
    """The voxels as float32, in the file's own order. A 2D file gets a third axis of length 1."""
    grid = read_grid(path)
    with _reading(path) as file_format:
        return Image(file_format.read_voxels(path, grid), grid.affine)


def write_image(path: Path, image: Image, flat: bool = False) -> None:
    """In the format of the path's suffix. A `flat` file is 2D."""
    with atomic(path) as partial:
        _format_of(path).write(partial, image, flat, DESCRIPTION)
