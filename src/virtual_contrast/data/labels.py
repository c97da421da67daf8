"""BraTS's tumour labels, whose numbers changed between releases."""

import re
from pathlib import Path

import numpy as np

from virtual_contrast.data.image_files import read_image
from virtual_contrast.data.images import Array, Image
from virtual_contrast.errors import InputError

NECROSIS, OEDEMA, ENHANCING = 1, 2, 3
REGIONS = {
    "whole_tumour": (NECROSIS, OEDEMA, ENHANCING),
    "tumour_core": (NECROSIS, ENHANCING),
    "enhancing_tumour": (ENHANCING,),
}
ENHANCING_CHANNEL = list(REGIONS).index("enhancing_tumour")

_NAME_UP_TO_2021 = re.compile(r"brats(\d\d|20[12]\d)_", re.IGNORECASE)
_NAME_SINCE_2023 = re.compile(r"brats-[a-z]+-", re.IGNORECASE)


def read_labels(path: Path, enhancing_label: int | None = None) -> Image:
    """Labels with enhancing tumour as 3.

    Up to 2021 BraTS wrote 4 for it. Since 2024, 4 is a resection cavity, which is no tumour.
    The values settle which is meant, or else the file's name, or else `enhancing_label` must.
    A slice of 0 and 1 is a mask of enhancing tumour, as is a volume whose `enhancing_label` is 1.
    """
    image = read_image(path)
    given = np.unique(image.voxels.T[image.voxels.T != 0])
    rounded = np.round(given)
    known = (np.abs(given - rounded) < 1e-3) & (rounded >= 0) & (rounded <= 4)
    if not known.all():
        values = ", ".join(f"{value:g}" for value in given[~known][:5])
        raise InputError(f"{path} has unknown labels ({values}); only 0 to 4 are known")
    labels = np.round(image.voxels).astype(np.uint8)
    has_three, has_four = 3 in rounded, 4 in rounded
    if enhancing_label == 1 or (not enhancing_label and 1 in labels.shape and labels.max() == 1):
        if labels.max() > 1:
            raise InputError(f"{path} has labels over 1, which are unknown where 1 is the tumour")
        return image.with_voxels(labels * ENHANCING)
    if enhancing_label == 4 and has_three:
        raise InputError(f"{path} has the label 3, which is unknown where 4 is enhancing tumour")
    if has_four:
        enhancing_label = enhancing_label or (3 if has_three else _enhancing_label_by_name(path))
        labels[labels == 4] = ENHANCING if enhancing_label == 4 else 0
    return image.with_voxels(labels)


def _enhancing_label_by_name(path: Path) -> int:
    if _NAME_UP_TO_2021.match(path.name):
        return 4
    if _NAME_SINCE_2023.match(path.name):
        return 3
    raise InputError(
        f"{path} has the label 4 and no 3. Set the enhancing label (`enhancing_label` in a study, "
        "`--enhancing-label` in a command) to 4 if that is enhancing tumour, as up to BraTS 2021, "
        "or to 3 if it is a resection cavity"
    )


def region_masks(labels: Array) -> Array:
    """One float32 channel for each of `REGIONS`."""
    return np.stack([np.isin(labels, region) for region in REGIONS.values()]).astype(np.float32)
