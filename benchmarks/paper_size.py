"""Seconds for a training step and for a case, for each network at the `paper` scale.

Run it with the tests' Python, on a folder of full-size labelled cases:

    .venv/test-environment/bin/python benchmarks/paper_size.py /data/two-brats-cases
"""

import contextlib
import io
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from torch.optim.optimizer import register_optimizer_step_post_hook

from virtual_contrast.brain import preprocessing
from virtual_contrast.brain.segmenters.channels import Role, channels_for
from virtual_contrast.brain.segmenters.preparation import prepare_segmenter
from virtual_contrast.brain.translation.planning import plan_translation
from virtual_contrast.brain.translation.prediction import TranslationSynthesiser
from virtual_contrast.brain.translation.training import train_translation
from virtual_contrast.brain.yoda.prediction import YodaSynthesiser
from virtual_contrast.brain.yoda.training import train_yoda
from virtual_contrast.data.labels import region_masks
from virtual_contrast.data.layouts import find_cases
from virtual_contrast.data.store import Store, save
from virtual_contrast.learning.device import find_device
from virtual_contrast.learning.nnunet.prediction import Predictor
from virtual_contrast.learning.nnunet.training import train_nnunet
from virtual_contrast.learning.snapshots import snapshots_in
from virtual_contrast.learning.weights import load_checkpoint
from virtual_contrast.study.configuration import parse_study

PAPER = parse_study({"organ": "brain", "data": "unused", "scale": "paper"})
STEPS = 60
SGD = PAPER.score.training.model_copy(update={"epochs": 1, "steps_per_epoch": STEPS})
ONE_SNAPSHOT = {"snapshots": 1}

# Predicts the named case.
Trained = Callable[[str], object]


def preprocess(data: Path, out: Path) -> Store:
    """The true regions stand in for the prior, which changes no timing."""
    cases, spacing = find_cases(data), out / "spacing.json"
    preprocessing.choose_spacing(cases, spacing)
    preprocessing.preprocess_inputs(cases, spacing, out)
    preprocessing.preprocess_targets(cases, Store([out]), None, held_out=False, out=out)
    for case in cases:
        labels = Store([out]).load(case.name, "labels")
        prior = labels.with_voxels(region_masks(labels.voxels))
        save(out, case.name, "prior", prior.astype("float16"))
    return Store([out])


def segmenter(role: Role, store: Store, folder: Path) -> Trained:
    # The planner would shrink the 2D batch for so few cases.
    network = PAPER.score.network.model_copy(update={"batch_size": 100 if role == "prior" else 2})
    prepare_segmenter(role, store, {}, network, folder / "data", [folder / "plans.json"])
    checkpoint = folder / "fold_all" / "checkpoint_final.pth"
    train_nnunet(folder / "data", "all", SGD, 0, checkpoint, folder / "scratch")
    folds = PAPER.prior.folds if role == "prior" else 1
    predict = Predictor([checkpoint] * folds, mirror=role == "prior")
    return lambda case: predict(channels_for(role, store, case, contrast="t1c"))


def yoda(_: str, store: Store, folder: Path) -> Trained:
    schedule = PAPER.yoda.fine_tuning.model_copy(update={"steps": STEPS // 2})
    guidance = PAPER.yoda.guidance.model_copy(update=ONE_SNAPSHOT)
    train_yoda(store, PAPER.yoda.network, schedule, 0, folder, folder / "scratch", None, guidance)
    synthesise = YodaSynthesiser(load_checkpoint(snapshots_in(folder)[-1]))
    return lambda case: synthesise(store, case)


def translation(_: str, store: Store, folder: Path) -> Trained:
    plan_translation(store, PAPER.translation.network, plan := folder / "plan.json")
    guidance = PAPER.translation.guidance.model_copy(update=ONE_SNAPSHOT)
    train_translation(store, plan, SGD, 0, folder, folder / "scratch", None, guidance)
    model = load_checkpoint(snapshots_in(folder)[-1])
    synthesise = TranslationSynthesiser({**model, "tile_step": 0.5})
    return lambda case: synthesise(store, case)


def main(data: Path, work: Path) -> None:
    torch.set_num_threads(min(PAPER.resources.threads, torch.get_num_threads()))
    store = preprocess(data, work / "store")
    stepped: list[float] = []
    register_optimizer_step_post_hook(lambda *_: stepped.append(time.perf_counter()))
    networks: dict[str, Any] = dict.fromkeys(("prior", "score", "reader"), segmenter)
    print(f"{find_device()}\nnetwork,step_seconds,case_seconds,peak_gpu_gb")
    for name, train in (networks | {"yoda": yoda, "translation": translation}).items():
        stepped.clear()
        with contextlib.redirect_stdout(io.StringIO()):
            predict = train(name, store, work / name)
        steady = stepped[len(stepped) // 3 :]
        predict(store.cases[0])
        start = time.perf_counter()
        predict(store.cases[0])
        case_seconds, peak = time.perf_counter() - start, 0.0
        if find_device().is_gpu:
            peak = torch.cuda.max_memory_allocated() / 1e9
            torch.cuda.reset_peak_memory_stats()
        step_seconds = (steady[-1] - steady[0]) / (len(steady) - 1)
        print(f"{name},{step_seconds:.3f},{case_seconds:.2f},{peak:.1f}", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary))
