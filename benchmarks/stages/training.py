"""A step of training at the paper's size, loading included. On a CPU the batch is small."""

import copy
import itertools
from collections.abc import Callable

import numpy as np
import torch
from nnunetv2.training.nnUNetTrainer.nnUNetTrainer import nnUNetTrainer
from torch import Tensor, nn

from stages.inference import stock_precision
from stages.subject import PAPER, Race, Subject, Work
from virtual_contrast.brain.translation.network import build_network
from virtual_contrast.brain.translation.training import PatchTask
from virtual_contrast.brain.yoda.network import YodaUNet, unet_arguments
from virtual_contrast.brain.yoda.training import SlabTask
from virtual_contrast.learning.batches import DrawBatch, seeded_batches
from virtual_contrast.learning.device import Device, find_device
from virtual_contrast.learning.loop import Learner, Loss
from virtual_contrast.learning.nnunet.dataset import Description
from virtual_contrast.learning.nnunet.planning import nnunet_settings
from virtual_contrast.learning.nnunet.training import SeededTrainer
from virtual_contrast.learning.schedules import Schedule, adam_schedule, sgd_schedule


def _our_step(network: nn.Module, draw: DrawBatch, loss: Loss, schedule: Schedule) -> Work:
    device, steps = find_device(), itertools.count()
    learner = Learner(network, loss, schedule, device)
    batches = seeded_batches(draw, 0, range(schedule.steps), schedule.micro_batches, device)
    return lambda: learner.step(next(steps), batches)


class _Eager(Device):
    """Leaves tensors and precision as PyTorch has them."""

    def run(self, network: nn.Module, inputs: Tensor) -> Tensor:
        with stock_precision():
            return torch.as_tensor(network(inputs)).float()


def _member(network: nn.Module, task: PatchTask | SlabTask, schedule: Schedule) -> Race:
    def baseline() -> Work:
        device, random = _Eager(find_device().name, torch.float32), np.random.default_rng(0)
        optimiser = schedule.optimiser(network.to(device.name))

        def step() -> None:
            optimiser.zero_grad()
            torch.autograd.backward(task.loss(network, task.draw_batch(random), device))
            optimiser.step()

        return step

    return Race(
        lambda: _our_step(copy.deepcopy(network), task.draw_batch, task.loss, schedule), baseline
    )


def member_3d(subject: Subject) -> Race:
    """On a CPU, one patch of half the planned sides."""
    plan, is_gpu = subject.translation_plan, find_device().is_gpu
    patch = tuple(plan["patch"]) if is_gpu else (64, 64, 64)
    task = PatchTask(
        subject.store, patch, plan["batch_size"] if is_gpu else 1, PAPER.translation.guidance
    )
    network = build_network(plan["architecture"], guided=True, segments=True)
    return _member(network, task, sgd_schedule(PAPER.translation.fine_tuning))


def member_25d(subject: Subject) -> Race:
    yoda = PAPER.yoda
    size = yoda.fine_tuning.micro_batch_size if find_device().is_gpu else 1
    schedule = yoda.fine_tuning.model_copy(update={"batch_size": size, "micro_batch_size": size})
    network = YodaUNet(unet_arguments(yoda.network, guided=True, segments=True))
    task = SlabTask(subject.store, yoda.network.canvas, size, yoda.guidance)
    return _member(network, task, adam_schedule(schedule))


def nnunet(subject: Subject) -> Race:
    """The prior's. The stock side augments in this process, as ours does on a CPU."""
    dataset = subject.prepare("prior", None if find_device().is_gpu else 8)
    description, device = Description.read(dataset), torch.device(find_device().name)

    def start(kind: type, prepare: Callable[..., Work]) -> Callable[[], Work]:
        def started() -> Work:
            folders = {"nnUNet_preprocessed": dataset, "nnUNet_results": subject.folder}
            with nnunet_settings(**folders, nnUNet_n_proc_DA=0, nnUNet_wandb_enabled=0):
                plans = {**description.plans, "continue_training": False}
                return prepare(kind(plans, "2d", "all", description.dataset, device))

        return started

    def ours(trainer: SeededTrainer) -> Work:
        trainer.prepare(0)
        schedule = sgd_schedule(PAPER.prior.training)
        return _our_step(trainer.network, trainer.draw_batch, trainer.batch_loss, schedule)

    def baseline(trainer: nnUNetTrainer) -> Work:
        trainer.initialize()
        batches = trainer.get_dataloaders()[0]
        return lambda: trainer.train_step(next(batches))

    return Race(start(SeededTrainer, ours), start(nnUNetTrainer, baseline))
