"""The tumour's mirror image across the midline."""

import numpy as np

from virtual_contrast.breast.intensities import BLACK
from virtual_contrast.data.images import LEFT_RIGHT, Array

# Suppressed fat has about a quarter of the signal of bright tissue, and air a twentieth.
TISSUE = 0.12
LEAST_TISSUE = 0.75


def mirrored_region(pre: Array, tumour: Array, axes: str) -> Array | None:
    """None where it would not be healthy tissue on the patient's other side."""
    mirror = np.flip(tumour, LEFT_RIGHT)
    if axes[LEFT_RIGHT] != "L" or not tumour.any() or (mirror & tumour).any():
        return None
    signal = pre - BLACK
    is_tissue = signal[mirror] > TISSUE * np.percentile(signal, 99)
    return mirror if is_tissue.mean() >= LEAST_TISSUE else None
