"""What the 3D member is fed, in training and inference alike."""

import numpy as np

from virtual_contrast.data.images import Array, bounding_box, window
from virtual_contrast.data.store import Store


class Channels:
    """A case's inputs, z-scored within the brain as nnU-Net does, then its prior as it is."""

    def __init__(self, store: Store, case: str, guided: bool) -> None:
        self.store, self.case, self.guided = store, case, guided
        brain = store.load(case, "brain").voxels
        box = bounding_box(brain)
        self.start = tuple(span.start for span in box)
        self.shape = tuple(span.stop - span.start for span in box)
        values = store.load(case, "inputs").voxels[:, brain].astype(np.float32)
        self.mean = values.mean(axis=1, dtype=np.float64).astype(np.float32).reshape(-1, 1, 1, 1)
        self.std = values.std(axis=1, dtype=np.float64).astype(np.float32).reshape(-1, 1, 1, 1)

    def cut(self, kind: str, start: tuple[int, ...], shape: tuple[int, ...]) -> Array:
        return window(self.store.load(self.case, kind).voxels, start, shape)

    def patch(self, start: tuple[int, ...], shape: tuple[int, ...]) -> Array:
        inputs = (self.cut("inputs", start, shape) - self.mean) / self.std
        inputs *= self.cut("brain", start, shape)
        return np.concatenate([inputs, self.cut("prior", start, shape)]) if self.guided else inputs
