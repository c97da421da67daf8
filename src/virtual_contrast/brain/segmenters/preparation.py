"""Plans and training sets for the three nnU-Nets."""

from pathlib import Path

from virtual_contrast.brain.segmenters.channels import Role, channel_names, channels_for
from virtual_contrast.data.images import Array
from virtual_contrast.data.labels import ENHANCING, NECROSIS, OEDEMA, REGIONS
from virtual_contrast.data.store import Store
from virtual_contrast.learning.nnunet.dataset import Description, describe_dataset, write_dataset
from virtual_contrast.learning.nnunet.planning import make_plans
from virtual_contrast.study.settings import PlannedNetwork


def prepare_segmenter(
    role: Role,
    store: Store,
    folds: dict[str, int],
    network: PlannedNetwork,
    dataset: Path,
    description: list[Path],
) -> None:
    """Plan a role's network on the training cases, and write them as nnU-Net trains on them.

    Only the prior has `folds`. `description` is the model folder's `plans.json` and `dataset.json`.
    """
    configuration = "2d" if role == "prior" else "3d_fullres"
    about = describe_dataset(
        channel_names(role),
        REGIONS,
        len(store.cases),
        regions_class_order=[OEDEMA, NECROSIS, ENHANCING],
    )
    plans = make_plans((store.load(case, "brain") for case in store.cases), about, network)
    plans["configurations"] = {configuration: plans["configurations"][configuration]}
    planned = Description(plans, about)
    planned.write(description[0].parent)

    def load(case: str) -> tuple[Array, Array]:
        return channels_for(role, store, case, contrast="t1c").voxels, store.load(
            case, "labels"
        ).voxels

    write_dataset(dataset, planned, store.cases, folds, load)
