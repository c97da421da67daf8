"""What the 3D member is fed, in training and inference alike."""

import numpy as np

from virtual_contrast.data.images import Array, bounding_box, last_axes, window
from virtual_contrast.data.store import Store


class Channels:
    """A case's inputs, z-scored within the brain as nnU-Net does, then its prior as it is.

    Unless `masked`, they are z-scored over the brain's whole box, as released plans may ask.
    """

    def __init__(self, store: Store, case: str, guided: bool, masked: bool = True) -> None:
        self.store, self.case, self.guided, self.masked = store, case, guided, masked
        brain = store.load(case, "brain").voxels
        box = bounding_box(brain)
        self.start = tuple(span.start for span in box)
        self.shape = tuple(span.stop - span.start for span in box)
        inputs = store.load(case, "inputs").voxels
        values = inputs[:, brain] if masked else inputs[last_axes(box)].reshape(len(inputs), -1)
        values = values.astype(np.float32)
        self.mean = values.mean(axis=1, dtype=np.float64).astype(np.float32).reshape(-1, 1, 1, 1)
        self.std = values.std(axis=1, dtype=np.float64).astype(np.float32).reshape(-1, 1, 1, 1)

    def cut(self, kind: str, start: tuple[int, ...], shape: tuple[int, ...]) -> Array:
        return window(self.store.load(self.case, kind).voxels, start, shape)

    def patch(self, start: tuple[int, ...], shape: tuple[int, ...]) -> Array:
        inputs = (self.cut("inputs", start, shape) - self.mean) / self.std
        if self.masked:
            inputs *= self.cut("brain", start, shape)
        return np.concatenate([inputs, self.cut("prior", start, shape)]) if self.guided else inputs
