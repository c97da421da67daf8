"""Plans and training sets for the three nnU-Nets."""

from pathlib import Path

from virtual_contrast.brain.segmenters.channels import Role, channel_names, channels_for
from virtual_contrast.data.images import Array
from virtual_contrast.data.labels import ENHANCING, NECROSIS, OEDEMA, REGIONS
from virtual_contrast.data.store import Store
from virtual_contrast.learning.nnunet.dataset import Description, describe_dataset, write_dataset
from virtual_contrast.learning.nnunet.planning import make_plans
from virtual_contrast.study.network_settings import PlannedNetwork


def prepare_segmenter(
    role: Role,
    store: Store,
    folds: dict[str, int],
    network: PlannedNetwork,
    out: Path,
    plans: Path,
) -> None:
    """Plan a role's network on the training cases, and write them as nnU-Net trains on them.

    Only the prior has `folds`. `plans` gets its `dataset.json` beside it.
    """
    configuration = "2d" if role == "prior" else "3d_fullres"
    about = describe_dataset(
        channel_names(role),
        REGIONS,
        len(store.cases),
        regions_class_order=[OEDEMA, NECROSIS, ENHANCING],
    )
    made = make_plans((store.load(case, "brain") for case in store.cases), about, network)
    made["configurations"] = {configuration: made["configurations"][configuration]}
    planned = Description(made, about)
    planned.write(plans.parent)

    def load(case: str) -> tuple[Array, Array]:
        channels = channels_for(role, store, case, contrast="t1c")
        return channels.voxels, store.load(case, "labels").voxels

    write_dataset(out, planned, store.cases, folds, load)
