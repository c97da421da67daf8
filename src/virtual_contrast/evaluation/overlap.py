"""How well a found mask matches the reference."""

import numpy as np
from scipy import ndimage

from virtual_contrast.data.images import Array


def dice(found: Array, reference: Array) -> float:
    """1 if both masks are empty."""
    sizes = int(found.sum() + reference.sum())
    return 2 * int((found & reference).sum()) / sizes if sizes else 1.0


def lesionwise_dice(
    found: Array, reference: Array, voxel_mm3: float, dilations: int = 3, least_mm3: float = 50
) -> float:
    """BraTS 2023's lesion-wise Dice, by default with its settings for gliomas."""
    touching = np.ones((3, 3, 3))
    edge_neighbours = ndimage.generate_binary_structure(3, 2)
    dilated = ndimage.binary_dilation(reference, edge_neighbours, iterations=dilations)
    lesions, _ = ndimage.label(dilated, touching)
    parts, part_count = ndimage.label(found, touching)
    part_sizes = np.bincount(parts.ravel())

    scores = []
    matched: set[int] = set()
    for number, box in enumerate(ndimage.find_objects(lesions), start=1):
        around = lesions[box] == number
        lesion = around & reference[box]
        overlapping = np.unique(parts[box][around & found[box]])
        matched.update(overlapping.tolist())
        if lesion.sum() * voxel_mm3 > least_mm3:
            shared = (lesion & found[box]).sum()
            scores.append(2 * shared / (lesion.sum() + part_sizes[overlapping].sum()))
    scores += [0.0] * (part_count - len(matched))
    return float(np.mean(scores)) if scores else 1.0
