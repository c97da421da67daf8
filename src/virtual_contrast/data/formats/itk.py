"""MetaImage and NRRD, through SimpleITK."""

import itertools
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK

from virtual_contrast.data.formats.limits import check_shape
from virtual_contrast.data.images import RAS_TO_LPS, Array, Grid, Image
from virtual_contrast.errors import InputError

ERRORS = (OSError, RuntimeError, zlib.error)
READERS = {".mha": "MetaImageIO", ".nrrd": "NrrdImageIO"}


def read_grid(path: Path) -> Grid:
    header = SimpleITK.ImageFileReader()
    header.SetFileName(str(path))
    header.SetImageIO(READERS[path.suffix.lower()])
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
    reader = READERS[path.suffix.lower()]
    if reader == "MetaImageIO":
        _check_sum(path)
    file = SimpleITK.ReadImage(str(path), imageIO=reader)
    return np.array(SimpleITK.GetArrayViewFromImage(file), np.float32).T.reshape(grid.shape)


def _check_sum(path: Path) -> None:
    """ITK takes what it can of a damaged compressed MetaImage, and says nothing."""
    with path.open("rb") as file:
        lines = list(itertools.takewhile(lambda line: b"ElementDataFile" not in line, file))
        if any(line.split() == [b"CompressedData", b"=", b"True"] for line in lines):
            stream = zlib.decompressobj(wbits=47)
            while not stream.eof and (part := file.read(2**16)):
                stream.decompress(part)
            if not stream.eof:
                raise zlib.error("its voxels are cut short")


def _as_itk(image: Image, flat: bool) -> Any:
    axes, affine = 2 if flat else 3, RAS_TO_LPS @ image.affine
    file = SimpleITK.GetImageFromArray((image.voxels[..., 0] if flat else image.voxels).T)
    spacing = np.linalg.norm(affine[:axes, :axes], axis=0)
    file.SetSpacing(spacing.tolist())
    file.SetDirection((affine[:axes, :axes] / spacing).ravel().tolist())
    file.SetOrigin(affine[:axes, 3].tolist())
    return file


def write(path: Path, image: Image, flat: bool, description: str) -> None:
    file = _as_itk(image, flat)
    file.SetMetaData("Description", description)
    SimpleITK.WriteImage(file, str(path), useCompression=True)
