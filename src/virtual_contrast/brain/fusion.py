"""A method's image, from its members'."""

from pathlib import Path

import numpy as np

from virtual_contrast.data.store import Store, save, save_total_time
from virtual_contrast.progress import progress


def fuse(members: list[Store], weights: list[float], priors: list[Store], out: Path) -> None:
    """The weighted mean of the members' images, which are all 0 outside the brain.

    The `priors` that the members took count towards its time.
    """
    for case in progress(members[0].cases, "Fusing case"):
        images = [member.load(case, "image") for member in members]
        mean = np.average([image.voxels for image in images], axis=0, weights=weights)
        save(out, case, "image", images[0].with_voxels(np.clip(mean, 0, 1).astype(np.float16)))
        save_total_time(out, case, [*members, *priors])
