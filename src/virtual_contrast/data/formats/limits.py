"""The size up to which an image is read."""

import math
from collections.abc import Sequence
from pathlib import Path

from virtual_contrast.errors import InputError

MAX_VOXELS = 1024**3


def check_shape(path: Path, shape: Sequence[int]) -> None:
    """From the header alone."""
    if math.prod(shape) > MAX_VOXELS:
        raise InputError(f"{path} has the shape {tuple(shape)}, over the limit of 1024^3 voxels")
    if len(shape) < 2 or math.prod(shape[3:]) != 1 or min(shape) < 1:
        raise InputError(f"{path} has the shape {tuple(shape)}, not that of one 3D volume or slice")
