"""How far mixed precision moves `guide`'s figures from float32's, at a study's fixed thresholds.

Usage: .venv/test-environment/bin/python benchmarks/precision.py results/STUDY
"""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

from virtual_contrast.brain.fusion import fuse
from virtual_contrast.brain.guard_scores import derive_scores
from virtual_contrast.brain.scoring import measure_cases
from virtual_contrast.brain.segmenters.prediction import predict_enhancement, predict_priors
from virtual_contrast.brain.translation.prediction import predict_translation
from virtual_contrast.brain.yoda.prediction import predict_yoda
from virtual_contrast.data.store import Store
from virtual_contrast.guard.curves import GRID
from virtual_contrast.guard.stored import load_curves
from virtual_contrast.guard.thresholds import Thresholds
from virtual_contrast.learning.device import find_device
from virtual_contrast.study.methods import members_of
from virtual_contrast.study.model_files import nnunet_file, prior_files
from virtual_contrast.study.prediction import Models


class EmulatedBfloat16(TorchDispatchMode):
    """Sums of products in float32, rounded once, as the hardware does them. It is only faster
    than PyTorch's own emulation."""

    def __torch_dispatch__(self, operation: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = operation.__name__, kwargs or {}
        if not name.startswith(("conv", "linear", "scaled_dot")) or args[0].dtype != torch.bfloat16:
            return operation(*args, **kwargs)
        widened = tree_map_only(torch.Tensor, torch.Tensor.float, args)
        return operation(*widened, **kwargs).bfloat16()


def figures(study: Path, mixed: bool) -> dict[str, float]:
    """The means over the study's test cases."""
    device = find_device()
    torch.backends.cudnn.allow_tf32 = False
    emulated = mixed and device.precision == torch.float32
    if emulated or not mixed:
        object.__setattr__(device, "precision", torch.bfloat16 if mixed else torch.float32)
    models = Models.open(study / "models", "guide")
    thresholds = Thresholds.read(models.folder / "thresholds" / "guide.json")
    with TemporaryDirectory() as folder, EmulatedBfloat16() if emulated else nullcontext():
        out = Path(folder)
        _predict(models, sorted(study.glob("work/inputs/test-*")), out)
        stages = [*study.glob("work/inputs/test-*"), *study.glob("work/targets/test-*")]
        measure_cases(Store([*stages, out / "maps"]), None, out / "measures")
        measures, flag = Store([out / "measures"]), np.abs(GRID - thresholds.flag_at).argmin()
        rows = [
            load_curves(measures, case, thresholds.score).figures(flag, 0)
            | measures.arrays(case, "metrics")
            for case in measures.cases
        ]
    names = ("psnr", "dice", "review_burden_ml")
    return {name: float(np.mean([row[name] for row in rows])) for name in names}


def _predict(models: Models, inputs: list[Path], out: Path) -> None:
    def store() -> Store:
        return Store([*inputs, maps])

    folder, settings, maps = models.folder, models.settings(), out / "maps"
    priors = [folder / file for file in prior_files(settings)]
    predict_priors(store(), folder / "prior" / "plans.json", priors, {}, True, maps)
    members = members_of(settings, "guide")
    for name in members:
        if name == "yoda":
            predict_yoda(folder / "yoda.pt", store(), True, out / name)
        else:
            predict_translation(folder / f"{name}.pt", store(), out / name)
    fuse([Store([out / name]) for name in members], list(members.values()), [], maps)
    for role in ("score", "reader"):
        checkpoint = folder / nnunet_file(role, "all")
        predict_enhancement(role, store(), folder / role / "plans.json", checkpoint, maps)
    derive_scores(store(), maps)


if __name__ == "__main__":
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        exact, fast = pool.map(figures, [Path(sys.argv[1])] * 2, (False, True))
    for metric, value in exact.items():
        print(f"{metric}: {value:.4f} in float32, {fast[metric]:.4f} in mixed precision")
