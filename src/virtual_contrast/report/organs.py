"""What the report calls things, and what it pictures, for each organ."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from virtual_contrast.data.images import Array, Image
from virtual_contrast.data.labels import ENHANCING
from virtual_contrast.data.store import Store

UNITS = {"ml": "mL", "cm2": "cm²"}


def _brain(store: Store, case: str, synthetic: Image) -> tuple[dict[str, Array], Array]:
    t1, _, flair = store.load(case, "inputs").on(synthetic.grid).voxels
    real = store.load(case, "t1c").voxels
    greys = {"T1": t1, "FLAIR": flair, "Synthetic": synthetic.voxels, "Real": real}
    return greys, store.load(case, "labels").voxels == ENHANCING


def _breast(store: Store, case: str, synthetic: Image) -> tuple[dict[str, Array], Array]:
    pre, prior, real = (store.load(case, kind).voxels for kind in ("pre", "prior", "post"))
    pre, shown, real = windowed(pre, synthetic.voxels, real)
    greys = {"Pre-contrast": pre, "Prior": prior, "Synthetic": shown, "Real": real}
    return greys, store.load(case, "tumour").voxels


def slice_to_show(store: Store, case: str) -> int:
    """The one with the most enhancing tumour, or else the middle one. No method has a say."""
    if store.has(case, "labels"):
        tumour = store.load(case, "labels").voxels == ENHANCING
    else:
        tumour = store.load(case, "tumour" if store.has(case, "tumour") else "mask").voxels
    areas = tumour.sum(axis=(1, 2))
    return int(areas.argmax()) if np.ptp(areas) else len(areas) // 2


def windowed(*images: Array) -> list[Array]:
    """On one scale, on which the last spans about 0 to 1."""
    black, white = np.percentile(images[-1], [0, 99.8]).astype(np.float32)
    return [(image - black) / max(white - black, 1e-6) for image in images]


@dataclass(frozen=True)
class Organ:
    tumour: str
    # The metric of an image that tables of other things repeat: its name, title and digits.
    fidelity: tuple[str, str, int]
    # Of the square that a figure zooms to.
    zoom_mm: float
    # A case's grey images, in [0, 1] and by title, and its reference tumour.
    pictures: Callable[[Store, str, Image], tuple[dict[str, Array], Array]]


ORGANS = {
    "brain": Organ("ET", ("psnr", "PSNR (dB)", 2), 90, _brain),
    "breast": Organ("tumour", ("mse", "MSE", 4), 170, _breast),
}
