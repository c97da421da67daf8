"""The reader: a 2D nnU-Net that finds the tumour on a post-contrast slice."""

from pathlib import Path
from typing import Literal

import numpy as np

from virtual_contrast.breast.samples import spread_slices
from virtual_contrast.data.images import Array, Image
from virtual_contrast.data.store import Store, save
from virtual_contrast.learning.nnunet.dataset import Description, describe_dataset, write_dataset
from virtual_contrast.learning.nnunet.planning import make_plans
from virtual_contrast.learning.nnunet.prediction import Predictor
from virtual_contrast.study.network_settings import PlannedNetwork

# Of each training volume.
MOST_SLICES = 16
# nnU-Net's spacing for 2D data. As in the challenge, nothing is resampled.
IN_PIXELS = np.diag([999.0, 1, 1, 1])


def prepare_reader(store: Store, network: PlannedNetwork, out: Path, plans: Path) -> None:
    """Each slice is a case to nnU-Net, and is z-scored alone. `plans` gets its `dataset.json`."""
    slices = {
        f"{case}/{z}": (case, z)
        for case in store.cases
        for z in spread_slices(store, case, MOST_SLICES)
    }
    about = describe_dataset(["post-contrast"], {"tumour": 1}, len(slices))
    masks = (Image(store.load(case, "mask").voxels[:1], IN_PIXELS) for case in store.cases)
    planned = Description(make_plans(masks, about, network), about)
    planned.write(plans.parent)

    def load(key: str) -> tuple[Array, Array]:
        case, z = slices[key]
        return store.load(case, "post").voxels[None, [z]], store.load(case, "tumour").voxels[[z]]

    write_dataset(out, planned, list(slices), {}, load)


def read_images(
    role: Literal["reader", "second-reader"], store: Store, plans: Path, checkpoint: Path, out: Path
) -> None:
    """The probability of tumour on a method's images."""
    predict = Predictor(plans, [checkpoint], mirror=False)
    for case in store.timed(out, f"{role.capitalize()} of case"):
        image = store.load(case, "image")
        found = [predict(Image(each[None, None], IN_PIXELS)).voxels[1, 0] for each in image.voxels]
        save(out, case, role, image.with_voxels(np.array(found)))
