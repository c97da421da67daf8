"""Images from the 3D member, and the choice of its snapshot and tile step."""

from pathlib import Path

import numpy as np

from virtual_contrast.brain.members import keep_best, write_images
from virtual_contrast.brain.translation.channels import Channels
from virtual_contrast.brain.translation.network import build_network
from virtual_contrast.data.images import LEFT_RIGHT, Array, window
from virtual_contrast.data.store import Store
from virtual_contrast.learning.device import find_device
from virtual_contrast.learning.snapshots import Model, snapshots_in
from virtual_contrast.learning.tiles import predict_tiles
from virtual_contrast.learning.weights import load_checkpoint


class TranslationSynthesiser:
    def __init__(self, model: Model) -> None:
        segments = len(model["weights"]["decoder.seg_layers.0.weight"]) > 1
        network = build_network(model["architecture"], model["guided"], segments)
        network.load_state_dict(model["weights"])
        self.network = find_device().freeze(network)
        self.guided, self.patch, self.step = model["guided"], model["patch"], model["tile_step"]
        self.masked = model.get("masked", True)

    def __call__(self, store: Store, case: str) -> Array:
        channels = Channels(store, case, self.guided, self.masked)
        volume = channels.patch(channels.start, channels.shape)
        image = predict_tiles([self.network], volume, self.patch, self.step, [LEFT_RIGHT])[0]
        origin = tuple(-first for first in channels.start)
        return np.clip(window(image, origin, store.load(case, "brain").grid.shape), 0, 1)


def select_translation(snapshots: Path, store: Store, tile_steps: list[float], model: Path) -> None:
    candidates = (
        {**snapshot, "tile_step": step}
        for snapshot in map(load_checkpoint, snapshots_in(snapshots))
        for step in tile_steps
    )
    keep_best(candidates, TranslationSynthesiser, store, model)


def predict_translation(model: Path, store: Store, out: Path) -> None:
    write_images(TranslationSynthesiser(load_checkpoint(model)), store, out)
