"""MetaImage and NRRD, through SimpleITK."""

from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK

from virtual_contrast.data.formats.limits import check_shape
from virtual_contrast.data.images import RAS_TO_LPS, Array, Grid, Image
from virtual_contrast.errors import InputError

ERRORS = (RuntimeError,)


def read_grid(path: Path) -> Grid:
    header = SimpleITK.ImageFileReader()
    header.SetFileName(str(path))
    header.ReadImageInformation()
    size, given = header.GetSize(), header.GetDimension()
    check_shape(path, size)
    if header.GetNumberOfComponents() != 1:
        raise InputError(f"{path} holds colours or complex numbers, not one value a voxel")
    if path.suffix.lower() == ".nrrd" and given > 2 and not header.HasMetaDataKey("NRRD_space"):
        raise InputError(f"{path} does not say which way it faces; give its header a space")
    axes = min(given, 3)
    affine = np.eye(4)
    steps = np.reshape(header.GetDirection(), (given, given)) * header.GetSpacing()
    affine[:axes, :axes], affine[:axes, 3] = steps[:axes, :axes], header.GetOrigin()[:axes]
    return Grid((*size, 1)[:3], RAS_TO_LPS @ affine, flat=given == 2)


def read_voxels(path: Path, grid: Grid) -> Array:
    file = SimpleITK.ReadImage(str(path))
    return np.array(SimpleITK.GetArrayViewFromImage(file), np.float32).T.reshape(grid.shape)


def as_itk(image: Image, flat: bool) -> Any:
    axes, affine = 2 if flat else 3, RAS_TO_LPS @ image.affine
    file = SimpleITK.GetImageFromArray((image.voxels[..., 0] if flat else image.voxels).T)
    spacing = np.linalg.norm(affine[:axes, :axes], axis=0)
    file.SetSpacing(spacing.tolist())
    file.SetDirection((affine[:axes, :axes] / spacing).ravel().tolist())
    file.SetOrigin(affine[:axes, 3].tolist())
    return file


def write(path: Path, image: Image, flat: bool, description: str) -> None:
    file = as_itk(image, flat)
    file.SetMetaData("Description", description)
    SimpleITK.WriteImage(file, str(path), useCompression=True)
