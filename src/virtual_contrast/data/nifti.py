"""The one reader and writer of users' images."""

import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import nibabel
import numpy as np
from nibabel.filebasedimages import ImageFileError
from nibabel.openers import ImageOpener
from nibabel.spatialimages import HeaderDataError

from virtual_contrast.data.images import Grid, Image
from virtual_contrast.errors import InputError
from virtual_contrast.files import atomic

MAX_VOXELS = 1024**3
MILLIMETRES_PER_UNIT = {"meter": 1000.0, "micron": 0.001}


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{path} does not exist") from None
    except (OSError, EOFError, ValueError, zlib.error, ImageFileError, HeaderDataError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{path} cannot be read as NIfTI ({cause}); copy it again") from None


def _open(path: Path) -> tuple[nibabel.Nifti1Image, Grid]:
    with _reading(path):
        file = nibabel.load(path)
    if not isinstance(file, nibabel.Nifti1Image):
        raise InputError(f"{path} is not NIfTI; convert it to .nii or .nii.gz")
    if len(file.shape) < 3 or math.prod(file.shape[3:]) != 1:
        raise InputError(f"{path} has the shape {file.shape}, not that of one 3D volume")
    if file.get_data_dtype().kind not in "iuf":
        raise InputError(f"{path} holds colours or complex numbers, not one value a voxel")
    if math.prod(file.shape) > MAX_VOXELS:
        raise InputError(f"{path} has the shape {file.shape}, over the limit of 1024^3 voxels")
    if not (file.header["sform_code"] or file.header["qform_code"]):
        raise InputError(f"{path} does not say which way it faces; set its sform or qform")
    affine = np.array(file.affine)
    affine[:3] *= MILLIMETRES_PER_UNIT.get(file.header.get_xyzt_units()[0], 1.0)
    if not np.isfinite(affine).all() or np.linalg.matrix_rank(affine) < 4:
        raise InputError(f"{path} has a header that gives its voxels no size; repair its sform")
    return file, Grid(tuple(file.shape[:3]), affine)


def read_grid(path: Path) -> Grid:
    """The grid, from the header alone."""
    return _open(path)[1]


def read_image(path: Path) -> Image:
    """The volume as float32, in the file's own order."""
    file, grid = _open(path)
    # Left to itself, nibabel stops short of gzip's checksum, and so accepts a corrupt file.
    with _reading(path), ImageOpener(str(path)) as stream:
        voxels = type(file).from_bytes(stream.read()).get_fdata(dtype=np.float32)
    return Image(voxels.reshape(grid.shape), grid.affine)


def write_image(path: Path, image: Image) -> None:
    file = nibabel.Nifti1Image(image.voxels, image.affine)
    # Some viewers read the qform and others the sform.
    file.set_qform(image.affine, code="scanner")
    file.set_sform(image.affine, code="scanner")
    file.header.set_xyzt_units("mm")
    file.header["descrip"] = "virtual-contrast: research use only"
    with atomic(path) as partial:
        nibabel.save(file, partial)
