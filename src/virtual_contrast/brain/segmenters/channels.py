"""What each nnU-Net is fed, in training and inference alike."""

from typing import Literal

import numpy as np

from virtual_contrast.data.grids import at_network_resolution
from virtual_contrast.data.images import Image
from virtual_contrast.data.store import Store

Role = Literal["prior", "score", "reader"]


def channel_names(role: Role) -> list[str]:
    return ["T1", "T1c", "T2", "FLAIR"] if role == "reader" else ["T1", "T2", "FLAIR"]


def channels_for(role: Role, store: Store, case: str, contrast: str = "image") -> Image:
    """The inputs, and for the reader alone the stored `contrast` image among them."""
    inputs = store.load(case, "inputs")
    if role != "reader":
        return inputs
    t1, t2, flair = inputs.voxels
    image = at_network_resolution(store.load(case, contrast), store, case)
    return inputs.with_voxels(np.stack([t1, image.voxels, t2, flair]))
