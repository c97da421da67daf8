"""The 3D member's architecture, patch and batch, from nnU-Net's planner."""

from pathlib import Path

from virtual_contrast.data.sequences import INPUTS
from virtual_contrast.data.store import Store
from virtual_contrast.files import write_json
from virtual_contrast.learning.nnunet.dataset import describe_dataset
from virtual_contrast.learning.nnunet.planning import make_plans
from virtual_contrast.study.network_settings import PlannedNetwork

ENCODER_BLOCKS = (1, 3, 4, 6, 6, 6, 6, 6, 6, 6)


def plan_translation(store: Store, network: PlannedNetwork, plan: Path) -> None:
    """nnU-Net's 3D topology for the training cases, with residual blocks in its stages."""
    dataset = describe_dataset(INPUTS, {"t1c": 1}, len(store.cases))
    plans = make_plans((store.load(case, "brain") for case in store.cases), dataset, network)
    planned = plans["configurations"]["3d_fullres"]
    stock = planned["architecture"]["arch_kwargs"]
    architecture = {
        name: stock[name]
        for name in (
            "n_stages",
            "features_per_stage",
            "kernel_sizes",
            "strides",
            "n_conv_per_stage_decoder",
            "conv_bias",
            "norm_op_kwargs",
            "nonlin_kwargs",
        )
    }
    architecture["n_blocks_per_stage"] = ENCODER_BLOCKS[: stock["n_stages"]]
    patch, batch_size = planned["patch_size"], planned["batch_size"]
    write_json(plan, {"architecture": architecture, "patch": patch, "batch_size": batch_size})
