"""NIfTI, through nibabel. ISA-L packs and unpacks it, several times as fast as zlib."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from isal import igzip, isal_zlib
from nibabel.filebasedimages import ImageFileError
from nibabel.spatialimages import HeaderDataError

from virtual_contrast.data.formats.limits import check_shape
from virtual_contrast.data.images import Array, Grid, Image
from virtual_contrast.errors import InputError

ERRORS = OSError, EOFError, ValueError, zlib.error, isal_zlib.error, ImageFileError, HeaderDataError
SLICES_AT_ONCE = 4
MILLIMETRES_PER_UNIT = {"meter": 1000.0, "micron": 0.001}


def read_grid(path: Path) -> Grid:
    file = nibabel.load(path)
    assert isinstance(file, nibabel.Nifti1Image)
    check_shape(path, file.shape)
    if file.get_data_dtype().kind not in "iuf":
        raise InputError(f"{path} holds colours or complex numbers, not one value a voxel")
    flat = len(file.shape) == 2
    if not (flat or file.header["sform_code"] or file.header["qform_code"]):
        raise InputError(f"{path} does not say which way it faces; set its sform or qform")
    affine = np.array(file.affine)
    affine[:3] *= MILLIMETRES_PER_UNIT.get(file.header.get_xyzt_units()[0], 1.0)
    return Grid((*file.shape, 1)[:3], affine, flat)


def read_voxels(path: Path, grid: Grid) -> Array:
    voxels = np.empty(grid.shape, np.float32, order="F")
    with _opened(path, "rb") as stream:
        stored = type(nibabel.load(path)).from_stream(stream).dataobj.reshape(grid.shape)  # type: ignore[attr-defined]
        # In parts, since unpacking a whole volume holds it twice.
        for first in range(0, grid.shape[2], SLICES_AT_ONCE):
            part = slice(first, first + SLICES_AT_ONCE)
            voxels[..., part] = stored[..., part]
        # Left to itself, nibabel stops short of gzip's checksum, and so accepts a corrupt file.
        stream.read()
    return voxels


def write(path: Path, image: Image, flat: bool, description: str) -> None:
    file = nibabel.Nifti1Image(image.voxels[..., 0] if flat else image.voxels, image.affine)
    # Some viewers read the qform and others the sform.
    file.set_qform(image.affine, code="scanner")
    file.set_sform(image.affine, code="scanner")
    file.header.set_xyzt_units("mm")
    file.header["descrip"] = description
    with _opened(path, "wb") as stream:
        file.to_stream(stream)


@contextmanager
def _opened(path: Path, mode: str) -> Iterator[Any]:
    with path.open(mode) as file:
        # Without a name and a date in it, the same image makes the same file.
        packed = path.suffix.lower() == ".gz"
        with igzip.IGzipFile("", mode, 1, file, mtime=0) if packed else file as stream:
            yield stream
